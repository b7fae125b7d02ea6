import io
import re

import pytest
from django.core.management import CommandError, call_command

from tenants import keys
from tenants.models import Membership, Tenant
from tests.support.stack import AUGUR, MANAGE
from tests.support.workspaces import Api


def command(*arguments):
    output = io.StringIO()
    call_command(*arguments, stdout=output, stderr=io.StringIO())
    return output.getvalue().strip()


@pytest.mark.laptop
def test_a_dsn_can_be_issued_before_the_first_start(stack):
    done = stack.run(*MANAGE, "dsn_issue", "--tenant", "acme", "--label", "laptop")
    assert re.fullmatch(r"http://127.0.0.1:8765/api/v1\?token=\w{48}&tenant=acme\n", done.stdout)
    assert done.stderr == "Created the workspace acme.\n"

    listed = stack.run(*AUGUR, "admin", "dsn-list", "--data-dir", "data", AUGUR_DATA_DIR="other")
    assert "laptop" in listed.stdout


@pytest.mark.laptop
def test_a_commands_help_shows_its_own_options_under_the_name_typed(stack):
    text = stack.admin("dsn-issue", "--help")
    assert text.startswith("usage: augur admin dsn-issue")
    assert "--scope" in text and "--pythonpath" not in text


def test_a_listed_key_shows_no_secret_and_stops_when_revoked(acme):
    dsn = command("dsn_issue", "--tenant=acme", "--label=nightly", "--scope=read")
    api = Api(re.search(r"token=(\w+)", dsn)[1])
    assert api.get("runs").status_code == 200
    listing = command("dsn_list", "--tenant=acme")
    assert "nightly" in listing and api.token not in listing

    command("dsn_revoke", listing.splitlines()[1].split()[0])
    assert api.get("runs").status_code == 403
    assert "revoked" in command("dsn_list")


@pytest.mark.parametrize(
    ("flags", "options"), [(["--scope=read", "--scope=ingest"], {}), ([], {"scope": "read,ingest"})]
)
def test_a_key_has_every_scope_that_was_named(acme, flags, options):
    call_command("dsn_issue", "--tenant=acme", "--label=both", *flags, **options)
    assert "ingest,read" in command("dsn_list", "--tenant=acme")


def test_a_key_of_another_workspace_is_not_revoked(acme, rival):
    with pytest.raises(CommandError, match="no such key"):
        command("dsn_revoke", rival.dsn, "--tenant=acme")
    assert keys.find(rival.dsn).revoked_at is None


def test_a_refused_key_leaves_no_workspace(db):
    with pytest.raises(CommandError, match="ingest, read, manage"):
        command("dsn_issue", "--tenant=new", "--label=x", "--scope=root")
    assert not Tenant.objects.exists()


def test_a_new_member_and_a_locked_out_one_get_links_that_open(acme, client):
    link = command("member_add", "--tenant=acme", "--email=New@Acme.example", "--role=viewer")
    assert client.get(link).status_code == 200
    with acme.scope():
        assert Membership.objects.get(user__email="new@acme.example").role == "viewer"
    assert client.get(command("signin_link", f"--email={acme.person().email}")).status_code == 200


def test_an_unknown_workspace_gets_the_known_ones(acme):
    with pytest.raises(CommandError, match="Workspaces: acme"):
        command("member_add", "--tenant=acne", "--email=new@acme.example")
