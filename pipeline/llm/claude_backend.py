"""The `claude` back end: the person's own Claude Code, with all that it could do switched off."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from glob import glob

import anyio
import orjson

from claude_memory.pipeline.llm.backend import (
    MAX_REPLY_TOKENS,
    BusyError,
    LlmError,
    LlmReply,
    LlmRequest,
    RefusedError,
    UnusableError,
    account_fault,
    anthropic_tokens,
    api_key,
    error_for_status,
)
from claude_memory.records.text import Json
from claude_memory.settings import ModelSettings

DEFAULT_MODEL = "haiku"
USUAL_FOLDERS = (
    "~/.local/bin",
    "~/.claude/local",
    "~/.npm-global/bin",
    "~/.bun/bin",
    "~/.volta/bin",
    "~/.nvm/versions/node/*/bin",
    "/opt/homebrew/bin",
    "/usr/local/bin",
)
"""A service's PATH has few of these."""

_INHERITED = re.compile(
    r"""HOME | USER | LOGNAME | LANG | LC_\w+ | TMPDIR | XDG_\w+ | CLAUDE_CONFIG_DIR
    | ANTHROPIC_BASE_URL | (?i:https?_proxy | no_proxy) | SSL_CERT_\w+ | NODE_EXTRA_CA_CERTS
    | ANTHROPIC_CUSTOM_HEADERS | CLAUDE_CODE_CLIENT_(CERT | KEY | KEY_PASSPHRASE)""",
    re.VERBOSE,
)
_CLOUD_LOGINS = {
    "CLAUDE_CODE_USE_BEDROCK": r"AWS_\w+|\w+_BEDROCK\w*",
    "CLAUDE_CODE_USE_VERTEX": r"GOOGLE_\w+|GCLOUD_\w+|CLOUD_ML_REGION|VERTEX_\w+|\w+_VERTEX\w*",
    "CLAUDE_CODE_USE_FOUNDRY": r"AZURE_\w+|\w+_FOUNDRY\w*",
}
"""The variables that choose a cloud provider, each with those that it needs."""
_MODEL_ALIASES = r"ANTHROPIC_DEFAULT_\w+_MODEL"
CLOUD_SWITCHES = tuple(_CLOUD_LOGINS)
_SWITCHES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # Or `@file` in a turn would read that file.
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(MAX_REPLY_TOKENS),
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "MAX_THINKING_TOKENS": "0",
}
_TOKEN_VARIABLES = ("ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
_NO_LOGIN = re.compile(
    r"not logged in|/login|invalid api key|(session|token) (has )?expired", re.IGNORECASE
)
_LIMIT_REACHED = re.compile(r"limit reached|hit your .{0,20}limit", re.IGNORECASE)


def find_claude(command: str) -> str:
    usual = [found for folder in USUAL_FOLDERS for found in glob(os.path.expanduser(folder))]
    folders = filter(os.path.isabs, [*os.get_exec_path(), *usual])
    found = shutil.which(os.path.expanduser(command or "claude"), path=os.pathsep.join(folders))
    if found is None or not os.path.isabs(found):
        raise RefusedError("Claude Code was not found: set model.command to its absolute path")
    return found


class ClaudeBackend:
    """The back end that runs the `claude` command as a child process."""

    def __init__(self, model: ModelSettings) -> None:
        self._program = find_claude(model.command)
        self._name = model.name or DEFAULT_MODEL
        self._environment = _environment(model, self._program)

    async def ask(self, request: LlmRequest) -> LlmReply:
        command = [self._program, "-p", "--safe-mode", "--no-session-persistence", "--tools", ""]
        command += ["--model", self._name, "--system-prompt", request.instructions]
        command += ["--output-format", "json"]
        command += ["--json-schema", orjson.dumps(request.schema).decode()]
        try:
            status, output = await self._run(command, request.text.encode())
        except OSError as error:
            raise RefusedError(f"cannot run {self._program}: {error.strerror}") from error
        result = _result_in(output)
        tokens = anthropic_tokens(result.get("usage"))
        if (structured := result.get("structured_output")) is not None:
            return LlmReply(orjson.dumps(structured).decode(), tokens)
        if status or not result or result.get("is_error"):
            raise _failure(status, result, str(result.get("result", output)), tokens)
        return LlmReply(str(result.get("result", "")), tokens)

    async def _run(self, command: list[str], prompt: bytes) -> tuple[int, str]:
        """It runs in an empty folder, so no project's settings apply."""
        with tempfile.TemporaryDirectory(prefix="claude-memory-") as folder:
            process = await anyio.open_process(
                command,
                stderr=subprocess.STDOUT,
                cwd=folder,
                env=self._environment,
                start_new_session=True,
            )
            assert process.stdin
            assert process.stdout
            try:
                # A child that ends without reading says why in its output.
                with suppress(anyio.BrokenResourceError, ConnectionError):
                    await process.stdin.send(prompt)
                    await process.stdin.aclose()
                output = b"".join([piece async for piece in process.stdout])
                return await process.wait(), output.decode(errors="replace")
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                with anyio.CancelScope(shield=True):
                    await process.aclose()


def _environment(model: ModelSettings, program: str) -> dict[str, str]:
    variables = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
    for switch, needed in _CLOUD_LOGINS.items():
        if os.environ.get(switch):
            wanted = re.compile(f"{needed}|{_MODEL_ALIASES}")
            variables |= {name: v for name, v in os.environ.items() if wanted.fullmatch(name)}
    # An npm install starts with `env node`, and node is beside it.
    variables["PATH"] = os.pathsep.join([os.path.dirname(program), *os.get_exec_path()])
    if model.base_url:
        variables["ANTHROPIC_BASE_URL"] = model.base_url
    if key := api_key(model):
        is_token = model.api_key_env in _TOKEN_VARIABLES
        variables[model.api_key_env if is_token else "ANTHROPIC_API_KEY"] = key
    return variables | _SWITCHES


def _result_in(output: str) -> Json:
    """Warnings may stand around it, and with `verbose` set it is the last of a list of events."""
    for candidate in (output, *reversed(output.split("\n"))):
        with suppress(orjson.JSONDecodeError):
            match orjson.loads(candidate):
                case dict(result) | [*_, dict(result)]:
                    return result
    return {}


def _failure(status: int, result: Json, said: str, tokens: int | None) -> LlmError:
    error: LlmError
    if fault := account_fault(said, "Claude Code's server"):
        error = fault
    elif _NO_LOGIN.search(said):
        error = RefusedError("Claude Code is not logged in: run `claude` and then /login")
    elif _LIMIT_REACHED.search(said):
        error = BusyError("Claude Code has reached the plan's usage limit")
    elif isinstance(http_status := result.get("api_error_status"), int):
        error = error_for_status(http_status, "Claude Code's server")
    elif "unknown option" in said:
        error = RefusedError("this Claude Code is too old to be isolated: run `claude update`")
    elif not result:
        return BusyError(f"Claude Code ended with status {status} and no result", tokens=None)
    elif tokens:
        error = UnusableError("Claude Code gave no extraction")
    else:
        error = BusyError("Claude Code could not reach its server")
    error.tokens = tokens or 0
    return error
