"""OTLP's transport, as its specification has it."""

import gzip
import json

import pytest
import urllib3
from google.rpc import code_pb2
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from augur.front import bridge
from augur.front.lanes import Busy
from ingest.actions import blobs, quotas
from ingest.models import Blob, OtelSpan
from ingest.storage import StorageUnavailable, blob_store
from tenants.models import Tenant
from tests.otlp.spans import PROTOBUF, TRACE, agent, document, protobuf, root, span
from tests.support.records import image
from tests.support.waiting import drain
from tests.support.workspaces import Api

JSON = "application/json"


def stored(workspace):
    with workspace.scope():
        return list(OtelSpan.objects.order_by("span_id").values_list("span_id", "name", "body"))


def post(address, token, body, media_type, **headers):
    headers |= {"Authorization": f"Bearer {token}", "Content-Type": media_type}
    return urllib3.request("POST", address, body=body, headers=headers, retries=False)


def test_both_paths_take_both_encodings_gzipped_and_chunked(acme, rival, live):
    spans, packed = agent(), {"Content-Encoding": "gzip"}
    body = gzip.compress(protobuf(spans))
    first = post(f"{live}/v1/traces", acme.api.token, iter([body]), PROTOBUF, **packed)
    body = gzip.compress(json.dumps(document(spans)).encode())
    kind = f"{JSON}; charset=utf-8"
    second = post(f"{live}/api/v1/traces", rival.api.token, body, kind, **packed)
    assert (first.status, first.headers["Content-Type"], first.data) == (200, PROTOBUF, b"")
    assert (second.status, second.headers["Content-Type"], second.data) == (200, JSON, b"{}")
    # Before any worker has run.
    assert len(stored(acme)) == len(spans)
    assert stored(acme) == stored(rival)


@pytest.mark.parametrize(("body", "media_type"), [(b"", PROTOBUF), (b"{}", JSON)])
def test_an_empty_request_succeeds(acme, body, media_type):
    assert (
        acme.api.send(
            "POST", "traces", body, CONTENT_TYPE=media_type, content_type=media_type
        ).status_code
        == 200
    )


def test_json_may_have_upper_case_ids_numbers_as_text_and_unknown_keys(acme):
    sent = span(1, trace=TRACE.upper(), startTimeUnixNano=1_767_225_600_000_000_001, later=[1])
    sent["attributes"] = [
        {"key": "count", "value": {"intValue": "7"}},
        {"key": "ratio", "value": {"doubleValue": "NaN"}},
        {"key": "odd\0", "value": {"stringValue": "a\0\ud800"}},
        {"key": "nothing", "value": {}},
    ]
    acme.api.post("traces", document([sent]))
    drain()
    attributes = {"count": 7, "ratio": None, "odd\ufffd": "a\ufffd\ufffd", "nothing": None}
    assert stored(acme)[0][2]["attributes"] == attributes
    assert acme.run(TRACE).client_name == "shop"


def test_a_bad_span_is_a_partial_success_and_costs_no_other(acme, settings):
    settings.AUGUR_MAX_RECORD_MB = 1
    large = span(4, attributes={"page": "a " * 2**20})
    spans = [root(), span(2, trace="00" * 16), span(3, spanId="abcd"), large]
    reply = acme.api.send("POST", "traces", protobuf(spans), PROTOBUF)
    partial = ExportTraceServiceResponse.FromString(reply.content).partial_success
    assert (reply.status_code, partial.rejected_spans) == (200, 3)
    assert "16 bytes" in partial.error_message
    assert "AUGUR_MAX_RECORD_MB" in partial.error_message
    assert len(stored(acme)) == 1
    counts = {each["code"]: each["count"] for each in acme.api.problems()}
    assert counts == {"bad_span_id": 2, "limit.max_record_mb": 1}
    in_json = acme.api.post("traces", document([span(2, trace="not hex")]))
    assert in_json["partialSuccess"]["rejectedSpans"] == "1"


