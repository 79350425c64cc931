"""The hook events of Claude Code, Codex and Gemini CLI, in one shape."""

import json
import os
from dataclasses import dataclass
from enum import Enum, auto

from claude_memory.records.text import Json, decode_saved, storable


class EventKind(Enum):
    """The point in a session at which a hook fires, whatever its agent calls the event."""

    START = auto()
    PROMPT = auto()
    FILE_READ = auto()
    STOP = auto()
    WINDING_UP = auto()
    """The conversation ends, or is about to be compacted."""
    IDLE = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class HookEvent:
    """A hook's input, with the same fields for every agent."""

    moment: EventKind
    name: str
    agent: str
    """As the event's own shape tells it."""
    session_id: str
    folder: str | None
    transcript: str | None
    prompt: str
    file: str | None
    source: str
    """Why the session starts: startup, resume, fork, clear or compact."""
    continued: bool
    """The turn that stops was itself asked for by a Stop hook."""


_MOMENTS = {
    "SessionStart": EventKind.START,
    "UserPromptSubmit": EventKind.PROMPT,
    "BeforeAgent": EventKind.PROMPT,
    "Stop": EventKind.STOP,
    "AfterAgent": EventKind.STOP,
    "PreCompact": EventKind.WINDING_UP,
    "SessionEnd": EventKind.WINDING_UP,
}
_TOOL_EVENTS = ("PreToolUse", "PostToolUse", "BeforeTool", "AfterTool")
_READING_TOOLS = ("Read", "read_file")


def parse_event(body: bytes) -> HookEvent | None:
    """The event in a hook's input. None if it is malformed, or is one that we do not handle."""
    try:
        payload = json.loads(decode_saved(body))
    except (ValueError, RecursionError):
        return None
    if not isinstance(payload, dict) or (moment := _moment_of(payload)) is None:
        return None
    folder = _text(payload, "cwd")
    return HookEvent(
        moment=moment,
        name=payload["hook_event_name"],
        agent=_agent_of(payload),
        session_id=_text(payload, "session_id"),
        folder=_absolute(folder, ""),
        transcript=_absolute(_text(payload, "transcript_path"), folder),
        prompt=_text(payload, "prompt"),
        file=_absolute(_text(payload.get("tool_input"), "file_path"), folder),
        source=_text(payload, "source"),
        continued=bool(payload.get("stop_hook_active")),
    )


def _moment_of(payload: Json) -> EventKind | None:
    name = _text(payload, "hook_event_name")
    if name in _TOOL_EVENTS and _text(payload, "tool_name") in _READING_TOOLS:
        return EventKind.FILE_READ
    if name == "Notification" and _text(payload, "notification_type") == "idle_prompt":
        return EventKind.IDLE
    if name == "PreCompress" and _text(payload, "trigger") == "manual":
        return EventKind.WINDING_UP  # The "auto" one fires on every call to the model.
    return _MOMENTS.get(name)


def _agent_of(payload: Json) -> str:
    name = os.path.basename(_text(payload, "transcript_path"))
    if name.startswith("rollout-") or "turn_id" in payload:
        return "codex"
    return "gemini" if name.startswith("session-") and "timestamp" in payload else "claude_code"


def _text(fields: object, key: str) -> str:
    value = fields.get(key) if isinstance(fields, dict) else None
    return storable(value) if isinstance(value, str) else ""


def _absolute(path: str, folder: str) -> str | None:
    joined = os.path.join(folder, os.path.expanduser(path))
    return os.path.normpath(joined) if path and os.path.isabs(joined) else None
