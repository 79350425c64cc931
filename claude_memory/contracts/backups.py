"""Results and handles for backup and restore."""

from typing import TypedDict

from claude_memory.contracts.operation import Operation


class BackupResult(TypedDict):
    """The backup file that was written."""

    path: str
    bytes: int


class RestoreResult(TypedDict):
    """A restored database, which waits at `staged` until a writer opens it."""

    messages: int
    staged: str
    kept: str | None
    purges_carried_over: bool


BACK_UP = Operation[BackupResult]("backups.backup")
RESTORE_BACKUP = Operation[RestoreResult]("backups.restore")
