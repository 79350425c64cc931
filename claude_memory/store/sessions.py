"""Queries on sessions: their turns in order, their edits, and what followed a failure."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from claude_memory.records.messages import Message, Title
from claude_memory.records.projects import View
from claude_memory.records.times import Millis
from claude_memory.store import messages, search_index
from claude_memory.store.candidates import Filters
from claude_memory.store.connection import Db, as_json

Kind = Literal["any", "request", "answer", "summary", "talk"]

_KINDS: dict[Kind, str] = {
    "any": "true",
    "request": f"m.role = 'user' AND m.via != 'subagent' AND NOT {messages.REWOUND}",
    "answer": f"""m.role != 'tool' AND m.role = 'assistant' AND m.via IN ('direct', 'headless')
                  AND NOT {messages.REWOUND}""",
    "summary": "m.via = 'summary'",
    "talk": f"m.role != 'tool' AND m.via IN ('direct', 'headless') AND NOT {messages.REWOUND}",
}
_MESSAGES = "messages m JOIN sessions s ON s.key = m.session"
_NO_FILTERS = Filters()
_OF_SESSION = "m.session = (SELECT session FROM messages WHERE id = :id)"
_PLACE = "(SELECT at, seq FROM messages WHERE id = :id)"
_IS_PATH = "instr('/' || m.tool_target || '/', :path)"


class Session(NamedTuple):
    """One conversation with an agent. `key` is its row, and `id` is the agent's own id for it."""

    key: int
    id: str
    source: str
    project_id: int
    title: str | None
    started_at: Millis
    ended_at: Millis


def sessions(
    db: Db, view: View, limit: int, offset: int = 0, filters: Filters = _NO_FILTERS
) -> list[Session]:
    """The view's sessions with a message that passes the filters, the latest active first."""
    rows = db.execute(
        f"""SELECT {", ".join(Session._fields)} FROM sessions s WHERE {_wanted(view, filters)}
            ORDER BY ended_at DESC, key DESC LIMIT :limit OFFSET :offset""",
        filters.values | {"project": view.project_id, "limit": limit, "offset": offset},
    )
    return list(map(Session._make, rows))


def attended(db: Db, view: View, limit: int) -> list[Session]:
    """The latest sessions in which a person typed. Scheduled turns do not move `ended_at`."""
    rows = db.execute(
        f"""SELECT {", ".join(Session._fields[:-1])},
                   (SELECT at FROM messages WHERE session = s.key AND via = 'direct'
                    ORDER BY at DESC LIMIT 1) AS last_attended
            FROM sessions s WHERE {_wanted(view, _NO_FILTERS)} AND EXISTS (
                SELECT 1 FROM messages WHERE session = s.key AND role = 'user' AND via = 'direct')
            ORDER BY last_attended DESC, key DESC LIMIT :limit""",
        {"project": view.project_id, "limit": limit},
    )
    return list(map(Session._make, rows))


def count_sessions(db: Db, view: View, filters: Filters = _NO_FILTERS) -> int:
    query = f"SELECT count(*) FROM sessions s WHERE {_wanted(view, filters)}"
    return int(db.execute(query, filters.values | {"project": view.project_id}).fetchone()[0])


def session_named(db: Db, session_id: str) -> Session:
    query = f"SELECT {', '.join(Session._fields)} FROM sessions WHERE id = ?"
    return Session._make(db.execute(query, [session_id]).fetchone())


def count_messages(db: Db, session: Session, kind: Kind = "any") -> int:
    query = f"SELECT count(*) FROM {_MESSAGES} WHERE m.session = ? AND {_KINDS[kind]}"
    return int(db.execute(query, [session.key]).fetchone()[0])


def page(db: Db, session: Session, limit: int, offset: int, kind: Kind = "any") -> list[Message]:
    condition = f"m.session = ? AND {_KINDS[kind]} ORDER BY m.at, m.seq LIMIT ? OFFSET ?"
    return list(messages.select(db, condition, [session.key, limit, offset]))


def place_of(db: Db, message: Message, kind: Kind = "any") -> int:
    """How many messages of its session come before a message."""
    query = f"""SELECT count(*) FROM {_MESSAGES}
                WHERE {_OF_SESSION} AND {_KINDS[kind]} AND (m.at, m.seq) < {_PLACE}"""
    return int(db.execute(query, {"id": message.id}).fetchone()[0])


def opening_requests(db: Db, session: Session, limit: int) -> list[Message]:
    return page(db, session, limit, 0, "request")


def latest(db: Db, session: Session, kind: Kind, limit: int) -> list[Message]:
    """A session's last messages of a kind, the newest first."""
    condition = f"m.session = ? AND {_KINDS[kind]} ORDER BY m.at DESC, m.seq DESC LIMIT ?"
    return list(messages.select(db, condition, [session.key, limit]))


def last(db: Db, session: Session, kind: Kind) -> Message | None:
    return next(iter(latest(db, session, kind, 1)), None)


def last_branch(db: Db, session: Session) -> str | None:
    row = db.execute(
        """SELECT branch FROM messages WHERE session = ? AND via NOT IN ('summary', 'observation')
           ORDER BY at DESC, seq DESC LIMIT 1""",
        [session.key],
    ).fetchone()
    return row[0] if row else None


