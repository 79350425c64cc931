"""Commands that install, check and remove the service and the agents' connections."""

from typing import TYPE_CHECKING, Annotated

import typer

from claude_memory.agents import AGENTS
from claude_memory.cli.invoke import absolute, call
from claude_memory.cli.options import AsJson, DryRun, Yes, examples
from claude_memory.cli.output import dim, emit, say, styled, tilde
from claude_memory.errors import UsageError, UserError
from claude_memory.records.text import Json

if TYPE_CHECKING:
    from claude_memory.install.service_managers import ServiceManager

commands = typer.Typer()
service = typer.Typer(
    help="Drive the background service, through systemd or launchd.",
    epilog=examples("service status", "service restart"),
    no_args_is_help=True,
)
commands.add_typer(service, name="service")

_COLORS = {"ok": "green", "warn": "yellow", "fail": "red"}


@commands.command(epilog=examples("init", "init --dry-run", "init --yes --agent codex --hooks"))
def init(
    agent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help=f"Connect only this one; may be repeated. One of {', '.join(AGENTS)}.",
        ),
    ] = None,
    hooks: Annotated[bool, typer.Option("--hooks", help="Install hooks too.")] = False,
    skill: Annotated[
        bool, typer.Option("--skill", help="Add the skills, and Claude Code's output style.")
    ] = False,
    project: Annotated[
        bool, typer.Option("--project", help="Change this repository's settings, not yours.")
    ] = False,
    no_service: Annotated[
        bool, typer.Option("--no-service", help="Let agents start the service on demand.")
    ] = False,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="claude", help="Have Claude Code learn from the history. This spends tokens."
        ),
    ] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Install the service, connect your agents, and read their history."""
    from claude_memory.cli.setup.init import InitOptions, run_init

    if model not in (None, "claude"):
        raise UsageError("--model takes claude: set other back ends under [model] in config.toml")
    options = InitOptions(
        model=model is not None,
        agents=agent or [],
        hooks=hooks,
        skill=skill,
        project=project,
        no_service=no_service,
        dry_run=dry_run,
        yes=yes,
    )
    run_init(options)


@commands.command(epilog=examples("uninstall", "uninstall --purge"))
def uninstall(
    purge: Annotated[
        bool, typer.Option("--purge", help="Delete the memory and config.toml too.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Take out all that init put in."""
    from claude_memory.cli.setup.uninstall import run_uninstall

    run_uninstall(purging=purge, yes=yes)


@commands.command(epilog=examples("doctor", "doctor --json"))
def doctor(as_json: AsJson = False) -> None:
    """Check the set-up, and give the fix for each failure. Exits 1 if there is one."""
    from claude_memory.install.doctor.run import run_checks

    def show(result: Json) -> None:
        width = max(len(check["name"]) for check in result["checks"])
        for check in result["checks"]:
            verdict = styled(f"{check['status']:4}", _COLORS[check["status"]])
            say(verdict, f"{check['name']:{width}}", check["detail"], hang=width + 6)
            if check["fix"]:
                say(dim("Fix:"), check["fix"], indent=width + 6)

    checks = [check._asdict() for check in run_checks(call, absolute("."))]
    healthy = all(check["status"] != "fail" for check in checks)
    emit({"ok": healthy, "checks": checks}, as_json, show)
    raise typer.Exit(0 if healthy else 1)


@service.command("install", epilog=examples("service install"))
def install_service() -> None:
    """Install the service, start it, and have it start at each login."""
    from claude_memory.install.launch import Launch
    from claude_memory.settings import load_settings

    load_settings()
    manager = _manager(installed=False)
    manager.install(Launch.current())
    say(f"Installed {tilde(str(manager.file))}, and started it.")


@service.command(epilog=examples("service start"))
def start() -> None:
    """Start the installed service."""
    _manager().start()
    say("Started.")


@service.command(epilog=examples("service stop"))
def stop() -> None:
    """Stop it until the next login. It catches up later: to keep talk out, use pause."""
    _manager().stop()
    say("Stopped.")


@service.command(epilog=examples("service restart"))
def restart() -> None:
    """Stop it, and start it again."""
    _manager().restart()
    say("Restarted.")


@service.command(epilog=examples("service status"))
def status(as_json: AsJson = False) -> None:
    """Show what the service manager says. Exits 1 unless the service runs under it."""
    from claude_memory.install.service_managers import ON_DEMAND, platform_manager

    def show(result: Json) -> None:
        if not result["manager"]:
            say(f"No service manager answers: {ON_DEMAND}.")
        elif not result["installed"]:
            say("Not installed: `claude-memory service install` does that.")
        else:
            state = "Running" if result["running"] else "Not running"
            say(f"{state} under {result['manager']}, from {tilde(result['file'])}.")

    manager = platform_manager()
    result = {
        "manager": manager.title if manager.is_available() else None,
        "installed": manager.is_installed,
        "running": manager.is_installed and manager.is_running(),
        "file": str(manager.file),
    }
    emit(result, as_json, show)
    raise typer.Exit(0 if result["running"] else 1)


@service.command("uninstall", epilog=examples("service uninstall"))
def uninstall_service() -> None:
    """Stop the service and remove it. Agents stay connected, and start it on demand."""
    from claude_memory.install.service_managers import platform_manager

    manager = platform_manager()
    if manager.is_installed:
        manager.uninstall()
        say(f"Removed {tilde(str(manager.file))}.")
    else:
        say("The service is not installed.")


def _manager(*, installed: bool = True) -> "ServiceManager":
    from claude_memory.install.service_managers import ON_DEMAND, platform_manager

    manager = platform_manager()
    if not manager.is_available():
        raise UserError(f"no service manager answers ({manager.title} was tried), so {ON_DEMAND}")
    if installed and not manager.is_installed:
        raise UserError("the service is not installed: run `claude-memory service install`")
    return manager
