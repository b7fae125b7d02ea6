"""Empty databases that are migrated already. Copying one saves seconds of CPU."""

import hashlib
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
from filelock import FileLock

ROOT = Path(__file__).resolve().parents[2]
MIGRATE = """
from augur.startup import boot
boot.start_django()
from django.core.management import call_command
from augur.startup import new_tables
new_tables.create()
call_command("migrate", skip_checks=True)
"""


def sqlite_file():
    """It outlives the tests, until a migration or a dependency changes."""
    folder = ROOT / ".pytest_cache" / "migrated"
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / f"{_fingerprint()}.sqlite3"
    with FileLock(folder / "lock"):
        if not file.exists():
            for outdated in folder.glob("*.sqlite3"):
                outdated.unlink()
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                _migrate(scratch)
                made = Path(scratch, "augur.sqlite3")
                with closing(sqlite3.connect(made)) as database:
                    database.execute("PRAGMA journal_mode=DELETE")
                made.rename(file)
    return file


def create_on_postgres(url, name):
    """`url` names another database of the same server, where the template stays."""
    template = f"augur_template_{_fingerprint()}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("SELECT pg_advisory_lock(hashtext(%s))", [template])
        known = connection.execute("SELECT FROM pg_database WHERE datname = %s", [template])
        if not known.rowcount:
            connection.execute(f"DROP DATABASE IF EXISTS {template}_unfinished")
            connection.execute(f"CREATE DATABASE {template}_unfinished")
            with tempfile.TemporaryDirectory() as scratch:
                _migrate(scratch, DATABASE_URL=database_url(url, f"{template}_unfinished"))
            connection.execute(f"ALTER DATABASE {template}_unfinished RENAME TO {template}")
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")


def drop_on_postgres(url, name):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def database_url(url, name):
    return urlsplit(url)._replace(path=f"/{name}").geturl()


def without_settings(environment):
    prefixes = ("AUGUR_", "AWS_", "DJANGO_", "DATABASE_URL", "REDIS_URL")
    return {name: value for name, value in environment.items() if not name.startswith(prefixes)}


def _migrate(data_dir, **settings):
    command = [sys.executable, "-c", MIGRATE]
    environment = without_settings(os.environ) | settings | {"AUGUR_DATA_DIR": data_dir}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@cache
def _fingerprint():
    files = [ROOT / "requirements.txt", *sorted(ROOT.glob("*/migrations/*.py"))]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]
