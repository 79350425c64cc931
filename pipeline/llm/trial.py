"""A trial call, which shows that Claude Code can answer before any talk is sent."""

import anyio

from claude_memory.errors import UserError
from claude_memory.pipeline.llm.backend import LlmError, LlmRequest
from claude_memory.pipeline.llm.claude_backend import ClaudeBackend
from claude_memory.pipeline.llm.schema import record
from claude_memory.settings import ModelSettings

_TRIAL = LlmRequest(
    instructions="This is a test of the connection. Answer that it is ok.",
    schema=record(ok={"type": "boolean"}),
    text="Is it ok?",
)


async def trial_call(model: ModelSettings) -> int:
    """Returns the tokens that it cost. Raises a UserError with the cause if it fails."""
    try:
        with anyio.fail_after(model.timeout_seconds):
            return (await ClaudeBackend(model).ask(_TRIAL)).tokens or _TRIAL.tokens
    except TimeoutError:
        raise UserError(f"Claude Code did not answer in {model.timeout_seconds} s") from None
    except LlmError as error:
        raise UserError(str(error)) from error
