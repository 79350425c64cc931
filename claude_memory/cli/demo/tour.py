"""The demo's tour: real commands, run on the bundled history in a temporary home."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from claude_memory.cli.demo.transcripts import write_history
from claude_memory.cli.output import dim, say, styled
from claude_memory.errors import UserError

PROJECT = "/demo/shop"
STOPS = (
    ("Six invented conversations, read as your own would be.", ["ingest"]),
    ("What they established. A musing about MongoDB became no fact.", ["facts"]),
    ("An answer comes with its receipt, and with what it replaced.", ["recall", "which database?"]),
    ("The talk is searchable too.", ["search", "why did we drop Elasticsearch?", "--limit", "2"]),
    ("An agent starts each conversation with this brief.", ["context"]),
)


def give_tour(home: Path) -> None:
    write_history(home)
    for comment, arguments in STOPS:
        say(dim(f"# {comment}"))
        say(styled(f"$ claude-memory {shlex.join(arguments)}", bold=True))
        project = [] if arguments == ["ingest"] else ["--project", PROJECT]
        command = [sys.executable, "-P", "-m", "claude_memory", *arguments, *project]
        if subprocess.run(
            command, env=_terminal_settings() | profile_of(home), cwd=home
        ).returncode:
            raise UserError("the demo could not go on")
        say()


def profile_of(home: Path) -> dict[str, str]:
    return {"HOME": str(home), "CLAUDE_MEMORY_HOME": str(home / "memory")}


def _terminal_settings() -> dict[str, str]:
    """Nothing else is passed on, so no variable can lead the demo to real transcripts."""
    kept = ("PATH", "TERM", "COLUMNS", "NO_COLOR", "LANG", "LC_", "PYTHON", "LD_LIBRARY_PATH")
    return {name: value for name, value in os.environ.items() if name.startswith(kept)}
