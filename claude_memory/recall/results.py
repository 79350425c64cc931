"""Builds the results of `search` and `recall` from ranked messages and facts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from claude_memory.contracts.search import PublishedFact, RecallResult, SearchResult
from claude_memory.contracts.shapes import FactJson, ShownMessage
from claude_memory.recall import fact_search, fixes, tool_history
from claude_memory.recall.presenter import AGENT_CHARS, Presenter, noted, size_of
from claude_memory.recall.search.query import Query
from claude_memory.recall.search.snippets import excerpt, highlights
from claude_memory.recall.serialize import (
    FactWithEvidence,
    conflicts_among,
    conflicts_json,
    fact_json,
    with_evidence,
)
from claude_memory.records.claims import Statement
from claude_memory.records.text import one_line
from claude_memory.store import candidates
from claude_memory.store.candidates import Filters

AGENT_QUOTE_CHARS = 300
AGENT_FACT_CHARS = 600


def best_messages(presenter: Presenter, query: Query, filters: Filters, depth: int) -> list[int]:
    if filters and not query.terms and not query.text.strip():
        return candidates.newest(presenter.db, presenter.view, filters, depth)
    if not query.terms or not (presenter.view.project or presenter.view.everything):
        return []
    from claude_memory.recall.search.ranking import (
        ranked,  # numpy is loaded only when it is needed.
    )

    return list(islice(ranked(presenter.db, presenter.view, query, filters), depth))


def search(
    presenter: Presenter, query: Query, filters: Filters, limit: int, offset: int
) -> SearchResult:
    order = best_messages(presenter, query, filters, offset + limit + 1)
    result = page_of(presenter, query, filters, order, slice(offset, offset + limit))
    if not offset and not filters and (files := tool_history.file_history(presenter, query.text)):
        result["file_history"] = files
    return result


def page_of(
    presenter: Presenter, query: Query, filters: Filters, order: Sequence[int], page: slice
) -> SearchResult:
    """One page of the messages in `order`, with a note on how to get the next."""
    results = presenter.fitting(_hits(presenter, query, order[page]))
    result: SearchResult = {"results": results}
    if len(order) > (shown := page.start + len(results)):
        more = f"More messages match: repeat with {presenter.option('offset', shown)}."
        result["next_offset"] = shown
        return noted(result, more)
    if order and not results:
        return noted(result, "No more messages match.")
    return noted(result, None if results else _nothing(presenter, query, filters))


def recall(
    presenter: Presenter,
    query: Query,
    for_facts: Sequence[Query],
    published: Sequence[PublishedFact],
    limit: int,
) -> RecallResult:
    """`for_facts` are the wordings by which facts are looked up, the caller's own first."""
    db, view = presenter.db, presenter.view
    answers = (id for wording in for_facts for id in fact_search.answering(db, view, wording))
    fact_ids = list(dict.fromkeys(answers))
    found = fact_search.load(db, view, fact_ids[:limit])
    found += fact_search.replaced_by(db, found)[: limit - len(found)]
    facts = presenter.fitting(
        (_fact(presenter, f) for f in with_evidence(db, found, 1)), AGENT_CHARS // 2
    )
    conflicts = conflicts_json(db, conflicts_among(db, found[: len(facts)]))
    if presenter.is_agent:
        conflicts = presenter.fitting(map(presenter.lean, conflicts), AGENT_CHARS // 6)
    result: RecallResult = {"facts": facts, "conflicts": conflicts, "messages": []}
    if published:
        result["published"] = presenter.fitting(published[:limit], AGENT_CHARS // 6)
    order = best_messages(presenter, query, Filters(), limit + 1)
    if files := tool_history.file_history(presenter, query.text):
        result["file_history"] = files
    room = AGENT_CHARS - size_of(result)
    result["messages"] = presenter.fitting(_hits(presenter, query, order[:limit]), room)
    searching = "memory_search" if presenter.is_agent else "`claude-memory search`"
    return noted(
        result,
        None if fact_ids or published or order else _nothing(presenter, query, Filters()),
        f"Of {len(fact_ids)} facts that match, the rest are left out: ask more narrowly."
        if len(fact_ids) > len(facts)
        else None,
        f"More messages match: {searching} pages through them."
        if len(order) > len(result["messages"])
        else None,
    )


def _hits(presenter: Presenter, query: Query, seqs: Sequence[int]) -> Iterator[ShownMessage]:
    for message in candidates.messages_at(presenter.db, seqs):
        hit = presenter.message(message, excerpt(message.text, query))
        if not presenter.is_agent:
            hit["highlights"] = [list(span) for span in highlights(hit["text"], query)]
        if fix := fixes.fix_for(presenter.db, message):
            hit["fix"] = fixes.fix_json(presenter, fix)
        yield hit


def _fact(presenter: Presenter, loaded: FactWithEvidence) -> FactJson:
    if not presenter.is_agent:
        return fact_json(loaded, presenter.roots)
    shaped = fact_json(_shortened(loaded), presenter.roots)
    receipts = [presenter.lean(receipt) for receipt in shaped["receipts"]]
    return presenter.lean(shaped | {"receipts": receipts}, "confidence", "conflicts_with")


def _shortened(loaded: FactWithEvidence) -> FactWithEvidence:
    """A copy whose texts and quotes are cut to the lengths that an agent gets."""

    def cut(said: Statement) -> Statement:
        return replace(
            said,
            text=one_line(said.text, AGENT_FACT_CHARS),
            object=one_line(said.object, AGENT_FACT_CHARS),
            quote=one_line(said.quote, AGENT_QUOTE_CHARS),
        )

    return replace(
        loaded,
        fact=replace(loaded.fact, statement=cut(loaded.fact.statement)),
        receipts=[replace(claim, statement=cut(claim.statement)) for claim in loaded.receipts],
    )


def _nothing(presenter: Presenter, query: Query, filters: Filters) -> str:
    if not query.terms and (query.text.strip() or not filters):
        return "Nothing matches: the query has no words to look for."
    if not (presenter.view.project or presenter.view.everything):
        return "Nothing matches: no conversation of this project has been read yet."
    if filters:
        return "Nothing matches with these filters."
    if query.period:
        listing = "memory_timeline" if presenter.is_agent else "`claude-memory sessions`"
        return f"Nothing matches these words. {listing} lists the conversations by date."
    return "Nothing matches. Try other words" + (", or no quotes." if '"' in query.text else ".")
