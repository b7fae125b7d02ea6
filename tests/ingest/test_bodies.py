"""What the front does with a body, over a real socket."""

import gzip
import json
import socket
from urllib.parse import urlsplit

import pytest
import urllib3

from tests.support.records import image, step
from tests.support.waiting import wait_until

BODY = json.dumps(step()).encode()


@pytest.fixture
def put(live, acme):
    def send(body, **headers):
        headers = {"Authorization": f"Bearer {acme.api.token}"} | {
            name.replace("_", "-"): value for name, value in headers.items()
        }
        url = f"{live}/api/v1/runs/r/steps/0"
        return urllib3.request("PUT", url, body=body, headers=headers, retries=False)

    return send


def start_request(address, token, line, length):
    parts = urlsplit(address)
    connection = socket.create_connection((parts.hostname, parts.port), timeout=20)
    head = f"{line} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
    connection.sendall(f"{head}Content-Length: {length}\r\n\r\n".encode())
    return connection


SDK_IMAGE = ("image", ("shot.png", image(), "image/png"))


@pytest.mark.parametrize(
    ("fields", "cut", "status"),
    [
        ([SDK_IMAGE], None, 200),
        ([SDK_IMAGE, ("note", "after")], None, 200),
        ([("note", "before"), SDK_IMAGE], None, 200),
        ([("image", ("other.png", image()))], None, 200),
        ([SDK_IMAGE], -60, 422),
    ],
)
def test_an_image_is_the_same_in_any_form(live, acme, fields, cut, status):
    body, media_type = urllib3.encode_multipart_formdata(fields)
    headers = {"Authorization": f"Bearer {acme.api.token}", "Content-Type": media_type}
    url = f"{live}/api/v1/runs/r/screenshots/0/pre"

    assert urllib3.request("POST", url, body=body[:cut], headers=headers).status == status
    stored = acme.api.send("GET", "runs/r/screenshots/0000_pre.png")
    assert (stored.content == image()) == (status == 200)


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("identity", BODY),
        ("gzip", gzip.compress(BODY, mtime=0)),
        ("gzip", gzip.compress(BODY[:9], mtime=0) + gzip.compress(BODY[9:], mtime=0)),
    ],
    ids=["plain", "gzip", "two members"],
)
def test_chunked_and_gzip_bodies_are_read(acme, put, chunked, encoding, body):
    reply = put(iter([body[:20], body[20:]]) if chunked else body, Content_Encoding=encoding)

    assert reply.status == 200
    assert acme.api.json("runs/r/steps/0000.json") == step()


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (gzip.compress(b" " * 9_000_000), 413, "AUGUR_MAX_RECORD_MB"),
        (gzip.compress(BODY)[:-9], 422, "cut off"),
        (BODY, 422, "not valid gzip"),
    ],
    ids=["bomb", "cut", "not gzip"],
)
def test_bad_gzip_is_refused(acme, put, body, status, words):
    reply = put(body, Content_Encoding="gzip")

    assert (reply.status, words in reply.json()["detail"]) == (status, True)
    assert acme.api.json("runs")["runs"] == []


@pytest.mark.parametrize("others", [{}, {"note": "after"}])
def test_an_image_is_read_from_a_form_of_one_field_or_more(live, acme, others):
    data = image() + b"\r\n\r\n--"
    urllib3.request(
        "POST",
        f"{live}/api/v1/runs/r/screenshots/0/pre",
        fields={"image": ("shot.png", data, "image/png"), **others},
        headers={"Authorization": f"Bearer {acme.api.token}"},
    )

    assert acme.api.get("runs/r/screenshots/0000_pre.png").content == data


def test_a_chunked_body_is_capped(put):
    assert put(iter([b" " * 2**20] * 9)).status == 413


@pytest.mark.parametrize(
    ("line", "megabytes"),
    [
        ("PUT /api/v1/runs/r/steps/0", 8),
        ("PUT /api/v1/runs/r/trace", 64),
        ("POST /api/v1/runs/r/modelio/a.json", 64),
        ("POST /api/v1/runs/r/screenshots/0/pre", 32),
        ("POST /api/v1/bundles", 2048),
    ],
)
def test_a_declared_size_past_the_limit_is_refused_unread(live, acme, line, megabytes):
    with start_request(live, acme.api.token, line, (megabytes + 1) * 2**20) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"

    assert f"{megabytes} MB" in acme.api.problems()[0]["cause"]


def test_a_client_that_asks_leave_to_send_its_body_is_given_it(live, acme):
    line = "PUT /api/v1/runs/r/steps/0"
    with start_request(live, acme.api.token, line, "2\r\nExpect: 100-continue") as connection:
        assert connection.recv(4096) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(b"{}")
        assert connection.recv(4096).endswith(b'\r\n\r\n{"ok":true}')


def test_a_stranger_cannot_send_a_large_body(live):
    with start_request(live, "unknown", "POST /api/v1/bundles", 2**30) as connection:
        connection.sendall(b"0" * (2 * 2**20 + 1))
        assert connection.recv(12) == b"HTTP/1.1 403"


def test_a_body_cut_off_stores_nothing_and_shows_as_a_problem(live, acme):
    with start_request(live, acme.api.token, "PUT /api/v1/runs/r/trace", 5000) as connection:
        connection.sendall(b'{"session": {}}')

    (problem,) = wait_until(acme.api.problems)
    assert (problem["code"], problem["record"], problem["run_id"]) == ("cut_off", "trace", "r")
    assert acme.api.json("runs")["runs"] == []


def test_stalled_uploads_hold_up_no_one(live, acme, put):
    line = "PUT /api/v1/runs/stalled/steps/0"
    stalled = [start_request(live, "unknown", line, 100) for _ in range(40)]

    assert put(BODY).status == 200
    for connection in stalled:
        connection.sendall(b" " * 100)
        assert connection.recv(12) == b"HTTP/1.1 403"
        connection.close()
