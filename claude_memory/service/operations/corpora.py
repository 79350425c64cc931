"""Operations that save, list, print and remove corpora."""

import re
from dataclasses import asdict

from claude_memory.contracts.ask import (
    LIST_CORPORA,
    REMOVE_CORPUS,
    SAVE_CORPUS,
    SHOW_CORPUS,
    CorpusJson,
    CorpusList,
    CorpusPage,
)
from claude_memory.contracts.shapes import Empty
from claude_memory.errors import UsageError
from claude_memory.recall import corpora
from claude_memory.recall.corpora import SavedSearch
from claude_memory.recall.filters import FilterArguments, KindName, RoleName
from claude_memory.recall.history import NoSessionError
from claude_memory.recall.presenter import Presenter
from claude_memory.recall.search.query import parse
from claude_memory.recall.search.snippets import excerpt
from claude_memory.records.ids import SHORT_ID
from claude_memory.records.messages import Message
from claude_memory.records.text import count_tokens, without_invisible
from claude_memory.records.times import now, to_iso
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements
from claude_memory.store import candidates
from claude_memory.store.connection import Db

MAX_SHOWN_CHARS = 2000
_NAME = re.compile(r"\w[\w.-]{0,63}")


@implements(SAVE_CORPUS)
async def save(
    memory: Memory,
    caller: Caller,
    *,
    name: str,
    query: str = "",
    role: RoleName | None = None,
    kind: KindName | None = None,
    agent: str | None = None,
    branch: str | None = None,
    file: str | None = None,
    session: str | None = None,
    since: str | None = None,
    until: str | None = None,
) -> CorpusJson:
    """Save a search under a name, in place of any that had it."""
    filters = FilterArguments(
        role=role,
        kind=kind,
        agent=agent,
        branch=branch,
        file=file,
        session=session,
        since=since,
        until=until,
    )
    if not _NAME.fullmatch(name):
        raise UsageError("a corpus's name is up to 64 letters, digits, dots and dashes")
    if not query.strip() and filters == FilterArguments():
        raise UsageError("a corpus needs a query or a filter")
    project_id = None if caller.all_projects else (await memory.project_to_write_in(caller)).id
    search = SavedSearch(query, filters, project_id)
    described = await memory.database.read(_described, name, search)  # It checks the filters.
    await memory.database.write(corpora.save, name, search)
    return described


@implements(LIST_CORPORA)
async def listing(memory: Memory, caller: Caller) -> CorpusList:
    def read(db: Db) -> CorpusList:
        saved = corpora.load_all(db).items()
        return {"corpora": [_described(db, name, search, strict=False) for name, search in saved]}

    return await memory.database.read(read)


@implements(SHOW_CORPUS)
async def show(memory: Memory, caller: Caller, *, name: str, tokens: int = 4000) -> CorpusPage:
    """As Markdown: the best messages that fit in the budget, oldest first."""

    def read(db: Db) -> CorpusPage:
        search = corpora.require(db, name)
        held = corpora.members(Presenter(db, corpora.view_of(db, search), False), search)
        title, sections = f"# {name}\n", []
        room = tokens - count_tokens(title)
        for message in candidates.messages_at(db, held):
            section = _section(message, search.query)
            if (cost := count_tokens(section) + 1) <= room:
                room -= cost
                sections.append((message.at, section))
        text = "\n".join([title, *(section for _, section in sorted(sections))])
        return {"text": text, "tokens": count_tokens(text), "left_out": len(held) - len(sections)}

    return await memory.database.read(read)


@implements(REMOVE_CORPUS)
async def remove(memory: Memory, caller: Caller, *, name: str) -> Empty:
    await memory.database.write(corpora.remove, name)
    return {}


def _described(db: Db, name: str, search: SavedSearch, *, strict: bool = True) -> CorpusJson:
    view = corpora.view_of(db, search)
    try:
        held = len(corpora.members(Presenter(db, view, False), search))
    except NoSessionError:
        if strict:
            raise
        held = 0  # Its session has been purged.
    return CorpusJson(
        name=name,
        query=search.query,
        filters={key: value for key, value in asdict(search.filters).items() if value},
        project=view.project.root if view.project else None,
        messages=held,
    )


def _section(message: Message, query: str) -> str:
    """The text is quoted, so that its own headings and fences end with it."""
    text = message.text
    if len(text) > MAX_SHOWN_CHARS:
        text = excerpt(text, parse(query, now()), MAX_SHOWN_CHARS)
    quoted = (f"> {line}".rstrip() for line in without_invisible(text).splitlines())
    kind = message.work.kind.value if message.work else message.role.value
    heading = f"## {to_iso(message.at)[:10]}, {kind} ({message.id[:SHORT_ID]})"
    return "\n".join([heading, "", *quoted, ""])
