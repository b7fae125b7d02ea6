import os
import threading
import time

# It only keeps a broken test from hanging. A test that must outrun a timer names its own bound.
PATIENCE_SECONDS = 120


def wait_until(condition, seconds=PATIENCE_SECONDS):
    for _ in chances(seconds):
        if result := condition():
            return result
    raise AssertionError("gave up waiting")


def chances(seconds):
    """A test asks ever less often, to leave the CPU to the work. A benchmark is timing it."""
    slackening = 1 / 8 if "PYTEST_CURRENT_TEST" in os.environ else 0
    began = time.monotonic()
    while (waited := time.monotonic() - began) < seconds:
        yield
        time.sleep(min(0.02 + waited * slackening, 1))


def wait_for_sdk():
    """The SDK sends each record on a thread of its own, and never joins them."""
    for thread in threading.enumerate():
        if thread.name.endswith("(<lambda>)"):
            thread.join(PATIENCE_SECONDS)


def drain():
    """Do the worker's jobs here and now, and let their errors show."""
    # Benchmarks use this module without Django.
    from augur.background import turns

    turns.catch_up()
