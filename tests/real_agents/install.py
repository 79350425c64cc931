"""Installs the clients into the checkout's ignored cache: those that package.json pins or, with
CLIENTS=newest, the newest release of each.
"""

import fcntl
import json
import os
import platform
import subprocess
from datetime import date
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
NEWEST = os.environ.get("CLIENTS") == "newest"
FOLDER = CHECKOUT / ".cache" / ("clients-newest" if NEWEST else "clients")
PROGRAMS = FOLDER / "bin"

_ARCH = "arm64" if platform.machine() == "aarch64" else "x64"
# Install scripts are not run, since some start the client. They would only make these links.
_LINKS = {
    "claude": f"@anthropic-ai/claude-code-linux-{_ARCH}/claude",
    "opencode": f"opencode-linux-{_ARCH}/bin/opencode",
    "opencode2": f"@opencode/cli-linux-{_ARCH}/bin/opencode",
    "codex": ".bin/codex",
    "copilot": ".bin/copilot",
    "gemini": ".bin/gemini",
    "pi": ".bin/pi",
}


def install_clients(environment):
    """`environment` is the machine's own, which tells npm how to reach its registry."""
    pins = _manifest()
    installed = FOLDER / "installed.json"
    PROGRAMS.mkdir(parents=True, exist_ok=True)
    with (FOLDER / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if installed.exists() and installed.read_text() == pins:
            return
        (FOLDER / "package.json").write_text(pins)
        options = ["--ignore-scripts", "--no-audit", "--no-fund", f"--cache={FOLDER}/downloads"]
        verb = "update" if NEWEST else "install"
        subprocess.run(["npm", verb, *options], cwd=FOLDER, env=environment, check=True)
        for name, target in _LINKS.items():
            (PROGRAMS / name).unlink(missing_ok=True)
            (PROGRAMS / name).symlink_to(f"../node_modules/{target}")
        installed.write_text(pins)


def _manifest():
    pinned = Path(__file__).with_name("package.json").read_text()
    if not NEWEST:
        return pinned
    newest = dict.fromkeys(json.loads(pinned)["dependencies"], "*")
    # The date makes tomorrow's run look for releases again.
    return json.dumps({"private": True, "description": str(date.today()), "dependencies": newest})
