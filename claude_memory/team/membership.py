"""The private file that holds the team's address and the password. It exists while a member."""

import msgspec

from claude_memory.errors import UserError
from claude_memory.files.disk import explained_errors, read_if_present, replace_file
from claude_memory.settings import Settings


class Membership(msgspec.Struct, frozen=True):
    """What `team join` was given, and what it found. The password is never shown."""

    url: str
    password: str | None
    label: str
    member: str
    device: str


def load_membership(settings: Settings) -> Membership | None:
    with explained_errors():
        data = read_if_present(str(settings.team_file))
    try:
        return None if data is None else msgspec.json.decode(data, type=Membership)
    except msgspec.DecodeError:
        raise UserError(f"{settings.team_file} is damaged: run `team leave`") from None


def save_membership(settings: Settings, membership: Membership) -> None:
    with explained_errors():
        replace_file(settings.team_file, msgspec.json.encode(membership), 0o600)
