"""browser-use's `conversations/`: a text file for each model call, with its reply at the end."""

import re
from dataclasses import dataclass

from ingest.adapters import reading
from ingest.adapters.runs import DraftModelCall
from ingest.adapters.sources import Source
from trajectory.records.values import Json, as_dict

FOLDER = "conversations"

_NAME = r"conversation_(?:(?P<agent>.+)_)?(?P<number>[0-9]{1,6})\.txt"
_ROLES = {
    **{role: role for role in ("system", "user", "assistant")},
    "SystemMessage": "system",
    "HumanMessage": "user",
    "AIMessage": "assistant",
    "ToolMessage": "tool",
}
_HEADING = re.compile(rf"^ ({'|'.join(_ROLES)}) ?$\n?", re.MULTILINE)


@dataclass(frozen=True)
class SavedExchange:
    """`number` counts the agent's steps from 1, and `output` is the reply, parsed."""

    number: int
    call: DraftModelCall
    output: Json

    @property
    def state_message(self) -> str:
        asked = (each["content"] for each in reversed(self.call.messages))
        return next((text for text in asked if "<browser_state>" in text), "")


def exist(folder: Source) -> bool:
    return bool((folder / FOLDER).children(_NAME))


def read(folder: Source, mentioned: str = "") -> list[SavedExchange]:
    """The calls of one agent: the one whose id is in `mentioned`, else the latest."""
    by_agent: dict[str, list[tuple[int, Source]]] = {}
    for file in (folder / FOLDER).children(_NAME):
        if named := re.fullmatch(_NAME, file.name, re.DOTALL):
            by_agent.setdefault(named["agent"] or "", []).append((int(named["number"]), file))
    if not by_agent:
        return []
    # An agent's id starts with the time it was made.
    agent = max(by_agent, key=lambda each: (bool(each) and each in mentioned, each))
    if len(by_agent) > 1:
        folder.note(f"{FOLDER}/ holds several attempts; only that of the agent {agent} was read.")
    return [_exchange(number, reading.text(file)) for number, file in by_agent[agent]]


def _exchange(number: int, text: str) -> SavedExchange:
    request, opened, rest = text.rpartition("\n{\n")
    output = as_dict(reading.parsed(opened + rest))
    if "action" not in output:  # Cut off before the reply: that brace was in a prompt.
        request, opened, rest, output = text, "", "", {}
    _, *parts = _HEADING.split(request.removesuffix(" RESPONSE"))
    messages = [
        {"role": _ROLES[role], "content": content.strip("\n")}
        for role, content in zip(parts[::2], parts[1::2], strict=True)
    ]
    return SavedExchange(number, DraftModelCall(messages, (opened + rest).strip()), output)
