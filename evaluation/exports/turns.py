"""A run as the turns that a trainer learns from."""

from base64 import b64encode
from collections import defaultdict, deque
from collections.abc import Iterator

from django.db.models.functions import Length

from evaluation import chat
from evaluation.model_calls import call_turn
from ingest import images
from ingest.models import Record, Run
from ingest.queries.trajectories import trajectory_of
from trajectory.records.values import Json
from trajectory.steps import Step

_POLICY_LAYERS = ("planner", "model")
_EARLIER_ACTIONS = 10


class Turns:
    """A sensitive step is in no turn and no history."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._trajectory = trajectory_of(run)

    def every_row(self) -> Iterator[tuple[Json, chat.TrainingTurn]]:
        """The policy's own model calls where a step has any, else the step itself."""
        for step, recorded, made_up in self._turns():
            yield from self._rows(step, recorded or [made_up])

    def rows_to_imitate(self, dead: set[int]) -> Iterator[Json]:
        for step, recorded, made_up in self._turns():
            if step.failed or step.index in dead:
                continue
            if any(each.failed for each in step.attempts):
                # A call does not name its attempt. With one for each, the last is the good one.
                recorded = recorded[-1:] if len(recorded) >= len(step.attempts) else []
            yield from (row for row, _ in self._rows(step, recorded or [made_up]))

    def actions(self) -> str:
        return "\n".join(map(chat.action_line, self._steps()))

    def first_screen(self) -> list[str]:
        first = next(self._steps(), None)
        return (
            (self._data_urls([first.before.image.sha256]) or []) if first and first.before else []
        )

    def _turns(self) -> Iterator[tuple[Step, list[chat.TrainingTurn], chat.TrainingTurn]]:
        calls = self._calls_by_step()
        earlier = deque[str](maxlen=_EARLIER_ACTIONS)
        for step in self._steps():
            yield (
                step,
                self._recorded(calls[step.index]),
                chat.step_turn(self.run.task, earlier, step),
            )
            earlier.append(chat.action_line(step))

    def _rows(
        self, step: Step, turns: list[chat.TrainingTurn]
    ) -> Iterator[tuple[Json, chat.TrainingTurn]]:
        for turn in turns:
            if (urls := self._data_urls(turn.images)) is not None:
                yield self._row(step, turn, urls), turn

    def _row(self, step: Step, turn: chat.TrainingTurn, urls: list[str]) -> Json:
        return {
            "prompt": turn.prompt,
            "completion": turn.completion,
            "images": urls,
            "run_id": self.run.run_id,
            "task_id": self.run.task_id,
            "step_index": step.index,
            "origin": turn.origin,
            "success_source": self.run.success_source,
        }

    def _steps(self) -> Iterator[Step]:
        return (step for step in self._trajectory.steps() if not step.sensitive)

    def _calls_by_step(self) -> defaultdict[int | None, list[int]]:
        calls = defaultdict[int | None, list[int]](list)
        records = self._trajectory.contents.model_calls()
        for index, pk in records.values_list("step_index", "pk"):
            calls[index].append(pk)
        return calls

    def _recorded(self, pks: list[int]) -> list[chat.TrainingTurn]:
        if not pks:
            return []
        # Their names end in a number without leading zeros.
        in_order = Record.objects.filter(pk__in=pks).order_by(Length("path"), "path")
        bodies = in_order.values_list("body", flat=True)
        turns = (call_turn(body) for body in bodies if body.get("layer") in _POLICY_LAYERS)
        return list(filter(None, turns))

    def _data_urls(self, named: list[str]) -> list[str] | None:
        """None if an image has gone: its row would teach an answer to a screen it does not show."""
        try:
            return [each if each.startswith("data:") else self._data_url(each) for each in named]
        except FileNotFoundError:
            return None

    def _data_url(self, sha256: str) -> str:
        if (blob := self._trajectory.contents.image(sha256)) is None:
            raise FileNotFoundError(sha256)
        return f"data:{blob.media_type};base64,{b64encode(images.read(blob)).decode()}"
