import gc
import os
import shutil
import threading
from pathlib import Path

import pytest
from django.db import connection
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from augur.serving import network
from augur.serving.server import web_server
from augur.startup.boot import ALLOCATIONS_BETWEEN_COLLECTIONS
from ingest.actions import refusals
from ingest.storage import blob_store
from tenants import keys
from tests.support import migrated
from tests.support.browsers import chromium_path
from tests.support.waiting import PATIENCE_SECONDS, wait_until
from tests.support.workspaces import Workspace

gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if _tells_most_on_postgres(item):
            item.add_marker("postgres")
    yield
    # A file goes to one process, whole. With the long ones first, the processes end together.
    slow = {item.path for item in items if _is_slow(item)}
    items.sort(key=lambda item: item.path not in slow)


def _is_slow(item):
    slow_fixtures = {"stack", "team", "browser", "sample_data", "upgraded", "things"}
    return bool(item.get_closest_marker("services") or slow_fixtures & set(item.fixturenames))


def pytest_collection_finish():
    # Nothing imported so far ever becomes garbage.
    gc.freeze()


def _tells_most_on_postgres(item):
    """It is the stricter database. A browser or real recordings test other things, at length."""
    marks, fixtures = {mark.name for mark in item.iter_markers()}, set(item.fixturenames)
    if marks & {"services", "both_stacks"}:
        return True
    if "laptop" in marks or fixtures & {"browser", "sample_data"}:
        return False
    return "django_db" in marks or bool(fixtures & {"db", "transactional_db"})


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"In CI nothing may be skipped: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment):
    url, name = os.environ.get("DATABASE_URL"), connection.settings_dict["NAME"]
    if url:
        migrated.create_on_postgres(url, name)
    else:
        shutil.copyfile(migrated.sqlite_file(), name)
    blob_store().prepare()
    yield
    if url:
        migrated.drop_on_postgres(url, name)


@pytest.fixture(autouse=True)
def _no_refusals_left_over():
    """A timer writes the refusals of a flood later, which would be inside another test."""
    yield
    refusals._held.clear()


@pytest.fixture
def acme(db):
    """The workspace under test."""
    keys.forget_cached()
    return Workspace("acme")


@pytest.fixture
def rival(db):
    """Another workspace, which must never see anything of acme's."""
    return Workspace("rival")


@pytest.fixture(scope="session")
def _server_address(django_db_setup):
    listener = network.listen("127.0.0.1", 0)
    address = network.address(*listener.getsockname())
    server = web_server(warm=False)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    wait_until(lambda: server.started)
    yield address
    server.should_exit = True
    thread.join()


@pytest.fixture
def live(_server_address, transactional_db, settings):
    """The address of the real front on a socket. It has no worker: call `drain`."""
    settings.AUGUR_PUBLIC_URL = _server_address
    return _server_address


@pytest.fixture
def stored_files(django_db_setup):
    """A function that lists what is in the image store, which starts empty."""

    def names():
        return sorted(name for name, _ in blob_store().walk("images"))

    for name in ["owner", *(name for name, _ in blob_store().walk("guests")), *names()]:
        blob_store().remove(name)
    return names


@pytest.fixture(scope="session")
def sample_data():
    if not os.environ.get("AUGUR_SAMPLE_DATA"):
        pytest.skip("AUGUR_SAMPLE_DATA does not name a folder of real recordings")
    return Path(os.environ["AUGUR_SAMPLE_DATA"])


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    if (executable := chromium_path()) is None:
        pytest.skip("no Chromium is on PATH")
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright keeps an event loop on this thread, which Django takes for async code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        launched = playwright.chromium.launch(executable_path=executable)
        yield launched
        launched.close()


@pytest.fixture
def page(browser, live):
    """A browser tab on the live server. An error in its console fails the test."""
    context = browser.new_context(base_url=live, viewport={"width": 1440, "height": 900})
    context.set_default_timeout(PATIENCE_SECONDS * 1000)
    tab = context.new_page()
    tab.errors = []
    tab.on("console", lambda message: message.type == "error" and tab.errors.append(message.text))
    tab.on("pageerror", lambda error: tab.errors.append(str(error)))
    yield tab
    errors = list(tab.errors)
    context.close()
    assert errors == []
