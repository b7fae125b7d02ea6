"""Each call that acts on a page or reads it, as a step."""

import math
import re
from collections import defaultdict
from dataclasses import replace
from functools import cache
from itertools import zip_longest

from ingest.adapters import fields
from ingest.adapters.actions import Pointer
from ingest.adapters.formats.playwright import calls, results
from ingest.adapters.formats.playwright.film import Film
from ingest.adapters.formats.playwright.pages import Page, TracedPages
from ingest.adapters.formats.playwright.secrets import Keyboard
from ingest.adapters.formats.playwright.snapshots import Snapshot
from ingest.adapters.formats.playwright.trace import (
    ACTION,
    AFTER,
    BEFORE,
    ApiCall,
    FilmFrame,
    PlaywrightTrace,
)
from ingest.adapters.runs import DraftStep, DraftVerdict, ToolReply
from trajectory.records.conventions import AFTER_SCROLL_PARAM, Element
from trajectory.records.values import as_dict, as_number, dig
from trajectory.vocabulary import PASSIVE

# The reads whose answer is kept. A field's value and markup may hold a password.
_TELLING = re.compile(r"is[A-Z]\w+|innerText|textContent|title|queryCount")
_ASSERTION = re.compile(r'Expect "|expect\.')
_UNNAMED_GROUP = re.compile(r'(?:before|after)(?:Each|All) hook$|Fixture "|fixture: ')
_LONGEST_REPLY = 2000
_LOG_LINES = 12


def steps_of(trace: PlaywrightTrace, made: list[ApiCall]) -> list[DraftStep]:
    reader = _StepReader(trace)
    # A call without a snapshot does not say which page it is on.
    latest, guessed = "", False
    for call in made:
        call.page = latest = call.page or latest
        if not latest and (pages := reader.film.open_pages(call.started)):
            call.page = pages[-1]
            guessed |= len(pages) > 1 and calls.is_on_a_page(call)
    if guessed:
        trace.folder.note(
            "Several pages were open, and the trace does not say which one a call was on. The "
            "frames are those of the newest, and may be wrong. Start tracing with `snapshots` on."
        )
    pairs = enumerate(zip_longest(made, made[1:]), 1)
    return [reader.step(index, call, following) for index, (call, following) in pairs]


