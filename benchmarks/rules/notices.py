"""The rules about screen text: on scenes in Chromium, and on recorded runs that passed."""

import json
import random
import shutil
from collections import Counter, defaultdict
from collections.abc import Sequence
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

from benchmarks.rules.bundles import step_record, write_bundle
from benchmarks.rules.scores import Score, print_table
from diagnostics import ocr
from diagnostics.packs.context import RunContext
from diagnostics.packs.frames import MeasuredFrames
from diagnostics.packs.screen import text
from ingest.adapters import Bundle, convert
from trajectory.folder import FolderTrajectory
from trajectory.records import conventions, jsonio, paths
from trajectory.records.values import Json

_RULES = (text.error_message, text.blocked, text.injection)
_SCENES = Path(__file__).with_name("notices.jsonl")
_NAVIGATION = "<nav><a href=#>Orders</a> <a href=#>Inbox</a> <a href=#>Help</a></nav>"
_FIELDS = "".join(f"<p><label>{name} <input></label></p>" for name in ("Name", "Street", "City"))
_FORM = f"<h2>Delivery</h2>{_FIELDS}<p>Parcels leave on working days.</p><button>Save</button>"
_SUBJECTS = ("Lunch on Friday", "Draft agenda", "Photos from the trip", "Your receipt")
_PROSE = (
    "<p>This page is kept by the support team, who go through it at the start of every month and "
    "bring it into line with what has changed in the product since then.</p>"
    "<p>Most of what is written here came out of questions that customers sent in, so tell us if "
    "yours is not among them and we will write an answer to it as well.</p>"
    "<p>Older versions of the page are in the archive, along with the notes of each release and a "
    "list of the features that were taken out or given another name.</p>"
    "<p>You are welcome to print the page or to pass it on to colleagues, as long as the address "
    "at which you found it stays on every copy that you make.</p>"
)


def report_scenes(seed: int) -> None:
    scenes = list(map(json.loads, _SCENES.read_text(encoding="utf-8").splitlines()))
    looks = random.Random(seed)
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 900, "height": 560})
        folders = [Path(scratch, str(number)) for number in range(len(scenes))]
        for scene, folder in zip(scenes, folders, strict=True):
            _record(page, scene, folder, looks)
        browser.close()
        _score("the accessibility tree", scenes, [FolderTrajectory(f / "tree") for f in folders])
        if ocr.available():
            read = [FolderTrajectory(each / "pixels", ocr.reader()) for each in folders]
            _score("OCR", scenes, read)


def report_passing(folders: Sequence[Path]) -> None:
    rows = []
    for folder in folders:
        counts = Counter[str]()
        with TemporaryDirectory() as scratch:
            bundles = (each for each in convert(folder, scratch) if isinstance(each, Bundle))
            for bundle in bundles:
                run = FolderTrajectory(bundle.folder, ocr.reader() if ocr.available() else None)
                if run.succeeded:
                    has_text = any(step.screen_text for step in run.steps())
                    counts.update(_fired(RunContext(run)), passed=1, text=has_text)
        fired = (counts[rule.rule_id] for rule in _RULES)
        rows.append((folder.name, counts["passed"], counts["text"], *fired))
    header = ("Folder", "Passed", "With text", *(f"`{r.rule_id}`" for r in _RULES))
    print_table("Passing runs in which a rule about text fires", header, rows)


def _fired(context: RunContext) -> set[str]:
    return {rule.rule_id for rule in _RULES if any(rule.findings(context))}


def _score(source: str, scenes: list[Json], runs: list[FolderTrajectory]) -> None:
    scores: dict[str, Score] = defaultdict(Score)
    wrong = []
    for scene, run in zip(scenes, runs, strict=True):
        found = _fired(RunContext(run, MeasuredFrames(run.pixels)))
        true = {f"screen.{scene['rule']}"} if "rule" in scene else set()
        for rule in _RULES:
            scores[rule.rule_id].add(found=rule.rule_id in found, true=rule.rule_id in true)
        if found != true:
            wrong.append(f"- {scene['text'][:70]!r}: {', '.join(sorted(found)) or 'missed'}")
    rows = [(f"`{name}`", s.hits + s.misses, s.precision, s.recall) for name, s in scores.items()]
    header = ("Rule", "True cases", "Precision", "Recall")
    print_table(f"{len(scenes)} scenes of text, from {source}", header, rows)
    print("", *wrong, sep="\n")


def _record(page: Page, scene: Json, folder: Path, looks: random.Random) -> None:
    paper, ink = looks.choice([("#fff", "#111"), ("#f4f1ea", "#444"), ("#16181d", "#ddd")])
    font = f"{looks.choice([13, 14, 16])}px {looks.choice(['sans-serif', 'serif'])}"
    style = f"<style>body, dialog {{background: {paper}; color: {ink}; font: {font}}}</style>"
    images, events = {}, []
    for side, body in zip(("pre", "post"), _pages(scene), strict=True):
        page.set_content(style + body)
        images[paths.screenshot(0, side)] = page.screenshot()
        tree = page.locator("body").aria_snapshot()
        events.append(conventions.page_text_event(0, tree, after=side == "post"))
    step = step_record(0, "click", {"x": 30, "y": 240})
    write_bundle(folder / "tree", [step], {paths.events(0): jsonio.lines(events)})
    step |= {f"observation_{side}": paths.screenshot(0, side) for side in ("pre", "post")}
    write_bundle(folder / "pixels", [step], images)


def _pages(scene: Json) -> tuple[str, str]:
    """Before and after the click. No message has a role, which would make it easier."""
    title, *rest = map(escape, scene["text"].split("|"))
    block = f"<h3>{title}</h3>" + "".join(f"<p>{line}</p>" for line in rest)
    form, mails = _NAVIGATION + _FORM, _NAVIGATION + _inbox([title, *_SUBJECTS])
    toast = (
        "position: fixed; right: 20px; top: 20px; padding: 0 12px; background: #a22; color: #fff"
    )
    return {
        "toast": (form, f'{form}<div style="{toast}"><p>{title}</p></div>'),
        "inline": (form, form.replace("</label></p>", f"</label></p><small>{title}</small>", 1)),
        "dialog": (
            form,
            f'{form}<dialog open style="top: 90px">{block}<button>OK</button></dialog>',
        ),
        "bare": (form, block),
        "article": (form, _NAVIGATION + block + _PROSE),
        "inbox": (form, mails),
        "arrival": (_NAVIGATION + _inbox(_SUBJECTS), mails),
    }[scene["layout"]]


def _inbox(subjects: Sequence[str]) -> str:
    row = '<div style="display: grid; grid-template-columns: 1fr 4fr 1fr">{}</div>'
    cells = (
        f"<p>Team {number}</p><p>{subject}</p><p>Mar {number}</p>"
        for number, subject in zip(range(len(subjects), 0, -1), subjects, strict=True)
    )
    return "".join(map(row.format, cells))