def before(db: Db, message: Message, kind: Kind, limit: int) -> list[Message]:
    """What preceded a message in its session, the nearest first."""
    condition = f"""{_OF_SESSION} AND {_KINDS[kind]} AND (m.at, m.seq) < {_PLACE}
                    ORDER BY m.at DESC, m.seq DESC LIMIT :limit"""
    return list(messages.select(db, condition, {"id": message.id, "limit": limit}))


def after(db: Db, message: Message, kind: Kind, limit: int) -> list[Message]:
    return list(_after(db, message, _KINDS[kind], limit))


def work_after(db: Db, message: Message, limit: int) -> Iterator[Message]:
    """The commands and edits that followed a message."""
    return _after(db, message, "m.tool_kind IN ('run', 'edit')", limit)


def files_changed(db: Db, session: Session, since: Millis = 0) -> list[str]:
    """The files that a session edited, the most often edited first."""
    rows = db.execute(
        """SELECT tool_target FROM messages WHERE session = ? AND at >= ?
           AND tool_kind = 'edit' AND NOT tool_failed AND tool_target != ''
           GROUP BY 1 ORDER BY count(*) DESC, 1""",
        [session.key, since],
    )
    return [row[0] for row in rows]


def edit_times(db: Db, edit: Message) -> list[Millis]:
    """When the session of an edit changed that file, in order."""
    rows = db.execute(
        f"""SELECT m.at FROM messages m WHERE {_OF_SESSION} AND m.tool_kind = 'edit'
            AND NOT m.tool_failed
            AND m.tool_target = (SELECT tool_target FROM messages WHERE id = :id) ORDER BY m.at""",
        {"id": edit.id},
    )
    return [row[0] for row in rows]


def git_commands(db: Db, edit: Message, start: Millis, end: Millis) -> list[str]:
    """The commands with `git` in them that the session of an edit ran between two times."""
    rows = db.execute(
        f"""SELECT m.tool_target FROM messages m WHERE {_OF_SESSION} AND m.tool_kind = 'run'
            AND m.at BETWEEN :start AND :end AND instr(m.tool_target, 'git')""",
        {"id": edit.id, "start": start, "end": end},
    )
    return [row[0] for row in rows]


def last_edits(db: Db, view: View, path: str, words: str) -> list[str]:
    """The id of each session's last edit of a file or in a folder, newest first.

    `path` is any end of the whole path, and `words` an index expression that it matches.
    """
    rows = db.execute(
        f"""SELECT m.id, max(m.at) FROM messages m WHERE m.seq IN ({search_index.MATCHING_SEQS})
            AND m.tool_kind = 'edit' AND NOT m.tool_failed AND {_IS_PATH}
            GROUP BY m.session ORDER BY 2 DESC""",
        _path_values(view, path, words),
    )
    return [row[0] for row in rows]


def sessions_touching(db: Db, view: View, path: str, words: str) -> list[str]:
    """The ids of the sessions that read or changed a file."""
    rows = db.execute(
        f"""SELECT DISTINCT s.id FROM messages m JOIN sessions s ON s.key = m.session
            WHERE m.seq IN ({search_index.MATCHING_SEQS})
            AND m.tool_kind IN ('edit', 'read') AND {_IS_PATH}""",
        _path_values(view, path, words),
    )
    return [row[0] for row in rows]


def _after(db: Db, message: Message, condition: str, limit: int) -> Iterator[Message]:
    return messages.select(
        db,
        f"""{_OF_SESSION} AND {condition} AND (m.at, m.seq) > {_PLACE}
            ORDER BY m.at, m.seq LIMIT :limit""",
        {"id": message.id, "limit": limit},
    )


def _wanted(view: View, filters: Filters) -> str:
    in_view = "true" if view.everything else "s.project_id = :project"
    if not filters:
        return in_view
    return f"""{in_view} AND EXISTS (
        SELECT 1 FROM messages m WHERE m.session = s.key AND {filters.condition()})"""


def _path_values(view: View, path: str, words: str) -> dict[str, object]:
    return search_index.matching(view, words) | {"path": f"/{path.strip('/')}/"}


def titles_of(db: Db, session_ids: Iterable[str]) -> list[Title]:
    rows = db.execute(
        """SELECT id, title FROM sessions
           WHERE title IS NOT NULL AND id IN (SELECT value FROM json_each(?))""",
        [as_json(list(session_ids))],
    )
    return [Title(*row) for row in rows]


def has_prompts_from_elsewhere(db: Db, session_id: str, source: str) -> bool:
    found = db.execute(
        """SELECT 1 FROM sessions s JOIN messages m ON m.session = s.key
           WHERE s.id = ? AND s.source != ? AND m.role = 'user'""",
        [session_id, source],
    )
    return found.fetchone() is not None


def last_prompt(db: Db, session_id: str) -> Message | None:
    condition = "s.id = ? AND m.role = 'user' ORDER BY m.at DESC, m.seq DESC LIMIT 1"
    return next(messages.select(db, condition, [session_id]), None)
