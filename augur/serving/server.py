"""Running the web server, with its worker beside it."""

import contextlib
import gc
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib import import_module

import uvicorn
from django.conf import settings
from django.core import checks
from django.db import connection

from augur.serving import cores, logs, network, open_files, process_locks
from augur.serving.connections import WatchedConnection
from augur.serving.supervisor import Child, supervised
from augur.startup import database
from augur.startup.boot import plain_errors

# libuv takes one connection from each listener at each turn of its loop, and a busy loop turns
# slowly. The SDK opens five for a session, and would time out in the queue.
_ACCEPTED_AT_ONCE = 8
# On a busy machine ingest comes first: a late finding is not lost, and a late record is.
_WORKER = Child("augur.background.worker", "The worker", niceness=7)
_WEB = Child("augur.serving.web_process", "A web process")


def prepare() -> None:
    """Check the settings, and make the database and the image store ready."""
    from augur.backup import secret_key
    from ingest.actions import pairing
    from ingest.storage import StorageUnavailable, blob_store, disk

    with plain_errors():
        messages = checks.run_checks(tags=["augur"])
        for message in messages:
            print(f"augur: {message.msg} {message.hint or ''}".strip(), file=sys.stderr)
        if any(message.is_serious() for message in messages):
            sys.exit(1)
        process_locks.announce()
        database.migrate()
        disk.let_database_shrink()
        blob_store().prepare()
        secret_key.remember()
        # A full disk must not keep the server from starting. The sweep asks again.
        with contextlib.suppress(StorageUnavailable):
            if mismatch := pairing.introduce():
                print(f"augur: {mismatch}", file=sys.stderr)


def run(listener: socket.socket, *, worker: bool, on_ready: Callable[[], None]) -> None:
    """Serve until Ctrl-C or SIGTERM."""
    logs.capture_stray_output()
    # An open connection to Postgres shows a restore on another machine that this one is running.
    if connection.vendor == "sqlite":
        connection.close()
    os.environ["AUGUR_DATA_DIR"] = str(settings.AUGUR_DATA_DIR)
    children = [_WORKER] if worker else []
    with contextlib.ExitStack() as stack:
        if further := range(1, settings.AUGUR_WEB_PROCESSES):
            shared = stack.enter_context(network.copy_of(listener)).fileno()
            children += [replace(_WEB, files=(shared,), arguments=(str(n),)) for n in further]
        cores.choose(0)
        server = web_server()
        _stop_on_signals(server)
        for child in children:
            stack.enter_context(supervised(child))
        on_ready()
        serve(server, listener)


def serve(server: uvicorn.Server, listener: socket.socket) -> None:
    open_files.raise_limit()
    # Now, or the first agents to connect would wait for every view to be imported.
    import_module(settings.ROOT_URLCONF)
    # What start-up made lives for ever. Walking it again and again would stall every thread.
    gc.freeze()
    cores.keep_to_own()
    server.run([listener, *(network.copy_of(listener) for _ in range(_ACCEPTED_AT_ONCE - 1))])


def _stop_on_signals(server: uvicorn.Server) -> None:
    """uvicorn raises the signal again once it has stopped. This makes that an ordinary return."""
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: setattr(server, "should_exit", True))


@contextlib.contextmanager
def shared_counters() -> Iterator[None]:
    """Enter it before anything imports the views: prometheus_client decides as it is imported."""
    if settings.AUGUR_WEB_PROCESSES == 1:
        yield
        return
    # In memory where that can be had: the files are mapped, which a full disk makes fatal.
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="augur-metrics-", dir=memory) as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        yield


def web_server(*, warm: bool = True) -> uvicorn.Server:
    from augur import wsgi
    from augur.front.app import Front
    from augur.serving.request_log import RequestLog

    front = Front(wsgi.application, stopping=lambda: server.should_exit)
    if warm:
        front.warm_up()
    server: uvicorn.Server = uvicorn.Server(
        uvicorn.Config(
            RequestLog(front),
            http=WatchedConnection,
            log_config=None,
            access_log=False,
            forwarded_allow_ips=settings.AUGUR_TRUSTED_PROXIES,
            server_header=False,
            ws="none",
            # The SDK never retries, so a connection closed just as it is reused loses a record.
            # Its heartbeats come every 15 s, over a pool of four.
            timeout_keep_alive=120,
            timeout_graceful_shutdown=5,
        )
    )
    return server
