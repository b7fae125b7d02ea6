"""The background worker that `augur serve` supervises: `python -m augur.background.worker`."""

import os
import signal
import time
from functools import partial
from threading import Thread

from django.conf import settings
from django.db import close_old_connections

from augur.background.chores import Chores
from augur.celery import app, join_installation
from augur.serving import logs
from augur.serving.supervisor import GRACE_SECONDS, when_parent_ends
from augur.startup.boot import start_django


def main() -> None:
    # The server has run the checks, and here they would import every view for nothing.
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    start_django()
    when_parent_ends(_end)
    if settings.REDIS_URL:
        app.worker_main(["--quiet", "worker", "--beat", "--concurrency=2"])
    else:
        _work_without_broker()


def _end() -> None:
    os.kill(os.getpid(), signal.SIGTERM)
    # Celery waits for its tasks and its broker, and no one is left to insist.
    time.sleep(GRACE_SECONDS)
    os.killpg(os.getpid(), signal.SIGKILL)


def _work_without_broker() -> None:
    """A thread for each queue, so that none waits for another."""
    # They need Django, which `main` starts.
    from augur.background import outbound, turns
    from diagnostics.queries.measurements import load_libraries
    from tenants.queues import Queue

    logs.capture_stray_output()
    join_installation()
    app.loader.import_default_modules()
    outbound.start()
    steps = [partial(turns.take_turn, queue) for queue in (Queue.RUNS, Queue.SLOW)]
    for step in (*steps, partial(_do_chores, Chores())):
        Thread(target=turns.repeat, args=(step, turns.TICK_SECONDS), daemon=True).start()
    load_libraries()
    turns.repeat(partial(turns.take_turn, Queue.LIVE), turns.TICK_SECONDS)


def _do_chores(chores: Chores) -> bool:
    for name in chores.due():
        app.signature(name).apply()
        close_old_connections()
    return False


if __name__ == "__main__":
    main()
