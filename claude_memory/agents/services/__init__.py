"""The user service, under systemd or launchd."""

import sys

from claude_memory.agents.services.launchd import Launchd
from claude_memory.agents.services.manager import Manager
from claude_memory.agents.services.systemd import Systemd

__all__ = ["ON_DEMAND", "Manager", "platform_manager"]

ON_DEMAND = "an agent's MCP connection starts the service, and it catches up then"


def platform_manager() -> Manager:
    return Launchd() if sys.platform == "darwin" else Systemd()
