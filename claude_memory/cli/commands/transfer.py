"""The `export` and `import` commands."""

import sys
from typing import Annotated

import typer

from claude_memory.cli.invoke import absolute, call, caller_everywhere, caller_here
from claude_memory.cli.options import AllAsUsual, AsJson, DryRun, OnlyProject, examples
from claude_memory.cli.output import dim, emit, fail_if_any, plural, say, tilde
from claude_memory.cli.streams import discard_output
from claude_memory.contracts.transfer import IMPORT, ImportResult

commands = typer.Typer()

_FORMATS = {
    "export": "an export",
    "claude_mem": "claude-mem's database",
    "ruby_gem": "a database of the claude_memory gem",
    "markdown": "Markdown memory",
}
_REASONS = {
    "already_held": "already here",
    "purged": "purged earlier",
    "aged": "removed by retention",
    "excluded": "shut out by capture.exclude",
    "paused": "said while capture was paused",
    "withheld": "about a session of which a part was purged or private",
    "open_pause": "pause that had not ended",
    "empty": "empty, or private throughout",
    "too_long": "too long for a fact",
    "bad_tag": "with a [project:name] tag that cannot be read",
    "index_line": "only pointing to a file that was read",
    "incomplete": "with no time, session or text",
    "dropped_guess": "guessed by the gem, and dropped by it since",
    "raw_log": "raw transcript chunks (`ingest` reads transcripts)",
}


@commands.command(epilog=examples("export > memory.jsonl", "export --project . > shop.jsonl"))
def export(project: OnlyProject = None, all_projects: AllAsUsual = False) -> None:
    """Print all that is stored, as JSON Lines."""
    from claude_memory.service.context import Caller
    from claude_memory.service.export import run_export

    try:
        run_export(Caller(**caller_everywhere(project, all_projects)), sys.stdout.buffer)
        sys.stdout.flush()
    except BrokenPipeError:
        discard_output()


@commands.command(
    "import",
    epilog=examples(
        "import memory.jsonl",
        "import ~/.claude-mem/claude-mem.db --dry-run",
        "import ~/.claude/projects",
    ),
)
def import_(
    path: Annotated[str, typer.Argument(metavar="PATH", help="A file, or a folder of Markdown.")],
    project: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="The project of untagged Markdown, or of a gem's facts."),
    ] = None,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Merge in an export, another tool's memory, or Markdown."""
    result = call(
        IMPORT,
        caller_here(project),
        doing="Importing",
        path=absolute(path),
        project=project and absolute(project),
        dry_run=dry_run,
    )
    emit(result, as_json, _show_import)
    fail_if_any(result["problems"])


def _show_import(result: ImportResult) -> None:
    found = ", ".join(f"{kind} {count:,}" for kind, count in result["found"].items())
    say(f"Read {_FORMATS[result['format']]}.", dim(f"({found})") if found else "")
    statuses = ", ".join(f"{count:,} {name}" for name, count in result["facts_by_status"].items())
    facts = plural(result["facts"], "fact") + (f" ({statuses})" if statuses else "")
    added, erased = ("Would add", "Would erase") if result["dry_run"] else ("Added", "Erased")
    say(f"{added} {plural(result['messages'], 'message')} and {facts}.")
    if result["erased"]:
        say(f"{erased} {plural(result['erased'], 'record')} that the other profile had purged.")
    for reason, count in result["skipped"].items():
        say(f"Skipped {count:,}: {_REASONS[reason]}.")
    if matched := [root for root in result["projects"] if root not in result["unmatched_projects"]]:
        say("Projects:", ", ".join(map(tilde, matched)))
    if result["unmatched_projects"]:
        say("Kept as projects of their own, since no folder here matches them:")
        for root in result["unmatched_projects"]:
            say(tilde(root), indent=2)
        say(dim("`claude-memory projects merge` joins one to a project that you name."))
