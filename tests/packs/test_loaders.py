"""Small things that move by themselves, against small things that an action really changes."""

import pytest

from tests.packs.builders import act, box, click, keys, screen, text

DEAD = ["screen.no_effect:0"]


def dot(x, y=60, fill="black", radius=4):
    return lambda draw: draw.circle((x, y), radius, fill=fill)


def dots(*greys):
    return [dot(500 + 13 * place, fill=(grey,) * 3) for place, grey in enumerate(greys)]


def bars(*heights):
    return [box(500 + 8 * n, 70 - height, 503 + 8 * n, 70) for n, height in enumerate(heights)]


def track(start, end, y=60):
    return [box(200, y, 600, y + 3, fill="#ddd"), box(start, y, end, y + 3, fill="blue")]


def skeleton(grey):
    return [box(400, y, 620, y + 23, fill=(grey,) * 3) for y in (40, 80, 120)]


def switch(knob, fill):
    def pill(draw):
        draw.rounded_rectangle((500, 52, 534, 68), 8, fill=fill)

    return [pill, dot(knob, fill="white", radius=6)]


def checkbox(fill, *, ticked):
    def mark(draw):
        draw.rectangle((500, 50, 513, 63), fill=fill, outline="#777")
        if ticked:
            draw.line([(503, 57), (506, 60), (511, 53)], fill="white", width=2)

    return [mark]


def arc(start, end):
    return [lambda draw: draw.arc((500, 40, 530, 70), start, end, fill="blue", width=3)]


def badge(count):
    def number(draw):
        draw.text((497, 53), count, fill="black")

    return [dot(500, fill="#666", radius=10), number]


def found(before, after, step=None):
    return keys([step or click()], [screen(0, *before), screen(0, *after)])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param(dots(0, 120, 220), dots(220, 0, 120), id="fading dots"),
        pytest.param([dot(500, fill="#06f")], [dot(500, fill="#bfd9ff")], id="fading light"),
        pytest.param([dot(500, radius=7)], [dot(500, radius=4)], id="swelling dot"),
        pytest.param([dot(500), dot(513, 55)], [dot(500, 55), dot(513)], id="hopping dots"),
        pytest.param(bars(8, 16, 24), bars(24, 9, 14), id="bars"),
        pytest.param(arc(0, 50), arc(90, 330), id="stretching arc"),
        pytest.param(track(220, 320), track(400, 500), id="indeterminate bar"),
        pytest.param(skeleton(220), skeleton(240), id="skeleton"),
    ],
)
def test_a_loader_away_from_the_point_is_no_effect(before, after):
    assert found(before, after) == DEAD


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param([], [dot(500, fill="red")], id="new badge"),
        pytest.param([dot(500, fill="#bbb")], [dot(500, fill="green")], id="light turns green"),
        pytest.param(switch(508, "#ccc"), switch(526, "#ccc"), id="switch"),
        pytest.param(switch(508, "#ccc"), switch(526, "#666"), id="darkening switch"),
        pytest.param(checkbox("#ddd", ticked=False), checkbox("#222", ticked=True), id="checkbox"),
        pytest.param(badge("2"), badge("3"), id="number on a badge"),
        pytest.param([], arc(90, 330), id="new spinner"),
        pytest.param(track(200, 300), track(200, 400), id="progress"),
        pytest.param([], skeleton(230), id="new skeleton"),
    ],
)
def test_a_small_real_change_away_from_the_point_is_an_effect(before, after):
    assert found(before, after) == []


def test_an_underline_that_slides_to_the_clicked_tab_is_an_effect():
    assert found(track(200, 260, y=215), track(270, 330, y=215)) == []


def test_a_password_dot_between_two_carets_is_an_effect():
    before, after = [box(500, 50, 500, 68)], [dot(506, radius=3), box(513, 50, 513, 68)]
    assert found(before, after, act("type", text="x")) == []


def test_a_dot_that_vanishes_is_no_effect_where_dots_were_seen_to_pulse():
    screens = [screen(0, *dots(grey)) for grey in (0, 180, 0, 255)]
    assert keys([act("wait"), click(), click()], screens) == ["screen.no_effect:1"]


def test_a_checkbox_that_faded_as_the_pointer_left_is_no_loader():
    looks = [checkbox(fill, ticked=False) for fill in ("#000", "#000", "#999", "#000")]
    screens = [screen(page, *marks) for page, marks in enumerate(looks)] + [screen(3)]
    assert keys([click(506, 56), click(), click(90, 90), click(9, 90)], screens) == []


def test_a_counter_beside_a_loader_is_an_effect():
    before, after = ([text(count, (470, 52))] for count in "34")
    assert found(before + dots(0, 120, 220), after + dots(220, 0, 120)) == []


def test_many_shimmering_bars_do_not_hide_a_small_effect():
    before, after = (
        [box(x, y, x + 39, y + 15, fill=fill) for x in range(0, 640, 64) for y in (32, 64, 96)]
        for fill in ("#ddd", "#eee")
    )
    assert found(before, after) == DEAD
    assert found(before, [*after, text("1", (100, 300))]) == []
