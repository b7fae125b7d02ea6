"""Real Augur processes, with stores that no other stack shares.

with Stack() as laptop: ...                      # SQLite and a folder
with Stack(services.environment) as team: ...    # a new database, bucket and Redis db
"""

import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import psycopg
import redis
import urllib3

from tests.support import migrated
from tests.support.migrated import ROOT
from tests.support.processes import Process, free_port
from tests.support.records import step
from tests.support.sdk import record_framed_step, session
from tests.support.services import s3_client

AUGUR = (sys.executable, "-m", "augur")
CELERY = (sys.executable, "-m", "celery", "-A", "augur")
MANAGE = (sys.executable, ROOT / "manage.py")


class Stack:
    """`services` holds any of DATABASE_URL, REDIS_URL and AWS_*. `settings` are more variables."""

    def __init__(self, services=None, **settings):
        self.services = dict(services or {})
        self._name = f"augur{secrets.token_hex(6)}"
        self._was_used = False
        self._cleanup = ExitStack()
        self.folder = Path(tempfile.mkdtemp(prefix="augur-stack-"))
        self._cleanup.callback(shutil.rmtree, self.folder, ignore_errors=True)
        self.data_dir = self.folder / "data"
        self.port = free_port()
        self.address = f"http://127.0.0.1:{self.port}"
        self.environment = {
            **migrated.without_settings(os.environ),
            "PYTHONPATH": str(ROOT),
            "PYTHONUNBUFFERED": "1",
            "AUGUR_DATA_DIR": str(self.data_dir),
            "AWS_EC2_METADATA_DISABLED": "true",
            "AUGUR_READ_SCREENS": "false",
            **self._own_database(),
            **self._own_redis(),
            **self._own_bucket(),
            **settings,
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def run(self, *command, **settings):
        """Run a command to its end."""
        self._was_used = True
        return subprocess.run(
            [str(word) for word in command],
            env=self.environment | settings,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def start(self, *command, **settings):
        self._was_used = True
        log = self.folder / f"{secrets.token_hex(4)}.log"
        process = Process(command, log, env=self.environment | settings, cwd=self.folder)
        self._cleanup.callback(process.kill)
        return process

    def serve(self, *options, command=AUGUR, migrating=False, **settings):
        """`augur serve` at `address`, once it answers. `migrating` leaves that to the server."""
        if not migrating:
            self.skip_migrating()
        process = self.start(*command, "serve", "--port", self.port, *options, **settings)
        process.wait_until(self.answers)
        return process

    def worker(self, *options, **settings):
        return self.start(*CELERY, "worker", "--concurrency=2", *options, **settings)

    def admin(self, *arguments):
        self.skip_migrating()
        done = self.run(*AUGUR, "admin", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    @cached_property
    def token(self):
        """A key to the workspace `default`, with every scope."""
        dsn = self.admin(
            "dsn-issue", "--tenant=default", "--label=test", "--scope=ingest,read,manage"
        )
        return parse_qs(urlsplit(dsn).query)["token"][0]

    @property
    def dsn(self):
        return f"{self.address}/api/v1?token={self.token}&tenant=default"

    def api(self, path, method="GET", **options):
        headers = {"Authorization": f"Bearer {self.token}"}
        url = f"{self.address}/api/v1/{path}"
        return urllib3.request(method, url, headers=headers, retries=False, timeout=30, **options)

    def answers(self):
        with suppress(urllib3.exceptions.HTTPError):
            url = f"{self.address}/api/v1/healthz"
            return urllib3.request("GET", url, retries=False, timeout=30).status == 200
        return False

    def stream(self, run_id="r", dsn=None, steps=2, status=None):
        """Send a run with the real SDK. Its last step has a fault that the `cua` pack finds."""
        with session(dsn or self.dsn, self.folder / "bundles" / run_id, run_id) as opened:
            for index in range(steps - 1):
                record_framed_step(opened, index)
            opened.record_step(step(steps - 1, status="failed", failure_class="no_state_change"))
            if status:
                opened.set_status(status)

    def findings(self, run_id="r"):
        reply = self.api(f"runs/{run_id}/diagnostics/findings.json")
        return reply.json() if reply.status == 200 else []

    def skip_migrating(self):
        """Call it before the first process. Otherwise the database starts without tables."""
        if self._was_used:
            return
        self._was_used = True
        if url := self.services.get("DATABASE_URL"):
            migrated.drop_on_postgres(url, self._name)
            migrated.create_on_postgres(url, self._name)
        elif not (file := self.data_dir / "augur.sqlite3").exists():
            self.data_dir.mkdir(mode=0o700, exist_ok=True)
            shutil.copyfile(migrated.sqlite_file(), file)

    def _own_database(self):
        if not (url := self.services.get("DATABASE_URL")):
            return {}
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {self._name}")
        self._at_end(lambda: migrated.drop_on_postgres(url, self._name))
        return {"DATABASE_URL": migrated.database_url(url, self._name)}

    def _own_redis(self):
        if not (url := self.services.get("REDIS_URL")):
            return {}
        # Stacks in other processes share the server, so the claims are kept in it.
        claims = redis.Redis.from_url(url)
        number = next(n for n in range(1, 256) if claims.set(f"stack:{n}", self._name, nx=True))
        own = urlsplit(url)._replace(path=f"/{number}").geturl()
        self._at_end(lambda: claims.delete(f"stack:{number}"))
        self._at_end(lambda: redis.Redis.from_url(own).flushdb())
        return {"REDIS_URL": own}

    def _own_bucket(self):
        if not self.services.get("AWS_ENDPOINT_URL"):
            return {}
        self._at_end(lambda: s3_client(self.services).delete_bucket(Bucket=self._name))
        aws = {name: value for name, value in self.services.items() if name.startswith("AWS_")}
        return aws | {"AUGUR_S3_BUCKET": self._name}

    def _at_end(self, tidy):
        def if_possible():
            # A test of faults may have left the service stopped.
            with suppress(Exception):
                tidy()

        self._cleanup.callback(if_possible)


def banner_value(process, label):
    return re.search(rf"^  {label}: +(\S+)", process.output, re.MULTILINE)[1]
