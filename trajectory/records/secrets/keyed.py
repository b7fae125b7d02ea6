"""The value after a secret's name in text: JSON at any depth of escaping, `repr` or `name=…`."""

import re
from collections.abc import Iterable, Iterator

import re2

from trajectory.records.secrets.patterns import compile_pattern
from trajectory.records.secrets.spans import SecretSpan, starts_word

KIND = "mask"

# Without quotes these have rules of the SDK's, which decide.
_WITH_OWN_RULE = re.compile(r"pass(?:wor|w)d|pwd|(?:set-)?cookie|(?:x-)?api[_-]?key")
# Before a colon, these are more often prose than a name.
_COMMON_WORDS = ("token", "secret")

_QUOTE = r"""(?:\\*["']|&quot;)"""
_NAME = re.compile(rf"(?P<name>.+?)(?P<quote>{_QUOTE})?\]?[ \t]*(?P<sign>=>|[:=])", re.DOTALL)
_OPENING = re.compile(rf"(?:\s*+[bu]?(?P<quote>{_QUOTE})|[ \t]*+)")
_BARE = re.compile(
    r"""(?:(?i:basic|bearer|digest|token) +)?[^\s,;&"'\\)\]}=][^\s,;&"'\\)\]}]*+"""
    r"(?> [0-9A-Z]{0,3}[0-9]{1,4}(?![\w:./-]))*+"  # the further groups of an account number
)
_NOTHING = ("null", "None", "true", "false", "True", "False")
_BRACKET = re.compile(r"[\[\]{}]")
_QUOTE_OR_LINE_END = re.compile(r"""(?<!\\)\\*+["']|&quot;|\n""")
_LOGPROB = re.compile(r"""\\*["']?,\s*\\*["']?logprob""")


class KeyedValues:
    def __init__(self, names: Iterable[str]) -> None:
        either = "|".join(re2.escape(name) for name in sorted(names) if name)
        self.hint = rf"(?i:{either}){_QUOTE}?\]?[ \t]*(?:=>|[:=])"
        self._names = compile_pattern(self.hint)

    def find(self, text: str) -> Iterator[SecretSpan]:
        end = 0
        for match in self._names.finditer(text):
            named = _NAME.fullmatch(match[0])
            if named and match.start() >= end and _is_whole_name(text, match.start()):
                start, end = _value(text, match.end(), named)
                model_output = named["name"] == "token" and _LOGPROB.match(text, end)
                if end > start and not model_output:
                    yield SecretSpan(start, end, KIND)


def _is_whole_name(text: str, start: int) -> bool:
    return starts_word(text, start) and text[start - 1 : start] != "_"


def _value(text: str, position: int, named: re.Match[str]) -> tuple[int, int]:
    opening = _OPENING.match(text, position)
    assert opening, "it matches empty text"
    start, name = opening.end(), named["name"].lower()
    if opening["quote"]:
        return start, _closing_quote(text, start, opening["quote"])
    prose = name in _COMMON_WORDS and named["sign"] == ":"
    if not named["quote"] and (prose or _WITH_OWN_RULE.fullmatch(name)):
        return start, start
    if text.startswith(("[", "{"), start):
        return start, _closing_bracket(text, start)
    bare = _BARE.match(text, start)
    return start, bare.end() if bare and bare[0] not in _NOTHING else start


def _closing_quote(text: str, start: int, quote: str) -> int:
    """Each level of escaping doubles the backslashes, so their count tells whose quote it is."""
    period = 2 * len(quote)
    for match in _QUOTE_OR_LINE_END.finditer(text, start):
        if match[0] == "\n":
            return match.start()
        if match[0].endswith(quote) and (len(match[0]) - len(quote)) % period == 0:
            return match.end() - len(quote)
    return len(text)


def _closing_bracket(text: str, start: int) -> int:
    depth = 0
    for match in _BRACKET.finditer(text, start):
        depth += 1 if match[0] in "[{" else -1
        if depth == 0:
            return match.end()
    return len(text)
