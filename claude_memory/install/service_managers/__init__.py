"""The user service, under systemd or launchd."""

import sys

from claude_memory.install.service_managers.base import ServiceManager
from claude_memory.install.service_managers.launchd import Launchd
from claude_memory.install.service_managers.systemd import Systemd

__all__ = ["ON_DEMAND", "ServiceManager", "platform_manager"]

ON_DEMAND = "an agent's MCP connection starts the service, and it catches up then"


def platform_manager() -> ServiceManager:
    return Launchd() if sys.platform == "darwin" else Systemd()
