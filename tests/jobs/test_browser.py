from playwright.sync_api import expect

from tests.support import sdk
from tests.support.axe import serious_violations
from tests.support.waiting import drain


def record(acme, folder, run_id, parent="", **tags):
    branch = {"parent_run_id": parent, "branch_point_step_index": 0, "mutated_axis": "prompt"}
    options = {"tags": tags, "branch_context": branch if parent else None}
    with sdk.session(acme.dsn, folder / run_id, run_id, **options) as session:
        sdk.record_framed_step(session, 0)
        session.set_costs(total_usd=0.5)
        session.set_live_endpoints(video_url="https://videos.example/1")


def test_from_a_job_to_its_conversation_and_on_to_erasing_its_user(acme, live, page, tmp_path):
    whose = {"user_id": "u-7", "conversation_id": "c-1"}
    record(acme, tmp_path, "first", task="Book a room", final_answer="Booked.", **whose)
    record(acme, tmp_path, "part", "first", task="Find a hotel")
    record(acme, tmp_path, "second", task="Now the other office", **whose)
    record(acme, tmp_path, "other", user_id="bob@example.com")
    drain()
    acme.sign_in(page)
    page.goto(live + acme.url("run", acme.run("first").uid))
    expect(page.get_by_text("$1.00 with its parts")).to_be_visible()
    expect(page.get_by_role("link", name="Video")).to_be_visible()
    assert serious_violations(page) == []
    page.get_by_role("link", name="Find a hotel").click()
    page.get_by_role("link", name="Turn 1 of 2").click()
    expect(page.get_by_text("Booked.")).to_be_visible()
    assert serious_violations(page) == []
    page.get_by_role("link", name="User u-7").click()
    page.get_by_role("link", name="Tag or delete").click()
    page.get_by_role("button", name="Delete the runs").click()
    expect(page.get_by_role("heading", name="Delete 3 runs?")).to_be_visible()
    assert serious_violations(page) == []
    page.get_by_role("button", name="Delete 3 runs").click()
    drain()
    expect(page.get_by_role("heading", name="Deleted 3 runs")).to_be_visible()
    (left,) = acme.api.json("runs")["runs"]
    assert (left["run_id"], left["user_id"]) == ("other", None)
    assert any("Send an id" in each["fix"] for each in acme.api.problems())
