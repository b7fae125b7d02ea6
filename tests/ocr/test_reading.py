import os
from importlib.resources import files
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from diagnostics import ocr
from diagnostics.ocr import engine, reading
from diagnostics.ocr.quantising import quantised
from diagnostics.ocr.sightings import Memory, SeenLine
from tests.ocr.frames import FONT, dimmed, frame
from trajectory.screen_text import Line


class Counting:
    """The real engine, and what it was asked."""

    def __init__(self):
        self.searched, self.read = 0, []

    def find(self, pixels):
        self.searched += 1
        return engine.shared().find(pixels)

    def recognise(self, line):
        self.read.append((found := engine.shared().recognise(line)).text)
        return found


@pytest.fixture
def asked():
    return Counting()


@pytest.fixture
def read(asked):
    reader = reading.Reader(asked)

    def texts(image):
        asked.searched, asked.read = 0, []
        return [line.text for line in reader(image)]

    return texts


def test_lines_come_in_reading_order_with_the_place_of_each_word():
    image = frame(("Cancel", 220, 98), ("Gateway unavailable today", 16, 20), ("Retry", 16, 100))
    lines = ocr.reader()(image)
    assert [line.text for line in lines] == ["Gateway unavailable today", "Retry", "Cancel"]
    left, top, right, bottom = lines[0].box_of(8, 19)
    assert left == pytest.approx(16 + FONT.getlength("Gateway "), abs=6)
    assert right == pytest.approx(16 + FONT.getlength("Gateway unavailable"), abs=6)
    assert 14 <= top <= 25 and 35 <= bottom <= 46


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_only_a_line_that_changed_is_read_again(read, asked, kind):
    read(frame("Your order", "Total 138.00", "Pay now", kind=kind))
    after = read(frame("Your order", "Total 188.00", "Pay now", kind=kind))
    assert after == ["Your order", "Total 188.00", "Pay now"]
    assert asked.read == ["Total 188.00"]


def test_a_line_that_grew_is_one_line_and_one_that_went_is_gone(read):
    read(frame("Search for", "Loading"))
    assert read(frame("Search for shoes")) == ["Search for shoes"]


def test_a_new_row_is_read_though_its_neighbours_boxes_overlap_it(asked):
    rows = ("21 None", 16, 20), ("58 None", 16, 41), ("37 None", 16, 62)
    reader = reading.Reader(asked)
    kept = [Line("21 None", (10, 14, 90, 46)), Line("37 None", (10, 57, 90, 88))]
    reader.resume(frame(*rows[::2]), kept)
    assert [line.text for line in reader(frame(*rows))] == ["21 None", "58 None", "37 None"]
    assert asked.read == ["58 None"]


@pytest.mark.parametrize("label", ["Payment of the last order", "Sent"])
def test_a_new_word_that_is_found_as_one_line_with_a_kept_one_is_read_alone(read, asked, label):
    read(frame((label, 16, 44)))
    word = ("failed again", 16 + FONT.getlength(label) + 14, 44)
    above = ("A heading that is wider than all of it", 16, 18)
    assert read(frame(above, (label, 16, 44), word)) == [above[0], label, "failed again"]


def test_a_small_line_is_not_taken_for_the_known_one_under_it():
    grey = np.array(Image.open(BytesIO(frame(("SECRETS", 16, 40), size=(120, 80)))).convert("L"))
    memory = Memory()
    memory.add(SeenLine.of("SECRETS", (14, 44, 88, 55), (), grey))
    assert memory.recall((14, 42, 88, 56), grey).text == "SECRETS"
    assert memory.recall((14, 36, 88, 50), grey) is None


def test_a_change_in_faint_words_beside_dark_ones_is_seen(read):
    def screen(count):
        return frame(("Unread", 16, 20), (f"messages {count}", 74, 20, "#c4c4c4"))

    read(screen(3))
    assert " ".join(read(screen(8))) == "Unread messages 8"


def test_scrolling_reads_only_what_came_into_view(read, asked):
    rows = ["First of all", "Second thoughts", "Third time lucky", "Fourth wall"]
    read(frame(*rows[:3]))
    assert read(frame(*((row, 16, 7 + 32 * n) for n, row in enumerate(rows[1:])))) == rows[1:]
    assert asked.read == ["Fourth wall"]


def test_of_a_dimmed_page_only_a_line_that_changed_is_read_again(read, asked):
    read(frame("Your order", "Total 138.00", "Pay now"))
    after = read(dimmed(frame("Your order", "Total 188.00", "Pay now")))
    assert after == ["Your order", "Total 188.00", "Pay now"]
    assert asked.read == ["Total 188.00"]


def test_a_line_that_was_faint_is_read_again_once_it_is_clear(read, asked):
    read(dimmed(frame("Your order")))
    read(frame("Your order"))
    assert asked.read == ["Your order"]


def test_repeated_characters_are_all_read(read):
    rows = ["Total 1000000", "Order 7711100", "The committee will fill it"]
    assert read(frame(*rows)) == rows


def test_a_page_that_comes_back_is_known(read, asked):
    read(frame("Inbox and drafts", "Sent mail"))
    read(frame(("Settings", 200, 120)))
    assert read(frame("Inbox and drafts", "Sent mail")) == ["Inbox and drafts", "Sent mail"]
    assert asked.read == []


def test_a_reader_goes_on_from_a_frame_that_another_read(asked):
    first = frame("Your order", "Pay now")
    reader = reading.Reader(asked)
    reader.resume(first, ocr.reader()(first))
    lines = reader(frame("Your order", "Pay now", "Card declined"))
    assert [line.text for line in lines] == ["Your order", "Pay now", "Card declined"]
    assert asked.read == ["Card declined"]


def test_a_large_frame_is_searched_in_strips_and_each_line_found_once(read, asked, monkeypatch):
    monkeypatch.setattr(reading, "_MOST_PIXELS_AT_ONCE", 1)
    rows = [f"Row {number}" for number in range(11, 20)]
    assert read(frame(*rows, size=(120, 320))) == rows
    assert asked.searched > 1


@pytest.mark.parametrize("size", [(1, 1), (300, 200)])
def test_a_blank_frame_costs_no_model(read, asked, size):
    assert read(frame(size=size)) == []
    assert asked.searched == 0


def test_nearly_all_weights_of_the_model_that_reads_become_integers():
    model = (files("rapidocr") / "models" / "PP-OCRv6_rec_small.onnx").read_bytes()
    assert len(quantised(model)) < len(model) / 3


def test_the_runtime_is_told_to_report_nothing():
    engine.shared()
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_a_cut_off_file_is_refused(read):
    with pytest.raises(ocr.UnreadableImage):
        read(frame("Your order")[:200])
