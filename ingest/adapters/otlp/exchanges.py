"""What a model was asked and what it answered, from the attributes of its span."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import takewhile

from ingest.adapters import fields, grids, reading
from ingest.adapters.fields import first, paragraphs, present, spelled
from ingest.adapters.formats.conversation import written_calls
from ingest.adapters.otlp import messages
from ingest.adapters.otlp.spans import Span
from trajectory.records import tokens
from trajectory.records.values import Json, as_dict, as_dicts, as_list, as_text, dig

INPUT, OUTPUT = "gen_ai.input.messages", "gen_ai.output.messages"

_INSTRUCTIONS = "gen_ai.system_instructions"
# Every attribute that may hold a prompt starts with one of these.
_PROMPT_KEYS = (
    *(INPUT, _INSTRUCTIONS, "gen_ai.prompt", "gen_ai.tool.definitions", "llm.input_messages"),
    *("llm.tools", "llm.prompt", "llm.invocation_parameters", "input.value", "lmnr.span.input"),
    *("gen_ai.request.instructions", "model_request_parameters", "pydantic_ai.all_messages"),
    *("ai.prompt", "traceloop.entity.input"),
)
_COUNTS = {
    tokens.IN: (
        "gen_ai.usage.input_tokens",
        "gen_ai.usage.prompt_tokens",
        "llm.token_count.prompt",
    ),
    tokens.OUT: (
        *("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"),
        "llm.token_count.completion",
    ),
    tokens.CACHE_HIT: (
        *("gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"),
        *("gen_ai.usage.details.cache_read_tokens", "llm.token_count.prompt_details.cache_read"),
        "ai.usage.cachedInputTokens",
    ),
    tokens.CACHE_CREATION: (
        *("gen_ai.usage.cache_creation.input_tokens", "gen_ai.usage.cache_creation_input_tokens"),
        *("gen_ai.usage.details.cache_write_tokens", "llm.token_count.prompt_details.cache_write"),
        "ai.usage.inputTokenDetails.cacheWriteTokens",
    ),
}
# browser-use has its model fill in one object: as JSON, or as the arguments of this tool.
_PLAN_TOOL = "AgentOutput"
# Its judge, which is on by default, fills in another.
_JUDGE_TOOL = "JudgementResult"
_JUDGEMENT_KEYS = {"failure_reason", "impossible_task", "reached_captcha"}
_USER_REQUEST = re.compile(r"<user_request>\n?(.*)", re.DOTALL)


class Exchange:
    def __init__(self, span: Span) -> None:
        self.span = span

    @cached_property
    def asked(self) -> list[Json]:
        span, request = self.span, reading.parsed(self.span.input)
        system = reading.parsed(span.get(_INSTRUCTIONS)) or span.get(_INSTRUCTIONS)
        system = messages.blocks(system or first(request, "system", "instructions"))
        opening = [{"role": "system", "content": system}] if system else []
        return opening + _first_read(self._inputs(request), "user")

    @cached_property
    def answered(self) -> list[Json]:
        """The blocks of the reply."""
        replies = _first_read(self._outputs(), "assistant")
        listed = [block for each in replies for block in each["content"]]
        said, written = written_calls(messages.text_in(listed))
        if not written:
            return listed
        calls = ({"type": "tool_call"} | call for call in written)
        return messages.blocks([*messages.of_type(listed, "thinking"), said, *calls])

    @property
    def said(self) -> str:
        return messages.text_in(self.answered)

    @property
    def calls(self) -> list[Json]:
        listed = messages.of_type(self.answered, "tool_use")
        return [call for call in listed if call["name"] not in (_PLAN_TOOL, _JUDGE_TOOL)]

    @cached_property
    def form(self) -> Json:
        """The object that the reply filled in, if it is one."""
        filled = (call["input"] for call in messages.of_type(self.answered, "tool_use"))
        said = self.said.removeprefix("```json").removesuffix("```")
        is_written = self.calls or "{" in said[:10]
        return as_dict(reading.parsed(said) if is_written else next(filled, None))

    @property
    def plan(self) -> Json:
        """A reply in browser-use's form, which lists its actions."""
        return self.form if as_dicts(self.form.get("action")) else {}

    @property
    def judgement(self) -> Json:
        """The reply of browser-use's judge."""
        is_judges = "verdict" in self.form and self.form.keys() & _JUDGEMENT_KEYS
        return self.form if is_judges else {}

    @cached_property
    def news(self) -> list[Json]:
        """The blocks that came since the model last spoke. The rest is history."""
        latest = takewhile(lambda each: each["role"] != "assistant", reversed(self.asked))
        others = [each for each in latest if each["role"] != "system"]
        return [block for each in reversed(others) for block in each["content"]]

    @cached_property
    def turn(self) -> list[Json]:
        """The messages since the model last gave an answer that called no tool."""
        return list(takewhile(lambda each: not _is_answer(each), reversed(self.asked)))[::-1]

    @property
    def task(self) -> str:
        opening = takewhile(lambda each: each["role"] != "assistant", self.turn)
        text = paragraphs(messages.text_in(m["content"]) for m in opening if m["role"] == "user")
        request = _USER_REQUEST.search(text)
        return request[1].partition("</user_request>")[0].strip() if request else text

    @property
    def model(self) -> str:
        names = ("gen_ai.response.model", "llm.model_name", "gen_ai.request.model")
        return as_text(self.span.get(*names) or self._response.get("model"), 200)

    @property
    def provider(self) -> str:
        names = ("gen_ai.provider.name", "gen_ai.system", "llm.provider", "llm.system")
        # The AI SDK adds the API's name, as in `openai.chat`.
        of_ai_sdk = as_text(self.span.get("ai.model.provider"), 200).partition(".")[0]
        return (of_ai_sdk or as_text(self.span.get(*names), 200)).lower()

    @cached_property
    def costs(self) -> Json:
        usage = present({name: self.span.get(*keys) for name, keys in _COUNTS.items()})
        dollars = {"cost_usd": self.span.get("gen_ai.usage.cost", "llm.cost.total")}
        told = fields.costs(self._response.get("usage")) | fields.costs(usage | dollars)
        return told | self._anthropics_prompt_tokens()

    @property
    def stop_reason(self) -> str:
        names = ("gen_ai.response.finish_reasons", "llm.finish_reason", "ai.response.finishReason")
        said = self.span.get(*names)
        listed = as_dicts(reading.parsed(self.span.get(OUTPUT)) or self._response.get("choices"))
        replies = [*listed, *messages.choices_in(self.span.events), self._response]
        in_reply = (first(each, "finish_reason", "stop_reason") for each in replies)
        reason = as_text(next(filter(None, [*as_list(said), said, *in_reply]), ""))
        return reason.lower().replace("-", "_")

    @property
    def declares_grid(self) -> bool:
        system = (each["content"] for each in self.asked if each["role"] == "system")
        return any(grids.is_declared_in(messages.text_in(content)) for content in system)

    def without_history(self) -> Json:
        """The span's body with only what steps are made of: the task, the news and the reply."""
        kept = [{"role": "user", "content": self.news}]
        if any(each["role"] == "assistant" for each in self.turn):
            acted = {"role": "assistant", "content": [{"type": "tool_use", "name": "[left out]"}]}
            kept[:0] = [{"role": "user", "content": self.task}, acted]
        if self.declares_grid:
            kept.insert(0, {"role": "system", "content": grids.DECLARATION})
        return without_prompts(self.span, {INPUT: kept})

    @cached_property
    def _response(self) -> Json:
        return as_dict(reading.parsed(self.span.output))

    def _inputs(self, request: object) -> Iterator[object]:
        """OpenInference's flattened keys come late, since a span keeps only so many of them."""
        yield reading.parsed(self._attribute(INPUT))
        yield reading.parsed(self.span.get("ai.prompt.messages"))
        yield messages.in_events(self.span.events)
        listed = first(request, "messages", "input", "contents") or as_list(request)
        yield [{"role": "user", "content": listed}] if isinstance(listed, str) else listed
        yield messages.unflattened(self.span.attributes, "llm.input_messages.")
        yield messages.unflattened(self.span.attributes, "gen_ai.prompt.")

    def _outputs(self) -> Iterator[object]:
        response = self._response
        yield reading.parsed(self._attribute(OUTPUT))
        yield self._ai_sdk_reply()
        yield messages.choices_in(self.span.events)[:1]
        yield as_list(first(response, "choices", "candidates"))[:1] or as_list(
            response.get("output")
        )
        yield response if response.get("role") else None
        yield {"content": spelled(response["completion"])} if response.get("completion") else None
        yield messages.unflattened(self.span.attributes, "llm.output_messages.")[:1]
        yield messages.unflattened(self.span.attributes, "gen_ai.completion.")[:1]
        yield {"content": spelled(self.span.output)} if self.span.output else None

    def _anthropics_prompt_tokens(self) -> Json:
        """Before it had these details, the AI SDK left Anthropic's cache out of its count."""
        if self.span.get("ai.usage.inputTokenDetails.noCacheTokens") is not None:
            return {}
        metadata = reading.parsed(self.span.get("ai.response.providerMetadata"))
        counts = tokens.counts(dig(metadata, "anthropic", "usage"))
        return {name: count for name, count in counts.items() if name != tokens.OUT}

    def _ai_sdk_reply(self) -> Json | None:
        span = self.span
        reply = {
            "reasoning_content": span.get("ai.response.reasoning"),
            "content": spelled(span.get("ai.response.text", "ai.response.object")),
            "tool_calls": reading.parsed(span.get("ai.response.toolCalls")),
        }
        return reply if any(reply.values()) else None

    def _attribute(self, name: str) -> object:
        """The conventions let a span have its messages in an event instead."""
        in_events = (dig(event, "attributes", name) for event in self.span.events)
        return self.span.get(name) or next(filter(None, in_events), None)


def without_prompts(span: Span, instead: Json) -> Json:
    def kept(attributes: Json) -> Json:
        return {key: each for key, each in attributes.items() if not key.startswith(_PROMPT_KEYS)}

    events = [
        event | {"attributes": kept(as_dict(event.get("attributes")))}
        for event in span.events
        if not messages.MESSAGE_EVENT.fullmatch(as_text(event.get("name")))
    ]
    return span.body | {"attributes": kept(span.attributes) | instead, "events": events}


def _first_read(sources: Iterable[object], usual_role: str) -> list[Json]:
    return next(filter(None, (messages.read(each, usual_role) for each in sources)), [])


def _is_answer(message: Json) -> bool:
    """The Responses API has a thought as an item of its own, before the call that it led to."""
    kinds = {block["type"] for block in message["content"]}
    return message["role"] == "assistant" and "tool_use" not in kinds and kinds != {"thinking"}
