"""Runs an operation: in the service if it answers, else in this process."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from claude_memory import __version__
from claude_memory.cli.output import aside
from claude_memory.client.operations import call_service
from claude_memory.client.wire import NoServiceError
from claude_memory.contracts.operation import CallerFields, Operation, Result
from claude_memory.contracts.projects import LIST_PROJECTS
from claude_memory.contracts.service import GIVE_WAY
from claude_memory.errors import UsageError, UserError
from claude_memory.records.text import Json

Report = Callable[[int, int], None]

LOCK_TIMEOUT_SECONDS = 60
LOCK_RETRY_SECONDS = 0.05
LOCK_SILENCE_SECONDS = 2


def caller_here(project: str | None = None, all_projects: bool = False) -> CallerFields:
    """The caller of a command that acts on the current folder's project unless told otherwise."""
    folder = absolute(".") if project is None else project_folder(project)
    return {"folder": folder, "all_projects": all_projects}


def caller_everywhere(project: str | None = None, all_projects: bool = False) -> CallerFields:
    """The caller of a command that takes in every project unless it is given one."""
    return {"all_projects": True} if project is None or all_projects else caller_here(project)


def project_folder(name: str) -> str:
    """A mistyped relative path lies inside the current project, and must not be taken for it."""
    if not name:
        raise UsageError("the project's folder is empty: name one, such as .")
    folder = absolute(name)
    if os.path.isdir(folder) or name.startswith(("/", "~")):
        return folder
    roots = {project["root"] for project in call(LIST_PROJECTS)["projects"]}
    for known in (name, folder):
        if known in roots:
            return known
    raise UserError(f"{name} is no folder and no known project: see `claude-memory projects`")


def absolute(path: str) -> str:
    try:
        return os.path.abspath(os.path.expanduser(path))
    except FileNotFoundError:
        raise UserError("the current folder no longer exists") from None


def call(
    operation: Operation[Result],
    caller: CallerFields | None = None,
    /,
    *,
    doing: str = "",
    **arguments: object,
) -> Result:
    """Run an operation. With `doing`, a terminal shows a progress bar under that label."""
    from claude_memory.settings import load_settings

    load_settings()  # The service would go on with its old settings, and hide a mistake in them.
    who: CallerFields = {**(caller or {}), "request_id": os.urandom(8).hex()}
    start, is_explained = time.monotonic(), False
    with _explained_interrupt(), _progress_bar(doing) as report:
        while True:
            try:
                return call_service(operation, arguments, who, report)
            except NoServiceError as error:
                silence = _silence() if isinstance(error.__cause__, TimeoutError) else None
            except UserError as error:
                _raise_unless_service_gives_way(error)
                silence = None
            from claude_memory.store.lock import LockedError

            try:
                result = _call_alone(operation, arguments, who, report)
            except LockedError as error:
                if time.monotonic() > start + LOCK_TIMEOUT_SECONDS:
                    raise UserError(silence or str(error)) from error
            else:
                if silence and isinstance(problems := result.get("problems"), list):
                    problems.append(silence)
                return result
            if not is_explained and time.monotonic() > start + LOCK_SILENCE_SECONDS:
                aside(f"Waiting: {silence or 'another claude-memory command is writing'}.")
                is_explained = True
            time.sleep(LOCK_RETRY_SECONDS)


def _raise_unless_service_gives_way(error: UserError) -> None:
    """The error may only mean that the service is of another version."""
    try:
        service = call_service(GIVE_WAY, {"to_version": __version__})
    except NoServiceError:
        raise error from None
    except UserError:  # It has mixed its own modules with those of a release installed since.
        raise _outdated(error) from None
    if service.get("version") == __version__:
        raise error
    if not service["gives_way"]:
        raise _outdated(error)


def _outdated(error: UserError) -> UserError:
    fix = "restart it, as with `claude-memory service restart`"
    return type(error)(f"{_the_service()} is of another version: {fix}. It answered: {error}")


def _silence() -> str:
    return f"{_the_service()} does not answer: restart it, or kill it"


def _the_service() -> str:
    from claude_memory.settings import load_settings
    from claude_memory.store.lock import holder

    return f"the service{holder(load_settings().data)}"


def _call_alone(
    operation: Operation[Result], arguments: Json, who: CallerFields, report: Report
) -> Result:
    import anyio

    from claude_memory.service.context import Caller, open_memory
    from claude_memory.service.dispatch import perform

    async def run() -> Result:
        async with open_memory() as memory:
            return await perform(memory, Caller(**who, report=report), operation, arguments)

    return anyio.run(run)


@contextmanager
def _explained_interrupt() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        aside("Interrupted. A change that had begun may still take effect.")
        raise


@contextmanager
def _progress_bar(label: str) -> Iterator[Report]:
    if not label or not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True)
    task = bar.add_task(label, total=None)
    with bar:
        yield lambda done, total: bar.update(task, completed=done, total=total)
