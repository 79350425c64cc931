"""The private file that holds the team's address and the password. It exists while a member."""

import msgspec

from claude_memory.errors import UserError
from claude_memory.files.disk import explained_errors, read_if_present, replace_file
from claude_memory.records.text import decode_saved
from claude_memory.settings import Settings


class Membership(msgspec.Struct, frozen=True):
    """What `team join` was given, and what it found. The password is never shown."""

    url: str
    password: str | None
    label: str
    member: str
    device: str

    def __repr__(self) -> str:
        return f"Membership({self.label!r})"


def load_membership(settings: Settings) -> Membership | None:
    with explained_errors():
        data = read_if_present(str(settings.team_file))
    try:
        return None if data is None else msgspec.json.decode(decode_saved(data), type=Membership)
    except msgspec.DecodeError as error:
        raise UserError(f"{settings.team_file} is damaged ({error}): run `team leave`") from None


def save_membership(settings: Settings, membership: Membership) -> None:
    with explained_errors():
        replace_file(settings.team_file, msgspec.json.encode(membership), 0o600)
