"""Connections to PostgreSQL and its numbered migrations, for sync and for teams.

This needs the `postgres` extra. Without it, importing this module raises an error that says so.
"""

from __future__ import annotations

import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from claude_memory.errors import UserError

try:
    import psycopg
    from psycopg import conninfo
    from psycopg import sql as sql
except ImportError as error:
    raise UserError(
        "PostgreSQL needs the `postgres` extra: install claude-memory[postgres]."
    ) from error

Connection = psycopg.Connection[tuple[Any, ...]]

MIN_SERVER_VERSION = 14
# A server that vanishes without closing the connection is noticed within about half a minute.
_DEFAULTS = {
    "application_name": "claude-memory",
    "connect_timeout": "5",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}


class PostgresError(UserError):
    """The server cannot be reached, or refused a statement. The message holds no password."""


def describe(url: str) -> str:
    """The URL's user, host and database, without its password."""
    parts = _parse(url)
    user = f"{parts['user']}@" if "user" in parts else ""
    port = f":{parts['port']}" if "port" in parts else ""
    return f"postgresql://{user}{parts.get('host', '')}{port}/{parts.get('dbname', '')}"


def has_password(url: str) -> bool:
    return not {"password", "sslpassword"}.isdisjoint(_parse(url))


def connect(url: str, password: str | None = None) -> Connection:
    """Opens a blocking connection in autocommit mode."""
    parts = _DEFAULTS | _parse(url) | ({"password": password} if password else {})
    with translated_errors():
        # A pooler may run each transaction on another connection, which has nothing prepared.
        address = conninfo.make_conninfo("", **parts)
        connection = psycopg.connect(address, autocommit=True, prepare_threshold=None)
    if connection.info.server_version < MIN_SERVER_VERSION * 10_000:
        connection.close()
        raise PostgresError(f"PostgreSQL {MIN_SERVER_VERSION} or newer is needed.")
    return connection


def needs_password(url: str) -> bool:
    """Whether the server asks for a password that libpq cannot find by itself."""
    try:
        connect(url).close()
    except PostgresError as error:
        attempt = getattr(error.__cause__, "pgconn", None)
        return bool(attempt and attempt.needs_password)
    return False


def disconnect(connection: Connection) -> None:
    """Closes a connection on which another thread may be waiting, after waking that thread."""
    with suppress(psycopg.Error, OSError), socket.socket(fileno=os.dup(connection.fileno())) as end:
        end.shutdown(socket.SHUT_RD)
    with connection.lock:
        connection.close()


def run(connection: Connection, statement: str, *values: object) -> list[tuple[Any, ...]]:
    with translated_errors():
        cursor = connection.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else []


def take_notifications(connection: Connection) -> bool:
    """Whether any has come since the last call. It does not wait."""
    with translated_errors():
        return bool(list(connection.notifies(timeout=0)))


@contextmanager
def transaction(connection: Connection) -> Iterator[None]:
    with translated_errors(), connection.transaction():
        yield


@contextmanager
def translated_errors() -> Iterator[None]:
    """Raises psycopg's errors as `PostgresError`."""
    try:
        yield
    except psycopg.Error as error:
        reason = str(error).strip().partition("\n")[0]
        raise PostgresError(f"PostgreSQL: {reason}") from error


def migrate(connection: Connection, schema: str, migrations: Sequence[str]) -> None:
    """Creates `schema` and applies the scripts that it lacks, in one transaction.

    A script's number is its position, from 1, so released scripts are never edited or reordered.
    They run with `schema` as the search path. An up-to-date schema is only read.
    """
    table = sql.Identifier(schema, "migrations")
    with transaction(connection):
        connection.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", (schema,))
        applied = schema_version(connection, schema)
        if applied > len(migrations):
            raise PostgresError(f"A newer claude-memory wrote the schema {schema}. Upgrade.")
        if applied == 0:
            name = sql.Identifier(schema)
            connection.execute(sql.SQL("CREATE SCHEMA IF NOT EXISTS {}").format(name))
            create = "CREATE TABLE IF NOT EXISTS {} (number integer PRIMARY KEY)"
            connection.execute(sql.SQL(create).format(table))
        connection.execute(sql.SQL("SET LOCAL search_path = {}").format(sql.Identifier(schema)))
        for number, script in enumerate(migrations[applied:], applied + 1):
            connection.execute(script.encode())
            insert = sql.SQL("INSERT INTO {} (number) VALUES (%s)").format(table)
            connection.execute(insert, (number,))


def schema_version(connection: Connection, schema: str) -> int:
    """How many migrations `schema` has had: 0 if it does not exist."""
    found = "SELECT 1 FROM pg_tables WHERE schemaname = %s AND tablename = 'migrations'"
    if not run(connection, found, schema):
        return 0
    numbers = sql.SQL("SELECT number FROM {}").format(sql.Identifier(schema, "migrations"))
    return len(run(connection, numbers.as_string(connection)))


def _parse(url: str) -> dict[str, str]:
    try:
        return {name: str(value) for name, value in conninfo.conninfo_to_dict(url).items()}
    except psycopg.Error:
        # libpq's message quotes the URL, with its password.
        raise PostgresError("That is not a valid postgresql:// URL.") from None
