"""What the ingest routes take and answer, for the OpenAPI document.

The records' own schemas are those of `augur-schema`, under their titles.
"""

from typing import Any

from augur_schema import list_schemas, load_schema

from ingest.actions.batches import PLAIN_RECORDS
from ingest.models import Command
from trajectory.records import paths
from trajectory.records.values import Json, leaves

_COMPONENTS = "#/components/schemas/"
_TEXT = {"type": "string"}
_WHOLE = {"type": "integer", "minimum": 0}

BINARY = {"type": "string", "format": "binary"}


def named(title: str) -> Json:
    return {"$ref": _COMPONENTS + title}


def record(schema: str) -> Json:
    """`schema` is a short name or a file name in `augur-schema`."""
    return named(load_schema(schema)["title"])


def add_components(result: Json, **_: object) -> Json:
    """A postprocessing hook of drf-spectacular. It adds those that the document refers to."""
    available = _of_records() | _own()
    components, wanted = result["components"]["schemas"], _referred_to(result)
    while wanted := (wanted & available.keys()) - components.keys():
        components |= {title: available[title] for title in sorted(wanted)}
        wanted = _referred_to([available[title] for title in wanted])
    return result


def _of_records() -> dict[str, Json]:
    schemas = {each["title"]: _linked(each) for each in map(load_schema, list_schemas())}
    # The SDK sends these, and Augur reads them, but its schemas forbid them.
    schemas["StepTrace"]["properties"]["sensitive"] = {
        "type": "boolean",
        "description": "Drops the step's screenshots, and masks what it typed in the whole run.",
    }
    schemas["JudgeDecision"]["properties"]["step_index"] = _WHOLE
    schemas["ReasoningTrace"]["required"].remove("step_index")
    # A step's outcome copies the step's verdict, and has an empty one if the step has none.
    verdict = schemas["StepTrace"]["properties"]["verdict"]
    schemas["OutcomeRecord"]["properties"] |= {
        **dict.fromkeys(("run_id", "debug_session_id", "step_id"), _TEXT),
        "verdict": {key: value for key, value in verdict.items() if key != "required"},
    }
    for kind in ("pre", "post"):
        schemas["StepTrace"]["properties"][f"observation_{kind}_meta"] = {
            "type": "object",
            "additionalProperties": True,
            "description": "The screenshot's `width`, `height` and `viewport`.",
        }
    return schemas


def _own() -> dict[str, Json]:
    stored = {"ok": {"const": True}}
    screenshot = {
        "step_index": _WHOLE,
        "kind": {"enum": list(paths.SCREENSHOT_KINDS)},
        "image": _TEXT | {"description": "A PNG, JPEG or WebP file in base64, or its data URL."},
    }
    model_call = {
        "file": _TEXT | {"examples": ["0003-planner-0.json"]},
        "record": record("modelio"),
    }
    batch = {
        "session": record("debug_session"),
        "steps": _list(record("step_trace")),
        "screenshots": _list(_object(screenshot)),
        "model_calls": _list(_object(model_call)),
        "logs": _list(named("LogChunk")),
        "costs": named("RunCosts"),
        **{name: _list(record(kind.value)) for name, kind in PLAIN_RECORDS.items()},
    }
    client = ("client_name", "client_version", "capture_mode", "run_id", "last_event")
    command = {
        **dict.fromkeys(("command_id", "operator_id"), _TEXT),
        "type": {"enum": Command.Type.values},
        "issued_at": _TEXT | {"format": "date-time"},
        "payload": _object(
            {}, text=_TEXT, coordinates=_object({axis: {"type": "number"} for axis in "xy"})
        ),
    }
    bundle = {
        **dict.fromkeys(("run_id", "url"), _TEXT),
        "skipped": _list(_TEXT),
        "lost": _WHOLE,
        "added_to_existing": {"type": "boolean"},
    }
    resource_spans = {"type": "object", "description": "As in OTLP's JSON, with ids in hex."}
    counts = {"type": "object", "additionalProperties": _WHOLE}
    return {
        "Heartbeat": _object({"client_id": _TEXT}, **dict.fromkeys(client, _TEXT)),
        "Events": _object({"events": _list(record("decision_event"))}, step_index=_WHOLE),
        "LogChunk": _object({"text": _TEXT}, name=_TEXT, step_index=_WHOLE),
        "RunCosts": load_schema("debug_session")["properties"]["costs"],
        "Batch": _object({}, **batch) | {"additionalProperties": False},
        "Stored": _object(stored),
        "StoredManifest": _object(stored | {"run_id": _TEXT}),
        "StoredBatch": _object(stored | {"stored": counts}),
        "StoredBundle": _object(stored | bundle),
        "DueCommands": _object({"commands": _list(_object(command)), "cursor": _TEXT}),
        "ExportTraceServiceRequest": _object({"resourceSpans": _list(resource_spans)}),
        "ExportTraceServiceResponse": _object(
            {}, partialSuccess=_object({}, rejectedSpans=_TEXT, errorMessage=_TEXT)
        ),
        "Refusal": _object({"detail": _TEXT | {"description": "The cause, and its fix."}}),
    }


def _object(required: Json, **optional: Json) -> Json:
    return {"type": "object", "properties": required | optional, "required": list(required)}


def _list(item: Json) -> Json:
    return {"type": "array", "items": item}


def _linked(schema: Any) -> Any:
    """A copy that refers to components in place of files."""
    if isinstance(schema, list):
        return [_linked(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    copy = {key: _linked(item) for key, item in schema.items() if key not in ("$id", "$schema")}
    return copy | record(copy["$ref"]) if "$ref" in copy else copy


def _referred_to(value: object) -> set[str]:
    texts = (leaf for leaf in leaves(value) if isinstance(leaf, str))
    return {text.removeprefix(_COMPONENTS) for text in texts if text.startswith(_COMPONENTS)}
