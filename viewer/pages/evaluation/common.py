"""What these pages share: links to the runs behind a figure, and refusals shown in place."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from html import escape
from urllib.parse import quote_plus

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from evaluation.figures import SCORE, Figure
from evaluation.queries.counting import AMOUNTS, as_counted
from evaluation.queries.standings import ANY_APART, APART, COUNTED
from evaluation.units import runs_apart
from ingest.models import Run
from trajectory.records import jsonio
from trajectory.records.conventions import UNCLOSED, UNSUPPORTED
from trajectory.records.errors import Refusal
from trajectory.records.values import Json
from viewer.pages.access import WorkspaceRequest
from viewer.search import find_runs, term

# A chart has thousands of links, and a few hundred searches among them.
_quoted = lru_cache(1024)(quote_plus)


@dataclass(frozen=True)
class Links:
    """`limits` are what the search box cannot say. See `cohorts.runs_behind`."""

    base: str
    query: str
    limits: dict[str, str] = field(default_factory=dict)
    _made: dict[object, str] = field(default_factory=dict, init=False, compare=False)

    @classmethod
    def of(cls, request: WorkspaceRequest, query: str, **limits: str) -> "Links":
        limits["count"] = asked(request, "count")
        return cls(reverse("cohort-runs", args=[request.tenant.slug]), query, limits)

    def narrowed(self, terms: str) -> "Links":
        return Links(self.base, f"{self.query} {terms}".strip(), self.limits)

    def url(self, **limits: str) -> str:
        if (key := tuple(limits.items())) not in self._made:
            given = {"q": self.query, **self.limits, **limits}
            pairs = (f"{name}={_quoted(value)}" for name, value in given.items() if value)
            self._made[key] = f"{self.base}?{'&'.join(pairs)}"
        return self._made[key]

    def behind(self, figure: Figure) -> str:
        if figure.name not in self._made:
            self._made[figure.name] = self._behind(figure)
        return self._made[figure.name]

    def _behind(self, figure: Figure) -> str:
        if figure.name.startswith(SCORE):
            return self.narrowed(term("score", figure.name.removeprefix(SCORE))).url()
        return _BEHIND.get(figure.name, Links.counted)(self)

    def cells(self, figures: Iterable[Figure], values: Json) -> SafeString:
        """Table cells. `values` are a cohort's figures as JSON."""

        def cell(figure: Figure) -> str:
            value = figure.in_json(values)
            shown = escape(figure.shown_from(values))
            link = f'<a class="figure" href="{escape(self.behind(figure))}">{shown}</a>'
            return f'<td class="number">{shown if value is None else link}</td>'

        return mark_safe("".join(map(cell, figures)))

    def counted(self) -> str:
        return self.url(standing=COUNTED)

    def succeeded(self) -> str:
        return self.narrowed(term("success", True)).counted()

    def failed(self) -> str:
        return self.narrowed(term("success", False)).counted()

    def failed_parents(self) -> str:
        return self.narrowed(term("success", False)).url(standing="parent")

    def all_apart(self) -> str:
        return self.url(standing=ANY_APART)

    def unclosed(self) -> str:
        return self.url(standing=UNCLOSED)

    def self_reported(self) -> str:
        return self.narrowed(term("source", "agent")).counted()

    def priced(self) -> str:
        return self.url(standing=COUNTED, priced="1")

    def verified(self) -> str:
        return self.url(standing=COUNTED, verified="1")

    def unsupported(self) -> str:
        return self.url(standing=UNSUPPORTED)

    def apart(self, counts: dict[str, int]) -> list[Json]:
        return [
            {"label": runs_apart(counts[name], name), "why": why, "url": self.url(standing=name)}
            for name, why in APART.items()
            if counts.get(name)
        ]


_BEHIND: dict[str, Callable[[Links], str]] = {
    **dict.fromkeys(("runs", *AMOUNTS), Links.url),
    **dict.fromkeys(("average_cost_usd", "cost_per_success_usd"), Links.priced),
    "verifier_pass_rate": Links.verified,
    "unsupported_rate": Links.unsupported,
}


def counted_runs(request: WorkspaceRequest, query: str) -> QuerySet[Run]:
    """As runs or as jobs, whichever the page's switch is on."""
    return as_counted(find_runs(query), asked(request, "count"))


def asked(request: WorkspaceRequest, name: str) -> str:
    sent = request.POST if request.method == "POST" else request.GET
    return jsonio.clean_text(sent.get(name, "")).strip()


def page(
    request: WorkspaceRequest, template: str, form: Json, build: Callable[[], Json]
) -> HttpResponse:
    """A refusal is shown under the form, which keeps what was typed."""
    try:
        found, status = build(), 200
    except Refusal as refusal:
        found, status = {"error": str(refusal)}, 400
    return render(request, f"evaluation/{template}.html", form | found, status=status)
