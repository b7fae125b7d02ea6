import pytest

from tests.packs.builders import (
    FAILED,
    PASSED,
    act,
    blank,
    box,
    click,
    diagnose,
    keys,
    screen,
    text,
)

SAME = [screen(), screen()]


@pytest.mark.parametrize("sides", [("pre", "post"), ("pre",), ("post",)])
def test_a_dead_click_is_found_whichever_frames_were_kept(sides):
    steps = [click(10, 30), click(), click(500, 90), act("done")]
    screens = [screen(0), screen(1), screen(1), screen(2), screen(2)]
    [finding] = diagnose(steps, screens, sides=sides).findings
    assert (finding.key, finding.recovered, finding.severity) == ("screen.no_effect:1", True, "low")


def test_a_dead_click_that_ends_a_failed_run_is_the_suspect():
    diagnosis = diagnose([click(), act("done")], [screen()] * 3, verdicts=FAILED)
    dead = diagnosis.findings[0]
    assert diagnosis.suspect_step == 0
    assert (dead.screenshot, dead.region) == ("screenshots/0000_pre.png", (220, 150, 380, 250))


@pytest.mark.parametrize("kind", ["wait", "screenshot", "extract_data", "mouse_move"])
def test_looking_and_waiting_are_no_faults(kind):
    assert keys([act(kind)], SAME) == []


def test_a_focusing_click_is_excused_only_when_the_typing_lands():
    steps = [click(), act("key", keys=["ctrl", "a"]), act("type", text="a")]
    assert keys(steps, [screen()] * 3 + [screen(0, text("a"))]) == []
    assert keys(steps, [screen()] * 4) == ["screen.stuck:0"]


def test_a_live_click_that_leaves_a_caret_waits_for_the_next_action():
    focused, caret_elsewhere = (screen(0, box(250, y, 250, y + 15)) for y in (192, 60))
    assert keys([click()], [screen(), focused], ended=False) == []
    assert keys([click()], [screen(), focused]) == ["screen.no_effect:0"]
    assert keys([click()], [screen(), caret_elsewhere], ended=False) == ["screen.no_effect:0"]
    steps, screens = [click(), click(10, 30)], [screen(), focused, screen(1)]
    assert keys(steps, screens, ended=False) == ["screen.no_effect:0"]


@pytest.mark.parametrize("ended", [False, True])
def test_the_latest_click_of_a_live_run_says_that_it_may_be_withdrawn(ended):
    [finding] = diagnose([click()], SAME, ended=ended).findings
    assert ("withdrawn" in finding.record["summary"]) is not ended


def test_an_effect_may_show_only_after_a_wait():
    assert keys([click(), act("wait")], [screen(), screen(), screen(1)]) == []


def test_a_thin_bar_is_an_effect_only_of_a_thin_letter():
    screens = [screen(), screen(0, box(100, 100, 100, 115))]
    assert keys([act("type", text="l")], screens) == []
    assert keys([act("type", text="hello")], screens) == ["screen.no_effect:0"]


def test_the_hover_tint_of_a_dead_button_is_no_effect_but_a_selection_is():
    plain, hovered, selected = (
        screen(0, box(260, 184, 340, 216, fill=fill)) for fill in ("#efefef", "#e5e5e5", "#bcd")
    )
    assert keys([click()], [plain, hovered]) == ["screen.no_effect:0"]
    assert keys([click()], [plain, selected]) == []


def arrow(draw):
    draw.polygon([(300, 200), (300, 218), (312, 212)], fill="black")


def test_a_row_that_is_selected_under_the_pointer_is_an_effect():
    assert keys([click()], [screen(), screen(0, box(64, 192, 527, 207, fill="#eee"), arrow)]) == []


def test_a_pointer_and_a_caret_in_a_hovered_field_are_no_effect():
    def field(outline):
        return lambda draw: draw.rectangle((220, 188, 400, 212), outline=outline)

    after = screen(0, field("#444"), box(226, 192, 226, 208), arrow)
    assert keys([click()], [screen(0, field("#777")), after]) == ["screen.no_effect:0"]


def test_a_place_that_keeps_changing_by_itself_is_no_effect():
    screens = [screen(0, text(word, (500, 60))) for word in ("red", "tan", "sky", "ash", "fig")]
    steps = [act("wait"), click(), act("wait"), act("wait")]
    assert keys(steps, screens) == ["screen.no_effect:1"]


def test_figures_typed_into_a_time_are_no_clock():
    screens = [screen(0, text(time, (270, 190), 18)) for time in ("10:35", "10:35", "10:356")]
    assert keys([click(), act("type", text="6")], screens) == []


@pytest.mark.parametrize(("reach", "radius"), [(40, 0), (60, 14), (14, 0)])
def test_the_ring_that_a_key_puts_around_a_clicked_button_is_no_effect(reach, radius):
    def ring(draw):
        draw.rounded_rectangle((300 - reach, 186, 300 + reach, 214), radius, None, "black", 2)

    screens = [screen(0), screen(1), screen(1, ring)]
    assert keys([click(), act("type", text="x")], screens) == ["screen.no_effect:1"]


