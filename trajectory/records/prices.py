"""What tokens cost: at a workspace's own prices, or else at the providers' list prices."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from trajectory.records import tokens

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

_MILLION = 1_000_000
# Where models are listed whose names do not give their provider away.
_CATALOGUES = (None, "openai", "aws")


@dataclass(frozen=True)
class Price:
    """Dollars for a million tokens. A cache price that is None is that of other input."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None

    def of(self, counted: tokens.Counts) -> float:
        read, written = counted.get(tokens.CACHE_HIT, 0), counted.get(tokens.CACHE_CREATION, 0)
        amounts = (
            (max(counted.get(tokens.IN, 0) - read - written, 0), self.input),
            (counted.get(tokens.OUT, 0), self.output),
            (read, self.input if self.cache_read is None else self.cache_read),
            (written, self.input if self.cache_write is None else self.cache_write),
        )
        return sum(count * price for count, price in amounts) / _MILLION


@dataclass(frozen=True)
class CostEstimate:
    """`usd` is None unless every token has a price: a part would pass for the whole."""

    usd: float | None = None
    unpriced_model: str = ""


def estimate(
    uses: Sequence[tokens.Use], own: dict[str, Price], when: datetime | None
) -> CostEstimate:
    """`own` is by model name, in which `*` stands for anything. List prices are those of `when`."""
    used = [use for use in uses if tokens.in_all(use.counts)]
    total = 0.0
    for use in used:
        price = _own_price(use.model, own) or _list_price(use, when)
        if price is None:
            return CostEstimate(unpriced_model=use.model)
        total += price.of(use.counts)
    return CostEstimate(round(total, 12) if used else None)


def _own_price(model: str, own: dict[str, Price]) -> Price | None:
    """The exact name, or else the longest pattern."""
    fitting = (name for name in own if fnmatchcase(model.lower(), _pattern(name)))
    name = max(fitting, key=lambda name: ("*" not in name, len(name)), default=None)
    return None if name is None else own[name]


def _pattern(name: str) -> str:
    return name.lower().replace("[", "[[]").replace("?", "[?]")


def _list_price(use: tokens.Use, when: datetime | None) -> Price | None:
    if not use.model or (model := next(_listed(use.model), None)) is None:
        return None
    from genai_prices.types import TieredPrices

    listed = model.get_prices(when or datetime.now().astimezone())

    def rate(name: str) -> float | None:
        price = getattr(listed, name)
        if isinstance(price, TieredPrices):
            passed = [tier.price for tier in price.tiers if use.prompt_size > tier.start]
            price = [price.base, *passed][-1]
        return None if price is None else float(price)

    sent, written = rate("input_mtok"), rate("output_mtok")
    if sent is None:
        return None
    return Price(sent, written or 0, rate("cache_read_mtok"), rate("cache_write_mtok"))


def _listed(name: str) -> Iterator["ModelInfo"]:
    """Also under a router's spelling: `anthropic/claude-…`, `openai:gpt-…`, `models/gemini-…`."""
    # It takes half a second to load, and most runs report their cost.
    from genai_prices.data_snapshot import get_snapshot

    prefix, _, bare = name.replace(":", "/", 1).partition("/")
    places = [(name, provider) for provider in _CATALOGUES]
    if bare:
        places += [(bare, prefix), (name, "openrouter")]
    if prefix in ("models", "gemini"):
        places.append((bare, "google"))
    for spelling, provider in places:
        with suppress(LookupError):
            yield get_snapshot().find_provider_model(spelling, None, provider, None)[1]
