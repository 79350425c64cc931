"""What every back end takes, gives and raises."""

import os
import re
from dataclasses import dataclass
from typing import Protocol

import orjson

from claude_memory.errors import UserError
from claude_memory.files.api_keys import read_key
from claude_memory.records.text import Json, count_tokens
from claude_memory.settings import ModelSettings

MIN_REPLY_TOKENS = 2048
MAX_REPLY_TOKENS = 8192

# Servers report these under statuses that otherwise blame the request, or mean "try again".
_ACCOUNT_FAULTS = {
    r"API_KEY_INVALID|API key not valid|pass a valid API key": (
        "refused the key that model.api_key_env names"
    ),
    r"credit balance is too low|insufficient_quota": "says that the account has no credit",
    r"reached your specified (\w+ )?API usage limit": (
        "says that the account has reached its spend limit"
    ),
}


@dataclass(frozen=True, slots=True)
class LlmRequest:
    """One request to a model: instructions, the reply's JSON schema, and the text to read."""

    instructions: str
    schema: Json
    text: str

    @property
    def tokens(self) -> int:
        """An estimate."""
        parts = (self.instructions, orjson.dumps(self.schema).decode(), self.text)
        return sum(map(count_tokens, parts))

    @property
    def reply_tokens(self) -> int:
        """The limit for its reply. A small model's server refuses one beyond its context."""
        return min(max(self.tokens, MIN_REPLY_TOKENS), MAX_REPLY_TOKENS)


@dataclass(frozen=True, slots=True)
class LlmReply:
    """A model's reply, not yet parsed."""

    text: str
    tokens: int | None
    """Read and written, if the server says."""
    cut_off: bool = False


class Backend(Protocol):
    """A way to send a request to a model."""

    async def ask(self, request: LlmRequest) -> LlmReply:
        """Raises LlmError. When cancelled, it leaves nothing running."""


class LlmError(Exception):
    """The message is shown and logged, so it never quotes a request or a reply."""

    def __init__(self, problem: str, *, tokens: int | None = 0) -> None:
        super().__init__(problem)
        self.tokens = tokens
        """What the call cost all the same. None if that is not known."""


class RefusedError(LlmError):
    """No call will work until a person has mended something."""


class BusyError(LlmError):
    """The same call may well work later."""

    retry_after_seconds: float = 0


class UnusableError(LlmError):
    """This request led to nothing. Others may do better."""


class DeclinedError(UnusableError):
    """The model or its moderation declined this text, and would decline it again."""


def account_fault(said: str, who: str) -> RefusedError | None:
    """The fault of the account that an error's text reports, if it reports one."""
    for pattern, fault in _ACCOUNT_FAULTS.items():
        if re.search(pattern, said, re.IGNORECASE):
            return RefusedError(f"{who} {fault}")
    return None


def error_for_status(status: int, who: str) -> LlmError:
    answer = f"{who} answered HTTP {status}"
    if status in (401, 403):
        return RefusedError(f"{answer}: check the key that model.api_key_env names, or the login")
    if status == 402:
        return RefusedError(f"{answer}: the account has no credit")
    if status in (404, 405, 407, 410) or status < 400:
        return RefusedError(f"{answer}: check model.name and model.base_url")
    if status in (408, 409, 425, 429) or status >= 500:
        return BusyError(answer)
    return UnusableError(f"{answer}: check model.name, and that model.request_tokens fits it")


def api_key(model: ModelSettings) -> str:
    """The value of the one variable that the settings name, or else its saved copy."""
    if not model.api_key_env:
        return ""
    try:
        key = os.environ.get(model.api_key_env, "").strip() or read_key(model.api_key_env)
    except UserError as error:
        raise RefusedError(str(error)) from error
    # The name is not shown: people put the key itself there by mistake.
    if not key:
        raise RefusedError(
            "the variable that model.api_key_env names is not set: "
            "set it, and run `claude-memory distill`, which saves it for the service"
        )
    if not (key.isascii() and key.isprintable()):
        raise RefusedError("the variable that model.api_key_env names does not hold a key")
    return key


def tokens_in(usage: object, *names: str) -> int | None:
    """The sum of these counts. A server that reports none, or zero, has not counted."""
    counts = [usage.get(name) for name in names] if isinstance(usage, dict) else []
    return sum(count for count in counts if isinstance(count, int) and count > 0) or None


def anthropic_tokens(usage: object) -> int | None:
    cached = ("cache_creation_input_tokens", "cache_read_input_tokens")
    return tokens_in(usage, "input_tokens", "output_tokens", *cached)
