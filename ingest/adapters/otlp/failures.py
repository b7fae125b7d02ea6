"""Failures that a tool reports in its result, while its span ends without an error.

Only fields and set phrases count here. The rule `run.tool_error` judges free wording.
"""

import re

from ingest.adapters import reading
from ingest.adapters.actions import DraftAction
from ingest.adapters.fields import first, flag, spelled
from ingest.adapters.formats.browser_use_transcripts import CELL_ERROR
from trajectory.records.values import Json, as_dict, as_text

# The usual opening, then those of Playwright's MCP server, MCP's own and OpenAI's Agents SDK.
_OPENING = re.compile(
    r"Error: |### Error\n|Error executing tool |An error occurred while running the tool\."
)
# Pydantic AI's, for a call that it refused.
_CLOSING = "\n\nFix the errors and try again."
# browser-use returns these as an action's content, and leaves its `error` empty.
_REFUSAL = re.compile(
    r"Element index \d+ not available - page may have changed"
    r"|Text '.*' not found or not visible on page|Tried scrolling to text '.*' but it was not found"
    r"|Couldn't select the dropdown option "
    r"|File '.*' not found\."
    r"|Error: (?:Cannot|Could not|Invalid filename|Unsupported file|File|Permission denied)"
)
_UNREADABLE_PLAN = "Agent failed to output in the right format."
_NO_ERROR = ("", "none", "null", "false")


def is_told_in(reply: str, action: DraftAction, *, is_cell: bool) -> bool:
    if is_cell:
        return bool(CELL_ERROR.search(reply)) or reply.endswith(_CLOSING)
    if reply.startswith("{"):
        return _is_told_by(as_dict(reading.parsed(reply)), ends_run=action.type == "done")
    # What was read may open as it likes, and so may a final answer.
    is_quoted = action.type in ("read", "done")
    return reply.endswith(_CLOSING) or bool(not is_quoted and _OPENING.match(reply))


def _is_told_by(result: Json, *, ends_run: bool) -> bool:
    if flag(first(result, "is_error", "isError")):
        return True
    if ends_run:  # Its `success` is the task's.
        return False
    if (succeeded := flag(first(result, "success", "ok"))) is not None:
        return not succeeded
    error = result.get("error")
    is_filled = bool(error) and spelled(error).strip().lower() not in _NO_ERROR
    return is_filled or as_text(result.get("status")).lower() == "error"


def in_browser_use_result(result: Json) -> str:
    texts = (as_text(result.get(name)) for name in ("extracted_content", "long_term_memory"))
    refusals = () if result.get("is_done") else filter(_REFUSAL.match, texts)
    return spelled(result.get("error")) or next(iter(refusals), "")


def in_browser_use_prompt(prompt: str) -> str:
    """Of the last step in its history, which does not set other errors apart from results."""
    history = prompt.partition("<agent_history>")[2].partition("</agent_history>")[0]
    last = history.rpartition("<step>\n")[2]
    if last.startswith(_UNREADABLE_PLAN):
        return _UNREADABLE_PLAN
    results = f"\n{last}".partition("\nResult\n")[2].splitlines()
    return next(filter(_REFUSAL.match, results), "")
