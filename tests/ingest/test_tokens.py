from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price

from trajectory.records import costs, prices, spending, tokens
from trajectory.records.prices import Price
from trajectory.records.tokens import Use

WHEN = datetime(2026, 1, 1, tzinfo=UTC)
READ = {"tokens_in": 10_000, "tokens_out": 50, "cache_hit_tokens": 9000}
WRITTEN = READ | {"cache_creation_tokens": 990}
ANTHROPIC = {
    "output_tokens": 50,
    "cache_read_input_tokens": 9000,
    "cache_creation_input_tokens": 990,
}
CHAT = {"prompt_tokens": 10_000, "completion_tokens": 50}
RESPONSES = {"input_tokens": 10_000, "output_tokens": 50}
SDK = {"completion_tokens": 50, "cache_hit_tokens": 9000, "cache_creation_tokens": 990}
BEDROCK = {"outputTokens": 50, "cacheReadInputTokens": 9000, "cacheWriteInputTokens": 990}
GEMINI = {"promptTokenCount": 10_000, "candidatesTokenCount": 20, "thoughtsTokenCount": 30}
BROWSER_USE = {"prompt_cached_tokens": 9000, "prompt_cache_creation_tokens": 990}
FORMS = {
    "anthropic": (ANTHROPIC | {"input_tokens": 10}, WRITTEN),
    "litellm": (ANTHROPIC | CHAT, WRITTEN),
    "gateway": (ANTHROPIC | RESPONSES | {"total_tokens": 10_050}, WRITTEN),
    "bedrock": (BEDROCK | {"inputTokens": 10, "totalTokens": 10_050}, WRITTEN),
    "chat": (CHAT | {"prompt_tokens_details": {"cached_tokens": 9000}}, READ),
    "responses": (RESPONSES | {"input_tokens_details": {"cached_tokens": 9000}}, READ),
    "gemini": (GEMINI | {"cachedContentTokenCount": 9000}, READ),
    "pydantic-ai": (RESPONSES | {"cache_read_tokens": 9000, "cache_write_tokens": 990}, WRITTEN),
    "browser-use": (CHAT | BROWSER_USE | {"prompt_tokens": 9010}, WRITTEN),
    "sdk": (SDK | {"prompt_tokens": 10_000}, WRITTEN),
    "sdk from anthropic": (SDK | {"prompt_tokens": 10}, WRITTEN),
}


@pytest.mark.parametrize("form", FORMS)
def test_one_prompt_counts_the_same_in_every_form_and_again(form):
    usage, expected = FORMS[form]
    assert tokens.counts(usage) == expected == tokens.counts(expected)


def test_anthropics_cached_part_is_added_also_when_it_is_the_smaller():
    assert (
        tokens.counts({"input_tokens": 5000, "cache_read_input_tokens": 100})["tokens_in"] == 5100
    )


@pytest.mark.parametrize(
    "usage", [None, "x", [1], {"tokens_in": -1, "tokens_out": True}, {"tokens_in": "9" * 999}]
)
def test_nonsense_counts_nothing(usage):
    assert tokens.counts(usage) == {}


@pytest.mark.parametrize("prompt", [10_000, 200_000, 200_001])
def test_a_call_costs_what_the_price_library_says(prompt):
    model = "claude-sonnet-4-5"
    call = {"request": {"model": model}, "response": {"usage": SDK | {"prompt_tokens": prompt}}}
    used = Usage(
        input_tokens=prompt, output_tokens=50, cache_read_tokens=9000, cache_write_tokens=990
    )
    listed = calc_price(used, model, genai_request_timestamp=WHEN).total_price
    assert prices.estimate([tokens.of_call(call)], {}, WHEN).usd == pytest.approx(float(listed))


@pytest.mark.parametrize(
    "model",
    [
        "Claude-Sonnet-4-5-20250929",
        "anthropic/claude-sonnet-4-5",
        "anthropic:claude-sonnet-4-5",
        "anthropic/claude-sonnet-4.5",
        "global.anthropic.claude-sonnet-4-5-20250929-v1:0",
    ],
)
def test_many_short_prompts_pay_no_surcharge_under_any_spelling(model):
    assert prices.estimate([Use(model, {"tokens_in": 10**6})], {}, WHEN).usd == 3


def test_a_part_never_passes_for_the_whole():
    uses = [Use("gpt-4o", READ), Use("ours", READ)]
    assert prices.estimate(uses, {}, WHEN) == prices.CostEstimate(None, "ours")


def test_the_exact_name_wins_then_the_longest_pattern():
    own = {"*": Price(1, 0), "m[1]*": Price(2, 0), "m[1]": Price(3, 0)}
    uses = [Use(model, {"tokens_in": 10**6}) for model in ("gpt-4o", "M[1]-mini", "m[1]")]
    assert [prices.estimate([use], own, WHEN).usd for use in uses] == [1, 2, 3]


def test_a_folders_run_is_estimated_only_without_a_cost():
    session, used = {"tags": {"model": "claude-sonnet-4-5"}}, {"tokens_in": 10**6}
    assert spending.at_list_prices(session, [{"costs": used}] * 2, []) == (6, True)
    assert spending.at_list_prices(session, [{"costs": used | {"total_usd": 0}}], []) == (0, False)


@pytest.mark.parametrize(
    ("dollars", "shown"),
    [
        (0, "$0.00"),
        (1234.5, "$1,234.50"),
        (0.05, "$0.0500"),
        (0.00004, "$0.00004"),
        (0.000126, "$0.00013"),
    ],
)
def test_no_amount_is_shown_as_nothing(dollars, shown):
    assert (costs.money(dollars), costs.money(dollars, estimated=True)) == (shown, f"~{shown}")
