"""What the first release wrote opens whole, through every migration since. See make.py."""

import json
import shutil
import tarfile
import time

import pytest
import urllib3
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value

from tests.released.holdings import as_far_as, files_of, holdings
from tests.released.make import FIXTURES
from tests.released.schemas import schema_of
from tests.support.records import step, trace
from tests.support.stack import AUGUR, Stack

WAYS = [
    pytest.param("data folder", marks=pytest.mark.laptop),
    pytest.param("backup", marks=pytest.mark.laptop),
    pytest.param("backup into Postgres and S3", marks=pytest.mark.services),
]


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(FIXTURES / "installation.tar.xz") as packed:
        # Python 3.11.2 has no filters, and later ones warn unless one is chosen.
        packed.extraction_filter = getattr(tarfile, "data_filter", None)
        packed.extractall(folder)
    return folder


@pytest.fixture(scope="module")
def facts(unpacked):
    return json.loads((unpacked / "facts.json").read_text())


@pytest.fixture(scope="module", params=WAYS)
def upgraded(request, unpacked, facts):
    services = request.getfixturevalue("services") if "S3" in request.param else None
    with Stack(services, AUGUR_WEB_PROCESSES="1") as stack:
        if request.param == "data folder":
            shutil.copytree(unpacked / "data", stack.data_dir)
        else:
            restored = stack.run(*AUGUR, "restore", unpacked / "backup.tar")
            assert restored.returncode == 0, restored.stderr
        stack.token, stack.server = facts["token"], stack.serve("--no-worker")
        yield stack


def ask(stack, path, method="GET", **options):
    return urllib3.request(method, stack.address + path, retries=False, timeout=30, **options)


def sign_in(stack, **credentials):
    return ask(stack, "/api/v1/auth/login", "POST", json=credentials)


def test_runs_images_findings_issues_and_keys_are_whole(upgraded, facts):
    then = facts["holdings"]
    assert len(then["runs"]) == 3 and then["issues"] and then["candidates"]
    assert then["bundles"]["failed"]["diagnostics/findings.json"]

    assert as_far_as(holdings(upgraded), then) == then
    upgraded.admin("verify")
    assert "adopt-store" not in upgraded.server.output


def test_the_tables_are_those_of_a_new_installation(upgraded):
    """A new one gets them in one pass, and this one through each migration."""
    with Stack(upgraded.services) as new:
        new.skip_migrating()
        expected = schema_of(new)

    assert len(expected) > 500
    assert schema_of(upgraded) == expected


def test_the_eval_set_is_the_one_that_was_exported(upgraded):
    then = files_of((FIXTURES / "eval-set.zip").read_bytes())
    assert any(name.endswith(".fixture.json") for name in then)

    assert as_far_as(files_of(upgraded.api("eval-versions/v1/fixtures.zip").data), then) == then


def test_each_key_opens_what_it_did(upgraded, facts):
    def runs(token):
        return ask(upgraded, "/api/v1/runs", headers={"Authorization": f"Bearer {token}"})

    assert runs(facts["revoked"]).status == 403
    assert [run["run_id"] for run in runs(facts["other"]).json()["runs"]] == [
        "of-another-workspace"
    ]
    assert ask(upgraded, f"/shared/{facts['share']}/").status == 200


def test_people_sign_in_as_before_and_find_their_notes(upgraded, facts):
    guarded = {"email": facts["guarded"], "password": facts["password"]}
    assert sign_in(upgraded, **guarded).status != 200
    # A code is taken only in its own half minute, which may end on the way.
    codes = (format_hotp_value(hotp_value(facts["totp"], int(time.time()) // 30)) for _ in "ab")
    assert any(sign_in(upgraded, **guarded, code=code).status == 200 for code in codes)

    reply = sign_in(upgraded, email=facts["owner"], password=facts["password"])
    cookies = "; ".join(each.partition(";")[0] for each in reply.headers.getlist("Set-Cookie"))
    page = ask(upgraded, f"{facts['noted']}?tab=notes", headers={"Cookie": cookies})
    assert facts["note"] in page.data.decode()


def test_a_fault_that_comes_again_joins_its_released_issue(upgraded, facts):
    """The last test, since it changes the installation."""
    failed = step(status="failed", failure_class="no_state_change")
    upgraded.api("runs/again/trace", "PUT", json=trace(failed, run_id="again", status="failed"))
    worker = upgraded.worker()

    def issues_of_both():
        details = (upgraded.api(f"issues/{uid}").json() for uid in facts["holdings"]["issues"])
        return [
            issue
            for issue in details
            if {"failed", "again"} <= {each["run_id"] for each in issue["examples"]}
        ]

    assert {issue["assignee"] for issue in worker.wait_until(issues_of_both)} == {facts["owner"]}
