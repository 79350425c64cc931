"""The record of each agent's delivery channel: a hook, or the MCP instructions.

An agent gets its brief by one channel only, so that no fact reaches the model twice.
"""

import json
import os
from pathlib import Path
from typing import Literal, get_args

from claude_memory.files.disk import is_within, replace_file
from claude_memory.paths import make_private_folder

Channel = Literal["hook", "instructions"]
Records = dict[str, dict[str, Channel]]
"""By agent, then by the project that the record is for."""

PLUGIN = "claude_code_plugin"
EVERYWHERE = "/"
TOOLS_ONLY = ("cline", "hermes", "openclaw")
"""These agents do not show the model an MCP server's instructions."""

_FILE = "channels.json"


def record_channel(
    data: Path, agent: str, channel: Channel | None, project: str | None = None
) -> None:
    """Record an agent's channel.

    None removes the record. Without a project it holds wherever no project's record does.
    """
    records = _load(data)
    own = records.setdefault(agent, {})
    key = os.path.realpath(project or EVERYWHERE)
    if own.get(key) == channel:
        return
    if channel:
        own[key] = channel
    else:
        del own[key]
    if kept := {name: places for name, places in records.items() if places}:
        make_private_folder(data)
        replace_file(data / _FILE, json.dumps(kept, indent=2, sort_keys=True).encode(), 0o600)
    else:
        (data / _FILE).unlink()


def channel_of(data: Path, agent: str | None, folder: str | None) -> Channel | None:
    """None if nothing is recorded: then the instructions carry the brief, and so does a hook.

    `folder` has its links resolved.
    """
    if agent == PLUGIN:
        return "hook"
    own = _load(data).get(agent or "", {})
    here = folder or EVERYWHERE
    return own.get(max((key for key in own if is_within(here, key)), key=len, default=""))


def connected_agents(data: Path) -> list[str]:
    return [agent for agent, own in _load(data).items() if own]


def _load(data: Path) -> Records:
    """A damaged file counts as none, which at worst sends a brief twice. `init` writes it anew."""
    try:
        return {
            agent: {key: channel for key, channel in own.items() if channel in get_args(Channel)}
            for agent, own in json.loads((data / _FILE).read_bytes()).items()
        }
    except (OSError, ValueError, AttributeError, RecursionError):
        return {}
