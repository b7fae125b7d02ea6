"""Whose run it is, and what it was asked to do."""

from collections.abc import Iterable, Sequence

from ingest.adapters import reading
from ingest.adapters.fields import first, spelled
from ingest.adapters.otlp import messages
from ingest.adapters.otlp.spans import Span
from trajectory.records import conventions, inline_images
from trajectory.records.values import Json, as_dict, as_text

_LAMINAR = "lmnr.association.properties."
_AI_SDK = "ai.telemetry.metadata."
_METADATA = (f"{_LAMINAR}metadata.", _AI_SDK)
_CONVERSATION = (
    *(conventions.CONVERSATION_TAG, "session.id", f"{_LAMINAR}session_id"),
    f"{_AI_SDK}sessionId",
    # Last, since Pydantic AI makes one up for a run that was given none.
    "gen_ai.conversation.id",
)
_USER = (
    *(conventions.USER_TAG, "user.id", "enduser.id", f"{_LAMINAR}user_id", f"{_AI_SDK}userId"),
    "enduser.pseudo.id",
)
_TASK_ARGUMENTS = ("task", "instruction", "goal", "prompt", "query", "messages", "input")
_NO_SERVICE = "unknown_service"


def attribute(spans: Iterable[Span], *names: str) -> str:
    """The first of `names` that a span or its resource has, from the first span that has it."""
    holders = [each for span in spans for each in (span.attributes, span.resource)]
    values = (holder.get(name) for name in names for holder in holders)
    return next(filter(None, map(_words, values)), "")


def conversation(spans: Iterable[Span]) -> str:
    return attribute(spans, *_CONVERSATION)


def client(spans: Sequence[Span]) -> str:
    """Laminar names the service by the path of its script."""
    service = attribute(spans, "service.name")
    if service and not service.startswith(_NO_SERVICE):
        return service.rpartition("/")[2] if service.startswith("/") else service
    names = ("gen_ai.agent.name", "agent.name", "ai.telemetry.functionId")
    return attribute(spans, *names) or "opentelemetry"


def task_given_to(span: Span) -> str:
    given = reading.parsed(span.input)
    if not isinstance(given, dict | list):
        return _words(given if isinstance(given, str) else span.input)
    named = first(given, *_TASK_ARGUMENTS)
    said = [each["content"] for each in messages.read(named, "user") if each["role"] == "user"]
    return messages.text_in(said[-1]) if said else _words(as_text(named))


def tags(spans: Sequence[Span]) -> dict[str, str]:
    """`spans` are in the order in which they count."""
    found: Json = {}
    for span in reversed(spans):
        found |= span.resource | as_dict(reading.parsed(span.get("metadata")))
    for span in reversed(spans):
        own = (key for key in span.attributes if key.startswith(_METADATA))
        found |= {key.partition(".metadata.")[2]: span.attributes[key] for key in own}
    found[conventions.CONVERSATION_TAG] = conversation(spans)
    found[conventions.USER_TAG] = attribute(spans, *_USER)
    return {key: _words(value) for key, value in found.items()}


def _words(value: object) -> str:
    return "" if value is None else spelled(inline_images.without_images(value))
