"""The queue of typed turns that a model has yet to read. It holds ids, and no text."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from claude_memory.records.messages import Message
from claude_memory.records.times import DAY, Millis
from claude_memory.store import messages, state
from claude_memory.store.connection import Db

_HURRIED = "model.hurried"


@dataclass(frozen=True, slots=True)
class Turn:
    """A queued turn, with its failed attempts."""

    id: str
    at: Millis
    tries: int
    failed_at: Millis


@dataclass(frozen=True, slots=True)
class Thread:
    """The unread turns that one session has in one project, oldest first."""

    session_key: int
    project_id: int
    session_id: str
    ended_at: Millis
    turns: tuple[Turn, ...]


def excluded_projects(db: Db, is_excluded: Callable[[str], bool]) -> set[int]:
    """The projects with any excluded folder, since a message does not record its own folder."""
    paths = db.execute("SELECT id, root FROM projects UNION SELECT project_id, path FROM folders")
    return {project_id for project_id, path in paths if is_excluded(path)}


def unread(db: Db, is_excluded: Callable[[str], bool]) -> list[Thread]:
    """The queued turns, leaving out headless and rewound turns and excluded projects."""
    shut_out = excluded_projects(db, is_excluded)
    rows = db.execute(
        f"""SELECT m.session, m.project_id, s.id, s.ended_at,
                   m.id, m.at, coalesce(t.tries, 0), coalesce(t.failed_at, 0)
            FROM messages m INDEXED BY messages_typed
            LEFT JOIN model_turns t ON t.message_id = m.id
            CROSS JOIN sessions s ON s.key = m.session
            WHERE m.role = 'user' AND m.via = 'direct' AND t.done IS NOT 1
            AND NOT {messages.REWOUND} ORDER BY m.session, m.project_id, m.at, m.position"""
    )
    threads: dict[tuple[int, int, str, Millis], list[Turn]] = {}
    for row in rows:
        if row["project_id"] not in shut_out:
            threads.setdefault(row[:4], []).append(Turn(*row[4:]))
    return [Thread(*head, tuple(turns)) for head, turns in threads.items()]


def talk_of(db: Db, thread: Thread) -> list[Message]:
    """What the person and the assistant said to each other and did not take back, in order."""
    found = messages.select(
        db,
        """m.session = ? AND m.project_id = ? AND m.role != 'tool'
           AND m.via IN ('direct', 'headless') ORDER BY m.at, m.seq""",
        [thread.session_key, thread.project_id],
    )
    return [message for message in found if not message.rewound]


def is_done(db: Db, message: Message) -> bool:
    query = "SELECT 1 FROM model_turns WHERE message_id = ? AND done"
    return message.typed and db.execute(query, [message.id]).fetchone() is not None


def mark_done(db: Db, ids: Iterable[str]) -> None:
    db.executemany(
        "INSERT OR REPLACE INTO model_turns (message_id, done) VALUES (?, 1)", [(id,) for id in ids]
    )


def mark_failed(db: Db, ids: Iterable[str], at: Millis, *, counts_as_try: bool) -> None:
    db.executemany(
        """INSERT INTO model_turns (message_id, tries, failed_at) VALUES (?1, ?2, ?3)
           ON CONFLICT DO UPDATE SET tries = tries + ?2, failed_at = ?3""",
        [(id, int(counts_as_try), at) for id in ids],
    )


def hurried(db: Db) -> dict[str, Millis]:
    """For some sessions, the time up to which their turns need not wait for them to go idle."""
    return dict(state.get(db, _HURRIED, {}))


def hurry(db: Db, session_id: str, at: Millis) -> None:
    recent = {id: then for id, then in hurried(db).items() if then > at - DAY}
    state.put(db, _HURRIED, recent | {session_id: at})