@pytest.mark.parametrize(
    ("body", "media_type", "status", "cause"),
    [
        (b"\xff\xff\xff", PROTOBUF, 400, "not OTLP"),
        (b"{", JSON, 400, "not valid JSON"),
        (b"[]", JSON, 400, "not an object"),
        (b'{"resourceSpans": 7}', JSON, 400, "resourceSpans"),
        (b"{}", "text/plain", 415, "http/protobuf"),
        (bytes(2**20 + 1), PROTOBUF, 413, "AUGUR_MAX_TRACE_MB"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_bad_request_gets_a_status_that_names_the_cause(
    acme, settings, body, media_type, status, cause
):
    settings.AUGUR_MAX_TRACE_MB = 1
    reply = acme.api.send("POST", "traces", body, media_type)
    is_binary = media_type == PROTOBUF
    message = Status.FromString(reply.content).message if is_binary else reply.json()["message"]
    assert reply.status_code == status
    assert cause in message
    assert [problem["record"] for problem in acme.api.problems()] == ["span"]


def test_only_a_key_with_the_scope_ingest_may_send(acme):
    callers = [Api(), Api("0" * 48), acme.key("read")]
    replies = [each.send("POST", "traces", protobuf([root()]), PROTOBUF) for each in callers]
    assert [(each.status_code, Status.FromString(each.content).code) for each in replies] == [
        (401, code_pb2.UNAUTHENTICATED),
        *[(403, code_pb2.PERMISSION_DENIED)] * 2,
    ]
    assert stored(acme) == []


def test_a_full_workspace_refuses_spans_for_good(acme):
    Tenant.objects.filter(pk=acme.tenant.pk).update(record_bytes=10**15)
    assert acme.api.send("POST", "traces", document([root()])).status_code == 413


@pytest.mark.parametrize(
    ("owner", "name", "fault"),
    [
        (quotas.Allowances, "take", None),
        (blobs, "stage", StorageUnavailable("away")),
        (bridge, "store", Busy("Overloaded.")),
    ],
    ids=["rate", "store", "front"],
)
def test_what_may_pass_is_retried_within_an_exporters_time_out(
    acme, live, monkeypatch, owner, name, fault
):
    def refuse(*_):
        if fault:
            raise fault

    monkeypatch.setattr(owner, name, refuse)
    reply = post(f"{live}/v1/traces", acme.api.token, protobuf(agent()), PROTOBUF)
    assert (reply.status, reply.headers["Retry-After"]) == (429, "2")
    assert Status.FromString(reply.data).message
    assert stored(acme) == []


@pytest.mark.parametrize("lost", [0, 6])
def test_no_span_is_acknowledged_unless_each_image_is_stored(acme, monkeypatch, lost):
    put = blob_store().put

    def lose_one(name, data):
        if data == image(lost):
            raise StorageUnavailable("away")
        put(name, data)

    monkeypatch.setattr(blob_store(), "put", lose_one)
    assert acme.api.send("POST", "traces", protobuf(agent(6)), PROTOBUF).status_code == 429
    assert stored(acme) == []


def test_a_request_that_waits_on_the_disk_is_read_like_any_other(acme, live):
    screens = [image(turn, (320, 240)) for turn in range(4)]
    body = protobuf(agent(3, screens=screens.__getitem__))
    assert len(body) > 2**20

    assert post(f"{live}/v1/traces", acme.api.token, body[:-9], PROTOBUF).status == 400
    assert post(f"{live}/v1/traces", acme.api.token, body, PROTOBUF).status == 200
    assert len(stored(acme)) == 8
    with acme.scope():
        assert sorted(blob_store().get(blob.name) for blob in Blob.objects.all()) == sorted(screens)


def test_each_span_keeps_its_own_resource(acme):
    parts = [document([span(n)], {"service.name": f"shop {n}"}) for n in range(1, 10)]
    acme.api.post("traces", {"resourceSpans": [each["resourceSpans"][0] for each in parts]})
    services = [body["resource"]["service.name"] for _, _, body in stored(acme)]
    assert services == [f"shop {n}" for n in range(1, 10)]
