"""What the owner of a team's database does. None of it touches their own memory."""

import os
import re
from collections.abc import Callable, Sequence

from claude_memory.contracts.team import Roster
from claude_memory.errors import UsageError, UserError
from claude_memory.projects.locate import read_place
from claude_memory.records.remotes import normalise_origin
from claude_memory.store import postgres_team
from claude_memory.store.postgres import Connection

_NAME = re.compile(r"\w[\w.@-]*")
MAX_NAME_BYTES = 63
"""PostgreSQL cuts a longer one short."""


def init(db: Connection) -> Roster:
    """Make the tables, or bring them up to date."""
    postgres_team.migrate(db)
    return {"members": postgres_team.roster(db)}


def add(
    db: Connection, name: str, repositories: Sequence[str], new_password: Callable[[], str]
) -> Roster:
    """`new_password` is asked only if the role has yet to be made."""
    if not _NAME.fullmatch(name) or len(name.encode()) > MAX_NAME_BYTES:
        raise UsageError(f"a name is letters, digits and _ . @ -, at most {MAX_NAME_BYTES} bytes")
    origins = sorted(map(origin_named, repositories))
    postgres_team.require_schema(db)
    password = "" if postgres_team.has_role(db, name) else new_password()
    postgres_team.add_member(db, name, origins, password)
    return {"members": postgres_team.roster(db)}


def remove(db: Connection, name: str, repositories: Sequence[str]) -> Roster:
    """From these repositories, or from all."""
    postgres_team.require_schema(db)
    if not (held := postgres_team.roster(db).get(name)):
        raise UserError(f"{name} is no member: `team init`, run by the owner, lists them")
    origins = [one if one in held else origin_named(one) for one in repositories] or held
    for origin in set(origins).difference(held):
        raise UserError(f"{name} is not in {origin}, but in {', '.join(held)}")
    postgres_team.remove_member(db, name, origins)
    return {"members": postgres_team.roster(db)}


def origin_named(repository: str) -> str:
    """The origin of a checkout's folder, or of a git URL however it is written."""
    is_folder = os.path.isdir(repository)
    if is_folder and (origin := read_place(os.path.abspath(repository)).origin):
        return origin
    is_bare = os.path.isfile(f"{repository}/HEAD")
    if (is_bare or not is_folder) and (origin := normalise_origin(repository)):
        return origin
    raise UsageError(f"{repository} is neither a git URL nor a checkout that has an origin")
