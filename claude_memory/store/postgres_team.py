"""A team's tables in PostgreSQL: what its owner does to them, and what its members do."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from claude_memory.records.team import Row
from claude_memory.store import postgres
from claude_memory.store.postgres import Connection, PostgresError, run, sql, transaction

SCHEMA = "claude_memory_team"
_MIGRATIONS = sorted(Path(__file__).with_name("team_migrations").glob("[0-9]*.sql"))


class Project(NamedTuple):
    """A repository, with the counters that say what has changed in it."""

    origin: str
    revision: int
    last_deletion: int
    """The revision at which a fact was last deleted."""
    channel: str


def migrate(db: Connection) -> None:
    postgres.migrate(db, SCHEMA, [path.read_text() for path in _MIGRATIONS])


def require_schema(db: Connection) -> None:
    version = postgres.schema_version(db, SCHEMA)
    if version > len(_MIGRATIONS):
        raise PostgresError("a newer claude-memory has set up this team: upgrade")
    if version < len(_MIGRATIONS):
        state = "this team's tables are out of date" if version else "this database has no team"
        raise PostgresError(f"{state}: its owner must run `claude-memory team init`")


def has_role(db: Connection, name: str) -> bool:
    return bool(run(db, "SELECT 1 FROM pg_roles WHERE rolname = %s", name))


def add_member(db: Connection, name: str, origins: Sequence[str], password: str = "") -> None:
    """Also makes the role, if it is new. The server is sent only a hash of the password."""
    with transaction(db):
        for origin in origins:
            run(db, f"INSERT INTO {SCHEMA}.projects VALUES (%s) ON CONFLICT DO NOTHING", origin)
            insert = f"INSERT INTO {SCHEMA}.members VALUES (%s, %s) ON CONFLICT DO NOTHING"
            run(db, insert, name, origin)
        if not has_role(db, name):
            hashed = db.pgconn.encrypt_password(password.encode(), name.encode(), b"scram-sha-256")
            create = sql.SQL("CREATE ROLE {} LOGIN PASSWORD {}")
            db.execute(create.format(sql.Identifier(name), hashed.decode() if password else None))


def remove_member(db: Connection, name: str, origins: Sequence[str]) -> None:
    """Their facts go too. The projects get new channels, after a last notification on the old."""
    with transaction(db):
        listed, where = list(origins), "WHERE origin = ANY(%s)"
        run(db, f"DELETE FROM {SCHEMA}.members {where} AND member = %s", listed, name)
        run(db, f"SELECT pg_notify(channel, '') FROM {SCHEMA}.projects {where}", listed)
        run(db, f"UPDATE {SCHEMA}.projects SET channel = DEFAULT {where}", listed)


def roster(db: Connection) -> dict[str, list[str]]:
    """The origins of each member's projects."""
    query = f"SELECT member, array_agg(origin ORDER BY origin) FROM {SCHEMA}.members GROUP BY 1"
    return dict(sorted(run(db, query)))


def current_member(db: Connection) -> str:
    return str(run(db, "SELECT current_user")[0][0])


def own_projects(db: Connection) -> list[Project]:
    """It names the member, since no policy binds an owner who is a member too."""
    query = f"""SELECT origin, revision, last_deletion, channel FROM {SCHEMA}.projects
                JOIN {SCHEMA}.members USING (origin) WHERE member = current_user ORDER BY origin"""
    return list(map(Project._make, run(db, query)))


def facts_after(db: Connection, origin: str, revision: int) -> list[Row]:
    query = f"""SELECT author, id, device, (extract(epoch FROM shared_at) * 1000)::bigint,
                       fact::text
                FROM {SCHEMA}.facts WHERE origin = %s AND revision > %s"""
    return list(map(Row._make, run(db, query, origin, revision)))


def put_facts(db: Connection, origin: str, device: str, facts: Mapping[str, str]) -> None:
    """`facts` has the JSON of each, by its id."""
    upsert = f"""INSERT INTO {SCHEMA}.facts (origin, device, id, fact)
                 SELECT %s, %s, id, fact::jsonb FROM unnest(%s::text[], %s::text[]) f (id, fact)
                 ON CONFLICT (origin, author, id)
                 DO UPDATE SET device = excluded.device, fact = excluded.fact"""
    run(db, upsert, origin, device, list(facts), list(facts.values()))


def delete_facts(db: Connection, origin: str, ids: Sequence[str]) -> None:
    where = "author = current_user AND origin = %s AND id = ANY(%s)"
    run(db, f"DELETE FROM {SCHEMA}.facts WHERE {where}", origin, list(ids))


def delete_all_from(db: Connection, device: str) -> None:
    run(db, f"DELETE FROM {SCHEMA}.facts WHERE author = current_user AND device = %s", device)


def listen(db: Connection, channels: Sequence[str]) -> None:
    """Listen on these channels, and on no others."""
    with transaction(db):
        db.execute("UNLISTEN *")
        for channel in channels:
            db.execute(sql.SQL("LISTEN {}").format(sql.Identifier(channel)))
