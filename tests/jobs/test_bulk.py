import json
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from typer.testing import CliRunner

from augur.cli import app
from diagnostics.actions import channels
from diagnostics.models import Delivery
from evaluation.models import EvalVersion
from ingest.models import Blob
from tenants.models import AuditEvent, Role
from tests.evaluation.support import FAILED, refusal
from tests.jobs.support import found, send
from tests.otlp import spans
from tests.support.records import image, step
from tests.support.waiting import drain
from viewer.actions import bulk
from viewer.models import BulkChange
from viewer.pages.team import shares


def count(workspace, action, q, **more):
    return workspace.api.post("bulk-changes", {"action": action, "q": q, **more})


def confirm(workspace, change):
    return workspace.api.post(f"bulk-changes/{change['id']}/confirm", {})


def tables_with(word):
    holding = []
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            holding += [table] * (word in repr(cursor.fetchall()).lower())
    return holding


@pytest.fixture
def three(acme):
    for run_id, passed in (("a", False), ("b", False), ("c", True)):
        send(acme, run_id, passed=passed, tags={"env": "prod"})


def test_only_the_runs_that_were_counted_are_deleted(acme, rival, three):
    send(rival, "a", passed=False)
    change = count(acme, "delete", "success:false")
    assert (change["count"], change["examples"], change["erase"]) == (2, ["b", "a"], False)
    send(acme, "later", passed=False)
    assert found(acme, "") == ["a", "b", "c", "later"]
    assert rival.api.send("POST", f"bulk-changes/{change['id']}/confirm").status_code == 404
    assert confirm(acme, change)["state"] == confirm(acme, change)["state"] == "done"
    assert (found(acme, ""), found(rival, "")) == (["c", "later"], ["a"])
    with acme.scope():
        assert AuditEvent.objects.get(action="runs.deleted").detail["runs"] == 2


def test_the_worker_does_what_the_request_had_no_time_for(acme, three, monkeypatch):
    monkeypatch.setattr(bulk, "_WHILE_WAITING_S", 0)
    change = confirm(acme, count(acme, "delete", "run:*"))
    assert (change["state"], change["done"]) == ("working", 1)
    drain()
    assert (acme.api.json(f"bulk-changes/{change['id']}")["state"], found(acme, "")) == ("done", [])


def test_a_tag_is_found_exported_and_outlasts_what_the_agent_sends(acme, three):
    tags = {"triage": "bad deploy", "env": None, "user_id": "ann"}
    confirm(acme, count(acme, "tag", "success:false", tags=tags))
    send(acme, "a", passed=False, tags={"env": "prod", "triage": "none"})
    assert found(acme, 'tag:triage="bad deploy"') == found(acme, "user:ann") == ["a", "b"]
    assert found(acme, "tag:env") == ["c"]
    exported = json.loads(acme.api.export("a")["trace.json"])["session"]["tags"]
    assert exported == {"triage": "bad deploy", "user_id": "ann"}


