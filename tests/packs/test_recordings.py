import os
from pathlib import Path

import pytest

from benchmarks.rules.loops import score_loops
from benchmarks.rules.recordings import diagnose_recording


@pytest.fixture
def data():
    if not os.environ.get("AUGUR_SAMPLE_DATA"):
        pytest.skip("AUGUR_SAMPLE_DATA does not name the folder of real recordings")
    return Path(os.environ["AUGUR_SAMPLE_DATA"])


def test_loops_agree_with_the_experts(data):
    score = score_loops(data / "loops.jsonl")["run.loop"]
    assert score.f1 >= 0.89
    assert score.precision >= 0.87


@pytest.mark.parametrize(
    ("name", "suspect"),
    [
        ("openai/long-failure", 10),
        ("osworld/stuck-in-dialog", 4),
        ("openai/off-screen-click", None),
    ],
)
def test_the_suspect_is_the_cause_or_absent(data, name, suspect):
    [diagnosis] = diagnose_recording(data / name)
    assert (diagnosis.succeeded, diagnosis.suspect_step) == (False, suspect)


def test_a_run_that_recovers_and_passes_opens_no_issue(data):
    [diagnosis] = diagnose_recording(data / "openai/passed-with-blank-frame")
    assert [(each.rule_id, each.opens_issue(True)) for each in diagnosis.findings] == [
        ("screen.stuck", False),
        ("screen.no_effect", False),
    ]
