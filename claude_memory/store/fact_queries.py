"""Narrow queries on facts, so that a brief or a page need not load them all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from claude_memory.records.facts import Fact, Status
from claude_memory.records.projects import GLOBAL, View
from claude_memory.records.times import Millis
from claude_memory.store import claims, facts
from claude_memory.store.connection import Db, as_json

Topic = Literal["rules", "lessons", "setup", "commands"]

# Spelled as in the indexes facts_for_brief and facts_with_when, or SQLite does not use them.
_TOPIC = """CASE WHEN family = 'commands' THEN 'commands'
    WHEN predicate = 'lesson' THEN 'lessons'
    WHEN predicate IN ('convention', 'decision', 'constraint', 'preference') THEN 'rules'
    ELSE 'setup' END"""
_WEIGHT = "coalesce(json_extract(statement, '$.weight'), 2)"
_AUTHOR = "coalesce(json_extract(statement, '$.author'), '')"
_BY_RANK = f"""{claims.IS_OWN.format("")} DESC,
    {_WEIGHT} DESC, sessions DESC, trust DESC, last_said DESC"""
_HAS_WHEN = """json_array_length(statement, '$.when.errors')
    + json_array_length(statement, '$.when.paths')
    + json_array_length(statement, '$.when.commands') > 0"""

_STANDING = "f.status = 'active' AND f.family = 'statements'"


class BriefFact(NamedTuple):
    """An active fact, with what the brief needs to rank it."""

    id: str
    project_id: int
    subject: str
    object: str
    negative: bool
    text: str
    trust: int
    valid_from: Millis
    last_said: Millis
    weight: int
    sessions: int
    outdated: str
    author: str

    @property
    def rank(self) -> tuple[int, ...]:
        """Sorts the foremost fact first: the person's own, then by weight, sessions, trust, age."""
        return (bool(self.author), -self.weight, -self.sessions, -self.trust, -self.last_said)


class FactText(NamedTuple):
    """The searchable words of a fact."""

    id: str
    subject: str
    predicate: str
    object: str
    text: str
    replaces: str
    author: str


def brief_facts(db: Db, view: View, topic: Topic, limit: int) -> list[BriefFact]:
    """The project's and the global facts, in the order of their rank."""
    query = f"""SELECT id, project_id, subject, object,
                       json_extract(statement, '$.polarity') = 'negative',
                       text, trust, valid_from, last_said, {_WEIGHT}, sessions, outdated, {_AUTHOR}
                FROM facts f INDEXED BY facts_for_brief
                WHERE project_id = :owner AND status = 'active' AND {_TOPIC} = :topic
                AND {facts.in_view(view)}
                ORDER BY {_BY_RANK} LIMIT :limit"""
    values = {"project": view.project_id, "topic": topic, "limit": limit}
    found = [
        BriefFact._make(row)
        for owner in {GLOBAL, view.project_id}
        for row in db.execute(query, values | {"owner": owner})
    ]
    return sorted(found, key=lambda fact: (fact.rank, fact.id))[:limit]


def active_with_when(db: Db, view: View) -> list[Fact]:
    """The active facts that name an error, a path or a command, the foremost first."""
    rows = db.execute(
        f"""SELECT {facts.COLUMNS} FROM facts f INDEXED BY facts_with_when
            WHERE status = 'active' AND {_HAS_WHEN} AND {facts.in_view(view)}
            ORDER BY {_BY_RANK}""",
        {"project": view.project_id},
    )
    return list(map(facts.from_row, rows))


def count(db: Db, view: View, status: str) -> int:
    row = db.execute(
        f"""SELECT (SELECT count(*) FROM facts
                    WHERE project_id = :project AND :project != 0 AND status = :status)
                 + (SELECT count(*) FROM facts f
                    WHERE project_id = 0 AND status = :status AND {facts.in_view(view)})""",
        {"project": view.project_id, "status": status},
    ).fetchone()
    return int(row[0])


