"""Numbered migrations. A released one is never edited: add the next."""

from pathlib import Path

from claude_memory.store import backups, search_index, tokenize
from claude_memory.store.connection import Db, StoreError

APPLICATION_ID = 0x636D656D
MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("[0-9]*.sql"))


def version_of(db: Db, path: Path) -> int:
    """How many migrations the database has had. Refuses one that this version must not touch."""
    version, owner, tables = db.execute(
        """SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
           FROM pragma_user_version, pragma_application_id"""
    ).fetchone()
    if version > len(MIGRATIONS):
        raise StoreError(
            f"{path} was written by a newer claude-memory (format {version}; "
            f"this one reads up to {len(MIGRATIONS)}): upgrade to open it"
        )
    if tables and owner != APPLICATION_ID:
        raise StoreError(f"{path} is not a claude-memory database")
    return int(version)


def migrate(db: Db, path: Path, backup_folder: Path) -> None:
    version = version_of(db, path)
    if 0 < version < len(MIGRATIONS):
        backups.copy_before_migration(db, backup_folder, version + 1)
    if version < len(MIGRATIONS):
        apply_migrations(db, version)


def apply_migrations(db: Db, version: int) -> None:
    """One transaction for them all, so a crash leaves the version that was there before."""
    steps = "\n".join(migration.read_text() for migration in MIGRATIONS[version:])
    db.create_function("size_class", 1, search_index.size_class)
    db.create_function("index_words", 1, tokenize.indexed)
    db.create_function("old_index_words", 1, lambda text: tokenize.indexed(text, tokenize.CJK_RUN))
    try:
        db.executescript(
            f"""BEGIN IMMEDIATE;
                {steps}
                PRAGMA application_id = {APPLICATION_ID};
                PRAGMA user_version = {len(MIGRATIONS)};
                COMMIT;"""
        )
    finally:
        db.rollback()
