"""The service as a launchd agent."""

import os
import plistlib
import time
from pathlib import Path

from claude_memory.files.bundled import bundled_folder
from claude_memory.install.launch import Launch
from claude_memory.install.service_managers.base import ServiceManager

UNLOAD_TIMEOUT_SECONDS = 35
POLL_SECONDS = 0.1


class Launchd(ServiceManager):
    """Manages the service as a launchd agent, through `launchctl`."""

    title = "launchd"
    tool = "launchctl"

    @property
    def file(self) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{self.name}.plist"

    def definition(self, launch: Launch) -> bytes:
        job = plistlib.loads((bundled_folder("launchd") / "claude-memory.plist").read_bytes())
        job["ProgramArguments"][0] = launch.program
        return plistlib.dumps(job | {"Label": self.name, "EnvironmentVariables": launch.env})

    def is_available(self) -> bool:
        """Whether the user's `gui` domain exists, which takes a graphical login."""
        return self._try_run("print", self._domain) is not None

    def is_running(self) -> bool:
        return "state = running" in (self._try_run("print", self._job) or "")

    def start(self) -> None:
        if self._is_loaded():
            self._run("kickstart", self._job)
        else:
            self._run("bootstrap", self._domain, str(self.file))

    def stop(self) -> None:
        if self._is_loaded():
            self._run("bootout", self._job)
        # `bootout` returns early, and `bootstrap` fails until the job has really gone.
        deadline = time.monotonic() + UNLOAD_TIMEOUT_SECONDS
        while self._is_loaded() and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)

    def _enable(self) -> None:
        self._run("enable", self._job)

    def _disable(self) -> None:
        """Do nothing: removing the file is enough, and `launchctl disable` would outlive it."""

    def _is_loaded(self) -> bool:
        return self._try_run("print", self._job) is not None

    @property
    def _domain(self) -> str:
        return f"gui/{os.getuid()}"

    @property
    def _job(self) -> str:
        return f"{self._domain}/{self.name}"
