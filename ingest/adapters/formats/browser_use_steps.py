"""One item of a browser-use history as a step."""

import re
from dataclasses import replace
from typing import Any

from ingest.adapters import actions, fields, frames, page_text
from ingest.adapters.actions import DraftAction
from ingest.adapters.fields import first, flag, spelled
from ingest.adapters.formats import (
    browser_use_actions,
)
from ingest.adapters.frames import DraftFrame
from ingest.adapters.runs import CRASHED, OUT_OF_STEPS, DraftRun, DraftStep, DraftVerdict, ToolReply
from ingest.adapters.sources import Source
from trajectory.actions import Point
from trajectory.records.conventions import AFTER_SCROLL_PARAM, Element
from trajectory.records.values import Json, as_dict, as_dicts, as_list, as_text, dig
from trajectory.vocabulary import CLICKS

_THOUGHTS = {
    "thinking": "",
    "page_summary": "Page: ",
    "valuation_previous_goal": "Previous goal: ",
    "evaluation_previous_goal": "Previous goal: ",
    "memory": "Memory: ",
    "plan_update": "Plan: ",
    "next_goal": "Next goal: ",
}
_CUT_SHORT = re.compile(
    r"(?:Something new appeared|Element index changed) after action (\d{1,4}) /"
)
_DOWNLOAD_KEYS = ("download", "download_in_progress", "download_timeout", "pdf_generated")
_LABEL_ATTRIBUTES = ("aria-label", "placeholder", "title", "alt")


def thoughts_in(output: object) -> Json:
    own = as_dict(dig(output, "current_state")) or as_dict(output)
    return {key: own[key] for key in _THOUGHTS if own.get(key)}


def _listed(value: object) -> list[Any]:
    """The first generation wrote one object where the later ones write a list."""
    return [value] if isinstance(value, dict) else as_list(value)


def step_of(index: int, item: Json, folder: Source) -> DraftStep:
    thoughts, state = thoughts_in(item.get("model_output")), as_dict(item.get("state"))
    results = as_dicts(_listed(item.get("result")))
    action, elements = _action(item)
    return DraftStep(
        index,
        action,
        elements=elements,
        text_before=_page_text(item),
        downloads=[name for result in results if (name := _download(result))],
        intent=as_text(thoughts.get("next_goal")),
        reasoning=fields.paragraphs(
            _THOUGHTS[key] + spelled(text) for key, text in thoughts.items()
        ),
        replies=[reply for result in results for reply in _replies(result)],
        before=_frame(state, folder),
        started=fields.moment(dig(item, "metadata", "step_start_time")),
        ended=fields.moment(dig(item, "metadata", "step_end_time")),
        url=as_text(state.get("url")),
        costs=fields.costs(item.get("metadata")),
    )


def _replies(result: Json) -> list[ToolReply]:
    content = spelled(first(result, "extracted_content", "long_term_memory"))
    error = spelled(result.get("error"))
    return [ToolReply(content)] + ([ToolReply(error, error=True)] if error else [])


def _download(result: Json) -> str:
    """A click's metadata names the file once it is saved, or while it is on its way."""
    started = first(result.get("metadata"), *_DOWNLOAD_KEYS)
    named = first(started, "file_name", "suggested_filename", "path") or as_text(started)
    return spelled(named) or ("a file" if started else "")


def _page_text(item: Json) -> str:
    listed = (as_text(each.get("text")) for each in as_dicts(dig(item, "state", "items")))
    return page_text.in_state_message(as_text(item.get("state_message"))) or "\n".join(listed)


def _frame(state: Json, folder: Source) -> DraftFrame | None:
    if encoded := as_text(state.get("screenshot")):
        return frames.inline(encoded)
    path = as_text(state.get("screenshot_path"))
    return frames.referenced(path, folder, folder / "screenshots") if path else None


def _planned(item: Json) -> list[DraftAction]:
    planned = (
        fields.present(as_dict(each)) for each in _listed(dig(item, "model_output", "action"))
    )
    return [
        browser_use_actions.translate(*next(iter(each.items()), ("no_action", None)))
        for each in planned
    ]


