"""Where Augur looks for the facts that the SDK's schemas have no field for.

The schemas allow no extra keys, so these facts ride in tags and decision events. Adapters write
them, and pages and rules read them, through this module alone.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from trajectory.records.secrets.spans import MARKER
from trajectory.records.values import (
    Json,
    as_dict,
    as_dicts,
    as_list,
    as_number,
    as_text,
    as_whole,
    dig,
)

FINAL_ANSWER_TAG = "final_answer"
HALT_REASON_TAG = "halt_reason"
# On a run that replays recorded steps: the id of the run that they are from.
REPLAY_TAG = "augur.replay_of"
USER_TAG = "user_id"
CONVERSATION_TAG = "conversation_id"

# A status that the schema cannot spell. The session says `halted`, and this tag says what is meant.
STATUS_TAG = "augur.status"
UNCLOSED = "unclosed"
UNSUPPORTED = "unsupported"
UNKNOWN = "unknown"
UNSPELLABLE = (UNCLOSED, UNSUPPORTED, UNKNOWN)

# In `action.params`: the point was measured after the tool scrolled, so it may not fit the frame.
AFTER_SCROLL_PARAM = "measured_after_scroll"
# In `action.params`: the tool gave up before it touched the page, as when it found no element.
NOT_PERFORMED_PARAM = "not_performed"

# In `branch_context.mutation`.
SUBAGENT_KEY = "subagent"
# There too: the run tries its parent's task again, even if from step 0.
RETRY_KEY = "retry"

_SUMMARY_LENGTH = 200
# What a missing id becomes, since tags are text.
_NOBODY = ("none", "null", "undefined")
_NOES = ("", "false", "no", "off", "0", "none", "null")


@dataclass(frozen=True)
class Element:
    """What an action was aimed at. `position` is that action's place in its batch, from 0.

    `bounds` are x, y, width and height in the page's CSS pixels. They ignore scrolling.
    """

    position: int = 0
    text: str = ""
    tag: str = ""
    attributes: Json = field(default_factory=dict)
    bounds: tuple[float, float, float, float] | None = None


@dataclass(frozen=True)
class Raised:
    """An exception. `traceback` is text, as its language prints it.

    It is `handled` when the program is known to have caught it and gone on.
    """

    type: str
    message: str = ""
    traceback: str = ""
    handled: bool = False

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.type, self.message)))


def status_of(session: Json) -> str:
    """The agent's own status, those that the schema cannot spell included."""
    tagged = dig(session, "tags", STATUS_TAG)
    return tagged if tagged in UNSPELLABLE else as_text(session.get("status"), 32)


def task_of(session: Json) -> str:
    """The task in words. A client that sends no task spec may name it in a tag."""
    places = (("task_spec", "instruction"), ("tags", "task"), ("tags", "plan_name"))
    return next(filter(None, (as_text(dig(session, *place)) for place in places)), "")


def task_id_of(session: Json) -> str:
    return as_text(session.get("task_spec_id") or dig(session, "task_spec", "task_spec_id"), 512)


def subagent_of(session: Json) -> str:
    """The subagent's name, when the run is a part of its parent's task and no task of its own."""
    return as_text(dig(session, "branch_context", "mutation", SUBAGENT_KEY))


def id_in(tags: object, key: str) -> str:
    """The user or conversation that the tag names. What was redacted could be anyone's."""
    name = as_text(dig(tags, key)).strip()
    return "" if name.lower() in _NOBODY or MARKER.search(name) else name


def is_part(branch: Json) -> bool:
    """Whether a run with this `branch_context` does some of its parent's work, and is no branch."""
    mutation = as_dict(branch.get("mutation"))
    from_start = not as_whole(branch.get("branch_point_step_index"))
    return bool(mutation.get(SUBAGENT_KEY) or (from_start and not mutation.get(RETRY_KEY)))


def is_sensitive(step: Json) -> bool:
    """Whatever is not a plain no, since a wrong guess here would show a password."""
    said = step.get("sensitive")
    return said.strip().lower() not in _NOES if isinstance(said, str) else bool(said)