class _StepReader:
    def __init__(self, trace: PlaywrightTrace) -> None:
        self.film = Film(trace)
        self._trace = trace
        self._pages = TracedPages(trace)
        self._pointers: dict[str, Pointer] = defaultdict(Pointer)
        self._keyboard = Keyboard(
            has_snapshots=any(call.snapshots for call in trace.calls.values())
        )
        self._shown: dict[str, FilmFrame | None] = {}
        self._urls: dict[str, str] = {}
        # Up to version 6, a call shares no id with the runner's step, only its name and time.
        self._told_at = {
            _name_and_time(step): step
            for step in trace.test_steps.values()
            if "wallTime" in step.opening
        }

    def step(self, index: int, call: ApiCall, following: ApiCall | None) -> DraftStep:
        page = self._pages.at(call, ACTION, BEFORE)
        page_after = cache(lambda: self._pages.at(call, AFTER))
        before = _later(self.film.at(call.page, call.ready), self._shown.get(call.page))
        until = following.ready if following else math.inf
        after = _later(self.film.at(call.page, until), before)
        scale = self._scale(call, before or after)
        action = calls.action_of(call, scale, self._pointers[call.page])
        if after == before and action.type not in PASSIVE and _differ(page, page_after()):
            # The script was quicker than the screencast.
            after = self.film.soon_after(call.page, until) or after
        self._shown[call.page] = after
        if popup := self.film.opened_by(call.page, call.ready, until):
            after = self.film.at(popup, until) or self.film.soon_after(popup, until) or after
        elif opener := self.film.returned_to(call.page, call.ready, until):
            after = self.film.at(opener, until) or after
        if self._may_show_another_place(call):
            action = action.adding(**{AFTER_SCROLL_PARAM: True})
        target = None if action.type in ("read", "tool") else _target(call, page, scale)
        step = DraftStep(
            index,
            replace(action, label=target.text if target else ""),
            intent=self._group_of(call),
            before=self.film.frame(before.file) if before else None,
            after=self.film.frame(after.file) if after else None,
            text_before=page.text if page else "",
            elements=[target] if target else [],
            started=fields.moment(call.started),
            ended=fields.moment(call.ended),
            url=self._url(call),
            sensitive=self._keyboard.types_a_secret(call, action, page, page_after),
        )
        # Otherwise the next step's text says what came of this one.
        if not (following and following.page == call.page and _main(following, ACTION, BEFORE)):
            step.text_after = (page_after() or Page()).text
        self._conclude(step, call)
        return step

    def _conclude(self, step: DraftStep, call: ApiCall) -> None:
        result = as_dict(call.closing.get("result"))
        unmet = call.method == "expect" and result.get("matches") == bool(call.params.get("isNot"))
        # The runner has the message that the script got. The browser has only its start, or
        # nothing if the test's time ran out during the call.
        told = self._in_runner(call)
        timed_out = call.ended is None and told and told.error and not results.was_cut_short(told)
        if call.error or unmet or timed_out:
            lines = [call.error or "Expect failed", *call.log[-_LOG_LINES:]]
            error = results.plain((told and told.error) or "\n".join(lines))
            step.replies.append(ToolReply(error, error=True))
            step.verdict = DraftVerdict(False, error.partition("\n")[0])
            step.ended = step.ended or fields.moment(told.ended if told else None)
        elif call.ended is None:
            step.status = "pending"
        elif _TELLING.fullmatch(call.method):
            step.replies.append(ToolReply(fields.spelled(result.get("value"))[:_LONGEST_REPLY]))

    def _in_runner(self, call: ApiCall) -> ApiCall | None:
        by_id = self._trace.test_steps.get(call.said("stepId") or call.id)
        return by_id or self._told_at.get(_name_and_time(call))

    def _group_of(self, call: ApiCall) -> str:
        """The title of the `test.step` or `tracing.group` that it is in."""
        told = self._in_runner(call)
        known = self._trace.test_steps if told else self._trace.calls
        group = known.get((told or call).said("parentId"))
        # `expect.poll` and `toPass` hold calls too, and say nothing of what they are for.
        if group and _ASSERTION.match(group.title):
            group = known.get(group.said("parentId"))
        return group.title if group and not _UNNAMED_GROUP.match(group.title) else ""

    def _url(self, call: ApiCall) -> str:
        """Where the call began."""
        start, end = _main(call, ACTION, BEFORE), _main(call, AFTER)
        url = start.url if start else self._urls.get(call.page, "")
        self._urls[call.page] = end.url if end else url
        return url

    def _scale(self, call: ApiCall, picture: FilmFrame | None) -> float:
        size = picture and self.film.frame(picture.file).size()
        snapshot = _main(call, ACTION, BEFORE, AFTER)
        width = (snapshot and snapshot.width) or (picture and picture.width)
        return size[0] / width if size and width else 1

    def _may_show_another_place(self, call: ApiCall) -> bool:
        """Playwright scrolls to an element and acts at once, maybe before the next frame."""
        start, aimed = (call.snapshots.get(phase, {}) for phase in (BEFORE, ACTION))
        moved = any(start[each].scroll != aimed[each].scroll for each in start.keys() & aimed)
        return moved and not self.film.is_exact


def _name_and_time(call: ApiCall) -> tuple[str, float | None]:
    return call.title, as_number(call.opening.get("wallTime"))


def _main(call: ApiCall, *phases: str) -> Snapshot | None:
    frames = (each for phase in phases for each in call.snapshots.get(phase, {}).values())
    return next((each for each in frames if each.is_main), None)


def _later(*pictures: FilmFrame | None) -> FilmFrame | None:
    return max(filter(None, pictures), key=lambda each: each.time, default=None)


def _differ(before: Page | None, after: Page | None) -> bool:
    return bool(before and after and (before.text, before.secrets) != (after.text, after.secrets))


def _target(call: ApiCall, page: Page | None, scale: float) -> Element | None:
    """A snapshot can keep the mark of an earlier call's target."""
    if not calls.is_aimed(call):
        return None
    given = call.inputs[0] if call.inputs else {}
    box = [as_number(dig(given, "box", key)) for key in ("x", "y", "width", "height")]
    element = (page and page.target) or Element()
    element = replace(element, text=element.text or calls.name_of_target(call))
    match [None if each is None else round(each * scale, 1) for each in box]:
        case [float(x), float(y), float(width), float(height)]:
            return replace(element, bounds=(x, y, width, height))
    return element
