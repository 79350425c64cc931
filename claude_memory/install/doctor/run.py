"""Runs every check. One that cannot be made becomes a failure, and the others still run."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from claude_memory.errors import UserError
from claude_memory.install.doctor import health, machine, redaction, registrations, sync, team
from claude_memory.install.doctor.check import Check
from claude_memory.install.doctor.health import Call
from claude_memory.settings import load_settings


def run_checks(call: Call, folder: str) -> Iterator[Check]:
    """`call` performs an operation, and `folder` is the project to look at."""
    try:
        settings = load_settings()
    except UserError as error:
        yield Check("settings", "fail", str(error), "correct that, and run `doctor` again")
        return
    yield Check("settings", "ok", str(settings.config_file))
    groups: dict[str, Callable[[], Iterable[Check]]] = {
        "database": partial(health.database, call, settings),
        "status": partial(health.state, call),
        "snapshot": partial(health.snapshots, call, folder),
        "secrets": partial(redaction.stored_secrets, call),
        "agents": partial(registrations.agents, settings, folder),
        "sync": partial(sync.devices, call, settings),
        "team": partial(team.projects, call, settings),
        "watches": partial(machine.watches, settings),
        "data folder": partial(machine.data_folder, settings.data),
    }
    for name, checks in groups.items():
        try:
            yield from checks()
        except (UserError, OSError) as error:
            yield Check(name, "fail", str(error), "correct that, and run `doctor` again")
