"""Steps as TRL's conversational messages. An image is a place in a message."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from evaluation.fixtures import plain_action, whole_intent
from trajectory.records import jsonio
from trajectory.records.values import (
    Json,
    as_number,
    as_text,
    as_whole,
)
from trajectory.steps import Step

IMAGE = {"type": "image"}


@dataclass(frozen=True)
class TrainingTurn:
    """`images` are SHA-256 digests or `data:` URLs, one for each image place in the prompt."""

    origin: str
    prompt: list[Json]
    completion: list[Json]
    images: list[str]
    logprobs: list[Json] = field(default_factory=list)

    def sampled(self) -> Json:
        """Empty, not null, where none was sent, so that a column keeps one type."""
        scored = [each for each in self.logprobs if as_number(each.get("logprob")) is not None]
        ids = [as_whole(each.get("token_id")) for each in scored]
        return {
            "logprobs": [float(each["logprob"]) for each in scored],
            "completion_tokens": [as_text(each.get("token")) for each in scored],
            "completion_ids": [] if None in ids else ids,
        }


def said(role: str, text: str) -> Json:
    return {"role": role, "content": [text_part(text)]}


def task_prompt(task: str, earlier: Sequence[str], *, with_image: bool) -> list[Json]:
    history = ["Earlier actions:", *earlier] if earlier else []
    text = "\n".join([f"Task: {task or 'not recorded'}", *history])
    return [{"role": "user", "content": [*[IMAGE] * with_image, text_part(text)]}]


def action_line(step: Step) -> str:
    return jsonio.compact({"intent": whole_intent(step), "action": plain_action(step.record)})


def step_turn(task: str, earlier: Sequence[str], step: Step) -> TrainingTurn:
    images = [step.before.image.sha256] if step.before else []
    prompt = task_prompt(task, earlier, with_image=bool(images))
    return TrainingTurn("step", prompt, [said("assistant", action_line(step))], images)


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}
