"""Keeping a web process's ingest on one core, when there is a process for each.

Its threads hand Python's lock to one another several times a request. Between cores each handover
costs a wake-up and a cold cache. A choice holds for the calling thread, and those that it starts.
"""

import os
import sys
from contextlib import suppress

from django.conf import settings

_ALL = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []

_own: list[int] = []


def choose(process_number: int) -> None:
    """With fewer processes, those of two servers might crowd the same cores beside idle ones."""
    if len(_ALL) == settings.AUGUR_WEB_PROCESSES:
        _own[:] = [_ALL[process_number]]


def keep_to_own() -> None:
    _run_on(_own)


def use_all() -> None:
    _run_on(_ALL)


def _run_on(cores: list[int]) -> None:
    if _own and sys.platform == "linux":
        # A container may have lost the core since.
        with suppress(OSError):
            os.sched_setaffinity(0, cores)
