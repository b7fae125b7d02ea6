"""Spans to steps, with no database."""

import base64
import hashlib
import json

from ingest.adapters.otlp import records, runs, wire
from ingest.adapters.otlp.images import Lifter
from ingest.adapters.otlp.steps import StoredFrame
from tests.otlp.spans import document
from tests.support.records import image

SCREENS = [image(seed) for seed in range(3)]
NAMES = [hashlib.sha256(each).hexdigest() for each in SCREENS]
ENCODED = [base64.b64encode(each).decode() for each in SCREENS]
FRAMES = {name: StoredFrame(name, dimensions=(64, 48)) for name in NAMES}


def decoded(spans):
    lifter = Lifter(lambda data: hashlib.sha256(data).hexdigest() if data in SCREENS else None)
    listed = list(wire.from_json(document(json.loads(json.dumps(spans)))))
    for each in listed:
        each.body = lifter.lift(each.body)
    return listed


def written(listed):
    run = runs.read("r", listed, FRAMES)
    steps = [records.step_record(run, step) for step in run.steps]
    keys = [(call.path, call.key) for call in records.model_calls(run)]
    return records.session(run), steps, list(records.events(run)), keys


def read(*spans):
    """Also checks that their briefs make the same run."""
    whole, briefs = decoded(spans), decoded(spans)
    for each in briefs:
        each.body = runs.brief(each)
    assert written(briefs) == written(whole)
    return runs.read("r", whole, FRAMES).draft


def deeds(run):
    return [(step.action.type, step.action.params) for step in run.steps]


def frames(run):
    pairs = ((step.before, step.after) for step in run.steps)
    return [tuple(frame and NAMES.index(frame.name) for frame in pair) for pair in pairs]