def change_behind(db: Db, fact: BriefFact) -> tuple[str | None, str] | None:
    """The branch that a fact was first stated on and the fact that it replaced, if there is one."""
    row = db.execute(
        """SELECT (SELECT branch FROM claims WHERE id = ?1), text FROM facts
           WHERE superseded_by = ?1 ORDER BY valid_from DESC LIMIT 1""",
        [fact.id],
    ).fetchone()
    return (row[0], row[1]) if row else None


def quotes_from(db: Db, message_id: str) -> list[str]:
    """The words of a message that stand behind any claim."""
    query = "SELECT json_extract(statement, '$.quote') FROM claims WHERE message_id = ?"
    return [row[0] for row in db.execute(query, [message_id])]


def withdrawn(db: Db, view: View, since: Millis, limit: int) -> list[str]:
    """The objects of facts that were forgotten, or were replaced after `since`."""
    rows = db.execute(
        """SELECT object FROM facts WHERE project_id IN (0, ?)
           AND status IN ('forgotten', 'superseded') AND (status = 'forgotten' OR valid_to > ?)
           LIMIT ?""",
        [view.project_id, since, limit],
    )
    return [row[0] for row in rows]


def fact_texts(db: Db, view: View) -> list[FactText]:
    """The words of every active or disputed fact, the most recently said first."""
    rows = db.execute(
        f"""SELECT id, subject, predicate, object, text, replaces, {_AUTHOR} FROM facts f
            WHERE {facts.in_view(view)} AND status IN ('active', 'disputed')
            ORDER BY last_said DESC""",
        {"project": view.project_id},
    )
    return list(map(FactText._make, rows))


@dataclass(frozen=True, slots=True)
class FactFilter:
    """Which facts the web page lists, and in what order."""

    view: View
    words: Sequence[str]
    """Each must occur in the fact's text, in any case."""
    ranks: Mapping[str, int]
    """The place of each predicate in the list. The key "" has the last, for all others."""
    only_rank: int | None


_RANK = "(SELECT min(value) FROM json_each(:ranks) rank WHERE rank.key IN (f.predicate, ''))"


def count_facts(db: Db, wanted: FactFilter) -> dict[Status, int]:
    condition, values = _matching(wanted)
    rows = db.execute(f"SELECT status, count(*) FROM facts f WHERE {condition} GROUP BY 1", values)
    return dict.fromkeys(Status, 0) | {Status(status): number for status, number in rows}


def page_of_facts(
    db: Db,
    wanted: FactFilter,
    statuses: Sequence[Status],
    projects: Sequence[int],
    limit: int,
    offset: int,
) -> list[Fact]:
    """One page of facts: in the order of `projects`, then by rank, weight and recency."""
    condition, values = _matching(wanted)
    return facts.select(
        db,
        f"""{condition} AND status IN (SELECT value FROM json_each(:statuses))
            ORDER BY (SELECT o.key FROM json_each(:order) o WHERE o.value = f.project_id)
                     NULLS LAST, {_RANK}, {_WEIGHT} DESC, last_said DESC, id
            LIMIT :limit OFFSET :offset""",
        values
        | {
            "statuses": as_json(statuses),
            "order": as_json(projects),
            "limit": limit,
            "offset": offset,
        },
    )


def _matching(wanted: FactFilter) -> tuple[str, dict[str, object]]:
    condition = f"""{facts.in_view(wanted.view)} AND (:rank IS NULL OR {_RANK} = :rank)
        AND NOT EXISTS (SELECT 1 FROM json_each(:words) WHERE NOT instr(casefold(f.text), value))"""
    return condition, {
        "project": wanted.view.project_id,
        "words": as_json([word.casefold() for word in wanted.words]),
        "ranks": as_json(wanted.ranks),
        "rank": wanted.only_rank,
    }


def active_ids(db: Db, view: View) -> set[str]:
    query = f"SELECT id FROM facts f WHERE {facts.in_view(view)} AND {_STANDING}"
    return {row[0] for row in db.execute(query, {"project": view.project_id})}


def active_with(db: Db, view: View, text: str) -> list[Fact]:
    """The active facts whose sentence holds this text, most recently said first."""
    return facts.select(
        db,
        f"{facts.in_view(view)} AND {_STANDING} AND instr(f.text, :text) ORDER BY last_said DESC",
        {"project": view.project_id, "text": text},
    )
