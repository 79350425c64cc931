"""Operations that search messages and recall facts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from claude_memory.contracts.search import RECALL, SEARCH, PublishedFact, RecallResult, SearchResult
from claude_memory.errors import UsageError
from claude_memory.instructions.snapshot_text import MAX_FACT
from claude_memory.pipeline.distill.entities import mentioned
from claude_memory.recall import corpora, fact_search, results
from claude_memory.recall.filters import FilterArguments, KindName, RoleName
from claude_memory.recall.presenter import Presenter
from claude_memory.recall.search.query import Query, parse, with_rewordings
from claude_memory.records.text import one_line, without_invisible
from claude_memory.records.times import now
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements
from claude_memory.service.publish import published_by_others
from claude_memory.service.tasks.embeddings import embed_query
from claude_memory.store.connection import Db
from claude_memory.store.fact_queries import FactText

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
        presenter = Presenter(db, view, caller.is_agent)
        if not corpus:
            return results.search(presenter, asked, wanted.resolved(db, view), limit, offset)
        saved = corpora.require(db, corpus)
        presenter = corpora.presenter_for(presenter, saved)
        filters = wanted.resolved(db, presenter.view)
        order = corpora.best_within(presenter, saved, asked, filters)
        return results.page_of(presenter, asked, filters, order, slice(offset, offset + limit))

    return await memory.database.read(read)


@implements(RECALL)
async def recall(
    memory: Memory, caller: Caller, *, query: str, also: list[str] | None = None, limit: int = 10
) -> RecallResult:
    view, asked = await memory.view(caller), await parsed_query(memory, query, also or ())
    lines = await published_by_others(memory, caller.folder, view) if caller.folder else {}

    def read(db: Db) -> RecallResult:
        # Facts hold canonical names: "k8s" is asked, and "Kubernetes" is stored.
        names = " ".join(entity.name for entity in mentioned(asked.text))
        for_facts = [parse(text, now()) for text in (f"{names} {asked.text}", *(also or ()))]
        presenter = Presenter(db, view, caller.is_agent)
        for_facts = for_facts[:1] if asked.required else for_facts
        return results.recall(presenter, asked, for_facts, _answering(lines, for_facts), limit)

    return await memory.database.read(read)


def _answering(lines: Mapping[str, str], queries: Sequence[Query]) -> list[PublishedFact]:
    """A snapshot's line has no predicate, so it gets that of each technology that it names."""
    wordings = [
        FactText(line, "", predicate, name, line, "", "")
        for line in lines
        for predicate, name in [(e.predicate, e.name) for e in mentioned(line)] or [("", "")]
    ]
    best = dict.fromkeys(line for query in queries for line in fact_search.best_of(wordings, query))
    return [
        {"text": one_line(without_invisible(line), 2 * MAX_FACT), "path": lines[line]}
        for line in best
    ]


async def parsed_query(memory: Memory, text: str, also: Sequence[str]) -> Query:
    if len(also) > MAX_REWORDINGS:
        raise UsageError(f"also takes at most {MAX_REWORDINGS} rewordings")
    query = with_rewordings(parse(text, now()), also, now())
    if query.required or not query.terms:
        return query
    return replace(query, meaning=await embed_query(memory, " ".join([query.text, *also])))
