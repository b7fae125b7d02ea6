"""Behind nginx, with TLS and a sub-path, configured by the block in docs/deployment.md."""

import json
import os
import re
import time
from unittest.mock import Mock
from urllib.parse import quote

import pytest
import urllib3
from PIL import Image
from playwright.sync_api import expect

from tests.support import sdk
from tests.support.records import step
from tests.support.services import Nginx
from tests.support.stack import MANAGE, ROOT, Stack, banner_value
from tests.support.waiting import wait_until
from tests.support.workspaces import PASSWORD

pytestmark = pytest.mark.services

METRICS_TOKEN = "a-token-for-the-scraper"


def documented_site(nginx, upstream):
    site = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.S)[1]
    for documented, ours in {
        "listen 443": f"listen 127.0.0.1:{nginx.port}",
        "/etc/ssl/example.com.crt": nginx.certificate,
        "/etc/ssl/example.com.key": nginx.key,
        "http://127.0.0.1:8765": upstream,
    }.items():
        assert documented in site
        site = site.replace(documented, str(ours))
    return site


@pytest.fixture(scope="module")
def site():
    with (
        Stack(AUGUR_LOG_LEVEL="INFO", AUGUR_METRICS_TOKEN=METRICS_TOKEN) as stack,
        Nginx(lambda nginx: documented_site(nginx, stack.address)) as nginx,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("SSL_CERT_FILE", str(nginx.certificate))
        stack.url = f"https://127.0.0.1:{nginx.port}/tools/augur"
        stack.environment["AUGUR_PUBLIC_URL"] = stack.url
        stack.server, stack.nginx = stack.serve(), nginx
        stack.trust = {"ca_certs": str(nginx.certificate), "retries": False}
        yield stack


def call(site, method, path, **options):
    headers = {"Authorization": f"Bearer {site.token}", **options.pop("headers", {})}
    with urllib3.PoolManager(**site.trust) as pool:
        return pool.request(method, f"{site.url}/api/v1/{path}", headers=headers, **options)


def logged_request(site, path_end):
    def find():
        lines = [json.loads(line) for line in re.findall(r"^\{.*\}$", site.server.output, re.M)]
        return next((line for line in lines if line.get("path", "").endswith(path_end)), None)

    return site.server.wait_until(find)


@pytest.fixture
def tab(browser, site):
    """Fails the test on an error, or on a request that leaves the sub-path."""
    context = browser.new_context(ignore_https_errors=True)
    tab, faults = context.new_page(), []
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on("console", lambda line: line.type == "error" and faults.append(line.text))
    tab.on("request", lambda sent: sent.url.startswith(site.url) or faults.append(sent.url))
    yield tab
    seen = list(faults)
    context.close()
    assert seen == []


def sign_up_and_in_again(tab, site):
    def submit(button):
        tab.locator("input[type=email]").fill("owner@acme.example")
        tab.locator("input[type=password]").fill(PASSWORD)
        tab.get_by_role("button", name=button, exact=True).click()
        tab.wait_for_url(f"{site.url}/w/default/**")

    tab.goto(banner_value(site.server, "First account"))
    submit("Create the account")
    tab.context.clear_cookies()
    tab.goto(site.url)
    submit("Sign in")


def test_a_person_watches_and_steers_an_agent(site, tab, tmp_path):
    sign_up_and_in_again(tab, site)
    cookies = {(each["path"], each["secure"]) for each in tab.context.cookies()}
    assert cookies == {("/tools/augur", True)}

    dsn, adapter = banner_value(site.server, "DSN"), Mock()
    assert dsn.startswith(f"{site.url}/api/v1?token=")
    with sdk.session(dsn, tmp_path, "watched") as opened:
        opened.bind_intervention(adapter)
        sdk.record_framed_step(opened, 0)
        tab.get_by_role("link", name=re.compile("watched|Do thing 0")).first.click()
        expect(tab.locator("main img").first).not_to_have_js_property("naturalWidth", 0)

        sdk.record_framed_step(opened, 1, intent="Arrived while watching")
        expect(tab.locator("main")).to_contain_text("Arrived while watching")
        tab.get_by_role("button", name="Pause", exact=True).click()
        site.server.wait_until(lambda: adapter.on_pause.called)
        expect(tab.locator("main")).to_contain_text(re.compile("confirmed", re.I))

    for link in tab.locator("header.top nav a").evaluate_all("all => all.map(a => a.href)"):
        assert tab.goto(link).ok
    tab.goto(f"{site.url}/api/v1/docs")
    expect(tab.get_by_text("Store a version of a step")).to_be_visible()

    logged_request(site, "/setup/[hidden]")
    token = banner_value(site.server, "First account").rpartition("/")[2]
    assert site.server.output.count(token) == 1, "only the banner may show it"


def test_a_large_upload_and_an_awkward_run_id_pass_unchanged(site, tmp_path):
    run = f"runs/{quote('a//b c%2F', safe='')}"
    assert call(site, "PUT", f"{run}/steps/0", json=step()).status == 200
    assert call(site, "GET", run).json()["run_id"] == "a//b c%2F"

    # Noise does not compress, and this much is past nginx's default limit many times over.
    noise = Image.frombytes("RGB", (2000, 2000), os.urandom(12_000_000))
    noise.save(tmp_path / "noise.png", compress_level=0)
    png = (tmp_path / "noise.png").read_bytes()
    fields = {"image": ("noise.png", png, "image/png")}
    assert call(site, "POST", f"{run}/screenshots/0/post", fields=fields).status in (200, 201)

    bundle = call(site, "GET", f"{run}/bundle.zip").data
    assert len(bundle) > 12_000_000
    zipped = {"headers": {"Content-Type": "application/zip"}, "body": iter([bundle])}
    assert call(site, "POST", "bundles", **zipped).status in (200, 201)


def test_augur_sees_the_client_and_not_the_proxy(site):
    with urllib3.PoolManager(source_address=("127.0.0.9", 0), **site.trust) as pool:
        pool.request("GET", f"{site.url}/api/v1/who", headers={"X-Forwarded-For": "192.0.2.1"})
        pool.request(
            "GET", f"{site.address}/api/v1/direct", headers={"X-Forwarded-For": "192.0.2.1"}
        )

    through, direct = logged_request(site, "/who"), logged_request(site, "/direct")
    assert (through["client"], through["scheme"]) == ("127.0.0.9", "https")
    assert (direct["client"], direct["scheme"]) == ("127.0.0.9", "http")


def test_probes_answer_without_the_proxy_and_pages_send_people_to_it(site):
    def direct(path):
        headers = {"Authorization": f"Bearer {METRICS_TOKEN}"}
        return urllib3.request("GET", site.address + path, headers=headers, redirect=False)

    assert (direct("/api/v1/readyz").status, direct("/metrics").status) == (200, 200)
    assert direct("/accounts/login/").headers["Location"] == f"{site.url}/accounts/login/"
    assert "max-age" in call(site, "GET", "readyz").headers["Strict-Transport-Security"]


def test_the_deployment_checks_find_nothing(site):
    done = site.run(*MANAGE, "check", "--deploy", "--fail-level=WARNING")

    assert done.returncode == 0, done.stderr


def test_a_restart_costs_no_record_and_slows_the_polls(site, tmp_path):
    def polls():
        return len(re.findall(r"connect\(\) failed.*/commands", site.nginx.process.output))

    def step_was_refused():
        return re.search(r"connect\(\) failed.*/restarted/steps/1", site.nginx.process.output)

    dsn = f"{site.url}/api/v1?token={site.token}&tenant=default"
    with sdk.session(dsn, tmp_path, "restarted") as agent:
        agent.bind_intervention(Mock())
        site.server.stop()
        away = time.monotonic()
        refused = call(site, "POST", "runs/r/modelio/a.json", body=bytes(3_000_000))
        assert (refused.status, refused.headers["Retry-After"]) == (429, "8")
        assert "Try again" in refused.json()["detail"]

        agent.record_step(step(1))
        wait_until(step_was_refused)
        site.server = site.serve()
        assert 1 <= polls() <= (time.monotonic() - away) / 2 + 2
        # Before the close, whose trace would bring the step anyway.
        wait_until(lambda: call(site, "GET", "runs/restarted/steps/0001.json").status == 200)
