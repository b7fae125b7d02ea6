import signal

import psycopg
import pytest

from ingest.storage.s3 import BucketStorage
from tests.support.processes import parents
from tests.support.records import step
from tests.support.services import Redis, s3_client
from tests.support.stack import AUGUR, Stack
from tests.support.waiting import wait_until

pytestmark = pytest.mark.services


def test_serve_runs_celery_and_leaves_none_of_it_when_killed(team):
    server = team.serve()
    team.stream()
    server.wait_until(team.findings)
    assert not (team.data_dir / "blobs").exists()
    assert not (team.data_dir / "augur.sqlite3").exists()

    celery = set(server.descendants())
    assert len(celery) > 1
    server.stop(signal.SIGKILL)
    wait_until(lambda: not celery & set(parents()))


def test_a_run_sent_while_redis_is_away_is_diagnosed_when_it_returns(services):
    with Redis() as redis, Stack(services | redis.environment) as team:
        server = team.serve()
        team.stream("before")
        server.wait_until(lambda: team.findings("before"))
        redis.stop()
        team.stream("during")
        assert team.api("runs/during/trace.json").status == 200
        redis.start()
        server.wait_until(lambda: team.findings("during"))
        assert server.stop() == 0


def test_nothing_is_lost_to_connections_that_postgres_dropped(team):
    server = team.serve()
    for number in range(3):
        team.stream(f"before-{number}")
        server.wait_until(lambda number=number: team.findings(f"before-{number}"))
    with psycopg.connect(team.environment["DATABASE_URL"]) as connection:
        connection.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
            " WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
    assert team.api("runs/bare/steps/0", "PUT", json=step()).status == 200
    # A chore that was under way has failed by now. No later task may meet a dead connection.
    said_before = len(server.output)
    team.stream("after")
    server.wait_until(lambda: team.findings("after"))
    assert "raised unexpected" not in server.output[said_before:]


def test_a_wrong_s3_key_stops_the_start_with_one_line(team):
    done = team.run(*AUGUR, "serve", "--port=0", AWS_SECRET_ACCESS_KEY="wrong")
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert "cannot use the bucket" in line and "AWS_*" in line


def test_a_bucket_that_another_server_has_just_made_is_used(team, monkeypatch):
    for name, value in team.environment.items():
        if name.startswith("AWS_"):
            monkeypatch.setenv(name, value)
    store = BucketStorage(bucket_name=team.environment["AUGUR_S3_BUCKET"])
    rival = s3_client(team.environment)

    def come_first(**_):
        rival.create_bucket(Bucket=store.bucket_name)

    store.client.meta.events.register("before-parameter-build.s3.CreateBucket", come_first)
    store.prepare()
    store.put("a", b"stored")
    assert store.get("a") == b"stored"


def test_servers_that_start_together_migrate_once(team):
    servers = [team.start(*AUGUR, "serve", "--port=0", "--no-worker", "--no-dsn") for _ in range(2)]
    for server in servers:
        server.wait_until(lambda server=server: "Open:" in server.output)
