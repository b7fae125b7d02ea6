from io import BytesIO

import pytest
from PIL import Image, ImageDraw

from diagnostics.ocr import UnreadableImage
from diagnostics.ocr.masking import masked
from diagnostics.ocr.secret_boxes import secret_boxes
from tests.masking.support import EMAIL, read, screen, shows_secret, shows_title
from tests.ocr.frames import FONT
from trajectory.records.scrub import Scrubber
from trajectory.screen_text import Line


def line(text, column=0, row=0):
    edges = tuple(10 * (column + at) for at in range(len(text) + 1))
    return Line(text, (edges[0], 20 * row, edges[-1], 20 * row + 16), edges)


def left_showing(lines, **rules):
    boxes = secret_boxes(lines, Scrubber(**rules))
    shown = (
        character
        for each in lines
        for character, x in zip(each.text, each.edges, strict=False)
        if not any(box[0] <= x and x + 10 <= box[2] and box[1] == each.box[1] for box in boxes)
    )
    return "".join(shown).replace(" ", "")


@pytest.mark.parametrize(
    ("lines", "left"),
    [
        ([line(f"Sent to {EMAIL} today")], "Senttotoday"),
        ([line("Sent to ana @example .com today")], "Senttotoday"),
        ([line("Card 4111 11111111 1111")], "Card"),
        ([line("Card 4O12 8888 8888 l881")], "Card"),
        ([line("4111"), line("1111", 6), line("1111", 12), line("1111", 18)], ""),
        ([line("sk_live_"), line("_1VlADI5fesuHMTfhWaRfMPKe", 7)], ""),
        ([line("IBAN:"), line("DE89370400440532013000", 30)], "IBAN:"),
        ([line("Now tu1ip- Harb0ur7 works")], "Nowworks"),
        ([line("Now tulip-"), line("Harbour7 works", row=1)], "Nowworks"),
        ([line("Now UGt_6Xw works")], "Nowworks"),
        ([line("Order 4111 1111 1111 1112, @home")], "Order4111111111111112,@home"),
    ],
)
def test_a_secret_is_found_through_the_slips_of_ocr(lines, left):
    assert left_showing(lines, keys=["iban"], typed=["tulip-Harbour7", "UGt__6Xw"]) == left


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
def test_an_image_keeps_its_format_and_size(kind):
    clean = masked(screen(kind=kind), read, [Scrubber()])
    assert (shows_secret(clean), shows_title(clean)) == (False, True)
    assert (Image.open(BytesIO(clean)).format, Image.open(BytesIO(clean)).size) == (
        kind,
        (320, 160),
    )


def test_black_text_on_nothing_is_read():
    image = Image.new("RGBA", (320, 80))
    ImageDraw.Draw(image).text((16, 20), EMAIL, "black", FONT)
    image.save(file := BytesIO(), "PNG")
    clean = masked(file.getvalue(), read, [Scrubber()])
    assert clean != file.getvalue()
    assert not any("@" in each.text for each in read(clean))


def test_an_animation_keeps_only_the_frame_that_was_read():
    first, second = (Image.open(BytesIO(screen(text))) for text in ("Loading", EMAIL))
    first.save(file := BytesIO(), "PNG", save_all=True, append_images=[second])
    assert Image.open(BytesIO(masked(file.getvalue(), read, [Scrubber()]))).n_frames == 1


def test_a_damaged_image_does_not_pass_for_a_clean_one():
    with pytest.raises(UnreadableImage):
        masked(screen()[:500], read, [Scrubber()])
