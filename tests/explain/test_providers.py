import pytest

from diagnostics.llm import config, providers


def model_of(name, **flags):
    return providers.model_for(config.resolve({}, provider=name, api_key="k", **flags))


@pytest.mark.parametrize("name", config.PROVIDERS)
def test_no_default_model_is_deprecated(name):
    assert model_of(name).profile.get("deprecation") is None


def test_a_retired_model_would_be_noticed():
    assert model_of("openai_compatible", model="gpt-5").profile["deprecation"].retirement_date


@pytest.mark.parametrize(
    ("address", "kind"),
    [
        (None, "OpenAIResponsesModel"),
        ("https://API.openai.com:443/v1/", "OpenAIResponsesModel"),
        ("https://eu.api.openai.com/v1", "OpenAIResponsesModel"),
        ("http://localhost:11434/v1", "OpenAIChatModel"),
        ("https://api.openai.com.gateway.example/v1", "OpenAIChatModel"),
    ],
)
def test_the_responses_api_is_for_openais_own_address(address, kind):
    assert type(model_of("openai_compatible", base_url=address)).__name__ == kind
