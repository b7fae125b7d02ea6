"""What instrumentation left out of a span, and the setting that would keep it."""

from collections.abc import Iterator
from dataclasses import dataclass

from ingest.adapters import reading
from ingest.adapters.otlp import cua, messages
from ingest.adapters.otlp.exchanges import INPUT, Exchange
from ingest.adapters.otlp.spans import Span, SpanRole
from trajectory.records import inline_images
from trajectory.records.values import as_dicts, as_text, leaves

_REDACTED = "__REDACTED__"


@dataclass(frozen=True, order=True)
class Gap:
    code: str
    cause: str
    fix: str


IMAGE_CUT = Gap(
    "image_cut",
    "OpenInference replaced a screenshot with `__REDACTED__`, as it does past 32,000 characters.",
    "Set `OPENINFERENCE_BASE64_IMAGE_MAX_LENGTH=100000000` for the agent, and leave "
    "`OPENINFERENCE_HIDE_INPUT_IMAGES` off.",
)
IMAGE_ELSEWHERE = Gap(
    "image_elsewhere",
    "A model was sent a screenshot by its address or file id, and Augur fetches nothing.",
    "Send the model the image itself, in base64.",
)
IMAGE_DAMAGED = Gap(
    "image_damaged",
    "A screenshot in a model's messages is cut off, too large, or no PNG, JPEG or WebP image.",
    "Unset `OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT` and `OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT`.",
)
HIDDEN = Gap(
    "content_hidden",
    "OpenInference hid a span's input or output, so its action or its screenshot is missing.",
    "Turn off the `OPENINFERENCE_HIDE_*` settings for the agent.",
)
ATTRIBUTES_DROPPED = Gap(
    "attributes_dropped",
    "The agent's OpenTelemetry SDK dropped some of a span's attributes. It keeps 128 by default.",
    "Set `OTEL_ATTRIBUTE_COUNT_LIMIT=10000` for the agent.",
)
NO_MESSAGES = Gap(
    "no_messages",
    "A model call came without its messages, which hold the task, the actions and the screenshots.",
    "Set `OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only` and "
    "`OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental`. With Laminar, leave "
    "`LMNR_TRACE_CONTENT` on, with Pydantic AI `include_content`, and with Vercel's AI SDK "
    "`recordInputs`. Messages that are sent as logs are not read.",
)
MESSAGE_EMPTY = Gap(
    "message_empty",
    "A message came with no parts. OpenTelemetry's `openai-v2` does so when it has an image.",
    "No setting keeps it. Trace the client with OpenInference or Laminar instead.",
)
MESSAGES_CUT = Gap(
    "messages_cut",
    "A model call's messages are cut off, and no longer valid JSON.",
    "Unset `OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT` and `OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT`.",
)
TRUNCATED = Gap(
    "laminar_truncated",
    "Laminar cut a span's input or output, as it does at 10 MiB.",
    "No setting keeps it. Pass the traced function less, such as only the latest screenshots.",
)
SCREENSHOT_HIDDEN = Gap(
    "laminar_screenshot",
    "Laminar replaced cua's screenshot with `<BINARY_BLOB_SCREENSHOT>`.",
    "No setting keeps it. The run takes its screenshots from the agent's spans instead: put the "
    "computer and the agent in one function under `@observe()`, so that they are one trace.",
)


def of(span: Span) -> set[Gap]:
    found = set(_in_messages(Exchange(span))) if span.role == SpanRole.MODEL else set()
    if span.body.get("dropped_attributes_count"):
        found.add(ATTRIBUTES_DROPPED)
    if _REDACTED in (span.input, span.output):
        found = found - {NO_MESSAGES} | {HIDDEN}
    for text in map(as_text, leaves([span.get("lmnr.span.input"), span.get("lmnr.span.output")])):
        if text.endswith("[Laminar: truncated]"):
            found.add(TRUNCATED)
        if "<BINARY_BLOB_SCREENSHOT>" in text and cua.is_apart_from_agent(span):
            found.add(SCREENSHOT_HIDDEN)
    return found


def _in_messages(exchange: Exchange) -> Iterator[Gap]:
    sent = exchange.span.get(INPUT, "ai.prompt.messages")
    listed = reading.parsed(sent)
    if sent and not as_dicts(listed) and listed != []:
        yield MESSAGES_CUT
    elif not exchange.asked:
        yield NO_MESSAGES
    if any(each.get("parts") == [] and each.get("role") == "user" for each in as_dicts(listed)):
        yield MESSAGE_EMPTY
    for image in messages.images_in(exchange.news):
        if _REDACTED in image:
            yield IMAGE_CUT
        elif image.startswith(("http", "file", "gs:", "s3:")):
            yield IMAGE_ELSEWHERE
        elif not image:
            yield NO_MESSAGES
        elif not (inline_images.is_marker(image) or image.startswith(("[", "<"))):
            yield IMAGE_DAMAGED