def _action(item: Json) -> tuple[DraftAction, list[Element]]:
    planned, state = _planned(item), as_dict(item.get("state"))
    if not planned:
        return actions.tool("no_action"), []
    results = as_dicts(_listed(item.get("result")))
    recorded = _listed(state.get("interacted_element"))
    count = _performed_count(len(planned), results)
    performed, elements = [], []
    for position, action in enumerate(planned[:count]):
        node = _at(recorded, position) or _item(state, action)
        element = _element(position, node, _page_text(item), action.params.get("index"))
        placed = located(action, _at(results, position), node)
        performed.append(replace(placed, label=element.text))
        elements += [element] if element != Element(position) else []
    skipped = actions.listed(planned[count:])
    return actions.combined(performed).adding(skipped=skipped or None), elements


def _element(position: int, node: Json, page: str, index: int | None) -> Element:
    attributes = as_dict(node.get("attributes"))
    text = (
        as_text(node.get("ax_name"))
        or as_text(first(attributes, *_LABEL_ATTRIBUTES))
        or page_text.of_element(page, index)
        or as_text(first(attributes, "name", "id"))
    )
    corner = actions.point(node.get("bounds"))
    size = actions.point(dig(node, "bounds", "width"), dig(node, "bounds", "height"))
    tag = as_text(first(node, "node_name", "tag_name")).lower()
    return Element(position, text, tag, attributes, (*corner, *size) if corner and size else None)


def _performed_count(planned: int, results: list[Json]) -> int:
    """A batch stops when the page changes under it. After an exception, nothing says where."""
    for result in results:
        if cut := _CUT_SHORT.match(as_text(result.get("extracted_content"))):
            return max(int(cut[1]), 1)
    return planned if not results or results[0].get("error") else len(results)


def _at(values: list[Any], position: int) -> Json:
    return as_dict(values[position]) if position < len(values) else {}


def _item(state: Json, action: DraftAction) -> Json:
    """The first generation lists the page's elements, each as a piece of HTML."""
    index = action.params.get("index")
    matching = (each for each in as_dicts(state.get("items")) if each.get("index") == index)
    html = as_text(next(matching, {}).get("text"))
    lines = (line.strip() for line in re.sub(r"<[^<>]*>", "", html).splitlines())
    return {"ax_name": next(filter(None, lines), "")}


def located(action: DraftAction, result: Json, element: Json) -> DraftAction:
    """With the point that browser-use measured as it acted."""
    metadata = result.get("metadata")
    where = actions.point(
        first(metadata, "click_x", "input_x"), first(metadata, "click_y", "input_y")
    )
    if where:
        scrolled = "index" in action.params and not _lies_within(where, element.get("bounds"))
        action = action.adding(**actions.at(where), **{AFTER_SCROLL_PARAM: scrolled or None})
    elif action.type in (*CLICKS, "type"):
        action = action.adding(
            **actions.at(actions.point(dig(element, "viewport_coordinates", "center")))
        )
    return action


def _lies_within(where: Point, bounds: object) -> bool:
    """Bounds date from the frame, so a point inside them shows that nothing scrolled since."""
    corner = actions.point(bounds)
    size = actions.point(dig(bounds, "width"), dig(bounds, "height"))
    return bool(corner and size and all(0 <= where[n] - corner[n] <= size[n] for n in (0, 1)))


def settle(run: DraftRun, last: Json) -> None:
    result = (as_dicts(_listed(last.get("result"))) or [{}])[-1]
    error = spelled(result.get("error"))
    if flag(result.get("is_done")):
        said = next((each.params for each in _planned(last) if each.type == "done"), {})
        success = flag(result.get("success"))
        run.claim(said.get("success") if success is None else success)
        run.answer = as_text(said.get("text")) or spelled(result.get("extracted_content"))
    elif error:
        run.halt(OUT_OF_STEPS if "maximum steps" in error.lower() else CRASHED, error)
    else:
        return
    run.ended = run.steps[-1].ended
    take_judgement(run, as_dict(result.get("judgement")))


def take_judgement(run: DraftRun, judgement: Json) -> None:
    if (passed := flag(judgement.get("verdict"))) is not None:
        reasons = (judgement.get(key) for key in ("failure_reason", "reasoning"))
        run.judge = DraftVerdict(passed, fields.paragraphs(reasons))
    run.tags |= {
        key: "true" for key in ("reached_captcha", "impossible_task") if judgement.get(key)
    }
