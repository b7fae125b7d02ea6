"""The privacy settings, and the places beside a run's records that could keep a secret."""

import json

import pytest

from diagnostics.actions import alerts, channels
from diagnostics.models import Channel, Delivery
from diagnostics.tools.folder import BrowsableFolder
from ingest import tasks
from ingest.models import Record, Run, Step
from tenants import stored_secrets
from tests.support.database import everything_stored
from tests.support.records import event, step, trace
from tests.support.waiting import drain
from trajectory.folder import FolderTrajectory
from trajectory.records.scrub import MASK

PATTERN = {"scrub_patterns": r"ACME-\d+", "store_model_calls": "on"}
TYPING = {"type": "type", "params": {"text": "plum-otter"}}


def test_new_patterns_are_shown_at_work_before_they_are_saved(acme):
    acme.api.put_step(step(intent="Pay <b>ACME-123</b> now"))
    previewed = acme.owner.get(acme.url("privacy")).context["previewed"]

    page = acme.owner.post(acme.url("privacy"), PATTERN | {"previewed": previewed})

    acme.tenant.refresh_from_db()
    assert acme.tenant.scrub_patterns == []
    assert "Pay &lt;b&gt;***REDACTED:custom***&lt;/b&gt; now" in page.text
    acme.owner.post(acme.url("privacy"), PATTERN | {"previewed": page.context["previewed"]})
    acme.tenant.refresh_from_db()
    assert acme.tenant.scrub_patterns == [r"ACME-\d+"]


def test_an_admin_applies_the_settings_to_stored_runs(acme, rival):
    said = "Pay ACME-123 by 4111111111111111 with plum-otter"
    for workspace, run in ((acme, "r"), (acme, "second"), (rival, "r")):
        text = said if workspace is acme else "ACME-9"
        workspace.api.post(f"runs/{run}/events", {"events": [event(text)]})
        workspace.api.put(f"runs/{run}/trace", trace(step(intent=text), tags={"task": text}))
    with acme.scope():
        # As an earlier version stored them.
        Record.objects.update(body=event(said))
        Step.objects.update(body=step(intent=said, action=TYPING, sensitive=True), sensitive=True)
        Run.objects.update(has_sensitive=True)
    drain()
    acme.owner.post(acme.url("privacy"), PATTERN)

    assert "2 runs to go" in acme.owner.post(acme.url("privacy-apply"), follow=True).text
    tasks.rescrub_runs()
    drain()

    stored = everything_stored()
    assert not any(secret in stored for secret in ("acme-123", "4111111111111111", "otter"))
    assert "acme-9" in stored and "to go" not in acme.html("privacy")
    assert len(acme.api.json("runs", q="pay")["runs"]) == 2


def test_the_tags_that_search_reads_are_scrubbed_as_the_runs_own_are(acme):
    tags = {"iban": "plum-otter", "ACME-123": "owner", "model": "ACME-7"}
    acme.api.put("runs/r/trace", trace(step(), tags=tags))
    drain()
    acme.owner.post(acme.url("privacy"), PATTERN | {"scrub_keys": "iban"})

    acme.owner.post(acme.url("privacy-apply"))
    tasks.rescrub_runs()
    drain()

    assert not any(secret in everything_stored() for secret in ("otter", "acme-123"))
    (found,) = acme.api.json("runs", q="tag:model=ACME-7")["runs"]
    assert found["tags"]["iban"] == MASK


def test_only_the_agent_gets_a_hint_as_written(acme):
    hint = {"text": "Use password=hunter2 here"}
    acme.api.put_step(step())

    queued = acme.api.post("runs/r/commands", {"type": "inject_hint", "payload": hint})

    assert "hunter2" not in everything_stored() + json.dumps(queued)
    assert acme.api.json("runs/r/commands")["commands"][0]["payload"] == hint
    assert "Use" not in acme.html("audit-log")


def test_ingest_health_forgets_the_values_of_a_deleted_run(acme):
    acme.api.put("runs/r/trace", trace(step(status="plum-otter")))
    drain()
    assert "otter" in json.dumps(acme.api.problems())

    acme.api.send("DELETE", "runs/r")

    assert acme.api.problems() and "otter" not in everything_stored()


@pytest.mark.both_stacks
def test_a_webhooks_address_outlasts_a_change_of_the_secret_key(acme, settings):
    address = "https://hooks.example/plum-otter"
    with acme.scope():
        secret = channels.add(acme.tenant, "webhook", address, [], by="test").secret
        assert not any(each.lower() in everything_stored() for each in ("otter", secret))
        old, settings.SECRET_KEY = settings.SECRET_KEY, "another"

        unreadable = Channel.objects.get()
        unreadable.save()
        alerts.send_test(unreadable, by="test")
    drain()
    with acme.scope():
        assert "secret key has changed" in Delivery.objects.get().result

        settings.AUGUR_OLD_SECRET_KEY = old
        stored_secrets.follow_secret_key()
        settings.AUGUR_OLD_SECRET_KEY = ""
        assert Channel.objects.values_list("target", "secret").get() == (address, secret)


def test_offline_commands_see_no_typed_value(tmp_path):
    steps = [step(action=TYPING, sensitive=True), step(1, intent="After plum-otter")]
    (tmp_path / "trace.json").write_text(json.dumps(trace(*steps)))
    (tmp_path / "run.log").write_text("sent plum-otter")

    read = [each.attempts[-1].record for each in FolderTrajectory(tmp_path).steps()]

    assert "After" in str(read) and "otter" not in str(read)
    assert BrowsableFolder(tmp_path, "r").file_text("run.log") == "sent ***REDACTED:sensitive***"
