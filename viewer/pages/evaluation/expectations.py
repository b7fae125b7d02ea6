"""The page on which a member says what is right at a candidate, or looks at a frozen step."""

import re
from dataclasses import dataclass
from functools import cached_property

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from evaluation.actions.expectations import set_on_candidate, set_on_frozen
from evaluation.models import Candidate, FrozenStep
from evaluation.queries import expectations, sets
from evaluation.replay import checking
from evaluation.replay.expectations import BOXED, Expectation, Expects, describe
from ingest.actions import summaries
from ingest.models import Run
from ingest.queries.trajectories import trajectory_of
from tenants.models import Role
from trajectory import actions, inputs
from trajectory.records import jsonio
from trajectory.records.errors import Refusal
from trajectory.records.values import Json
from viewer.pages.access import WorkspaceRequest, go, workspace_page
from viewer.pages.evaluation.common import asked
from viewer.pages.evaluation.screens import MarkedScreen

_SIDES = ("left", "top", "right", "bottom")


@dataclass(frozen=True)
class EvalStep:
    row: Candidate | FrozenStep
    run: Run | None
    run_id: str
    task: str
    recorded: Json
    expectation: Expectation
    screen: MarkedScreen | None

    @property
    def is_frozen(self) -> bool:
        return isinstance(self.row, FrozenStep)

    @property
    def is_settled(self) -> bool:
        return self.is_frozen and bool(self.row.expectation)

    @property
    def expected(self) -> str:
        return self.expectation.words(self.recorded)

    @property
    def done(self) -> str:
        return describe(self.recorded)

    @property
    def obstacle(self) -> str:
        return checking.obstacle(self.recorded, self.expectation)

    @cached_property
    def offer(self) -> expectations.Offer | None:
        return expectations.offer_at(self.run, self.row.step_index) if self.run else None


@workspace_page()
@require_safe
def eval_step(request: WorkspaceRequest, uid: str) -> HttpResponse:
    step = _found(request, uid)
    return _page(request, step, _as_form(step.expectation))


@workspace_page(Role.MEMBER)
@require_POST
def set_expectation(request: WorkspaceRequest, uid: str) -> HttpResponse:
    step, by = _found(request, uid), request.user.email
    form = {name: asked(request, name) for name in ("choice", "verb", "chord", "action", *_SIDES)}
    # Its spaces count, and a browser sends each line break as two characters.
    form["text"] = jsonio.clean_text(request.POST.get("text", "")).replace("\r\n", "\n")
    try:
        if isinstance(step.row, FrozenStep):
            set_on_frozen(step.row, _from_form(form), by=by)
        else:
            reset = "reset" in request.POST
            set_on_candidate(step.row, None if reset else _from_form(form), by=by)
    except Refusal as refusal:
        return _page(request, step, form, str(refusal), refusal.status)
    messages.success(request, "Saved what is expected at the step.")
    if isinstance(step.row, FrozenStep):
        return go(request, "eval-version", step.row.version.uid)
    return go(request, "evals")


def _page(
    request: WorkspaceRequest, step: EvalStep, form: Json, refused: str = "", status: int = 200
) -> HttpResponse:
    editable = request.membership.can_manage and not step.is_settled
    context = {
        "step": step,
        "form": form,
        "sides": [(side, form.get(side, "")) for side in _SIDES],
        "verbs": [(verb, verb.replace("_", " ")) for verb in sorted(BOXED)],
        "editable": editable,
        "refused": refused,
    }
    if editable and step.offer:
        offered = step.offer.expectation
        context |= {"offered": jsonio.compact(offered.action), "offer": offered.words({})}
    return render(request, "evaluation/step.html", context, status=status)


def _found(request: WorkspaceRequest, uid: str) -> EvalStep:
    slug, screen = request.tenant.slug, None
    if candidate := Candidate.objects.filter(uid=uid).first():
        run = summaries.refresh(candidate.run)
        step = trajectory_of(run).step(candidate.step_index)
        recorded, expected = step.record if step else {}, expectations.of_candidate(candidate)
        if step and step.before:
            url = reverse("run-image", args=[slug, run.uid, step.before.image.address])
            old = checking.as_answered(recorded)
            screen = MarkedScreen(url, step.before.size, recorded, expected, old)
        return EvalStep(candidate, run, run.run_id, run.task, recorded, expected, screen)
    frozen = get_object_or_404(FrozenStep.objects, uid=uid)
    expected = expectations.of_frozen(frozen)
    if blob := sets.screens_of([frozen]).get(frozen.pk):
        url = reverse("eval-image", args=[slug, frozen.version.uid, blob.address])
        old = checking.as_answered(frozen.body)
        screen = MarkedScreen(url, (blob.width, blob.height), frozen.body, expected, old)
    lasting = Run.objects.filter(uid=frozen.run_uid).first()
    return EvalStep(frozen, lasting, frozen.run_id, frozen.task, frozen.body, expected, screen)


def _as_form(expectation: Expectation) -> Json:
    if expectation.action is None:
        return {"choice": expectation.kind.value}
    action = actions.action_of({"action": expectation.action})
    if expectation.box:
        sides = zip(_SIDES, map(str, expectation.box), strict=True)
        return {"choice": "box", "verb": action.kind, **dict(sides)}
    if action.kind == "type" and action.params.keys() == {"text"}:
        return {"choice": "text", "text": inputs.typed_text(action)}
    if action.kind == "key" and action.params.keys() == {"keys"}:
        return {"choice": "keys", "chord": "+".join(action.keys)}
    return {"choice": "other", "action": jsonio.compact(expectation.action)}


def _from_form(form: dict[str, str]) -> Expectation:
    right: Json = {"kind": Expects.ACTION}
    match form["choice"]:
        case "box":
            box = [int(form[side]) for side in _SIDES if re.fullmatch("[0-9]{1,6}", form[side])]
            right |= {"action": {"type": form["verb"] or "click"}, "box": box or None}
        case "text":
            right["action"] = {"type": "type", "params": {"text": form["text"]}}
        case "keys":
            right["action"] = {"type": "key", "params": {"keys": form["chord"]}}
        case "other":
            right["action"] = jsonio.load_object(form["action"])
        case offered if offered.startswith("{"):
            # The action itself is the choice, so what is saved is what was shown.
            right["action"] = jsonio.load_object(offered)
        case kind:
            right["kind"] = kind
    return Expectation.read(right)
