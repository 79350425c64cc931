"""Operations that search messages and recall facts."""

from collections.abc import Sequence
from dataclasses import replace

from claude_memory.contracts.search import RECALL, SEARCH, RecallResult, SearchResult
from claude_memory.errors import UsageError
from claude_memory.pipeline.distill.entities import mentioned
from claude_memory.recall import corpora, results
from claude_memory.recall.filters import FilterArguments, KindName, RoleName
from claude_memory.recall.presenter import Presenter
from claude_memory.recall.search.query import Query, parse, with_rewordings
from claude_memory.records.times import now
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements
from claude_memory.service.tasks.embeddings import embed_query
from claude_memory.store.connection import Db

MAX_REWORDINGS = 5


@implements(SEARCH)
async def search(
    memory: Memory,
    caller: Caller,
    *,
    query: str | None = None,
    also: list[str] | None = None,
    limit: int = 10,
    offset: int = 0,
    role: RoleName | None = None,
    kind: KindName | None = None,
    agent: str | None = None,
    branch: str | None = None,
    file: str | None = None,
    session: str | None = None,
    since: str | None = None,
    until: str | None = None,
    corpus: str | None = None,
) -> SearchResult:
    """With a filter and no query, the latest messages that pass it."""
    wanted = FilterArguments(
        role=role,
        kind=kind,
        agent=agent,
        branch=branch,
        file=file,
        session=session,
        since=since,
        until=until,
    )
    if query is None and not corpus and wanted == FilterArguments():
        raise UsageError("query is required, unless a filter is given")
    view, asked = await memory.view(caller), await parsed_query(memory, query or "", also or ())

    def read(db: Db) -> SearchResult:
        reader = Presenter(db, view, caller.is_agent)
        if not corpus:
            return results.search(reader, asked, wanted.resolved(db, view), limit, offset)
        saved = corpora.require(db, corpus)
        reader = corpora.reader_for(reader, saved)
        filters = wanted.resolved(db, reader.view)
        order = corpora.best_within(reader, saved, asked, filters)
        return results.page_of(reader, asked, filters, order, slice(offset, offset + limit))

    return await memory.database.read(read)


@implements(RECALL)
async def recall(
    memory: Memory, caller: Caller, *, query: str, also: list[str] | None = None, limit: int = 10
) -> RecallResult:
    view, asked = await memory.view(caller), await parsed_query(memory, query, also or ())

    def read(db: Db) -> RecallResult:
        # Facts hold canonical names: "k8s" is asked, and "Kubernetes" is stored.
        names = " ".join(entity.name for entity in mentioned(asked.text))
        for_facts = [parse(text, now()) for text in (f"{names} {asked.text}", *(also or ()))]
        reader = Presenter(db, view, caller.is_agent)
        return results.recall(reader, asked, for_facts[:1] if asked.required else for_facts, limit)

    return await memory.database.read(read)


async def parsed_query(memory: Memory, text: str, also: Sequence[str]) -> Query:
    if len(also) > MAX_REWORDINGS:
        raise UsageError(f"also takes at most {MAX_REWORDINGS} rewordings")
    query = with_rewordings(parse(text, now()), also, now())
    if query.required or not query.terms:
        return query
    return replace(query, meaning=await embed_query(memory, " ".join([query.text, *also])))
