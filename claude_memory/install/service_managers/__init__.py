"""The user service, under systemd or launchd."""

import sys

from claude_memory.install.service_managers.base import Manager
from claude_memory.install.service_managers.launchd import Launchd
from claude_memory.install.service_managers.systemd import Systemd

__all__ = ["ON_DEMAND", "Manager", "platform_manager"]

ON_DEMAND = "an agent's MCP connection starts the service, and it catches up then"


def platform_manager() -> Manager:
    return Launchd() if sys.platform == "darwin" else Systemd()
