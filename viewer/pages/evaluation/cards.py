"""The steps of a version's page, each with what two replays did there."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.urls import reverse

from evaluation.models import EvalVersion, FrozenStep
from evaluation.queries import expectations, sets
from evaluation.queries.replays import Answers, Change, ReplayComparison, StoredReplay
from evaluation.replay import checking
from evaluation.replay.expectations import describe
from evaluation.replay.runs import NO_ANSWER
from ingest.models import Run, Step
from trajectory.records.values import Json, as_dict, as_text, dig
from viewer.pages.evaluation.screens import MarkedScreen


@dataclass(frozen=True)
class Side:
    """What a replay answered, or with no `run_uid` what was recorded."""

    action: Json | None
    passed: bool | None = None
    reason: str = ""
    run_uid: str = ""
    answers: Answers | None = None

    @property
    def words(self) -> str:
        return describe({"action": self.action}) if self.action else self.reason


@dataclass(frozen=True)
class Card:
    step: FrozenStep
    has_run: bool
    expected: str
    screen: MarkedScreen | None
    old: Side | None
    new: Side | None
    change: Change | None
    obstacle: str


def cards_of(
    version: EvalVersion, uids: Sequence[str], compared: ReplayComparison | None
) -> list[Card]:
    found = sets.steps_of(version).filter(uid__in=uids).defer("prior_steps", "page_text")
    steps = sorted(found, key=lambda step: uids.index(step.uid))
    blobs = sets.screens_of(steps)
    runs = Run.objects.filter(uid__in={step.run_uid for step in steps})
    lasting = set(runs.values_list("uid", flat=True))
    answered = _sides(compared.replay, uids) if compared else {}
    earlier = _sides(compared.baseline, uids) if compared and compared.baseline else None

    def card(step: FrozenStep) -> Card:
        expectation, new = expectations.of_frozen(step), answered.get(step.uid)
        old = _recorded(step, compared) if earlier is None else earlier.get(step.uid)
        screen = None
        if blob := blobs.get(step.pk):
            url = reverse("eval-image", args=[version.tenant.slug, version.uid, blob.address])
            drawn = (side.action if side else None for side in (old, new))
            screen = MarkedScreen(url, (blob.width, blob.height), step.body, expectation, *drawn)
        return Card(
            step,
            step.run_uid in lasting,
            expectation.words(step.body),
            screen,
            old,
            new,
            compared.changes[step.uid] if compared else None,
            checking.obstacle(step.body, expectation),
        )

    return list(map(card, steps))


def _recorded(step: FrozenStep, compared: ReplayComparison | None) -> Side | None:
    passed = compared.was_passing[step.uid] if compared else None
    return Side(checking.as_answered(step.body), passed) if step.body else None


def _sides(replay: StoredReplay, uids: Sequence[str]) -> dict[str, Side]:
    shown = {replay.by_step[uid].run_pk: uid for uid in uids if uid in replay.by_step}
    sides = {}
    rows = Step.objects.filter(run__in=shown).values_list("run", "run__uid", "body")
    for run_pk, run_uid, body in rows:
        answers, action = replay.by_step[shown[run_pk]], as_dict(body.get("action"))
        reason = as_text(dig(body, "verdict", "reason"), 400)
        given = None if action.get("type") == NO_ANSWER else action
        sides[shown[run_pk]] = Side(given, answers.passed, reason, run_uid, answers)
    return sides
