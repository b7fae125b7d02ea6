"""A rule's finding as a suspect."""

import pytest

from diagnostics.causes.case import Case
from diagnostics.causes.evidence.findings import standing_findings
from diagnostics.packs.findings import RuleFinding
from tests.packs.builders import click, run, screen
from trajectory.records import paths

BOX = (10, 10, 90, 40)


def clue(summary="Step 1: a captcha says “Verify”. It stayed.", screenshot=None):
    record = {"rule_id": "screen.blocked", "step_index": 1, "summary": summary}
    finding = RuleFinding(
        record, "k", steps=(1,), suspect_step=1, screenshot=screenshot, region=BOX
    )
    (found,) = standing_findings(Case(run([click()] * 3, map(screen, range(4))), [finding]))
    return found


@pytest.mark.parametrize(("index", "kind"), [(1, "pre"), (1, "post"), (2, "pre")])
def test_its_box_is_on_the_frame_in_which_it_was_found(index, kind):
    (evidence,) = clue(screenshot=paths.screenshot(index, kind)).evidence
    assert (evidence.step_index, evidence.after, evidence.box) == (index, kind == "post", BOX)


def test_without_that_frame_it_has_no_box():
    (evidence,) = clue(screenshot=paths.screenshot(9, "pre")).evidence
    assert (evidence.step_index, evidence.box) == (1, None)


def test_its_summary_does_not_name_the_suspects_step_again():
    assert clue().summary == "A captcha says “Verify”."
    assert clue("Steps 1–2: a captcha stayed.").summary == "Steps 1–2: a captcha stayed."
