from urllib.parse import urlencode

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST, require_safe

from diagnostics.models import Issue
from evaluation.actions import candidates, versions
from evaluation.models import Candidate, EvalVersion
from evaluation.queries import expectations
from evaluation.replay.expectations import Expects
from tenants.models import Role
from trajectory.records.errors import Refusal
from trajectory.records.values import Json
from viewer.pages.access import WorkspaceRequest, go, workspace_page
from viewer.pages.evaluation.common import asked, page
from viewer.search import find_runs


@workspace_page()
@require_safe
def eval_sets(request: WorkspaceRequest) -> HttpResponse:
    return _sets_page(request)


@workspace_page(Role.MEMBER)
@require_POST
def freeze(request: WorkspaceRequest) -> HttpResponse:
    name, description = asked(request, "name"), asked(request, "description")[:2000]
    try:
        chosen = candidates.up_to_date(find_runs(asked(request, "q")))
        version = versions.freeze(request.tenant, name, chosen, description, by=request.user.email)
    except Refusal as refusal:
        response = _sets_page(request, refused=str(refusal), name=name, description=description)
        response.status_code = refusal.status
        return response
    return go(request, "eval-version", version.uid)


@workspace_page(Role.MEMBER)
@require_POST
def keep_issue(request: WorkspaceRequest, uid: str) -> HttpResponse:
    added = candidates.keep_issue(get_object_or_404(Issue.objects, uid=uid), by=request.user.email)
    if added:
        messages.success(request, f"Kept {added} step{pluralize(added)} for evals.")
    else:
        messages.info(request, "No new step to keep.")
    return go(request, "issue", uid)


@workspace_page(Role.MEMBER)
@require_POST
def demote(request: WorkspaceRequest, uid: str) -> HttpResponse:
    restoring = asked(request, "restore")
    candidate = get_object_or_404(Candidate.objects, uid=uid)
    candidates.set_demoted(candidate, not restoring, by=request.user.email)
    response = go(request, "evals")
    place = {"q": asked(request, "q"), "demoted": restoring, "page": asked(request, "page")}
    response["Location"] += f"?{urlencode({key: value for key, value in place.items() if value})}"
    return response


def _sets_page(request: WorkspaceRequest, **typed: str) -> HttpResponse:
    query, demoted = asked(request, "q"), bool(asked(request, "demoted"))

    def build() -> Json:
        found = candidates.up_to_date(find_runs(query), demoted=demoted)
        shown = Paginator(found, 50).get_page(request.GET.get("page"))
        return {"page": shown, "rows": [(each, _expected(each)) for each in shown]}

    form = {"q": query, "demoted": demoted, "versions": EvalVersion.objects.order_by("-id")}
    return page(request, "sets", form | typed, build)


def _expected(candidate: Candidate) -> str:
    expectation = expectations.of_candidate(candidate)
    if expectation.action:
        return expectation.words({})
    return f"{'Avoid' if expectation.kind == Expects.AVOID else 'Do'} what was recorded"
