"""The hook events of Claude Code, Codex and Gemini CLI, in one shape."""

import json
import os
import re
from dataclasses import dataclass
from enum import Enum, auto

from claude_memory.records.text import Json, decode_saved, storable
from claude_memory.records.work import PATCHED_FILE


class EventKind(Enum):
    """The point in a session at which a hook fires, whatever its agent calls the event."""

    START = auto()
    PROMPT = auto()
    TOOL = auto()
    """A tool reads or changes a file, or runs a command."""
    STOP = auto()
    WINDING_UP = auto()
    """The conversation ends, or is about to be compacted."""
    IDLE = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class HookEvent:
    """A hook's input, with the same fields for every agent."""

    kind: EventKind
    name: str
    agent: str
    """As the event's own shape tells it."""
    session_id: str
    folder: str | None
    transcript: str | None
    prompt: str
    subagent: str
    """The id of the sub-agent that made the tool call, if one did."""
    files: tuple[str, ...]
    """The absolute paths that a tool call names. A command's are guessed from its words."""
    is_read: bool
    command: str
    output: str
    """What a command printed, or the error of any tool."""
    failed: bool
    """Claude Code says that the call failed. The other agents only show it in `output`."""
    source: str
    """Why the session starts: startup, resume, fork, clear or compact."""
    continued: bool
    """The turn that stops was itself asked for by a Stop hook."""

    @property
    def listener(self) -> str:
        """Identifies the context that hears the answer. A sub-agent has one of its own."""
        return self.session_id + self.subagent


_KINDS = {
    "SessionStart": EventKind.START,
    "UserPromptSubmit": EventKind.PROMPT,
    "BeforeAgent": EventKind.PROMPT,
    "Stop": EventKind.STOP,
    "AfterAgent": EventKind.STOP,
    "PreCompact": EventKind.WINDING_UP,
    "SessionEnd": EventKind.WINDING_UP,
}
_TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "BeforeTool", "AfterTool")
_READING_TOOLS = ("Read", "read_file")
_SHELL_TOOLS = ("Bash", "run_shell_command")
_COMMAND_WORD = re.compile(r"[\w./~@+-]+")
_MAX_FILES = 30


def parse_event(body: bytes) -> HookEvent | None:
    """The event in a hook's input. None if it is malformed, or is one that we do not handle."""
    try:
        payload = json.loads(decode_saved(body))
    except (ValueError, RecursionError):
        return None
    if not isinstance(payload, dict) or (kind := _kind_of(payload)) is None:
        return None
    folder = _text(payload, "cwd")
    tool = _text(payload, "tool_name")
    command = _text(payload.get("tool_input"), "command") if tool in _SHELL_TOOLS else ""
    files = (_absolute(path, folder) for path in _paths_in(payload, command)[:_MAX_FILES])
    return HookEvent(
        kind=kind,
        name=payload["hook_event_name"],
        agent=_agent_of(payload),
        session_id=_text(payload, "session_id"),
        folder=_absolute(folder, ""),
        transcript=_absolute(_text(payload, "transcript_path"), folder),
        prompt=_text(payload, "prompt"),
        subagent=_text(payload, "agent_id"),
        files=tuple(filter(None, files)),
        is_read=tool in _READING_TOOLS,
        command=command,
        output=_text(payload, "error") or (_output(payload) if command else ""),
        failed=payload["hook_event_name"] == "PostToolUseFailure",
        source=_text(payload, "source"),
        continued=bool(payload.get("stop_hook_active")),
    )


def _kind_of(payload: Json) -> EventKind | None:
    name = _text(payload, "hook_event_name")
    if name in _TOOL_EVENTS:
        return EventKind.TOOL
    if name == "Notification" and _text(payload, "notification_type") == "idle_prompt":
        return EventKind.IDLE
    if name == "PreCompress" and _text(payload, "trigger") == "manual":
        return EventKind.WINDING_UP  # The "auto" one fires on every call to the model.
    return _KINDS.get(name)


def _paths_in(payload: Json, command: str) -> list[str]:
    arguments = payload.get("tool_input")
    if command:
        words = (word[0] for word in _COMMAND_WORD.finditer(command.partition("<<")[0]))
        return [word for word in words if "/" in word or "." in word]
    if _text(payload, "tool_name") == "apply_patch":
        return PATCHED_FILE.findall(_text(arguments, "command"))
    return [_text(arguments, "file_path")]


def _output(payload: Json) -> str:
    """Codex sends a string, and Claude Code and Gemini CLI each an object of their own."""
    parts = (_text(payload.get("tool_response"), key) for key in ("stdout", "stderr", "llmContent"))
    return _text(payload, "tool_response") or "\n".join(filter(None, parts))


def _agent_of(payload: Json) -> str:
    name = os.path.basename(_text(payload, "transcript_path"))
    if name.startswith("rollout-") or "turn_id" in payload:
        return "codex"
    return "gemini" if name.startswith("session-") and "timestamp" in payload else "claude_code"


def _text(fields: object, key: str) -> str:
    value = fields.get(key) if isinstance(fields, dict) else None
    return storable(value) if isinstance(value, str) else ""


def _absolute(path: str, folder: str) -> str | None:
    joined = os.path.join(folder, os.path.expanduser(path) if path[:2] == "~/" else path)
    return os.path.normpath(joined) if path and os.path.isabs(joined) else None
