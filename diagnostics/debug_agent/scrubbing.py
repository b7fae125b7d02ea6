"""A program's values and source, with `records.scrub` applied, cut to a size that a model reads."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import combinations, islice

from diagnostics.debug_agent.steps import Observation
from trajectory.records.jsonio import clean_text
from trajectory.records.scrub import MASK, Scrubber

_MOST_VALUES = 50
_VALUE_LENGTH = 300
_TEXT_LENGTH = 2000
# Scrubbed beyond where a text is cut, so that the cut leaves no secret half recognised.
_MARGIN = 2000
# A shorter secret is masked beside its name alone: elsewhere it would match ordinary text.
_SHORTEST_REMEMBERED = 6
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_NAMED_TEXT = re.compile(
    r"""(?<!\w)(\w{1,64}+)['"]?\]?(?:: \w++)? ?[:=] ?[bfr]?(['"])((?>\\.|(?!\2)[^\\\n])++)"""
)
_LITERAL = re.compile(
    r"""#.*|("{3}|'{3})(?s:.*?)(?:\1|\Z)|(['"])(?>\\.|(?!\2)[^\\\n])*+\2?""",
)


class Secrets:
    """It remembers what a secret's name held, and masks that wherever it turns up later."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        named = (value for name, value in os.environ.items() if _names_a_secret(name))
        # PWD has a password's name.
        own = (each for each in (*known, *named) if not each.startswith("/"))
        self._known = {each for each in own if len(each) >= _SHORTEST_REMEMBERED}

    def text(self, text: str, length: int = _TEXT_LENGTH) -> str:
        named = _NAMED_TEXT.sub(self._masked, clean_text(text[: length + _MARGIN]))
        clean = Scrubber(typed=self._known).text(named)
        cut = len(clean) > length or len(text) > length + _MARGIN
        return f"{clean[:length]}…" if cut else clean

    def tail(self, text: str) -> str:
        clean = self.text(text[-_TEXT_LENGTH - _MARGIN :], 4 * (_TEXT_LENGTH + _MARGIN))
        cut = len(clean) > _TEXT_LENGTH or len(text) > _TEXT_LENGTH + _MARGIN
        return f"…{clean[-_TEXT_LENGTH:]}" if cut else clean

    def values(self, values: Mapping[str, str], length: int = _VALUE_LENGTH) -> dict[str, str]:
        shown = list(islice(values.items(), _MOST_VALUES))
        # All are looked at before any is scrubbed, since one may hold another's secret.
        hidden = {name for name, value in shown if self._is_secret(name, value)}
        clean = {
            self.text(name, 200): MASK if name in hidden else self.text(value, length)
            for name, value in shown
        }
        left_out = len(values) - len(shown)
        return clean | ({"…": f"{left_out:,} more"} if left_out else {})

    def source(self, code: str) -> str:
        """Only strings and comments are masked: `token = next(words)` holds no secret."""
        code = _NAMED_TEXT.sub(self._masked, clean_text(code))
        scrubber = Scrubber(typed=self._known)
        return _LITERAL.sub(lambda literal: scrubber.text(literal[0]), code)

    def observation(self, seen: Observation) -> Observation:
        clean = {
            "locals": self.values(seen.locals),
            "code": self.source(seen.code[:_MARGIN])[:_VALUE_LENGTH],
            "call_stack": [self.text(frame, _VALUE_LENGTH) for frame in seen.call_stack[:50]],
            "exception": self.text(seen.exception),
            "output": self.tail(seen.output),
        }
        return seen.model_copy(update=clean)

    def _is_secret(self, name: str, value: str) -> bool:
        start = value[:_MARGIN]
        _NAMED_TEXT.sub(self._masked, start)
        if (text := _NAMED_TEXT.match(f"_={start}")) and _names_a_secret(name):
            self._remember(text[3])
            return True
        return _is_secret_key(name.strip("'")) and value not in ("None", "''")

    def _masked(self, named: re.Match[str]) -> str:
        if not _names_a_secret(named[1]):
            return named[0]
        self._remember(named[3])
        return named[0].removesuffix(named[3]) + MASK

    def _remember(self, secret: str) -> None:
        if len(secret) >= _SHORTEST_REMEMBERED and secret != MASK:
            self._known.add(secret)


@lru_cache(maxsize=4096)
def _is_secret_key(name: str) -> bool:
    return bool(Scrubber().value({name: ""}) != {name: ""})


def _names_a_secret(name: str) -> bool:
    """Programs name theirs `db_password` and `SECRET_KEY`, so any run of its words counts."""
    words = _WORD.findall(name[-100:].rstrip())[-8:]
    runs = combinations(range(len(words) + 1), 2)
    return any(_is_secret_key("_".join(words[start:end]).lower()) for start, end in runs)
