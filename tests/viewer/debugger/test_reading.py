import pytest

from diagnostics.packs.findings import RuleFinding
from tests.packs.builders import act, recorded
from tests.support.records import image, step
from tests.viewer.debugger.runs import acting
from trajectory.describing import sheet, story
from trajectory.describing.conversation import turns_of
from trajectory.describing.headline import headline_of
from trajectory.describing.marks import Spot, marks_of
from trajectory.records import conventions, paths
from trajectory.records.conventions import Element
from viewer.reading import diagnosis

RETINA = {"viewport": {"width": 800, "height": 500, "device_scale_factor": 2}}


def marked(record, size, *elements):
    events = {0: [conventions.elements_event(0, elements)]}
    return marks_of(recorded([record], events=events).step(0), size)


@pytest.mark.parametrize(
    ("space", "percent"),
    [("screenshot_px", 25), ("device_px", 25), ("viewport_css_px", 50), ("dom_client_rect", 50)],
)
def test_a_point_is_placed_by_its_coordinate_space(space, percent):
    click = acting(0, "click", space, x=400, y=250) | {"observation_pre_meta": RETINA}

    (mark,) = marked(click, (1600, 1000))

    assert mark.at == Spot(percent, percent)
    assert mark.origin == ("dom" if space == "dom_client_rect" else "screenshot")


def test_a_point_outside_the_screen_is_at_its_edge_and_says_so():
    (mark,) = marked(acting(0, "click", x=2000, y=-5), (1000, 500))

    assert mark.at == Spot(100, 0, outside=True)
    assert mark.label == "(2000, -5) is outside the screen"


@pytest.mark.parametrize(
    ("record", "shape", "angle", "label"),
    [
        (acting(0, "drag", x=10, y=10, to_x=10, to_y=90), "drag", 90, ""),
        (acting(0, "scroll", x=1, y=1, scroll_y=-300), "scroll", 270, "scroll up"),
        (acting(0, "scroll_left"), "scroll", 180, "scroll left"),
        (acting(0, "type", text="kettle"), "text", None, "“kettle”"),
        (acting(0, "key", keys=["CTRL", "s"]), "text", None, "ctrl+s"),
        (
            acting(0, "click", x=1, y=1, measured_after_scroll=True),
            "point",
            None,
            "measured after scrolling",
        ),
        (step(grounding={"provenance": "human_override"}), "point", None, "human override"),
    ],
)
def test_each_kind_of_action_has_its_mark(record, shape, angle, label):
    (mark,) = marked(record, (200, 100))

    assert (mark.shape, mark.angle, mark.label) == (shape, angle, label)


def test_an_element_without_a_point_gets_its_bounds_in_css_pixels():
    click = act("click", index=4) | {"observation_pre_meta": RETINA}

    (mark,) = marked(click, (1600, 1000), Element(bounds=(80, 50, 400, 900)))

    assert (mark.shape, mark.at, mark.size) == ("box", Spot(10, 10), (50, 90))


@pytest.mark.parametrize(
    ("bounds", "why"),
    [(None, "no place was recorded"), ((0, 900, 10, 10), "its element is outside this screen")],
)
def test_a_click_that_cannot_be_drawn_says_why(bounds, why):
    (mark,) = marked(act("click", index=4), (800, 500), Element(bounds=bounds))

    assert (mark.placed, mark.warning) == (False, f"click: {why}")


def on_screens(*names):
    images = {
        paths.screenshot(n, "pre"): image(ord(name), (100, 100)) for n, name in enumerate(names)
    }
    return list(recorded([step(n) for n in range(len(names))], images).steps())


def test_only_consecutive_repeats_are_folded_and_each_keeps_its_mark():
    tiles = sheet.tiles(on_screens("a", "b", "b", "b", "a"))

    assert [[each.index for each in tile.steps] for tile in tiles] == [[0], [1, 2, 3], [4]]
    assert [mark.at.x for mark in tiles[1].marks] == [11, 12, 13]


def test_frames_that_differ_by_a_pointer_are_folded_and_a_real_change_is_not():
    steps = on_screens("a", "b", "c")

    def change(before, after):
        looks = ["pointer"] if after == steps[1].before.image else ["pointer", ""]
        return {"resized": False, "regions": [{"look": look} for look in looks]}

    tiles = sheet.tiles(steps, change)

    assert [(len(tile.steps), tile.exact) for tile in tiles] == [(2, False), (1, True)]


def test_a_diff_finds_one_line_deep_in_a_long_file():
    old = [f"line {n}" for n in range(20_000)]
    new = [*old[:15_000], "changed", *old[15_001:]]

    lines = story.diff_lines("\n".join(old), "\n".join(new))

    assert [line for line in lines if line[0]] == [
        ("hunk", "@@ line 14998"),
        ("removed", "-line 15000"),
        ("added", "+changed"),
    ]


def test_a_long_conversation_keeps_its_ends_and_says_what_it_left_out():
    messages = [{"role": "user", "content": f"m{n}"} for n in range(100)]

    turns = turns_of({"request": {"messages": messages}, "response": {"text": "Done"}})

    said = [turn.parts[0].value for turn in turns]
    assert said[:5] == ["m0", "m1", "m2", "77 more messages are in the file.", "m80"]
    assert said[-2:] == ["m99", "Done"]


def test_a_disagreement_names_who_says_what():
    judged = {"judge_decisions": [{"judge_id": "run:j", "verdict": {"status": "passed"}}]}
    given = [{"source": "verifier", "status": status} for status in ("failed", "unknown")]

    assert headline_of(recorded([step(0) | judged], verdicts=given)).disagreement == (
        "The judge and the agent say it succeeded; the verifier says it did not."
    )
    assert (
        headline_of(recorded([], session={"status": "failed"}, verdicts=given)).disagreement == ""
    )


def test_a_symptom_is_never_given_as_the_cause():
    def finding(rule_id, index, severity, cites=0, **marks):
        evidence = [{"type": "step", "ref": f"steps/{cites:04d}.json"}]
        record = {"rule_id": rule_id, "severity": severity, "step_index": index}
        return RuleFinding(record | {"evidence": evidence}, rule_id, **marks)

    listed = diagnosis.listed(
        [
            finding("screen.no_effect", 4, "critical", explained_by="screen.stuck"),
            finding("run.failed_step", 4, "critical", recovered=True),
            finding("cua.no_state_change", 4, "critical"),
            finding("screen.stuck", 5, "high", cites=4),
        ]
    )

    assert diagnosis.likely_cause(listed, 4).finding.rule_id == "screen.stuck"
    assert diagnosis.likely_cause(listed, None) is None
