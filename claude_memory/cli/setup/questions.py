"""The choices that `init` puts to a person at a terminal. No flag answers them with yes."""

import os
import re

import typer

from claude_memory.cli.invoke import absolute
from claude_memory.cli.output import ask, dim, heading, plural, say, say_unbroken, tilde, warn
from claude_memory.files.extras import install_command, missing_libraries
from claude_memory.install.save_settings import save_settings
from claude_memory.settings import Settings

MAX_LISTED = 30


def ask_yes_or_no(question: str) -> bool:
    return _answer(f"{question} [y/N]").lower() in ("y", "yes")


def show_projects(projects: list[tuple[str, int]]) -> list[str]:
    """Returns the roots that it gave a number."""
    roots = [root for root, _ in projects[:MAX_LISTED]]
    if roots:
        heading("Projects")
    for number, (root, sessions) in enumerate(projects[:MAX_LISTED], 1):
        say(f"{number:3}", tilde(root), dim(f"({plural(sessions, 'session')})"))
    if more := len(projects) - len(roots):
        say(dim(f"and {more:,} more"), indent=4)
    return roots


def choose_exclusions(roots: list[str]) -> list[str]:
    while roots:
        answer = _answer("Never read which? Numbers, or folders such as ~/clients. [none]")
        try:
            return exclusions_in(answer, roots)
        except ValueError as error:
            warn(str(error))
    return []


def exclusions_in(answer: str, roots: list[str]) -> list[str]:
    """Commas part the items, and spaces do too, except inside a folder's name."""
    if answer.lower() in ("", "none", "n", "no"):
        return []
    patterns = []
    for item in filter(None, re.split(r"\s*,\s*|\s+(?=~/|/)", answer)):
        if item.startswith(("~", "/", "./", "../")):
            if not (os.path.isdir(folder := absolute(item)) or folder in roots or "*" in item):
                raise ValueError(f"{item} is not a folder: part the items with commas")
            patterns.append(tilde(folder))
            continue
        for word in item.split():
            span = re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", word)
            if not span or not 1 <= int(span[1]) <= int(span[2] or span[1]) <= len(roots):
                raise ValueError(f"{word} is neither a number in the list nor a folder's path")
            patterns += map(tilde, roots[int(span[1]) - 1 : int(span[2] or span[1])])
    return list(dict.fromkeys(patterns))


def offer_all_projects(settings: Settings) -> None:
    question = "May an agent in one project search what was said in your other projects?"
    if not settings.search.all_projects and ask_yes_or_no(question):
        save_settings(settings.config_file, "search", all_projects=True)


def offer_semantic_search(settings: Settings, *, asking: bool) -> None:
    if settings.search.semantic:
        return
    say()
    say("Semantic search also finds messages that share no word with the question; that is off.")
    if asking and ask_yes_or_no("Turn it on? It downloads a small model, which runs locally."):
        save_settings(settings.config_file, "search", semantic=True)
        say("It is on. `claude-memory status` shows its progress.")
    else:
        config = tilde(str(settings.config_file))
        say(dim(f"To turn it on, set semantic = true under [search] in {config}."))
    if missing_libraries("semantic"):
        say(dim("It needs these libraries, and then a restart of the service:"))
        say_unbroken(f"  {install_command('semantic')}")


def _answer(question: str) -> str:
    """Ctrl-D is no answer, and least of all "read everything"."""
    if (answer := ask(question)) is None:
        raise typer.Abort
    return answer
