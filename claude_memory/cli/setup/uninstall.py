"""`uninstall`: show what will go, ask, and take it out."""

import os
from pathlib import Path

from claude_memory import paths
from claude_memory.cli.invoke import call, caller_here
from claude_memory.cli.output import confirm, dim, heading, say, tilde, warn
from claude_memory.cli.setup.views import show_changes
from claude_memory.contracts.publish import PUBLISH
from claude_memory.errors import UserError
from claude_memory.install.connect import FileChange
from claude_memory.install.delete_profile import delete_profile
from claude_memory.install.disconnect import DisconnectPlan
from claude_memory.install.journal import InstallJournal
from claude_memory.install.launch import Launch
from claude_memory.install.service_managers import ServiceManager, platform_manager


def run_uninstall(*, purging: bool, yes: bool) -> None:
    """It needs no valid config.toml, and no sound database."""
    data, config = Path(paths.data_folder()), Path(paths.config_file())
    journal, manager = InstallJournal.load(data), platform_manager()
    disconnection = DisconnectPlan(Launch.current(), journal)
    changes = disconnection.changes + _other_changes(journal, manager)
    if purging:
        deleted = {data: "the whole memory, for good", config: "your settings"}
        changes += [
            FileChange(str(path), [what]) for path, what in deleted.items() if path.exists()
        ]
    heading("Will take out" if changes else "Nothing is installed.")
    show_changes(changes)
    if changes:
        confirm("Go ahead?", yes)
    problems = _withdraw_blocks(journal) + disconnection.apply() + _remove_service(manager)
    for problem in problems:
        warn(problem)
    if problems:
        raise UserError("the rest was taken out, and the data kept: mend that, and run this again")
    if purging:
        _purge(data, config)
    elif data.exists():
        done = "Taken out. " if changes else ""
        say(f"{done}The memory is still in {tilde(str(data))}: `--purge` deletes it.")


def _other_changes(journal: InstallJournal, manager: ServiceManager) -> list[FileChange]:
    changes = [FileChange(f"{root}/AGENTS.md", ["a block of facts"]) for root in journal.published]
    service = FileChange(str(manager.file), [f"{manager.title} service"])
    return [*changes, service] if manager.is_installed else changes


def _withdraw_blocks(journal: InstallJournal) -> list[str]:
    failed = {}
    for root in filter(os.path.isdir, journal.published):
        try:
            call(PUBLISH, caller_here(root), target="agents", remove=True)
        except UserError as error:
            failed[root] = str(error)
    journal.published = list(failed)
    return list(failed.values())


def _remove_service(manager: ServiceManager) -> list[str]:
    try:
        if manager.is_installed:
            manager.uninstall()
    except UserError as error:
        return [str(error)]
    return []


def _purge(data: Path, config: Path) -> None:
    if not data.exists() and not config.exists():
        return
    left = delete_profile(data, config)
    say("The memory is deleted. Close agents that are still open, or they will build it anew.")
    if left:
        say(dim(f"Left in {tilde(str(data))}, as they are not ours: {', '.join(left)}"))
