"""Prints suggested joins of projects, with their evidence."""

from collections.abc import Sequence

from claude_memory.cli.output import dim, heading, plural, say, tilde
from claude_memory.contracts.projects import SuggestionJson


def show_suggestions(
    found: Sequence[SuggestionJson], limit: int | None = None, *, hint: bool = True
) -> None:
    heading("Probably one project")
    shown = found[:limit]
    for one in shown:
        sessions = plural(one["sessions"], "session")
        say(f"{tilde(one['source'])} ({sessions}) -> {tilde(one['target'])}", indent=2)
        say(dim("; ".join(one["evidence"])), indent=4)
    if more := len(found) - len(shown):
        say(f"and {more} more: `claude-memory projects suggest` lists them.", indent=2)
    if hint:
        say("`claude-memory projects merge --suggested` joins them.")
