"""The OpenAPI document, and the TypeScript of the docs with the types made from it."""

import json
import os
import re
import shlex
import subprocess
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from tests.support import sdk
from tests.support.records import event, heartbeat, image, step, trace
from tests.support.stack import ROOT
from tests.support.waiting import drain
from tests.support.workspaces import Api

RUN = "/api/v1/runs/{run_id}"


@cache
def served_document():
    return Api().json("openapi.json")


@pytest.fixture
def document(db):
    return served_document()


def fits(document, described, value):
    schema = described["content"]["application/json"]["schema"]
    return Draft202012Validator(schema | {"components": document["components"]}).is_valid(value)


def test_no_ingest_route_takes_just_any_object(document):
    operations = [each for path in document["paths"].values() for each in path.values()]
    bodies = [each.get("requestBody") for each in operations if each["tags"] == ["ingest"]]
    of_json = [body for body in bodies if body and "application/json" in body["content"]]

    assert len(of_json) >= 14
    assert not any(fits(document, body, {"steps": 1}) for body in of_json)


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("put", RUN + "/steps/{index}", step(sensitive=True, ended_at=None)),
        ("put", RUN + "/trace", trace(step())),
        ("put", RUN + "/costs", {"total_usd": 0.1}),
        ("post", RUN + "/events", {"events": [event()], "step_index": 0}),
        ("post", RUN + "/batch", {"steps": [step()], "logs": [{"text": "a line"}]}),
        ("post", "/api/v1/heartbeat", heartbeat()),
    ],
)
def test_requests_and_replies_fit_their_schemas(acme, document, method, path, body):
    operation = document["paths"][path][method]
    route = path.format(run_id="r", index=0).removeprefix("/api/v1/")

    assert fits(document, operation["requestBody"], body)
    for sent, status in ((body, "200"), (b"[]", "4XX")):
        reply = acme.api.send(method.upper(), route, sent).json()
        assert fits(document, operation["responses"][status], reply)


def test_all_that_the_sdk_sends_fits_its_route(document, tmp_path):
    with sdk.wiretap() as (dsn, sent), sdk.session(dsn, tmp_path) as opened:
        sdk.record_everything(opened)
        opened.record_step(step(3, observation_pre_meta={"viewport": {"width": 1280}}))
        opened.finalize_outcome(scope="step", step_index=3)

    fitted = defaultdict(set)
    for route, operations in document["paths"].items():
        for each in sent:
            is_there = re.fullmatch(re.sub(r"{\w+}", "[^/]+", route), f"/api/v1/{each.path}")
            operation = operations.get(each.method.lower())
            if is_there and operation and each.content_type == "application/json":
                fitted[route].add(fits(document, operation["requestBody"], json.loads(each.body)))
    assert len(fitted) == 13
    assert [route for route, results in fitted.items() if False in results] == []


@pytest.mark.laptop
def test_the_example_of_the_docs_compiles_and_stores_its_run(live, acme, tmp_path):
    if not os.environ.get("AUGUR_TYPESCRIPT"):
        pytest.skip("AUGUR_TYPESCRIPT does not name the npm packages that .ci/tools installs")
    (tmp_path / "node_modules").symlink_to(Path(os.environ["AUGUR_TYPESCRIPT"], "node_modules"))
    page = (ROOT / "docs" / "other-languages.md").read_text()
    (tmp_path / "agent.mts").write_text(re.search(r"```ts\n(.*?)```", page, re.DOTALL)[1])
    (tmp_path / "screen.png").write_bytes(image())
    generating = re.search(r"npx (openapi-typescript .*)", page)[1]

    for command in (
        "node_modules/.bin/" + re.sub(r"http://localhost:\d+", live, generating),
        "node_modules/.bin/tsc --strict --skipLibCheck --module nodenext --lib es2022 agent.mts",
        "node agent.mjs screen.png",
    ):
        environment = os.environ | {"AUGUR_DSN": acme.dsn}
        subprocess.run(shlex.split(command), cwd=tmp_path, env=environment, check=True, timeout=300)
    drain()

    (run,) = acme.api.json("runs")["runs"]
    assert (run["status"], run["step_count"], run["client_name"]) == ("succeeded", 1, "my-agent")
    assert acme.api.get(f"runs/{run['run_id']}/screenshots/0000_post.png").content == image()
    assert acme.api.problems() == []
