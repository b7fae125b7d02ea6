"""Word recall on pages drawn by Chromium, whose DOM says which words they show."""

import random
import shutil
from collections.abc import Callable
from itertools import product

from playwright.sync_api import sync_playwright

from benchmarks.ocr import engines
from benchmarks.ocr.recordings import text_of
from benchmarks.rules.scores import print_table
from diagnostics import ocr

SIZES = range(11, 17)
# The background, the text and the muted text.
THEMES = {"light": ("#fff", "#1f2328", "#6e7781"), "dark": ("#16181d", "#e6edf3", "#8b949e")}
FONTS = ("sans-serif", "serif", "monospace")
# A laptop's screen. How far a frame is scaled down depends on its size.
VIEWPORT = {"width": 1440, "height": 900}

_PHRASES = 36
_WORDS = (
    "Account address amount Archive billing Cancel checkout column Continue customer declined "
    "Delete delivery draft Error expired Export filter gateway Inbox invoice Jul limit Login "
    "message minimum Order overdue password Payment pending quantity Query receipt refund Retry "
    "Save schedule Settings shipping Submit total unavailable Upload verify Warning will Zip "
    "a in is of on to"
)


def page_of(size: int, theme: str, chance: random.Random) -> str:
    background, *colours = THEMES[theme]

    def word() -> str:
        number = str(chance.randrange(10 ** chance.randint(1, 5)))
        return number if chance.random() < 0.2 else chance.choice(_WORDS.split())

    cells = "".join(
        f'<div style="font-family: {FONTS[nth % 3]}; color: {chance.choice(colours)}">'
        f"{' '.join(word() for _ in range(chance.randint(1, 7)))}</div>"
        for nth in range(_PHRASES)
    )
    grid = "display: grid; grid-template-columns: repeat(4, 300px); gap: 10px 40px"
    return f'<body style="margin: 24px; {grid}; align-content: start; font-size: {size}px; background: {background}">{cells}'  # noqa: E501


def report() -> None:
    readers: dict[str, Callable[[bytes], str]] = {"Augur": lambda x: text_of(ocr.reader(), x)}
    if shutil.which("tesseract"):
        readers["Tesseract"] = engines.tesseract
    recall, counted = {}, 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for density in (1, 2):
            page = browser.new_page(viewport=VIEWPORT, device_scale_factor=density)
            for theme, size in product(THEMES, SIZES):
                page.set_content(page_of(size, theme, random.Random(f"{density}{theme}{size}")))
                wanted, image = engines.words(page.inner_text("body")), page.screenshot()
                counted += wanted.total()
                for name, read in readers.items():
                    found = wanted & engines.words(read(image))
                    recall[name, density, theme, size] = found.total() / wanted.total()
    rows = [
        (f"{name}, {theme}, {density}x", *(f"{recall[name, density, theme, n]:.1%}" for n in SIZES))
        for name, density, theme in product(readers, (1, 2), THEMES)
    ]
    print_table(f"Recall of {counted} words", ("", *(f"{size} px" for size in SIZES)), rows)
