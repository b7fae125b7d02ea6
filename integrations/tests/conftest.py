import os
import shutil
import signal
import subprocess
import tempfile

import pytest
from augur_sdk.validation import validate_bundle

from loopback import Loopback, wait_for

# browser-use reads these on import. Nothing in these tests may leave the machine.
CONFIG = tempfile.TemporaryDirectory(prefix="browser-use-config-")
os.environ.update(
    ANONYMIZED_TELEMETRY="false",
    BROWSER_USE_CLOUD_SYNC="false",
    BROWSER_USE_VERSION_CHECK="false",
    BROWSER_USE_NO_UPDATE_CHECK="1",
    BROWSER_USE_AUTO_LOGIN="false",
    BH_TELEMETRY="0",
    BH_UPDATE_CHECK="0",
    BH_HOME=CONFIG.name,
    BROWSER_USE_CALCULATE_COST="false",
    BROWSER_USE_DISABLE_EXTENSIONS="1",
    BROWSER_USE_SETUP_LOGGING="false",
    BROWSER_USE_CONFIG_DIR=CONFIG.name,
    XDG_CACHE_HOME=CONFIG.name,
    SKIP_LLM_API_KEY_VERIFICATION="true",
    NO_PROXY="127.0.0.1,localhost",
    no_proxy="127.0.0.1,localhost",
)
for name in ("AUGUR_CAPTURE_MODE", "BROWSER_USE_API_KEY", "LMNR_PROJECT_API_KEY"):
    os.environ.pop(name, None)


def pytest_sessionfinish(session):
    if session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    """The server at AUGUR_DSN. Every bundle that a test leaves behind must be valid."""
    server = Loopback()
    monkeypatch.setenv("AUGUR_DSN", server.dsn)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    yield server
    server.shutdown()
    server.server_close()
    for bundle in tmp_path.glob("augur-runs/*"):
        assert validate_bundle(bundle) == []
    for trace in server.traces():
        assert all(step.get("action", {}).get("type") for step in trace["steps"])


@pytest.fixture(autouse=True)
def swallowed(caplog):
    """The recorders hide their faults from the agent, but not from a test that expects none."""
    expected = []
    yield expected
    logged = [r for r in caplog.get_records("call") if r.name == "augur_integrations"]
    assert bool(logged) == bool(expected), [record.getMessage() for record in logged]


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    """One Chromium for all tests, at twice the pixel density, which can resolve no host name."""
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    profile = tmp_path_factory.mktemp("chromium")
    command = [
        shutil.which("chromium-headless-shell") or "chromium",
        "--headless",
        "--no-sandbox",
        "--no-first-run",
        "--no-proxy-server",
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--force-device-scale-factor=2",
        "--remote-debugging-port=0",
        f"--user-data-dir={profile}",
        "about:blank",
    ]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdout=quiet, stderr=quiet, start_new_session=True) as process:
        try:
            port = profile / "DevToolsActivePort"
            wait_for(lambda: port.exists() and port.read_text())
            yield f"http://127.0.0.1:{port.read_text().split()[0]}"
        finally:
            # Debian's launcher is a script, which would leave the browser behind.
            os.killpg(process.pid, signal.SIGTERM)