@pytest.mark.parametrize(
    "asked, cause",
    [
        ({"action": "delete", "q": " "}, "needs a search"),
        ({"action": "tag", "query": "run:a", "tags": {"a": "b"}}, "required"),
        ({"action": "delete", "q": "usr:ann"}, "Did you mean `user:ann`"),
        ({"action": "delete", "q": "user:ann@example.com"}, "Send an id"),
        ({"action": "tag", "q": ""}, "0 tags"),
        ({"action": "tag", "q": "", "tags": {"augur.replay_of": "a"}}, "are Augur's"),
        ({"action": "tag", "q": "", "tags": {"a": "x" * 401}}, "too long"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(acme, asked, cause):
    response = acme.api.send("POST", "bulk-changes", asked)
    assert response.status_code in (400, 422) and cause in response.json()["detail"]


def test_a_count_goes_stale(acme, three):
    change = count(acme, "delete", "run:a")
    with acme.scope():
        BulkChange.objects.update(changed_at=F("changed_at") - timedelta(minutes=61))
    late = acme.api.send("POST", f"bulk-changes/{change['id']}/confirm")
    assert "over an hour old" in refusal(late, 404)


def test_erasure_leaves_nothing_of_a_user_s_runs(acme):
    with acme.scope():
        channels.add(acme.tenant, "email", "a@example.com", ["issue.new"], by="test")
    send(acme, "kept", tags={"user_id": "bob", "task": "Pay"})
    lost = step(intent="Open zelda's file", status="failed", failure_class="zelda_missing")
    tags = {"user_id": "zelda", "conversation_id": "zelda-1", "task": "Write to zelda"}
    for kind in ("pre", "post"):
        acme.api.add_image(image(), kind=kind, run="zelda-top")
    send(acme, "zelda-top", steps=[lost], tags=tags, verdict=FAILED, halt_reason="zelda left")
    send(acme, "zelda-part", "zelda-top", steps=[lost | {"status": "zelda"}], passed=False)
    traced = spans.agent(1, "Call zelda", screens=lambda _: image(7))[:-1]
    spans.send(acme, [*traced, spans.root({"user.id": "zelda"})])
    acme.api.post("scores", {"run_id": "zelda-top", "name": "n", "value": 0, "comment": "zelda"})
    drain()
    for run_id in ("zelda-top", "kept"):
        acme.api.post("eval-candidates", {"run_id": run_id, "step_index": 0})
    acme.api.post("eval-versions", {"name": "v1"})
    confirm(acme, count(acme, "tag", "user:zelda", tags={"asked_by": "zelda"}))
    with acme.scope():
        shares.create(acme.run("zelda-top"), 1, by="test")
    drain()
    outliving = {
        "evaluation_frozenstep",
        "tenants_auditevent",
        "diagnostics_issue",
        "ingest_otelspan",
    }
    assert outliving | {Delivery._meta.db_table} <= set(tables_with("zelda"))
    change = count(acme, "delete", "user:zelda")
    assert (change["count"], change["erase"], change["eval_steps"]) == (3, True, 1)
    confirm(acme, change)
    drain()
    assert (tables_with("zelda"), found(acme, "")) == ([], ["kept"])
    with acme.scope():
        assert (EvalVersion.objects.get().step_count, Blob.objects.count()) == (1, 0)


def test_an_erasure_warns_of_the_open_runs_that_name_no_user(acme, rival, live):
    send(acme, "closed")
    for workspace, run_id in ((acme, "going"), (acme, "killed"), (rival, "theirs")):
        workspace.api.put(f"runs/{run_id}/steps/0", step())
    acme.fall_silent("killed")
    send(acme, "announced", status="running", ended_at=None, tags={"user_id": "bob"})
    assert count(acme, "delete", "run:closed")["unattributed_runs"] == 0
    change = count(acme, "delete", "user:ann")
    assert (change["count"], change["unattributed_runs"]) == (0, 2)
    assert found(acme, bulk.OF_UNKNOWN_USERS) == ["going", "killed"]
    page = acme.owner.post(acme.url("bulk-count"), {"q": "user:ann", "action": "delete"}).text
    said = CliRunner().invoke(app, ["delete", "user:ann", "--dsn", acme.dsn]).output
    assert all("2 runs with no user and no closing trace" in each for each in (page, said))


def test_the_list_shows_the_count_first(acme, three):
    assert acme.url("bulk-count") in acme.html("runs", q="success:false")
    asked = {"q": "success:false", "action": "delete"}
    assert acme.signed_in(Role.VIEWER).post(acme.url("bulk-count"), asked).status_code == 403
    counted = acme.owner.post(acme.url("bulk-count"), asked)
    assert ("Delete 2 runs?" in counted.text, len(found(acme, ""))) == (True, 3)
    done = acme.owner.post(acme.url("bulk-change", counted.context["change"].uid), follow=True)
    assert ("Deleted 2 runs" in done.text, found(acme, "")) == (True, ["c"])


def test_the_commands_show_the_count_and_ask(acme, live, three):
    def augur(*arguments, answer=None):
        result = CliRunner().invoke(app, [*arguments, "--dsn", acme.dsn], input=answer)
        return result.exit_code, result.output

    code, output = augur("delete", "success:false", answer="")
    assert (code, output.startswith("2 runs match."), "--yes" in output) == (1, True, True)
    assert augur("delete", "success:false", "--dry-run", "--yes")[0] == 0
    assert augur("tag", "success:false", "since:1d")[0] == 2
    assert augur("tag", "run:a", "seen=yes", "--remove", "env", answer="y\n")[0] == 0
    assert (found(acme, "tag:seen=yes"), found(acme, "tag:env")) == (["a"], ["b", "c"])
    assert "Deleted 2 runs." in augur("delete", "success:false", "--yes")[1]
    assert found(acme, "") == ["c"]
