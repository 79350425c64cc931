"""Queries for the messages that a search ranks, with their neighbours in the session."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

from claude_memory.records.messages import Message, Role
from claude_memory.records.projects import View
from claude_memory.records.times import Millis
from claude_memory.store import messages, search_index
from claude_memory.store.connection import Db, as_json
from claude_memory.store.work import SUPERSEDED

WEIGHED_CHARS = 8000
"""How much of a long message is read to count its words. All of it is indexed."""
MESSAGES_AT_ONCE = 100

_CONDITIONS = {
    "agent": "replace(lower(s.source), '-', '_') = replace(:agent, '-', '_')",
    "sessions": "s.id IN (SELECT value FROM json_each(:sessions))",
    "since": "s.ended_at >= :since AND m.at >= :since",
    "until": "s.started_at < :until AND m.at < :until",
    "kind": "m.work_kind = :kind",
    "role": "m.role = :role",
    "branch": "m.branch = :branch",
}
_NOTABLE_CALL = "m.role = 'tool' AND m.tool_failed IS NOT 0"
"""Spelled as in the index notable_calls_by_session, or SQLite does not use it."""
_BEFORE = """(SELECT seq FROM messages o INDEXED BY {} WHERE o.session = m.session AND {}
              AND (o.at, o.seq) < (m.at, m.seq) ORDER BY o.at DESC, o.seq DESC LIMIT 1)"""
_PREVIOUS = _BEFORE.format("talk_by_session", "o.role != 'tool' AND o.via != 'work'")
_REQUEST = _BEFORE.format("requests_by_session", "o.role = 'user'")
_NEXT = """(SELECT seq FROM messages o INDEXED BY talk_by_session
            WHERE o.session = m.session AND o.role != 'tool' AND o.via != 'work'
            AND (o.at, o.seq) > (m.at, m.seq) ORDER BY o.at, o.seq LIMIT 1)"""


@dataclass(frozen=True, slots=True, kw_only=True)
class Filters:
    """The conditions that a searched message must meet. False if there are none."""

    role: str | None = None
    kind: str | None = None
    agent: str | None = None
    branch: str | None = None
    sessions: Sequence[str] | None = None
    since: Millis | None = None
    until: Millis | None = None

    def __bool__(self) -> bool:
        return self != Filters()

    @property
    def values(self) -> dict[str, object]:
        """The parameters of `condition`."""
        return asdict(self) | {"sessions": as_json(self.sessions)}

    def condition(self) -> str:
        """SQL on a message `m` and its session `s`."""
        chosen = (sql for name, sql in _CONDITIONS.items() if getattr(self, name) is not None)
        return " AND ".join(chosen) or "true"


class Candidate(NamedTuple):
    """A message that a search may return, with what the ranking needs to score it."""

    seq: int
    session: int
    role: str
    via: str
    at: Millis
    tool_kind: str | None
    tool_failed: int | None
    chars: int
    text: str
    previous: int | None
    """The `seq` of the last thing said before it."""
    request: int | None
    """The `seq` of the last thing that the person said before it."""


def all_passing(db: Db, filters: Filters, limit: int, *, routine: bool) -> str | None:
    """The `seq`s that pass the filters, parted by commas. None if they are more than `limit`.

    Without `routine`, tool calls that went well may be missing.
    """
    only_notable = filters.role == Role.TOOL and not routine
    count, listed = db.execute(
        f"""SELECT count(*), group_concat(seq) FROM (
                SELECT m.seq FROM sessions s CROSS JOIN messages m ON m.session = s.key
                WHERE {filters.condition()} AND {_NOTABLE_CALL if only_notable else "true"}
                LIMIT :limit + 1)""",
        filters.values | {"limit": limit},
    ).fetchone()
    return None if count > limit else listed or ""


def sessions_of(db: Db, seqs: Sequence[int], filters: Filters) -> dict[int, int]:
    """The session of each message that passes the filters, in the order given."""
    rows = db.execute(
        f"""SELECT m.seq, m.session FROM json_each(:seqs) j
            CROSS JOIN messages m ON m.seq = j.value CROSS JOIN sessions s ON s.key = m.session
            WHERE {filters.condition()} AND NOT {SUPERSEDED}""",
        filters.values | {"seqs": as_json(seqs)},
    )
    return dict(map(tuple, rows))


def newest(db: Db, view: View, filters: Filters, limit: int) -> list[int]:
    """The `seq`s of the latest messages that pass the filters.

    Any `limit` that pass show how far back it must look, so only those since then are sorted.
    """
    values = {"everything": view.everything, "project": view.project_id, "limit": limit}

    def passing(wanted: Filters, order: str) -> list[tuple[Millis, int]]:
        rows = db.execute(
            f"""WITH s AS MATERIALIZED (
                    SELECT key, id, source, started_at, ended_at FROM sessions
                    WHERE :everything OR project_id = :project ORDER BY ended_at DESC)
                SELECT m.at, m.seq FROM s CROSS JOIN messages m ON m.session = s.key
                WHERE {wanted.condition()} AND NOT {SUPERSEDED} {order} LIMIT :limit""",
            wanted.values | values,
        )
        return sorted(map(tuple, rows), reverse=True)

    if len(found := passing(filters, "")) == limit > 0:
        found = passing(replace(filters, since=found[-1][0]), "ORDER BY m.at DESC, m.seq DESC")
    return [seq for _, seq in found]


def following(db: Db, seqs: Sequence[int]) -> list[int]:
    """What was said next after each of these."""
    rows = db.execute(
        f"SELECT {_NEXT} FROM messages m WHERE seq IN (SELECT value FROM json_each(?))",
        [as_json(seqs)],
    )
    return [row[0] for row in rows if row[0]]


def load(db: Db, seqs: Sequence[int]) -> list[Candidate]:
    rows = db.execute(
        f"""SELECT seq, session, role, via, at, tool_kind, tool_failed, length(text),
                   substr(text, 1, {WEIGHED_CHARS}), {_PREVIOUS}, {_REQUEST}
            FROM messages m WHERE seq IN (SELECT value FROM json_each(?))""",
        [as_json(seqs)],
    )
    return list(map(Candidate._make, rows))


def messages_at(db: Db, seqs: Sequence[int]) -> Iterator[Message]:
    """The messages with these `seq`s, in the order given. They are loaded as they are needed."""
    for start in range(0, len(seqs), MESSAGES_AT_ONCE):
        some = seqs[start : start + MESSAGES_AT_ONCE]
        rows = db.execute(
            f"{messages.SELECT} WHERE m.seq IN (SELECT value FROM json_each(?))", [as_json(some)]
        )
        found = {row["seq"]: messages.from_row(row) for row in rows}
        yield from (found[seq] for seq in some)


def latest_matching(db: Db, view: View, words: str, limit: int) -> list[Message]:
    """The latest messages that match `words`, an expression for the full-text index."""
    newest = f"{search_index.MATCHING_SEQS} ORDER BY rowid DESC LIMIT :limit"
    values = search_index.matching(view, words) | {"limit": limit}
    return list(messages.select(db, f"m.seq IN ({newest})", values))


def latest_failures(db: Db, view: View, words: str, limit: int) -> list[Message]:
    """The latest failed commands that match `words`, an expression for the full-text index."""
    condition = f"""m.seq IN ({search_index.MATCHING_SEQS}) AND m.tool_kind = 'run'
                    AND m.tool_failed ORDER BY m.at DESC LIMIT :limit"""
    values = search_index.matching(view, words) | {"limit": limit}
    return list(messages.select(db, condition, values))
