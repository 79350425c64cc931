"""The interface and the shared logic of the service managers, systemd and launchd."""

import hashlib
import os
import shutil
import subprocess
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from claude_memory.errors import UserError
from claude_memory.files.disk import replace_file
from claude_memory.install.config_files.document import contents
from claude_memory.install.launch import Launch
from claude_memory.paths import HOME_VARIABLE, NAME, data_folder

TIMEOUT_SECONDS = 330
"""A little longer than the unit allows for a start, which may migrate the database."""


class ServiceManager(ABC):
    """Installs, starts and stops the user service of the current profile."""

    title: ClassVar[str]
    tool: ClassVar[str]

    def __init__(self) -> None:
        digest = hashlib.sha256(os.fsencode(os.path.realpath(data_folder()))).hexdigest()
        self.name = f"{NAME}-{digest[:8]}" if os.environ.get(HOME_VARIABLE) else NAME

    @property
    @abstractmethod
    def file(self) -> Path: ...

    @abstractmethod
    def definition(self, launch: Launch) -> bytes: ...

    @abstractmethod
    def is_available(self) -> bool: ...

    @abstractmethod
    def is_running(self) -> bool: ...

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def stop(self) -> None: ...

    @abstractmethod
    def _enable(self) -> None:
        """Reload the service definition, and have the service start at each login."""

    @abstractmethod
    def _disable(self) -> None: ...

    @property
    def is_installed(self) -> bool:
        return self.file.exists()

    def is_current(self, launch: Launch) -> bool:
        return contents(str(self.file)) == self.definition(launch)

    def install(self, launch: Launch) -> None:
        """Write the definition and restart the service, unless it is current and running."""
        if not self.is_current(launch):
            replace_file(self.file, self.definition(launch), 0o644)
        elif self.is_running():
            return
        self._enable()
        self.restart()

    def restart(self) -> None:
        self.stop()
        self.start()

    def uninstall(self) -> None:
        with suppress(UserError):  # The manager may be absent, or may never have loaded it.
            self.stop()
            self._disable()
        if self.is_running():
            raise UserError(
                f"{self.title} did not stop the service: try `claude-memory service stop`"
            )
        self.file.unlink(missing_ok=True)

    def _run(self, *arguments: str) -> str:
        command = f"`{self.tool} {' '.join(arguments)}`"
        search = os.pathsep.join((os.environ.get("PATH", ""), os.defpath))
        if not (program := shutil.which(self.tool, path=search)):
            raise UserError(f"{self.tool} was not found")
        try:
            done = subprocess.run(
                [program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise UserError(f"{command} did not finish") from None
        if done.returncode:
            raise UserError(f"{command} failed: {done.stderr.strip() or done.returncode}")
        return done.stdout

    def _try_run(self, *arguments: str) -> str | None:
        """Run the manager's tool and return its output, or None if it fails."""
        with suppress(UserError):
            return self._run(*arguments)
        return None
