"""Starting each system on loopback, with a database and a folder of its own."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psycopg
import urllib3

from benchmarks.peers import environments, usage, wire
from benchmarks.peers.plan import Route
from tests.support.processes import Process
from tests.support.stack import Stack

_START_SECONDS = 300
_PROTOCOLS: dict[Route, type[wire.Sdk | wire.Otlp]] = {
    Route.SDK: wire.Sdk,
    Route.BATCH: wire.Batches,
    Route.OTLP: wire.Otlp,
}

# Phoenix has no setting for its gRPC listener, which would take every interface.
_PHOENIX = """
from phoenix.server.grpc_server import GrpcServer
start = GrpcServer.__init__
GrpcServer.__init__ = lambda *given, **named: start(*given, **named | {"disabled": True})
from phoenix.server.main import main
main()
"""


@dataclass(frozen=True)
class Server:
    stack: Stack
    process: Process
    database: psycopg.Connection
    protocol: wire.Sdk | wire.Otlp
    steps_table: str
    queues: bool = False

    def number(self, query: str) -> int:
        return int(self.database.execute(query).fetchall()[0][0])

    def stored(self) -> int:
        return self.number(f"SELECT count(*) FROM {self.steps_table}")


def compress_quickly(services: dict[str, str]) -> None:
    """The peers keep screenshots in Postgres, whose default compression costs MLflow a quarter."""
    with psycopg.connect(services["DATABASE_URL"], autocommit=True) as database:
        database.execute("ALTER SYSTEM SET default_toast_compression = lz4")
        database.execute("SELECT pg_reload_conf()")


@contextmanager
def augur(services: dict[str, str], route: Route, *, worker: bool) -> Iterator[Server]:
    with Stack(services) as stack:
        process = stack.serve("--worker" if worker else "--no-worker")
        process.wait_until(lambda: "&tenant=" in process.output)
        stack.token = re.findall(r"\?token=(\w+)&tenant=", process.output)[0]
        protocol = _PROTOCOLS[route](_headers(stack, f"Authorization: Bearer {stack.token}"))
        table = "ingest_otelspan" if route == Route.OTLP else "ingest_step"
        if worker:
            usage.settle(process)
        with _connect(stack) as database:
            yield Server(stack, process, database, protocol, table)


@contextmanager
def phoenix(services: dict[str, str]) -> Iterator[Server]:
    with Stack(services) as stack, _connect(stack) as database:
        settings = {
            "PHOENIX_HOST": "127.0.0.1",
            "PHOENIX_PORT": str(stack.port),
            "PHOENIX_SQL_DATABASE_URL": _sqlalchemy_url(stack, "postgresql"),
            "PHOENIX_WORKING_DIR": str(stack.data_dir),
            "PHOENIX_TELEMETRY_ENABLED": "false",
            "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
            "PHOENIX_DISABLE_AGENT_ASSISTANT": "true",
        }
        with _peer(stack, "phoenix", ["-c", _PHOENIX, "serve"], settings, "healthz") as process:
            yield Server(stack, process, database, wire.Otlp(_headers(stack)), "spans", queues=True)


@contextmanager
def mlflow(services: dict[str, str]) -> Iterator[Server]:
    with Stack(services) as stack, _connect(stack) as database:
        arguments = [
            *("-m", "mlflow", "server", "--host=127.0.0.1", f"--port={stack.port}"),
            f"--backend-store-uri={_sqlalchemy_url(stack, 'postgresql+psycopg2')}",
            f"--artifacts-destination={stack.data_dir}",
            # With more workers than cores, as its default of 4 may be, it stores less.
            f"--workers={len(os.sched_getaffinity(0))}",
        ]
        settings = {
            "MLFLOW_DISABLE_TELEMETRY": "true",
            "MLFLOW_MODEL_CATALOG_URI": "",
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        }
        with _peer(stack, "mlflow", arguments, settings, "health") as process:
            _keep_workers_to_a_core_each(process)
            protocol = wire.Otlp(_headers(stack, "x-mlflow-experiment-id: 0"))
            yield Server(stack, process, database, protocol, "spans")


def _keep_workers_to_a_core_each(server: Process) -> None:
    """As Augur does for its own. MLflow has no setting for it, and gains by it too."""
    folders = (Path(f"/proc/{pid}") for pid in server.descendants())
    workers = [each for each in folders if b"spawn_main" in (each / "cmdline").read_bytes()]
    for worker, core in zip(workers, sorted(os.sched_getaffinity(0)), strict=True):
        for thread in (worker / "task").iterdir():
            os.sched_setaffinity(int(thread.name), {core})


PEERS = {"phoenix": phoenix, "mlflow": mlflow}


@contextmanager
def _peer(
    stack: Stack, name: str, arguments: list[str], settings: dict[str, str], health: str
) -> Iterator[Process]:
    """It inherits no variable, so that none can point it at an account or a collector."""
    python = environments.python_of(name)
    stack.data_dir.mkdir()
    environment = settings | {
        "PATH": f"{python.parent}{os.pathsep}{os.defpath}",
        "HOME": str(stack.folder),
        "DO_NOT_TRACK": "true",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    process = Process([python, *arguments], stack.folder / "log", env=environment, cwd=stack.folder)
    try:
        process.wait_until(lambda: _answers(f"{stack.address}/{health}"), _START_SECONDS)
        usage.settle(process)
        yield process
    finally:
        process.kill()


def _answers(url: str) -> bool:
    with suppress(urllib3.exceptions.HTTPError):
        return urllib3.request("GET", url, retries=False, timeout=30).status == 200
    return False


def _connect(stack: Stack) -> psycopg.Connection:
    return psycopg.connect(stack.environment["DATABASE_URL"], autocommit=True)


def _sqlalchemy_url(stack: Stack, scheme: str) -> str:
    return f"{scheme}://{stack.environment['DATABASE_URL'].partition('://')[2]}"


def _headers(stack: Stack, *more: str) -> str:
    return "".join(f"{line}\r\n" for line in (f"Host: 127.0.0.1:{stack.port}", *more))
