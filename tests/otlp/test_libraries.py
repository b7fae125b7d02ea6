"""Real instrumentation and exporters, set up as the Connect page says, around a scripted model."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.otlp import scripted_model as model
from tests.support.records import image
from tests.support.waiting import drain
from trajectory.records import conventions, paths

pytestmark = pytest.mark.laptop

AGENTS = Path(__file__).parent / "agents"
# Each is over the 32,000 characters that OpenInference keeps by default.
SCREENS = [image(seed, (128, 96)) for seed in range(3)]
ACTIONS = [("click", {"x": 40, "y": 30}), ("type", {"text": "tea"})]
FRAMES = [(SCREENS[0], SCREENS[1]), (SCREENS[1], SCREENS[2])]


@pytest.fixture
def run_agent(acme, live, tmp_path):
    """Gives the runs that a command made, by their tasks."""
    if not (installed := os.environ.get("AUGUR_OTEL")):
        pytest.skip("AUGUR_OTEL is not set: source .ci/tools")
    for number, screen in enumerate(SCREENS):
        (tmp_path / f"{number}.png").write_bytes(screen)
    page = acme.owner.post(acme.url("connect")).content.decode()
    shown = dict(re.findall(r"export (OTEL_\w+)=([^\s<]+)", page))
    assert shown["OTEL_EXPORTER_OTLP_ENDPOINT"] == live

    def run(program, *arguments, modules="node", **more):
        with model.scripted_model() as address:
            environment = shown | more | {"OPENAI_BASE_URL": address, "OPENAI_API_KEY": "none"}
            environment |= {"OTEL_SERVICE_NAME": "shop", "HOME": str(tmp_path)}
            environment["PATH"] = f"{installed}/python/bin:{os.environ['PATH']}"
            environment["NODE_PATH"] = f"{installed}/{modules}/node_modules"
            command = [program, *map(str, arguments)]
            subprocess.run(command, env=environment, cwd=tmp_path, check=True, timeout=300)
        drain()
        runs = acme.api.json("runs")["runs"]
        by_task = {each["task"]: each for each in runs}
        assert len(by_task) == len(runs), "a run was split"
        return by_task

    return run


def steps_of(workspace, run):
    """Each one's action, and its frames."""
    files = workspace.api.export(run["run_id"])
    steps = json.loads(files["trace.json"])["steps"]
    actions = [(each["action"]["type"], each["action"]["params"]) for each in steps]
    for _, params in actions:
        params.pop("button", None)
    frames = [tuple(files.get(s[f"observation_{kind}"]) for kind in ("pre", "post")) for s in steps]
    return actions, frames


def check_whole(workspace, run):
    assert steps_of(workspace, run) == (ACTIONS, FRAMES), run["task"]
    counted = run["costs"]["tokens_in"], run["costs"]["tokens_out"]
    assert counted == (3 * model.PROMPT_TOKENS, 3 * model.COMPLETION_TOKENS), run["task"]
    assert (run["status"], run["model"]) == ("succeeded", model.MODEL), run["task"]
    assert run["tags"]["final_answer"] == model.ANSWER


def fixes(workspace):
    return {each["code"]: each["fix"] for each in workspace.api.problems()}


def test_openinference(acme, run_agent, tmp_path, stored_files):
    runs = run_agent("python", AGENTS / "agents.py", "openinference", tmp_path)
    for task in ("chat calls alone", "responses alone", "an agent with tools"):
        check_whole(acme, runs[task])
    assert len(stored_files()) == len(SCREENS)
    found = acme.api.json("runs", q="user:customer-3 conversation:chat-7")["runs"]
    assert [each["task"] for each in found] == ["an agent with tools"]
    assert steps_of(acme, runs["cut images"]) == (ACTIONS, [(None, None)] * 2)
    assert list(fixes(acme)) == ["otlp.image_cut"]
    assert "OPENINFERENCE_BASE64_IMAGE_MAX_LENGTH" in acme.html("ingest-health")
    assert runs["a crash"]["status"] == "halted"
    events = acme.api.lines(f"runs/{runs['a crash']['run_id']}/{paths.events(None)}")
    (raised,) = filter(None, map(conventions.exception_in, events))
    assert (raised.type, raised.handled) == ("KeyError", False)
    assert "agents.py" in raised.traceback


def test_the_genai_conventions(acme, run_agent, tmp_path):
    runs = run_agent("python", AGENTS / "agents.py", "genai", tmp_path)
    check_whole(acme, runs["pydantic ai"])
    check_whole(acme, runs["instrumented twice"])
    assert runs["no messages"]["costs"]["tokens_in"] == 3 * model.PROMPT_TOKENS
    assert "CAPTURE_MESSAGE_CONTENT" in fixes(acme)["otlp.no_messages"]


def test_laminar(acme, run_agent, tmp_path):
    runs = run_agent("python", AGENTS / "agents.py", "laminar", tmp_path)
    for task in ("laminar", "laminar responses", "laminar responses alone"):
        check_whole(acme, runs[task])
    found = acme.api.json("runs", q="user:customer-3 conversation:chat-7")["runs"]
    assert [each["task"] for each in found] == ["laminar"]
    assert fixes(acme) == {}


@pytest.mark.parametrize("encoding", ["http", "proto"])
def test_nodes_exporters(acme, run_agent, tmp_path, encoding):
    arguments = AGENTS / "agent.cjs", encoding, tmp_path / "0.png"
    run = run_agent("node", *arguments, OTEL_EXPORTER_OTLP_COMPRESSION="gzip")[f"node {encoding}"]
    assert steps_of(acme, run) == (ACTIONS[:1], [(None, SCREENS[0])])
    assert run["status"] == "succeeded"


def test_vercels_ai_sdk(acme, run_agent, tmp_path):
    run = run_agent("node", AGENTS / "ai_sdk.cjs", tmp_path, modules="ai-sdk")["Buy tea"]
    check_whole(acme, run)
    assert (run["tags"]["provider"], run["tags"]["user_id"]) == ("openai", "customer-3")
    assert fixes(acme) == {}
