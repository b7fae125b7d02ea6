# `make run ARGS="--port 9000"` and `make test ARGS="-k keys"` pass options on.
# PYTHON chooses the interpreter of a new environment.
VENV ?= .venv
BIN = $(VENV)/bin
PIP = $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps
LOCK = uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
PYTHONS = $(or $(PYTHON),python3 python3.13 python3.12 python3.11 python3.14 python)
RECENT = -c 'import sys; sys.exit(sys.version_info < (3, 11))'

# By content, since git changes a file's time freely. An environment cannot be moved, hence pwd.
STAMP = { pwd -P; cat requirements.txt pyproject.toml | cksum; }

.PHONY: run test lint lock install

run: install
	@exec $(BIN)/augur serve $(ARGS)

test: install
	$(BIN)/python -m pytest -q --numprocesses auto --maxprocesses 8 \
		--dist loadfile --no-loadscope-reorder $(ARGS)

lint: install
	@cmp -s requirements-dev.txt $(VENV)/installed-dev || \
		{ $(PIP) -r requirements-dev.txt && cp requirements-dev.txt $(VENV)/installed-dev; }
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

# Needs uv. Pins stay where they can; `make lock ARGS=--upgrade` moves them.
lock:
	$(LOCK) pyproject.toml --all-extras --group test -o requirements.txt $(ARGS) >/dev/null
	$(LOCK) --group lint -c requirements.txt -o requirements-dev.txt $(ARGS) >/dev/null

# The file `installing` outlives an interrupted install, whose half-written packages pip would trust.
install:
	@set -e; stamp=$$($(STAMP)); \
	if [ -e $(VENV)/installing ] || ! $(BIN)/python $(RECENT) 2>/dev/null; then new=yes; \
	elif [ "$$stamp" = "$$(cat $(VENV)/installed 2>/dev/null)" ]; then exit 0; \
	elif ! $(BIN)/pip --version >/dev/null 2>&1; then new=yes; \
	else new=; fi; \
	if [ "$$new" ]; then \
		for python in $(PYTHONS) ""; do "$$python" $(RECENT) 2>/dev/null && break; done; \
		[ "$$python" ] || { echo "Augur needs Python 3.11 or newer. Name one with PYTHON=/path/to/python." >&2; exit 1; }; \
		"$$python" -m venv --clear $(VENV); \
	fi; \
	echo "Installing Augur into $(VENV). The first time takes a minute or two." >&2; \
	touch $(VENV)/installing; \
	$(PIP) -r requirements.txt; \
	$(PIP) -e .; \
	echo "$$stamp" >$(VENV)/installed; \
	rm $(VENV)/installing
