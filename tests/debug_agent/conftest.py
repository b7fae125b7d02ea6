import json
import os
import subprocess
import sys
import uuid
from contextlib import suppress

import psutil
import pytest

from tests.cli.conftest import augur  # noqa: F401
from tests.debug_agent.programs import EMPTY_MEAN, MEAN_TRACE
from tests.explain.conftest import provider  # noqa: F401
from tests.support.waiting import wait_until


@pytest.fixture(scope="session", autouse=True)
def _compiled_debugpy():
    """A debugged program writes no bytecode, so each would compile debugpy afresh."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    code = "import debugpy.server.cli, debugpy.launcher.handlers"
    subprocess.run([sys.executable, "-c", code], env=env, check=True, capture_output=True)


@pytest.fixture(autouse=True)
def family(augur, tmp_path, monkeypatch):  # noqa: F811
    """Each test works in an empty project. This lists its processes, and none may outlive it."""
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    for name in [name for name in os.environ if name.startswith(("AUGUR_LLM", "AUGUR_D"))]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("STARTED_BY_TEST", mark := uuid.uuid4().hex)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")

    def members():
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                found += [process] * (process.environ().get("STARTED_BY_TEST") == mark)
        return found

    yield members
    wait_until(lambda: not members(), 10)


@pytest.fixture
def model(provider, monkeypatch):  # noqa: F811
    """The scripted server, as the configured provider."""
    for name, value in provider.environment().items():
        monkeypatch.setenv(name, value)
    return provider


@pytest.fixture
def dsn(live, acme, settings):
    """Closing a run waits for its poll of commands, which is short here."""
    settings.AUGUR_POLL_HOLD_S = 1
    return acme.dsn


@pytest.fixture
def mock(tmp_path):
    """The flags that have the mock propose these fixes."""

    def flags(*fixes):
        (tmp_path / "fixes.json").write_text(json.dumps(fixes))
        return "--provider", "mock", "--fixes", tmp_path / "fixes.json"

    return flags


@pytest.fixture
def debug(augur):  # noqa: F811
    """The record of one run."""

    def run(*arguments, code=0):
        return json.loads(augur("debug", "--json", *arguments, code=code).stdout)

    return run


@pytest.fixture
def trace(tmp_path):
    """The flags that walk `EMPTY_MEAN`, which spares a test the start of debugpy."""
    EMPTY_MEAN.write()
    (tmp_path / "trace.json").write_text(json.dumps(MEAN_TRACE))
    return "--trace", tmp_path / "trace.json"
