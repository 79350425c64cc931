"""`uninstall`: show what will go, ask, and take it out."""

import os
from pathlib import Path

from claude_memory import paths
from claude_memory.cli.invoke import call, here
from claude_memory.cli.output import confirm, dim, heading, say, tilde, warn
from claude_memory.cli.setup.views import show_changes
from claude_memory.errors import UserError
from claude_memory.install.connect import Change
from claude_memory.install.delete_profile import purge
from claude_memory.install.disconnect import Disconnection
from claude_memory.install.journal import Ledger
from claude_memory.install.launch import Launch
from claude_memory.install.service_managers import Manager, platform_manager


def run_uninstall(*, purging: bool, yes: bool) -> None:
    """It needs no valid config.toml, and no sound database."""
    data, config = Path(paths.data_folder()), Path(paths.config_file())
    ledger, manager = Ledger.load(data), platform_manager()
    disconnection = Disconnection(Launch.current(), ledger)
    changes = disconnection.changes + _other_changes(ledger, manager)
    if purging:
        deleted = {data: "the whole memory, for good", config: "your settings"}
        changes += [Change(str(path), [what]) for path, what in deleted.items() if path.exists()]
    heading("Will take out" if changes else "Nothing is installed.")
    show_changes(changes)
    if changes:
        confirm("Go ahead?", yes)
    problems = _withdraw_blocks(ledger) + disconnection.apply() + _remove_service(manager)
    for problem in problems:
        warn(problem)
    if problems:
        raise UserError("the rest was taken out, and the data kept: mend that, and run this again")
    if purging:
        _purge(data, config)
    elif data.exists():
        done = "Taken out. " if changes else ""
        say(f"{done}The memory is still in {tilde(str(data))}: `--purge` deletes it.")


def _other_changes(ledger: Ledger, manager: Manager) -> list[Change]:
    changes = [Change(f"{root}/AGENTS.md", ["a block of facts"]) for root in ledger.published]
    service = Change(str(manager.file), [f"{manager.title} service"])
    return [*changes, service] if manager.is_installed else changes


def _withdraw_blocks(ledger: Ledger) -> list[str]:
    failed = {}
    for root in filter(os.path.isdir, ledger.published):
        try:
            call("publish.publish", here(root), target="agents", remove=True)
        except UserError as error:
            failed[root] = str(error)
    ledger.published = list(failed)
    return list(failed.values())


def _remove_service(manager: Manager) -> list[str]:
    try:
        if manager.is_installed:
            manager.uninstall()
    except UserError as error:
        return [str(error)]
    return []


def _purge(data: Path, config: Path) -> None:
    if not data.exists() and not config.exists():
        return
    left = purge(data, config)
    say("The memory is deleted. Close agents that are still open, or they will build it anew.")
    if left:
        say(dim(f"Left in {tilde(str(data))}, as they are not ours: {', '.join(left)}"))
