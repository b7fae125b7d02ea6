import pytest

from diagnostics.actions import channels, policy
from diagnostics.models import Delivery, Finding, Issue, Occurrence
from tenants.models import Role
from tests.jobs import support as jobs
from tests.support.records import step
from tests.support.waiting import drain
from tests.viewer.run_list.sending import send
from tests.viewer.run_list.test_passages import show
from tests.viewer.run_list.test_search import found
from viewer.models import SavedSearch
from viewer.search import rules

GATEWAY = 'screen:"gateway unavailable" success:false'
RULE = "search.gateway_down"


def save(workspace, name="Gateway down", query=GATEWAY):
    member = workspace.signed_in(Role.MEMBER)
    reply = member.post(workspace.url("saved-searches"), {"name": name, "q": query}, follow=True)
    return reply.content.decode()


def make_rule(workspace, severity="high"):
    with workspace.scope():
        uid = SavedSearch.objects.get().uid
    workspace.owner.post(workspace.url("saved-search-rule", uid), {"severity": severity})
    return uid


def fail(workspace, run_id):
    show(workspace, {1: "Gateway unavailable"}, run_id)
    send(workspace, run_id, step(0), step(1), status="failed")
    drain()


def test_a_member_names_a_search_and_everyone_gets_its_chip(acme, rival):
    fail(acme, "r")
    send(rival, "z")
    assert "Gateway down</a>" in save(acme)
    assert "has that name" in save(acme, query="other")
    assert "Did you mean" in save(acme, "Typo", "staus:failed")
    assert "Gateway down" not in rival.html("runs")
    with acme.scope():
        preview = acme.html("saved-search", SavedSearch.objects.get().uid)
    assert "<strong>1 run</strong>" in preview
    assert "screen at step 1" in preview


def test_a_rule_opens_an_issue_alerts_once_and_follows_the_run(acme):
    save(acme)
    uid = make_rule(acme)
    with acme.scope():
        channels.add(acme.tenant, "email", "a@example.com", ["issue.new"], by="test")
    fail(acme, "r")
    fail(acme, "s")
    with acme.scope():
        policy.diagnose_again(acme.tenant, by="test")
    drain()
    with acme.scope():
        issue = Issue.objects.get(rule_id=RULE)
        assert (issue.title, issue.run_count) == ("Saved search: Gateway down", 2)
        own = Finding.objects.filter(issue=issue).values_list("step_index", "severity")
        assert list(own) == [(1, 3), (1, 3)]
        titles = [each.message["title"] for each in Delivery.objects.all()]
        assert len([title for title in titles if "Gateway down" in title]) == 1
    assert "Gateway down" in acme.html("run", acme.run().uid) + acme.html("issue", issue.uid)
    acme.api.put("runs/s/verdict", {"status": "passed"})
    drain()
    assert found(acme, f"rule:{RULE} severity:high") == "r"
    with acme.scope():
        assert Occurrence.objects.filter(issue=issue).count() == 1
    refused = acme.signed_in(Role.MEMBER).post(acme.url("saved-search-delete", uid))
    assert refused.status_code == 403


def test_old_runs_follow_a_rule_when_diagnosed_again_and_alert_nobody(acme):
    fail(acme, "r")
    save(acme)
    with acme.scope():
        channels.add(acme.tenant, "email", "a@example.com", ["issue.new"], by="test")
    for severity, expected in (("low", "r"), ("", "")):
        make_rule(acme, severity)
        with acme.scope():
            policy.diagnose_again(acme.tenant, by="test")
        drain()
        assert found(acme, f"rule:{RULE}") == expected
    with acme.scope():
        assert not Delivery.objects.exists()


@pytest.mark.parametrize("query", ["since:1d", "severity:high", 'rule:""', "a OR -rule:s*"])
def test_a_search_that_changes_with_time_or_with_its_own_findings_is_no_rule(query):
    assert rules.obstacle(query)
    assert not rules.obstacle("rule:screen.* log:timeout")


@pytest.mark.parametrize(("query", "matched"), [("job_cost:>5", "planner"), ("user:ann", "late")])
def test_a_rule_sees_what_a_run_has_from_its_relatives(acme, query, matched):
    save(acme, query=query)
    make_rule(acme)
    for run_id, parent, tags in [
        ("early", "planner", {}),
        ("planner", "", {"user_id": "ann"}),
        ("late", "planner", {}),
    ]:
        jobs.send(acme, run_id, parent, cost=3, tags=tags)
        drain()
    assert matched in found(acme, f"rule:{RULE}")
