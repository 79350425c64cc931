"""The table of record kinds: every kind of record that is evidence, and not derived from any.

Export, import, the change log, purge, retention and project merge all go by `RECORD_KINDS`. A new
kind needs its table in a migration, a row here, and its line format in `transfer.export_format`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from claude_memory.records.tombstones import Tombstone, TombstoneKind
from claude_memory.store import claims, dump, messages, moves, pauses, projects, tombstones
from claude_memory.store.connection import Db
from claude_memory.store.moves import Move

Deletion = Callable[[Db, Sequence[str]], None]


@dataclass(frozen=True, slots=True, kw_only=True)
class RecordKind:
    """Where one kind of record is stored, and what each store-wide change does to it."""

    name: str
    """Its `type` in an export and its `kind` in the change log, so it is a stored format."""
    table: str
    key: tuple[str, ...]
    """The columns that name a record in the change log. None of them may hold a user's text."""
    content: tuple[str, ...] = ()
    """The columns whose update is a change that other machines need."""
    present_if: str = "true"
    """For a kind that shares its table: the condition under which the row `new` holds one."""
    read_all: Callable[[Db, int | None], Iterable[object]]
    """Streams the records of one project, or of all, in the order of an export."""
    on_move: Callable[[Db, Move], None] | None = None
    """Moves records to another project, after a join or a split."""
    on_purge: Deletion | None = None
    """Deletes the records that come from these purged messages."""
    on_expiry: Deletion | None = None
    """Deletes the records that do not outlive these messages under retention."""


def _withhold_titles(db: Db, message_ids: Sequence[str]) -> None:
    sessions = messages.sessions_of(db, message_ids)
    tombstones.add(db, (Tombstone(TombstoneKind.TITLE, id, 0) for id in sessions))


PROJECT = RecordKind(
    name="project",
    table="projects",
    key=("id",),
    content=("root", "git_dir", "origin", "first_commit", "merged_into"),
    read_all=dump.projects_in_use,
    on_move=projects.move_parts,
)
LINK = RecordKind(
    name="link",
    table="links",
    key=("source", "target"),
    content=("joined", "at"),
    read_all=dump.all_links,
)
CLUE = RecordKind(
    name="clue",
    table="clues",
    key=("project_id", "kind", "digest"),
    read_all=dump.all_clues,
)
TOMBSTONE = RecordKind(
    name="tombstone",
    table="tombstones",
    key=("kind", "id"),
    content=("at",),
    read_all=lambda db, _: dump.all_tombstones(db),
)
PAUSE = RecordKind(
    name="pause",
    table="pauses",
    key=("start",),
    content=("start", "end"),
    read_all=lambda db, _: pauses.all_pauses(db),
)
MESSAGE = RecordKind(
    name="message",
    table="messages",
    key=("id",),
    content=("at", "via", "text", "tool_target"),
    read_all=dump.all_messages,
    on_move=moves.move_messages,
    on_purge=messages.delete,
    on_expiry=messages.delete,
)
TITLE = RecordKind(
    name="title",
    table="sessions",
    key=("id",),
    content=("title",),
    present_if="new.title IS NOT NULL",
    read_all=dump.all_titles,
    on_purge=_withhold_titles,
)
REWIND = RecordKind(
    name="rewind",
    table="rewinds",
    key=("session_id", "position", "at"),
    content=("at",),
    read_all=dump.all_rewinds,
)
CLAIM = RecordKind(
    name="claim",
    table="claims",
    key=("id", "action"),
    content=("said_at",),
    present_if=claims.IS_OWN.format("new."),
    read_all=dump.all_claims,
    on_move=moves.move_claims,
    # No `on_purge`: `corrections.purge` removes claims through the unit of work, which refolds.
)

RECORD_KINDS = (PROJECT, LINK, CLUE, TOMBSTONE, PAUSE, MESSAGE, TITLE, REWIND, CLAIM)
"""Each kind comes after those that it depends on."""


def move_records(db: Db, move: Move) -> None:
    for kind in RECORD_KINDS:
        if kind.on_move:
            kind.on_move(db, move)


def purge_messages(db: Db, ids: Sequence[str]) -> None:
    _delete(db, ids, [kind.on_purge for kind in RECORD_KINDS])


def expire_messages(db: Db, ids: Sequence[str]) -> None:
    """Remove messages under retention, with tombstones so that they are not read again."""
    tombstones.add(db, (Tombstone(TombstoneKind.AGED, id, 0) for id in ids))
    _delete(db, ids, [kind.on_expiry for kind in RECORD_KINDS])


def _delete(db: Db, ids: Sequence[str], deletions: Sequence[Deletion | None]) -> None:
    """Dependent kinds go first, while their messages can still be looked up."""
    for start in range(0, len(ids), messages.ROWS_AT_ONCE):
        for delete in filter(None, reversed(deletions)):
            delete(db, ids[start : start + messages.ROWS_AT_ONCE])
