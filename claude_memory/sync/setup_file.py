"""The private file that holds the remote's address and the key. Sync is on while it exists."""

import msgspec

from claude_memory.errors import UserError
from claude_memory.files.disk import explained_errors, read_if_present, replace_file
from claude_memory.settings import Settings


class Setup(msgspec.Struct, frozen=True):
    """What `sync setup` was given. Only `label` may be shown."""

    id: str
    label: str
    address: str
    password: str | None
    key: str


def load_setup(settings: Settings) -> Setup | None:
    with explained_errors():
        data = read_if_present(str(settings.sync_file))
    try:
        return None if data is None else msgspec.json.decode(data, type=Setup)
    except msgspec.DecodeError:
        raise UserError(f"{settings.sync_file} is damaged: run `sync leave`") from None


def save_setup(settings: Settings, setup: Setup) -> None:
    with explained_errors():
        replace_file(settings.sync_file, msgspec.json.encode(setup), 0o600)
