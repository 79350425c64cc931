"""The demo's tour: real commands, run on the bundled history in a temporary home."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from claude_memory.cli.demo.transcripts import write_history
from claude_memory.cli.output import dim, say, styled
from claude_memory.errors import UserError

PROJECT = "/demo/shop"
WITHOUT_MODEL = (
    ("Six invented conversations, read as your own would be, with no model.", ["ingest"]),
    ("What they established. A musing about MongoDB became no fact.", ["facts"]),
    ("An answer comes with its receipt, and with what it replaced.", ["recall", "which database?"]),
    ("The talk is searchable too.", ["search", "why did we drop Elasticsearch?", "--limit", "2"]),
    ("An agent starts each conversation with this brief.", ["context"]),
)
WITH_MODEL = (
    (
        "Now with a model. None is called: this is a recorded answer to `distill --next`.",
        ["distill", "--answer", "recorded_answer.json"],
    ),
    ("It also caught a correction that was put as a question, and an aside.", ["facts"]),
)


def give_tour(home: Path) -> None:
    write_history(home)
    for comment, arguments in WITHOUT_MODEL:
        _show(home, comment, arguments)
    _write_recorded_answer(home)
    for comment, arguments in WITH_MODEL:
        _show(home, comment, arguments)


def _show(home: Path, comment: str, arguments: list[str]) -> None:
    say(dim(f"# {comment}"))
    say(styled(f"$ claude-memory {shlex.join(arguments)}", bold=True))
    _run(home, arguments)
    say()


def _write_recorded_answer(home: Path) -> None:
    """Copy the recorded answer into the home, with the id of this run's request."""
    request = json.loads(_run(home, ["distill", "--next", "--json"], subprocess.PIPE))["request"]
    recorded = Path(__file__).with_name("recorded_answer.json")
    answer = json.loads(recorded.read_bytes()) | {"request": request["id"]}
    (home / recorded.name).write_text(json.dumps(answer), encoding="utf-8")


def _run(home: Path, arguments: list[str], stdout: int | None = None) -> bytes:
    project = [] if arguments == ["ingest"] else ["--project", PROJECT]
    command = [sys.executable, "-P", "-m", "claude_memory", *arguments, *project]
    environment = _terminal_settings() | profile_of(home)
    done = subprocess.run(command, env=environment, cwd=home, stdout=stdout)
    if done.returncode:
        raise UserError("the demo could not go on")
    return done.stdout


def profile_of(home: Path) -> dict[str, str]:
    return {"HOME": str(home), "CLAUDE_MEMORY_HOME": str(home / "memory")}


def _terminal_settings() -> dict[str, str]:
    """Nothing else is passed on, so no variable can lead the demo to real transcripts."""
    kept = ("PATH", "TERM", "COLUMNS", "NO_COLOR", "LANG", "LC_", "PYTHON", "LD_LIBRARY_PATH")
    return {name: value for name, value in os.environ.items() if name.startswith(kept)}
