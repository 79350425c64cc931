"""The evidence for a question: the facts and messages that `ask` prints, or gives to a model."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from claude_memory.contracts.ask import EvidenceJson
from claude_memory.recall import corpora, fact_search
from claude_memory.recall.corpora import SavedSearch
from claude_memory.recall.presenter import Presenter
from claude_memory.recall.recap import Recap
from claude_memory.recall.results import best_messages
from claude_memory.recall.search.query import Query
from claude_memory.recall.search.snippets import excerpt
from claude_memory.records.facts import Fact, with_author, with_caveat
from claude_memory.records.messages import Message, Role
from claude_memory.records.text import count_tokens, one_line
from claude_memory.records.times import to_iso
from claude_memory.records.work import WorkKind
from claude_memory.store import candidates, messages, sessions, work
from claude_memory.store.candidates import Filters

MAX_FACTS = 6
MAX_HITS = 14
MAX_SESSIONS = 60
HIT_CHARS = 1600
LINE_CHARS = 240
LABEL_TOKENS = 12
_SPEAKERS = {Role.USER: "person", Role.ASSISTANT: "agent", Role.TOOL: "tool call"}


class Scope(NamedTuple):
    """Where evidence is looked for."""

    filters: Filters
    corpus: SavedSearch | None
    earlier_ids: Sequence[str]
    """The messages that the last answer cited, for a follow-up."""
    hidden_projects: frozenset[int]


def gather(presenter: Presenter, query: Query, scope: Scope, tokens: int) -> list[EvidenceJson]:
    """Facts, then the best messages, then an outline of each session if a period is named."""
    db, filters = presenter.db, scope.filters
    if scope.corpus:
        matching = corpora.best_within(presenter, scope.corpus, query, filters)
        seqs = list(dict.fromkeys([*matching, *corpora.members(presenter, scope.corpus)]))
    else:
        seqs = best_messages(presenter, query, filters, MAX_HITS)
    hits = chain(
        messages.by_ids(db, scope.earlier_ids), candidates.messages_at(db, seqs[:MAX_HITS])
    )
    is_report = filters.since is not None and not scope.corpus
    is_open = not filters and not scope.corpus
    facts = fact_search.load(db, presenter.view, fact_search.answering(db, presenter.view, query))
    found = chain(
        (_of_fact(f) for f in facts[:MAX_FACTS] if is_open and _is_shown(f, scope)),
        (_of_message(m, excerpt(m.text, query, HIT_CHARS)) for m in hits if _is_shown(m, scope)),
    )
    evidence = _fitting(found, tokens // 3 if is_report else tokens)
    if is_report:
        outline = (m for m in _outline(presenter, filters) if _is_shown(m, scope))
        lines = (_of_message(m, one_line(m.text, LINE_CHARS)) for m in outline)
        evidence = _fitting(chain(evidence, lines), tokens)
    return evidence


def _outline(presenter: Presenter, filters: Filters) -> Iterator[Message]:
    """Each session's first task, commits, pull requests and last answer, the latest first."""
    db, since = presenter.db, filters.since or 0
    for session in sessions.sessions(db, presenter.view, MAX_SESSIONS, 0, filters):
        recap = Recap(db, session, since)
        made = work.of_session(db, session.id, WorkKind.COMMIT, WorkKind.PULL_REQUEST)
        parts = (*islice(recap.tasks, 1), *made, recap.answer)
        yield from (m for m in parts if m and m.at >= since and not m.rewound)


def _is_shown(record: Fact | Message, scope: Scope) -> bool:
    return record.project_id not in scope.hidden_projects


def _fitting(items: Iterable[EvidenceJson], tokens: int) -> list[EvidenceJson]:
    kept: dict[str, EvidenceJson] = {}
    for item in items:
        if item["id"] not in kept:
            tokens -= count_tokens(item["text"]) + LABEL_TOKENS
            if tokens < 0:
                break
            kept[item["id"]] = item
    return list(kept.values())


def _of_fact(fact: Fact) -> EvidenceJson:
    said = fact.statement
    text = f"{said.text} Why: {said.reason}" if said.reason else said.text
    return EvidenceJson(
        id=fact.id,
        kind=f"{fact.status.value} fact",
        at=to_iso(fact.valid_from),
        text=with_caveat(with_author(one_line(text, HIT_CHARS), said.author), fact.outdated),
    )


def _of_message(message: Message, text: str) -> EvidenceJson:
    kind = message.work.kind.value if message.work else _SPEAKERS[message.role]
    return EvidenceJson(
        id=message.id,
        kind=f"{kind}, later rewound" if message.rewound else kind,
        at=to_iso(message.at),
        text=text,
    )
