"""The bounded loop: observe, decide, call a tool, read its result, and at last answer."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Any

import pydantic_ai
from asgiref.sync import async_to_sync, sync_to_async
from pydantic_ai import Agent, BinaryContent, ModelRetry, RunContext, Tool, ToolOutput, ToolReturn
from pydantic_ai.exceptions import UnexpectedModelBehavior
from pydantic_ai.messages import (
    ModelRequest,
    ModelResponse,
    RetryPromptPart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserContent,
)
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.usage import UsageLimits

from diagnostics.investigator import answers, prompts, transcript, verifier
from diagnostics.investigator.toolbox import Toolbox
from diagnostics.investigator.transcript import (
    Assignment,
    Result,
    Stopped,
    TranscriptEntry,
    Witness,
)
from diagnostics.llm import failures, providers
from diagnostics.llm.config import Config
from diagnostics.tools.replies import Reply
from trajectory.records.errors import Refusal

pydantic_ai.BANNER_ENABLED = False

_MOST_MALFORMED = 2
_CALLS_A_STEP = 4
# For servers that report no usage, which would otherwise never meet a budget.
_CHARACTERS_A_TOKEN = 4
_TOKENS_A_PICTURE = 1000


def investigate(config: Config, toolbox: Toolbox, asked: Assignment, witness: Witness) -> Result:
    """Raises `Stopped` when no answer comes. Tools and witness are called on this thread."""
    loop = _Loop(config, toolbox, asked, witness)
    try:
        return async_to_sync(loop.run)()
    except Stopped:
        raise
    except Exception as error:
        stopped = failures.stopped_by(error, config, sent_images=loop.pictures_sent > 0)
    # Outside the handler, so that no traceback leads back to an error that quotes the key.
    raise stopped


class _Loop:
    def __init__(
        self, config: Config, toolbox: Toolbox, asked: Assignment, witness: Witness
    ) -> None:
        self._config, self._toolbox, self._asked = config, toolbox, asked
        self._witness = witness
        self._steps = self._repairs = self._calls = self._characters_sent = self.pictures_sent = 0
        self._reflected = False
        self._result = Result([], [])

    async def run(self) -> Result:
        # A judge that is told of suspects has been told the verdict.
        suspects = () if self._asked.criteria else self._asked.suspects
        overview = await sync_to_async(self._toolbox.briefing)(suspects)
        await self._record(
            TranscriptEntry(transcript.OBSERVATION, prompts.task_of(self._asked), overview)
        )
        limits = UsageLimits(request_limit=self._config.max_steps)
        opening = prompts.opening(self._asked, overview)
        self._characters_sent += len(opening)
        async with self._agent() as agent, agent.iter(opening, usage_limits=limits) as run:
            node: Any = run.next_node
            while not Agent.is_end_node(node):
                if Agent.is_model_request_node(node):
                    await self._before(node.request)
                    node = await self._ask(run.next(node))
                    continue
                if Agent.is_call_tools_node(node):
                    await self._record(self._decision(node.model_response))
                node = await run.next(node)
        return self._result

    async def _ask(self, request: Awaitable[Any]) -> Any:
        try:
            # The clients' own timeouts apply to each read and each retry, and not to the whole.
            async with asyncio.timeout(self._config.timeout_s):
                return await request
        except (TypeError, AttributeError) as error:
            # How a client that validates nothing meets a reply of the wrong shape.
            raise UnexpectedModelBehavior("The reply has the wrong shape.") from error

    def _agent(self) -> Agent[None, answers.Answer]:
        asked, config = self._asked, self._config
        kind: type[answers.Answer] = answers.Explanation
        if asked.question or asked.criteria:
            kind = answers.FollowUp if asked.question else answers.Judgements
        agent: Agent[None, answers.Answer] = Agent(
            providers.model_for(config),
            output_type=ToolOutput(kind, name="answer"),
            instructions=prompts.INSTRUCTIONS.format(steps=config.max_steps),
            tools=[self._tool(each) for each in self._toolbox.tools()],
            retries={"tools": _MOST_MALFORMED, "output": config.max_repairs + _MOST_MALFORMED},
            model_settings={"timeout": config.timeout_s},
            end_strategy="early",
        )
        agent.output_validator(self._verify)
        return agent

    def _tool(self, function: Callable[..., Reply]) -> Tool[None]:
        @wraps(function)
        async def call(**arguments: Any) -> ToolReturn:
            return await sync_to_async(self._use)(function, arguments)

        async def unless_last(_: RunContext[None], tool: ToolDefinition) -> ToolDefinition | None:
            return tool if self._steps < self._config.max_steps else None

        return Tool(call, takes_ctx=False, prepare=unless_last, sequential=True)

    def _use(self, function: Callable[..., Reply], arguments: dict[str, Any]) -> ToolReturn:
        self._calls += 1
        try:
            if self._calls > _CALLS_A_STEP:
                raise Refusal("many_calls", f"A turn takes {_CALLS_A_STEP} calls at most.", "")
            reply, failed = function(**arguments), False
        except Refusal as refusal:
            reply, failed = Reply(str(refusal)), True
        pictures = reply.pictures if self._asked.images else ()
        sources = list(dict.fromkeys(sha256 for each in pictures for sha256 in each.sources))
        self._witness.record(
            TranscriptEntry(
                transcript.TOOL_RESULT, function.__name__, reply.text, failed, images=sources
            )
        )
        self.pictures_sent += len(pictures)
        self._characters_sent += len(reply.text)
        content: list[UserContent] = []
        for each in pictures:
            content += [each.caption, BinaryContent(each.data, media_type=each.media_type)]
        return ToolReturn(reply.text, content=content or None)

    async def _verify(self, answer: answers.Answer) -> answers.Answer:
        claims = answer.claims(self._asked.criteria)
        problems = await sync_to_async(verifier.problems_of)(claims, self._asked, self._toolbox)
        self._result = Result([claim.model_dump() for claim in claims], problems)
        title = "The answer failed its checks" if problems else "The answer passed its checks"
        await self._record(
            TranscriptEntry(transcript.VERIFIER, title, "\n".join(problems), bool(problems))
        )
        may_repair = self._repairs < self._config.max_repairs
        if problems and may_repair and self._steps < self._config.max_steps:
            self._repairs, self._reflected = self._repairs + 1, True
            reflection = prompts.reflection(problems)
            title = f"Repair {self._repairs} of {self._config.max_repairs}"
            await self._record(TranscriptEntry(transcript.REFLECTION, title, reflection))
            raise ModelRetry(reflection)
        return answer

    async def _before(self, request: ModelRequest) -> None:
        if not self._reflected and (complaint := _complaint(request)):
            await self._record(
                TranscriptEntry(transcript.REFLECTION, "Malformed reply", complaint, True)
            )
        self._steps, self._calls, self._reflected = self._steps + 1, 0, False
        await sync_to_async(self._witness.before_request)()

    def _decision(self, response: ModelResponse) -> TranscriptEntry:
        calls = [part for part in response.parts if isinstance(part, ToolCallPart)]
        said = [part.content for part in response.parts if isinstance(part, TextPart)]
        spelled = [f"{call.tool_name} {call.args_as_json_str()}" for call in calls]
        text = "\n".join([*said, *spelled])
        self._characters_sent += len(text)
        sent = self._characters_sent // _CHARACTERS_A_TOKEN + self.pictures_sent * _TOKENS_A_PICTURE
        return TranscriptEntry(
            transcript.DECISION,
            ", ".join(call.tool_name for call in calls)[:200] or "No tool call",
            text[:20_000],
            input_tokens=response.usage.input_tokens or sent,
            output_tokens=response.usage.output_tokens or len(text) // _CHARACTERS_A_TOKEN,
        )

    async def _record(self, entry: TranscriptEntry) -> None:
        await sync_to_async(self._witness.record)(entry)


def _complaint(request: ModelRequest) -> str:
    """What pydantic-ai tells the model about a reply that it could not use."""
    for part in request.parts:
        if isinstance(part, RetryPromptPart):
            return part.model_response()[:2000]
        if isinstance(part, ToolReturnPart) and part.outcome == "retried":
            return part.model_response_str()[:2000]
    return ""
