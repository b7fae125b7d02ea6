"""Tagging or deleting all that the list's search matches."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from tenants.models import Role
from trajectory.records.errors import Refusal
from viewer.actions import bulk
from viewer.models import BulkChange
from viewer.pages.access import WorkspaceRequest, go, workspace_page

_EXAMPLES = 10


class BulkForm(forms.Form):
    action = forms.ChoiceField(choices=BulkChange.Action.choices)
    q = forms.CharField(required=False)
    key = forms.CharField(required=False)
    value = forms.CharField(required=False)
    remove = forms.BooleanField(required=False)
    erase = forms.NullBooleanField()


@workspace_page(Role.MEMBER)
@require_http_methods(["GET", "POST"])
def count(request: WorkspaceRequest) -> HttpResponse:
    """A GET asks what to do. The count is of a POST, since it is stored."""
    context: dict[str, object] = {"q": (request.POST or request.GET).get("q", "").strip()}
    form = BulkForm(request.POST)
    if form.is_valid():
        asked = form.cleaned_data
        tags = {asked["key"]: None if asked["remove"] else asked["value"]}
        try:
            change = bulk.count(
                request.tenant, asked["action"], asked["q"], tags=tags, erase=asked["erase"]
            )
        except Refusal as refusal:
            context |= {"refusal": refusal, "asked": asked}
        else:
            return _shown(request, change, **context)
    return render(request, "run_list/bulk.html", context)


@workspace_page(Role.MEMBER)
@require_http_methods(["GET", "POST"])
def change(request: WorkspaceRequest, uid: str) -> HttpResponse:
    if (found := bulk.current().filter(uid=uid).first()) is None:
        messages.error(request, "That count is over an hour old. Count again.")
        return go(request, "runs")
    if request.method == "POST":
        bulk.confirm(found, by=request.user.email)
        return go(request, "bulk-change", uid)
    return _shown(request, found, q=found.query)


def _shown(request: WorkspaceRequest, change: BulkChange, **context: object) -> HttpResponse:
    context |= {
        "change": change,
        "examples": bulk.examples(change, _EXAMPLES),
        "unattributed": {"count": bulk.unattributed_runs(change), "q": bulk.OF_UNKNOWN_USERS},
    }
    return render(request, "run_list/bulk_change.html", context)
