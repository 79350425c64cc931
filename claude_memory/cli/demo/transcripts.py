"""Writes the bundled history as Claude Code would have."""

import json
import tomllib
import uuid
from collections.abc import Iterator
from pathlib import Path

from claude_memory.records.text import Json
from claude_memory.records.times import DAY, MINUTE, now, to_iso


def write_history(home: Path) -> None:
    folder = home / ".claude" / "projects" / "demo"
    folder.mkdir(parents=True)
    history = tomllib.loads(Path(__file__).with_name("history.toml").read_text(encoding="utf-8"))
    for session in history["sessions"]:
        session_id = _id(session["title"])
        lines = (json.dumps(record) + "\n" for record in _records(session, session_id))
        (folder / f"{session_id}.jsonl").write_text("".join(lines))


def _records(session: Json, session_id: str) -> Iterator[Json]:
    start = now() - session["days_ago"] * DAY
    steps = (
        step
        for number, turn in enumerate(session["turns"])
        for step in _steps(turn, session["project"], _id(session_id, "call", number))
    )
    for number, (role, content) in enumerate(steps):
        typed = role == "user" and isinstance(content, str)
        yield {
            "type": role,
            "uuid": _id(session_id, number),
            "parentUuid": _id(session_id, number - 1) if number else None,
            "sessionId": session_id,
            "timestamp": to_iso(start + number * MINUTE),
            "cwd": session["project"],
            "gitBranch": session["branch"],
            "message": {"role": role, "content": content},
            **({"origin": {"kind": "human"}, "promptSource": "typed"} if typed else {}),
        }
    yield {"type": "ai-title", "sessionId": session_id, "aiTitle": session["title"]}


def _steps(turn: Json, project: str, call_id: str) -> list[tuple[str, object]]:
    if "user" in turn:
        return [("user", turn["user"])]
    if "assistant" in turn:
        return [("assistant", [{"type": "text", "text": turn["assistant"]}])]
    call = (
        {"name": "Bash", "input": {"command": turn["run"]}}
        if "run" in turn
        else {"name": "Edit", "input": {"file_path": f"{project}/{turn['edit']}"}}
    )
    result = {"content": turn.get("error", ""), "is_error": "error" in turn}
    return [
        ("assistant", [{"type": "tool_use", "id": call_id, **call}]),
        ("user", [{"type": "tool_result", "tool_use_id": call_id, **result}]),
    ]


def _id(*parts: object) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, repr(parts)))
