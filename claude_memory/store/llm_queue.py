"""The queue of typed turns that a model has yet to read. It holds ids, and no text."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from claude_memory.records.claims import Claim
from claude_memory.records.messages import Message
from claude_memory.records.text import Json
from claude_memory.records.times import DAY, Millis
from claude_memory.store import claims, messages, state
from claude_memory.store.connection import Db, as_json

MAX_TICKETS = 16

_HURRIED = "model.hurried"
_TICKETS = "model.tickets"
_ADDED = "model.added"
_LISTED = "IN (SELECT value FROM json_each(?))"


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


@dataclass(frozen=True, slots=True)
class Reading:
    """Whether a model has read a turn, and whether that replaced the rules' claims from it."""

    done: bool = False
    replaces_rules: bool = False


def excluded_projects(db: Db, is_excluded: Callable[[str], bool]) -> set[int]:
    """The projects with any excluded folder, since a message does not record its own folder."""
    paths = db.execute("SELECT id, root FROM projects UNION SELECT project_id, path FROM folders")
    return {project_id for project_id, path in paths if is_excluded(path)}


def unread(db: Db, is_excluded: Callable[[str], bool], *, reread: bool = False) -> list[Thread]:
    """The queued turns, leaving out headless and rewound turns and excluded projects.

    With `reread`, also those whose reading did not replace the rules' claims.
    """
    shut_out = excluded_projects(db, is_excluded)
    rows = db.execute(
        f"""SELECT m.session, m.project_id, s.id, s.ended_at,
                   m.id, m.at, coalesce(t.tries, 0), coalesce(t.failed_at, 0)
            FROM messages m INDEXED BY messages_typed
            LEFT JOIN model_turns t ON t.message_id = m.id
            CROSS JOIN sessions s ON s.key = m.session
            WHERE m.role = 'user' AND m.via = 'direct'
            AND (t.done IS NOT 1 OR (? AND NOT t.replaces_rules))
            AND NOT {messages.REWOUND} ORDER BY m.session, m.project_id, m.at, m.position""",
        [reread],
    )
    threads: dict[tuple[int, int, str, Millis], list[Turn]] = {}
    for row in rows:
        if row["project_id"] not in shut_out:
            threads.setdefault(row[:4], []).append(Turn(*row[4:]))
    return [Thread(*head, tuple(turns)) for head, turns in threads.items()]


def talk_of(db: Db, thread: Thread) -> list[Message]:
    """What was said and not taken back, the calls that failed, and new lines of instructions."""
    found = messages.select(
        db,
        """m.session = ? AND m.project_id = ? AND (m.role != 'tool' OR m.tool_failed)
           AND (m.via IN ('direct', 'headless') OR m.work_kind = 'instruction')
           ORDER BY m.at, m.seq""",
        [thread.session_key, thread.project_id],
    )
    return [message for message in found if not message.rewound]


def reading_of(db: Db, message: Message) -> Reading:
    query = "SELECT done, replaces_rules FROM model_turns WHERE message_id = ?"
    row = db.execute(query, [message.id]).fetchone() if message.typed else None
    return Reading(*map(bool, row or ()))


def any_replaces_rules(db: Db, ids: Iterable[str]) -> bool:
    """Whether the reading of any of these turns has replaced the rules' claims from it."""
    query = f"SELECT 1 FROM model_turns WHERE message_id {_LISTED} AND replaces_rules"
    return db.execute(query, [as_json(list(ids))]).fetchone() is not None


def mark_done(db: Db, ids: Iterable[str], *, replaces_rules: bool = False) -> None:
    """`replaces_rules` changes facts, so only `UnitOfWork.mark_read` passes it."""
    db.executemany(
        """INSERT INTO model_turns (message_id, done, replaces_rules) VALUES (?1, 1, ?2)
           ON CONFLICT DO UPDATE SET done = 1, tries = 0, failed_at = 0,
                                     replaces_rules = max(replaces_rules, ?2)""",
        [(id, replaces_rules) for id in ids],
    )


def claims_by_rules(db: Db, turn_ids: Iterable[str]) -> list[Claim]:
    """The claims that a reading of these turns replaces."""
    condition = f"c.message_id {_LISTED} AND {claims.BY_RULES_ALONE}"
    return claims.select(db, condition, [as_json(list(turn_ids))])


def claims_to_replace(db: Db, turn_ids: Iterable[str], since: Millis) -> set[str]:
    """The ids of the rules' claims from these turns, and from unread ones said since then."""
    rows = db.execute(
        f"""SELECT c.id FROM claims c WHERE c.said_at >= ? AND {claims.BY_RULES_ALONE}
            AND (c.message_id {_LISTED} OR NOT EXISTS (
                SELECT 1 FROM model_turns t WHERE t.message_id = c.message_id AND t.done))""",
        [since, as_json(list(turn_ids))],
    )
    return {row[0] for row in rows}


def mark_failed(db: Db, ids: Iterable[str], at: Millis, *, tries: int) -> None:
    """Note a failure at this time, and add `tries` to each turn's count."""
    db.executemany(
        """INSERT INTO model_turns (message_id, tries, failed_at) VALUES (?1, ?2, ?3)
           ON CONFLICT DO UPDATE SET tries = tries + ?2, failed_at = ?3""",
        [(id, tries, at) for id in ids],
    )


def hurried(db: Db) -> dict[str, Millis]:
    """For some sessions, the time up to which their turns need not wait for them to go idle."""
    return dict(state.get(db, _HURRIED, {}))


def hurry(db: Db, session_id: str, at: Millis) -> None:
    recent = {id: then for id, then in hurried(db).items() if then > at - DAY}
    state.put(db, _HURRIED, recent | {session_id: at})


def put_ticket(db: Db, id: str, ticket: Json) -> None:
    """Keep a ticket for a request that was handed out. Only the latest MAX_TICKETS are kept."""
    others = [pair for pair in state.get(db, _TICKETS, []) if pair[0] != id]
    state.put(db, _TICKETS, [*others, (id, ticket)][-MAX_TICKETS:])


def pop_ticket(db: Db, id: str) -> Json | None:
    tickets: dict[str, Json] = dict(state.get(db, _TICKETS, []))
    ticket = tickets.pop(id, None)
    state.put(db, _TICKETS, list(tickets.items()))
    return ticket


def added_since_consolidation(db: Db) -> dict[int, int]:
    """How many facts a model has added to each project that has gained any."""
    return dict(state.get(db, _ADDED, []))


def count_added(db: Db, project_id: int, facts: int) -> None:
    if facts:
        added = added_since_consolidation(db)
        added[project_id] = added.get(project_id, 0) + facts
        state.put(db, _ADDED, list(added.items()))


def reset_added(db: Db, project_id: int) -> None:
    state.put(db, _ADDED, [pair for pair in state.get(db, _ADDED, []) if pair[0] != project_id])