def reasoning_event(index: int, text: str, ts: str = "") -> Json:
    """Reasoning as an event, since the SDK's validator rejects its own `reasoning.jsonl`."""
    return _event(index, ts, "planner", "decision", text, {"reasoning": text})


def tool_reply_event(index: int, text: str, ts: str = "", *, error: bool = False) -> Json:
    kind = "error" if error else "observation"
    return _event(index, ts, "dispatch", kind, text, {"tool_reply": text})


def page_text_event(index: int, text: str, ts: str = "", *, after: bool = False) -> Json:
    """The page as text, such as an accessibility tree: before the step's action, or after it."""
    summary = f"Page text {'after' if after else 'before'} the action"
    return _event(index, ts, "runner", "observation", summary, {_page_text_key(after): text})


def elements_event(index: int, elements: Iterable[Element], ts: str = "") -> Json:
    listed = [vars(each) | {"bounds": each.bounds and list(each.bounds)} for each in elements]
    return _event(index, ts, "grounding", "observation", "Elements acted on", {"elements": listed})


def download_event(index: int, name: str, ts: str = "") -> Json:
    """The action started a download, which changes nothing on the page."""
    return _event(index, ts, "dispatch", "info", f"Download: {name}", {"download": name})


def exception_event(index: int | None, raised: Raised, ts: str = "") -> Json:
    """Of the step in which it was raised, or of the whole run if `index` is None."""
    return _event(index, ts, "runner", "error", str(raised), {"exception": vars(raised).copy()})


def page_text_in(events: Iterable[Json], *, after: bool = False) -> str:
    """The page before the step's action, or after it. Empty when none was recorded.

    Text that lies between two steps is written once, as the later one's text before.
    """
    return next(reversed(_details(events, _page_text_key(after))), "")


def is_page_text(event: Json) -> bool:
    detail = as_dict(event.get("detail"))
    return bool(detail) and detail.keys() <= {_page_text_key(False), _page_text_key(True)}


def elements_in(events: Iterable[Json]) -> list[Element]:
    listed = (as_dicts(dig(event, "detail", "elements")) for event in events)
    return [_element(each) for records in listed for each in records]


def exception_in(event: Json) -> Raised | None:
    said = as_dict(dig(event, "detail", "exception"))
    kind, message, traceback = (as_text(said.get(key)) for key in ("type", "message", "traceback"))
    if not (kind or message or traceback):
        return None
    return Raised(kind, message, traceback, said.get("handled") is True)


def downloads_in(events: Iterable[Json]) -> list[str]:
    return _details(events, "download")


def dialogs_in(events: Iterable[Json]) -> list[str]:
    return _details(events, "dialog")


def reasoning_in(events: Iterable[Json]) -> list[str]:
    return _details(events, "reasoning")


def tool_replies_in(events: Iterable[Json]) -> list[str]:
    return _details(events, "tool_reply")


def _page_text_key(after: bool) -> str:
    return "page_text_after" if after else "page_text"


def _element(record: Json) -> Element:
    bounds = None
    match [as_number(each) for each in as_list(record.get("bounds"))]:
        case [float(x), float(y), float(width), float(height)]:
            bounds = x, y, width, height
    return Element(
        as_whole(record.get("position")) or 0,
        as_text(record.get("text")),
        as_text(record.get("tag")),
        as_dict(record.get("attributes")),
        bounds,
    )


def _details(events: Iterable[Json], key: str) -> list[str]:
    return [text for event in events if (text := as_text(as_dict(event.get("detail")).get(key)))]


def _event(index: int | None, ts: str, layer: str, kind: str, text: str, detail: Json) -> Json:
    summary = text.strip().partition("\n")[0][:_SUMMARY_LENGTH]
    return {
        "ts": ts,
        **({} if index is None else {"step_index": index}),
        "layer": layer,
        "kind": kind,
        "summary": summary,
        "detail": detail,
    }
