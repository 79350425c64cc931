"""The service as a systemd user unit."""

import os
import re
from pathlib import Path

from claude_memory.errors import UserError
from claude_memory.files.bundled import bundled_folder
from claude_memory.install.launch import Launch
from claude_memory.install.service_managers.base import ServiceManager

BACKOFF_SINCE_VERSION = 254

_TEMPLATE_PROGRAM = "%h/.local/bin/claude-memory"
# The delay never shrinks again within a login, so its limit is low.
_BACKOFF = "RestartSteps=6\nRestartMaxDelaySec=60\n"


class Systemd(ServiceManager):
    """Manages the service as a systemd user unit, through `systemctl --user`."""

    title = "systemd"
    tool = "systemctl"

    @property
    def file(self) -> Path:
        base = os.environ.get("XDG_CONFIG_HOME", "")
        config = Path(base) if os.path.isabs(base) else Path.home() / ".config"
        return config / "systemd" / "user" / f"{self.name}.service"

    def definition(self, launch: Launch) -> bytes:
        version = re.search(r"\d+", self._try_run("--version") or "")
        return os.fsencode(unit(launch, int(version[0]) if version else 0))

    def is_available(self) -> bool:
        return self._try_run("--user", "show-environment") is not None

    def is_running(self) -> bool:
        return self._try_run("--user", "is-active", self.file.name) is not None

    def start(self) -> None:
        # Lifts the start limit, if it was hit.
        self._try_run("--user", "reset-failed", self.file.name)
        self._run("--user", "start", self.file.name)

    def stop(self) -> None:
        self._run("--user", "stop", self.file.name)

    def uninstall(self) -> None:
        super().uninstall()
        (self.file.parent / "default.target.wants" / self.file.name).unlink(missing_ok=True)
        self._try_run("--user", "daemon-reload")

    def _enable(self) -> None:
        # By its path, as the manager may not share this shell's XDG_CONFIG_HOME.
        self._run("--user", "enable", str(self.file))
        self._run("--user", "daemon-reload")

    def _disable(self) -> None:
        self._run("--user", "disable", self.file.name)


def unit(launch: Launch, version: int) -> str:
    for text in (launch.program, *launch.env.values()):
        if re.search(r"[\x00-\x1f]", text):
            raise UserError(f"a systemd unit cannot name {text!r}: it has a control character")
    program = _quoted(launch.program)
    if re.search(r"""['"\\$]""", launch.program):  # systemd allows these only in arguments.
        program = f"/usr/bin/env {program.replace('$', '$$')}"
    variables = "".join(f"Environment={_quoted(f'{k}={v}')}\n" for k, v in launch.env.items())
    backoff = _BACKOFF if version >= BACKOFF_SINCE_VERSION else ""
    return (
        (bundled_folder("systemd") / "claude-memory.service")
        .read_text("utf-8")
        .replace(f"ExecStart={_TEMPLATE_PROGRAM}", f"{variables}ExecStart={program}")
        .replace(f"={_TEMPLATE_PROGRAM}", f"={launch.program.replace('%', '%%')}")
        .replace("\nRestartSec=", f"\n{backoff}RestartSec=")
    )


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
