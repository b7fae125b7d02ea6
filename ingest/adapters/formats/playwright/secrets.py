"""Which steps type a secret. A trace holds every password in the clear."""

import re
from collections.abc import Callable

from ingest.adapters.actions import DraftAction
from ingest.adapters.formats.playwright.calls import is_aimed, locator_of
from ingest.adapters.formats.playwright.pages import SECRET_NAME, Page
from ingest.adapters.formats.playwright.trace import ApiCall
from trajectory.records.conventions import Element
from trajectory.records.values import as_text
from trajectory.vocabulary import CLICKS

_RESOLVED = re.compile(r"resolved to (?:visible )?<")
_RESOLVED_TO_PASSWORD = re.compile(r"resolved to (?:visible )?<input [^>]*type=\"password\"")


class Keyboard:
    """Told of each step in turn, since bare keystrokes go wherever the focus was left."""

    def __init__(self, *, has_snapshots: bool) -> None:
        self._has_snapshots = has_snapshots
        self._in_a_secret_field = False

    def types_a_secret(
        self,
        call: ApiCall,
        action: DraftAction,
        before: Page | None,
        after: Callable[[], Page | None],
    ) -> bool:
        keys = action.params.get("keys", []) if action.type == "key" else []
        aimed = is_aimed(call)
        moves_focus = action.type in (*CLICKS, "type", "key") or call.method == "focus"
        if aimed and moves_focus:
            self._in_a_secret_field = _aims_at_a_secret(call, before)
        elif action.type in (*CLICKS, "navigate", "back") or "tab" in keys:
            self._in_a_secret_field = False
        is_character = bool(keys) and len(keys[-1]) == 1 and keys[:-1] in ([], ["shift"])
        if not (action.type == "type" or is_character):
            return False
        # With its snapshot lost or too large, nothing shows that the field is harmless.
        unseen = self._has_snapshots and before is None
        if unseen and not (call.error or any(map(_RESOLVED.search, call.log))):
            return True
        if self._in_a_secret_field or aimed or not (before and before.secrets):
            return self._in_a_secret_field
        # On a page with a password field, text is a secret unless it is seen to go elsewhere.
        page, text = after(), as_text(action.params.get("text"))
        if page is None or page.secrets != before.secrets:
            return True
        return not any(text in value for value in page.values)


def _aims_at_a_secret(call: ApiCall, page: Page | None) -> bool:
    target = (page and page.target) or Element()
    given = (target.attributes.get(key, "") for key in ("id", "name"))
    named = " ".join([locator_of(call), target.text, *given])
    logged = any(_RESOLVED_TO_PASSWORD.search(line) for line in call.log)
    return logged or bool(SECRET_NAME.search(named)) or bool(page and page.target_is_secret)
