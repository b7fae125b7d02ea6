"""Augur, Phoenix and MLflow in turn on the same work, with the ratios.

The exit code is 2 when a measure could not be taken.
"""

import argparse
import json
import os
import signal
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

from benchmarks.peers import plan, report, systems, work
from benchmarks.peers.bench import Bench
from tests.support.services import Postgres

_NEED_NO_SAMPLES = {"memory", "lists", *(name for name in plan.RATES if "small" in name)}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    add = parser.add_argument
    add("--systems", nargs="*", choices=plan.SYSTEMS, default=list(plan.SYSTEMS))
    add("--measures", nargs="+", choices=plan.MEASURES, default=list(plan.USUAL))
    add("--rounds", type=int, default=3, help="of each measure, with those in --results")
    add("--seconds", type=float, default=6, help="of sending, for each rate")
    add("--sessions", type=int, default=plan.SESSIONS)
    add("--session-steps", type=int, default=6, help="the default outlasts one held poll")
    add("--runs", type=int, default=plan.LISTED_RUNS, help="for `lists`")
    add("--repeats", type=int, default=20, help="of each page in `lists`")
    add("--results", type=Path, help="a JSON file: the rounds that it holds are not taken again")
    asked = parser.parse_args()
    if min(asked.seconds, asked.rounds, asked.sessions, asked.session_steps) <= 0:
        parser.error("Seconds, rounds, sessions and steps must be above 0.")
    if asked.repeats < 2 or asked.runs < 100:
        parser.error("Repeats must be 2 or more, and runs 100 or more.")
    if asked.session_steps > work.RUN_LENGTH:
        parser.error(f"A session has at most {work.RUN_LENGTH} steps.")
    folder = os.environ.get("AUGUR_SAMPLE_DATA")
    asked.sample_data = Path(folder) if folder and Path(folder).is_dir() else None
    if asked.systems and set(asked.measures) - _NEED_NO_SAMPLES and not asked.sample_data:
        parser.error("Set AUGUR_SAMPLE_DATA to the folder of sample recordings.")
    return asked


def measure(asked: argparse.Namespace, results: report.Results) -> list[str]:
    """Returns what could not be measured. One failure does not cost the rest their turn."""
    failures: list[str] = []
    began = time.monotonic()
    with Postgres(durable=True) as postgres:
        systems.compress_quickly(postgres.environment)
        bench = Bench(asked, postgres)
        # The systems alternate, so that a drift in the machine's speed favours none.
        for earlier, system in product(range(asked.rounds), asked.systems):
            taken, names = results.setdefault(system, {}), plan.measures_of(system, asked.measures)
            due = [name for name in names if len(taken.get(name, [])) <= earlier]
            with _noting(system, failures):
                for name, take in bench.turns(system, due):
                    with _noting(f"{system} {name}", failures):
                        result = take() | {"load average": os.getloadavg()[0]}
                        taken.setdefault(name, []).append(result)
                        if asked.results:
                            asked.results.write_text(json.dumps(results, indent=1))
                        done = f"{time.monotonic() - began:4.0f} s  {system} {name}"
                        _say(f"{done}: {result['value']:.1f} ({report.facts(result)})")
    return failures


@contextmanager
def _noting(name: str, failures: list[str]) -> Iterator[None]:
    try:
        yield
    except Exception:
        traceback.print_exc()
        failures.append(name)


def _say(text: str) -> None:
    print(text, file=sys.stderr)


def main() -> int:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    asked = arguments()
    saved = asked.results and asked.results.exists()
    results: report.Results = json.loads(asked.results.read_text()) if saved else {}
    _say(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")
    failures = measure(asked, results) if asked.systems else []
    print(report.markdown(results))
    if failures:
        _say(f"Not measured: {', '.join(failures)}")
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
