"""For the web page: pages of facts, the latest matches, and counts over time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from claude_memory.records.evidence import Message, View
from claude_memory.records.facts import Fact, Status
from claude_memory.records.times import DAY, Millis
from claude_memory.store import facts, messages, search_index
from claude_memory.store.connection import Db, as_json


@dataclass(frozen=True, slots=True)
class FactFilter:
    view: View
    words: Sequence[str]
    """Each must occur in the fact's text, in any case."""
    ranks: Mapping[str, int]
    """The place of each predicate in the list. The key "" has the last, for all others."""
    only_rank: int | None


_RANK = "(SELECT min(value) FROM json_each(:ranks) rank WHERE rank.key IN (f.predicate, ''))"


def count_facts(db: Db, wanted: FactFilter) -> dict[Status, int]:
    condition, values = _matching(db, wanted)
    rows = db.execute(f"SELECT status, count(*) FROM facts f WHERE {condition} GROUP BY 1", values)
    return dict.fromkeys(Status, 0) | {Status(status): number for status, number in rows}


def page_of_facts(
    db: Db, wanted: FactFilter, statuses: Sequence[Status], limit: int, offset: int
) -> list[Fact]:
    """By project with the global ones last, then by rank, then most recently said first."""
    condition, values = _matching(db, wanted)
    return facts.select(
        db,
        f"""{condition} AND status IN (SELECT value FROM json_each(:statuses))
            ORDER BY (SELECT root FROM projects WHERE id = f.project_id) NULLS LAST, f.project_id,
                     {_RANK}, last_said DESC, id
            LIMIT :limit OFFSET :offset""",
        values | {"statuses": as_json(statuses), "limit": limit, "offset": offset},
    )


def agents(db: Db) -> list[str]:
    return [row[0] for row in db.execute("SELECT DISTINCT source FROM sessions ORDER BY 1")]


def latest_matching(db: Db, view: View, words: str, limit: int) -> list[Message]:
    """`words` is an expression for the index."""
    newest = f"{search_index.MATCHING_SEQS} ORDER BY rowid DESC LIMIT :limit"
    values = search_index.matching(view, words) | {"limit": limit}
    return list(messages.select(db, f"m.seq IN ({newest})", values))


def messages_by_day(db: Db, view: View, start: Millis, days: int) -> list[int]:
    # CROSS JOIN keeps the sessions outermost, so only the index of recent ones is read.
    rows = db.execute(
        """SELECT (m.at - :start) / :day, count(*)
           FROM sessions s CROSS JOIN messages m ON m.session = s.key
           WHERE (:everything OR s.project_id = :project) AND s.ended_at >= :start
           AND m.at >= :start GROUP BY 1""",
        {"start": start, "day": DAY, "everything": view.everything, "project": view.project_id},
    )
    counts = dict(map(tuple, rows))
    return [counts.get(day, 0) for day in range(days)]


def _matching(db: Db, wanted: FactFilter) -> tuple[str, dict[str, object]]:
    db.create_function("casefold", 1, str.casefold, deterministic=True)  # lower() is ASCII only.
    condition = f"""{facts.in_view(wanted.view)} AND (:rank IS NULL OR {_RANK} = :rank)
        AND NOT EXISTS (SELECT 1 FROM json_each(:words) WHERE NOT instr(casefold(f.text), value))"""
    return condition, {
        "project": wanted.view.project_id,
        "words": as_json([word.casefold() for word in wanted.words]),
        "ranks": as_json(wanted.ranks),
        "rank": wanted.only_rank,
    }
