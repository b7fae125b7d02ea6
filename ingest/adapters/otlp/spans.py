"""A span, whichever way it was encoded, and the part that it plays in an agent's run."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from trajectory.records.values import Json, as_dict, as_dicts, as_text, dig

OK, ERROR = 1, 2

_PARENT_IS_REMOTE = 0x200
# Server, client, producer and consumer.
_TRANSPORT_KINDS = (2, 3, 4, 5)
_STEP_NAME = re.compile(r"(?:.*[._ ])?step(?:[._ #-]{1,2}\d+)?", re.IGNORECASE)
_LONGEST_STEP_NAME = 100


class SpanRole(StrEnum):
    AGENT = "agent"
    STEP = "step"
    MODEL = "model"
    TOOL = "tool"
    OTHER = ""


_AI_SDK_CALLS = (
    *("ai.generateText.doGenerate", "ai.streamText.doStream"),
    *("ai.generateObject.doGenerate", "ai.streamObject.doStream"),
)
_DECLARED = {
    "openinference.span.kind": {
        "LLM": SpanRole.MODEL,
        "TOOL": SpanRole.TOOL,
        "AGENT": SpanRole.AGENT,
    },
    "gen_ai.operation.name": {
        **dict.fromkeys(("chat", "text_completion", "generate_content"), SpanRole.MODEL),
        **dict.fromkeys(("invoke_agent", "invoke_workflow"), SpanRole.AGENT),
        "execute_tool": SpanRole.TOOL,
    },
    "lmnr.span.type": {"LLM": SpanRole.MODEL, "TOOL": SpanRole.TOOL},
    # Vercel's AI SDK, before its version 7.
    "ai.operationId": {
        **dict.fromkeys(_AI_SDK_CALLS, SpanRole.MODEL),
        **{name.rpartition(".")[0]: SpanRole.AGENT for name in _AI_SDK_CALLS},
        "ai.toolCall": SpanRole.TOOL,
    },
}
_NAMED = {
    "agent.run": SpanRole.AGENT,
    "ComputerAgent.run": SpanRole.AGENT,
    # browser-use's own model, whose client is traced as a plain function.
    "chat_browser_use_ainvoke": SpanRole.MODEL,
}


@dataclass(slots=True)
class SpanHead:
    """Ids are in hex, and times in nanoseconds since 1970, or 0."""

    trace_id: str
    span_id: str
    parent_id: str
    name: str
    started: int
    ended: int

    @property
    def key(self) -> str:
        return f"{self.trace_id}/{self.span_id}"


@dataclass(slots=True)
class Span(SpanHead):
    """`body` has all the rest."""

    body: Json

    @property
    def attributes(self) -> Json:
        return as_dict(self.body.get("attributes"))

    @property
    def resource(self) -> Json:
        return as_dict(self.body.get("resource"))

    @property
    def events(self) -> list[Json]:
        return as_dicts(self.body.get("events"))

    @property
    def failed(self) -> bool:
        return bool(dig(self.body, "status", "code") == ERROR)

    @property
    def is_transport(self) -> bool:
        """A request or a message, as opposed to a program's own work."""
        return self.body.get("kind") in _TRANSPORT_KINDS

    @property
    def has_remote_parent(self) -> bool:
        flags = self.body.get("flags")
        return isinstance(flags, int) and bool(flags & _PARENT_IS_REMOTE)

    @property
    def role(self) -> SpanRole:
        attributes = self.attributes
        for name, roles in _DECLARED.items():
            if name in attributes and (role := roles.get(as_text(attributes[name]))):
                return role
        if len(self.name) <= _LONGEST_STEP_NAME and _STEP_NAME.fullmatch(self.name):
            return SpanRole.STEP
        if self.name in _NAMED:
            return _NAMED[self.name]
        # Instrumentation that is older than these conventions only names the model.
        undeclared = attributes.keys().isdisjoint(_DECLARED) and "embedding" not in self.name
        return (
            SpanRole.MODEL
            if undeclared and "gen_ai.request.model" in attributes
            else SpanRole.OTHER
        )

    def get(self, *names: str) -> Any:
        """The first of these attributes that has a value."""
        values = map(self.attributes.get, names)
        return next((value for value in values if value is not None and value != ""), None)

    @property
    def input(self) -> Any:
        return self.get(
            "gen_ai.tool.call.arguments",
            "input.value",
            "lmnr.span.input",
            "ai.toolCall.args",
            "ai.prompt",
        )

    @property
    def output(self) -> Any:
        return self.get(
            "gen_ai.tool.call.result", "output.value", "lmnr.span.output", "ai.toolCall.result"
        )
