"""Every route, by every method, as everyone. `routes.txt` says who is let in."""

import copy
import re
from string import Template

import pytest
from django.db import connection, transaction
from django.test import Client
from django.urls import reverse

from ingest.actions import blobs
from ingest.api import views as ingest_views
from tests.access import world
from tests.access.walking import expectations, routes
from viewer import demo
from viewer.demo.week import week_until

pytestmark = pytest.mark.laptop

OWNERS = {"owner"}
ADMINS = OWNERS | {"admin"}
MEMBERS = ADMINS | {"member"}
VIEWERS = MEMBERS | {"viewer"}
LET_IN = {
    "nobody": set(),
    "owner": OWNERS,
    "admin": ADMINS,
    "member": MEMBERS,
    "viewer": VIEWERS,
    "person": VIEWERS | {"outsider"},
    "any-admin": ADMINS | {"outsider"},
    "read": VIEWERS | {"read key"},
    "manage": MEMBERS | {"manage key"},
    "ingest": {"ingest key"},
    "upload": MEMBERS | {"ingest key"},
    "verify": MEMBERS | {"ingest key", "manage key"},
    "credential": VIEWERS | {"ingest key", "read key", "manage key"},
}
# Open to all. With `link`, the token in the URL is what lets them in.
UNGUARDED = {"public", "link"}

_WRITE = re.compile(r'\s*(?:INSERT INTO|UPDATE|DELETE FROM) "?(\w+)')
# What a refused request may still write: ingest health, and a key's last use.
_BOOKKEEPING = {"ingest_problem", "django_session", "augur_cache"}
_FORM = "application/x-www-form-urlencoded"
# Routes whose parameter is a word of Augur, and no id within a workspace.
_NAMES_NO_THING = {"api-export"}


@pytest.fixture
def things(acme, monkeypatch):
    # Each request is rolled back, which would not bring a removed file back.
    monkeypatch.setattr(blobs, "_remove", lambda names: None)
    monkeypatch.setattr(ingest_views, "SHORTEST_POLL_SECONDS", 0)
    monkeypatch.setattr(demo, "week_until", lambda now: week_until(now)[:1])
    return world.furnish(acme)


def cases(things):
    table = expectations()
    for route in routes():
        expected = table[route.name]
        arguments = [Template(each).substitute(things) for each in expected.arguments]
        url = route.url("acme", arguments) + Template(expected.query).substitute(things)
        for method in sorted(route.api_methods or ("GET", "POST", "DELETE")):
            unlisted = expected.needs.get("POST" if method == "DELETE" else "", "nobody")
            yield route, method, url, expected.needs.get(method, unlisted)


def ask(client, route, method, url, **headers):
    """The status, the body and the tables written. Everything is undone afterwards."""
    written, cookies = set(), copy.deepcopy(client.cookies)

    def watch(execute, sql, *rest):
        if (write := _WRITE.match(sql)) and 'SET "last_used_at"' not in sql:
            written.add(write[1])
        return execute(sql, *rest)

    form = url.partition("?")[2] or "x="
    sent = ("{}", "application/json") if route.api_methods else (form, _FORM)
    with transaction.atomic(), connection.execute_wrapper(watch):
        reply = client.generic(method, url, *(() if method == "GET" else sent), headers=headers)
        body = b"".join(reply.streaming_content) if reply.streaming else reply.content
        transaction.set_rollback(True)
    client.cookies = cookies
    to_sign_in = reply.get("Location", "").startswith(reverse("account_login"))
    return 401 if to_sign_in else reply.status_code, body, written - _BOOKKEEPING


def fault(route, method, need, caller, status, body, written):
    refused = status in (401, 403, 404, 405)
    leaked = world.SECRET.encode() in body
    if status >= 500:
        return "failed"
    if need == "link":
        return refused and method == "GET" and "was refused"
    if need == "public":
        return leaked and "read the run"
    if caller in LET_IN[need]:
        return refused and not (method == "DELETE" and status == 405) and "was refused"
    if leaked:
        return "read the run"
    if caller.startswith("outsider") and route.api_methods:
        # Their credential means their own workspace, where nothing of acme's may be found.
        names_a_thing = route.parameters and route.name not in _NAMES_NO_THING
        return names_a_thing and not refused and status != 422 and "found what is acme's"
    if caller == "outsider" and route.in_workspace and status != 404:
        return "learnt that the workspace exists"
    return (not refused and "was let in") or (written and f"wrote to {sorted(written)}")


def test_every_route_has_an_expectation_for_each_of_its_methods():
    table = expectations()
    assert sorted(route.name for route in routes()) == sorted(table)
    for route in routes():
        assert set(table[route.name].needs) == route.api_methods or not route.api_methods, route
        assert set(table[route.name].needs.values()) <= {*LET_IN, *UNGUARDED}, route


def test_every_route_lets_in_those_it_should_and_no_one_else(acme, rival, things):
    callers, faults = world.callers(acme, rival, things["share_token"]), []
    for route, method, url, need in cases(things):
        for caller, client in callers.items():
            status, *outcome = ask(client, route, method, url)
            if found := fault(route, method, need, caller, status, *outcome):
                faults.append(f"{route.name} {method}={need}: {caller} {found} ({status})")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "https://evil.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}],
    ids=str,
)
def test_no_write_by_cookie_can_be_forged(acme, things, headers):
    victim, faults = Client(enforce_csrf_checks=True), []
    victim.force_login(acme.person())
    victim.get(acme.url("members"))
    for route, method, url, _ in cases(things):
        if method != "GET":
            status, _, written = ask(victim, route, method, url, **headers)
            if status not in (401, 403, 405) or written:
                faults.append(f"{route.name} {method}: {status}, wrote to {sorted(written)}")
    assert not faults, "\n".join(faults)
