"""A running installation that a test may break, and what must be true of it afterwards."""

import io
import os
import re
import signal
import sqlite3
import zipfile
from contextlib import closing, contextmanager, suppress

import psycopg
import redis
import urllib3
from celery import Celery

from ingest.models import Blob
from tests.faults.load import Load, assert_holds
from tests.support.services import s3_client
from tests.support.stack import MANAGE, ROOT
from tests.support.waiting import wait_until

SETTINGS = {
    "AUGUR_LEASE_S": "2",
    "AUGUR_ALERTS_PER_HOUR": "1000",
    "AUGUR_WEBHOOK_ALLOWED_NETWORKS": "127.0.0.1",
}

_FURNISH = """
from django.test import Client
from django_scopes import scope
from diagnostics.actions import channels
from tenants import actions
from tenants.models import Role, Tenant
with scope(tenant=(tenant := Tenant.objects.get())):
    channels.add(tenant, "webhook", {url!r}, ["issue.new", "issue.regressed"], by="test")
    for role in Role.values:
        user, browser = actions.ensure_user(role + "@example.com"), Client()
        actions.set_role(tenant, user, role, by="test")
        browser.force_login(user)
        print("session", role, browser.session.session_key)
"""

# A rule pack, installed as any other is. It kills the worker, as a lack of memory would.
_DEADLY_PACK = {
    "deadly-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: deadly\nVersion: 1\n",
    "deadly-1.dist-info/entry_points.txt": "[augur.rule_packs]\ndeadly = deadly:RULES\n",
    "deadly.py": """
import os
from augur_sdk.diagnostics import rule

@rule("deadly.crash")
def crash(context, result):
    if context.manifest["run_id"].startswith("deadly"):
        os.kill(os.getppid(), 9)

RULES = [crash]
""",
}


class Site:
    def __init__(self, stack, receiver):
        self.stack, self.receiver = stack, receiver
        for name, text in _DEADLY_PACK.items():
            (path := stack.folder / "packs" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        # Not for every worker: with a pack installed, no ended run is diagnosed on `runs`.
        self.deadly_pack = {"PYTHONPATH": f"{ROOT}{os.pathsep}{stack.folder / 'packs'}"}
        stack.environment |= SETTINGS

    def furnish(self):
        """Add a channel for alerts, and a person of each role who is signed in."""
        done = self.stack.run(*MANAGE, "shell", "-c", _FURNISH.format(url=self.receiver.url))
        assert done.returncode == 0, done.stderr
        self._sessions = dict(re.findall(r"^session (\w+) (\w+)$", done.stdout, re.MULTILINE))

    def signed_in(self, role):
        """The headers of that person's browser."""
        csrf = "c" * 32
        cookie = f"augur_session={self._sessions[role]}; augur_csrf={csrf}"
        return {"Cookie": cookie, "X-CSRFToken": csrf}

    def page(self, path):
        url = f"{self.stack.address}/w/default/{path}"
        headers = self.signed_in("viewer") | {"Accept": "text/html"}
        return urllib3.request("GET", url, headers=headers, retries=False, timeout=60)

    def load(self, agent, *other_addresses):
        return Load(agent, self.stack.token, [self.stack.address, *other_addresses])

    def rows(self, query):
        url = self.stack.environment.get("DATABASE_URL")
        file = self.stack.data_dir / "augur.sqlite3"
        with closing(psycopg.connect(url) if url else sqlite3.connect(file)) as database:
            return database.execute(query).fetchall()

    def bundle(self, run_id):
        reply = self.stack.api(f"runs/{run_id}/bundle.zip")
        assert reply.status == 200, reply.data
        with zipfile.ZipFile(io.BytesIO(reply.data)) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    def issues(self, agent):
        return self.stack.api("issues", fields={"agent": agent}).json()["issues"]

    def set_aside(self):
        query = """SELECT run.run_id FROM ingest_run run
            JOIN diagnostics_diagnosis diagnosis ON diagnosis.run_id = run.id WHERE set_aside"""
        return {run_id for (run_id,) in self.rows(query)}

    def wait_for_diagnoses(self, load):
        query = "SELECT run_id FROM ingest_run WHERE pending"
        wait_until(lambda: not load.runs.keys() & {each for (each,) in self.rows(query)})

    def assert_intact(self, load):
        assert not load.surprises
        self.wait_for_diagnoses(load)
        assert not self.set_aside() & load.runs.keys()
        for run_id, sent in load.runs.items():
            assert_holds(self.bundle(run_id), sent)
        assert self._blob_names() <= self._stored_names()

        counts = {issue["id"]: issue["run_count"] for issue in self.issues(load.agent)}
        assert list(counts.values()) == [len(load.runs)]
        alerted = self.rows(
            """SELECT issue.uid FROM diagnostics_delivery delivery
            JOIN diagnostics_issue issue ON issue.id = delivery.issue_id"""
        )
        assert [uid for (uid,) in alerted if uid in counts] == list(counts)

    def _blob_names(self):
        columns = ("tenant_id", "sha256", "nonce", "media_type")
        rows = self.rows(f"SELECT {', '.join(columns)} FROM ingest_blob")
        return {Blob(**dict(zip(columns, row, strict=True))).name for row in rows}

    def _stored_names(self):
        if bucket := self.stack.environment.get("AUGUR_S3_BUCKET"):
            listing = s3_client(self.stack.environment).get_paginator("list_objects_v2")
            return set(listing.paginate(Bucket=bucket).search("Contents[].Key"))
        folder = self.stack.data_dir / "blobs"
        return {path.relative_to(folder).as_posix() for path in folder.rglob("*")}


def signal_all(pids, number):
    for pid in pids:
        # The process that lists the installed rules lives for a moment only.
        with suppress(ProcessLookupError):
            os.kill(pid, number)


class Team(Site):
    """A web process and a Celery worker. Postgres and Redis are its own, and `s3` is a relay."""

    def __init__(self, stack, receiver, postgres, broker, s3):
        super().__init__(stack, receiver)
        self.postgres, self.redis, self.s3 = postgres, broker, s3
        self.web = self.worker = None

    @contextmanager
    def worker_holding_tasks(self):
        """Its pool is stopped, until a task waits for it. Yields Redis."""
        # Celery replaces a process that is stopped before it has said that it is up.
        wait_until(lambda: self.rows("SELECT 1 FROM diagnostics_diagnosis"))
        pool = self.worker.descendants()
        signal_all(pool, signal.SIGSTOP)
        try:
            url = self.stack.environment["REDIS_URL"]
            # The worker sends itself none if it was stopped in the middle of its turns.
            with Celery(broker=url, set_as_current=False) as sender:
                task = sender.send_task("diagnostics.tasks.sweep_live_frames", queue="slow")
            with redis.Redis.from_url(url) as broker:
                wait_until(lambda: task.id.encode() in b"".join(broker.hvals("unacked")))
                yield broker
        finally:
            signal_all(pool, signal.SIGCONT)

    def revive(self):
        """Start whatever is not running."""
        for service in (self.postgres, self.redis):
            if not service.process.running:
                service.start()
        if not (self.worker and self.worker.running):
            self.worker = self.stack.worker()
        if not (self.web and self.web.running):
            self.web = self.stack.serve("--no-worker")
