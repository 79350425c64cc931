"""Finds the facts and commits that name a symbol."""

import re

from claude_memory.contracts.outline import MentionJson
from claude_memory.recall import results
from claude_memory.recall.filters import FilterArguments
from claude_memory.recall.presenter import Presenter
from claude_memory.recall.search.query import parse
from claude_memory.records.facts import fact_line
from claude_memory.records.text import one_line
from claude_memory.records.times import now
from claude_memory.store import fact_queries

MAX_MENTIONS = 3
MAX_COMMITS_READ = 20
MAX_COMMIT_CHARS = 200


def names(text: str, name: str) -> bool:
    """A plain word such as `total` counts only where it is written as code."""
    word = re.escape(name)
    is_plain = name.isalpha() and name[1:] == name[1:].lower()
    code = rf"[`.]{word}(?!\w)|(?<!\w){word}(?:[(`]|\.\w|::)"
    return bool(re.search(code if is_plain else rf"(?<!\w){word}(?!\w)", text))


def facts_naming(presenter: Presenter, name: str) -> list[MentionJson]:
    found = [
        f
        for f in fact_queries.active_with(presenter.db, presenter.view, name)
        if names(f.statement.text, name)
    ]
    return [{"id": fact.id, "text": fact_line(fact)} for fact in found[:MAX_MENTIONS]]


def commits_naming(presenter: Presenter, name: str) -> list[MentionJson]:
    if not any(map(str.isalnum, name)):
        return []
    commits = FilterArguments(kind="commit").resolved(presenter.db, presenter.view)
    hits = results.search(presenter, parse(f'"{name}"', now()), commits, MAX_COMMITS_READ, 0)
    found = [hit for hit in hits["results"] if names(hit["text"], name)][:MAX_MENTIONS]
    return [{"id": hit["id"], "text": one_line(hit["text"], MAX_COMMIT_CHARS)} for hit in found]