def test_a_small_mark_that_the_click_tints_is_an_effect():
    hollow = box(296, 196, 304, 204, fill="white")
    screens = [screen(0, box(295, 195, 305, 205, fill=fill), hollow) for fill in ("#888", "#bbb")]
    assert keys([click()], screens) == []


def test_a_display_that_each_click_changes_is_an_effect():
    screens = [screen(0, text(str(number), (500, 60))) for number in range(8)]
    assert keys([click()] * 7, screens) == []


def test_a_stuck_stretch_is_one_finding_that_suspects_what_led_into_it():
    steps = [click(10, 30), *(click(100 + 40 * n) for n in range(6))]
    diagnosis = diagnose(steps, [screen(0), *[screen(1)] * 7], verdicts=FAILED)
    stuck = diagnosis.findings[0]
    assert [each.key for each in diagnosis.findings] == ["screen.stuck:1", "run.false_success:run"]
    assert {"type": "step", "ref": "steps/0000.json"} in stuck.record["evidence"]
    assert (stuck.last_step, diagnosis.suspect_step) == (6, 0)


def test_a_verified_run_recovered_from_everything():
    [stuck] = diagnose([click(n) for n in (50, 150, 250)], [screen()] * 4, verdicts=PASSED).findings
    assert stuck.recovered
    assert not stuck.opens_issue(True)


def test_no_rule_explains_a_failure_after_a_recovery():
    steps, screens = [click(), click(10, 30)], [screen(), screen(), screen(1)]
    assert diagnose(steps, screens, verdicts=FAILED).suspect_step is None


def test_a_click_past_the_real_image_is_one_cause():
    findings = diagnose([click(300, 400)], SAME).findings
    assert [each.key for each in findings if each.opens_issue(True)] == ["screen.click_outside:0"]
    assert keys([click(639, 399)], [screen(), screen(1)]) == []


@pytest.mark.parametrize(
    ("points", "scale"),
    [
        ([(0.2, 0.4), (0.5, 0.9)], "0–1"),
        ([(900, 950), (700, 100), (100, 850)], "0–1000"),
        ([(1100, 500)] * 3, "twice the screenshot"),
        ([(1200, 100), (900, 700), (100, 100)], "twice the screenshot"),
    ],
)
def test_points_in_another_scale_are_named(points, scale):
    findings = diagnose([click(*point) for point in points], [screen()] * 4).findings
    assert [dict(each.signature) for each in findings if each.opens_issue(True)] == [
        {"scale": scale}
    ]


def test_insisting_on_a_point_below_the_screen_is_no_other_scale():
    findings = diagnose([click(300, 500)] * 3, [screen()] * 4).findings
    assert [each.key for each in findings if each.opens_issue(True)] == ["screen.click_outside:0"]


def page_behind_dialog(offset):
    page = [text(f"line {n} " * 20, (0, 24 + 20 * n - offset)) for n in range(22)]
    reviews = [text("a fine kettle " * 3, (190, y)) for y in range(110, 300, 20)]
    return screen(0, *page, box(160, 80, 480, 330, fill="white"), *reviews)


def test_a_scroll_that_moves_the_page_behind_a_dialog_missed():
    screens = [page_behind_dialog(offset) for offset in (0, 9, 15)]
    assert keys([act("scroll", x=320, y=300)] * 2, screens) == ["screen.scroll_missed:0"]
    assert keys([act("scroll", x=60, y=300)] * 2, screens) == []


def test_blank_is_a_fault_only_when_it_lasts():
    steps = [click(), act("wait"), act("wait")]
    assert keys(steps, [screen(), blank(), screen(1), screen(1)]) == []
    assert keys([act("screenshot"), act("navigate")], [blank(), blank(), screen()]) == []
    assert keys(steps, [screen(), blank(), blank(), blank()]) == ["screen.blank:0"]


def test_a_new_size_is_reported_once_but_not_for_a_zoom():
    small = screen(size=(320, 200))
    assert keys([click(9, 9), click(9, 90)], [screen(), small, screen()]) == [
        "screen.size_changed:run"
    ]
    assert keys([act("zoom"), click()], [screen(), small, screen(1)]) == []


@pytest.mark.parametrize("size", [(1280, 800), (480, 300), (320, 200)])
def test_one_picture_at_two_sizes_is_no_effect(size):
    page = screen(0, text("Total: 12"))
    same, typed = page.resize(size), screen(0, text("Total: 12a")).resize(size)
    assert keys([click()], [page, same]) == ["screen.no_effect:0", "screen.size_changed:run"]
    assert keys([click()], [page, typed]) == ["screen.size_changed:run"]


def test_a_sensitive_step_has_no_frames():
    steps = [click(10, 30), click() | {"sensitive": True}, click(500, 90)]
    assert keys(steps, [screen(0), screen(1), screen(1), screen(2)]) == []


def test_an_undecodable_frame_proves_nothing():
    assert keys([click()], [b"broken", b"broken"]) == []
