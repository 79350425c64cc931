import sqlite3
from contextlib import closing

from claude_memory.store.schema import MIGRATIONS
from tests.support.in_process import ingest
from tests.support.killing import run_until_killed


def one(path, query):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(query).fetchone()[0]


def test_migrations_are_numbered_without_gaps():
    assert [int(path.name[:4]) for path in MIGRATIONS] == list(range(1, len(MIGRATIONS) + 1))


def test_a_migration_backs_up_first_and_is_whole_or_not_at_all(product, home):
    product.transcript().say("Hello.")
    ingest()
    (later := home / "9999_later.sql").write_text(
        "CREATE TABLE later (text); INSERT INTO later SELECT text FROM messages;\n"
        "DROP TABLE folders;"
    )
    next_version = (
        "import pathlib, claude_memory.store.schema as s\n"
        f"s.MIGRATIONS.append(pathlib.Path({str(later)!r}))\n"
    )
    database, statement = product.data / "memory.db", 1
    while run_until_killed(statement, "db:init", before=next_version):
        tables = "SELECT group_concat(name) FROM sqlite_schema WHERE name IN ('later', 'folders')"
        state = one(database, "PRAGMA user_version") - len(MIGRATIONS), one(database, tables)
        assert state in ((0, "folders"), (1, "later"))
        statement += 3
    assert statement > 10
    assert one(database, "SELECT group_concat(text) FROM later") == "Hello."
    (backup,) = (product.data / "backups").iterdir()
    assert one(backup, "PRAGMA user_version") == len(MIGRATIONS)
    assert one(backup, "SELECT text FROM messages") == "Hello."


def test_another_programs_database_is_refused(product):
    product.configure("")
    with closing(sqlite3.connect(product.data / "memory.db")) as db:
        db.execute("CREATE TABLE theirs (x)")
    assert "not a claude-memory database" in product.attempt("ingest").stderr
