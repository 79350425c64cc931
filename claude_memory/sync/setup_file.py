"""The private file that holds the remote's address and the key. Sync is on while it exists."""

import msgspec

from claude_memory.errors import UserError
from claude_memory.files.disk import explained_errors, read_if_present, replace_file
from claude_memory.records.text import decode_saved
from claude_memory.settings import Settings


class Setup(msgspec.Struct, frozen=True):
    """What `sync setup` was given. Only `label` may be shown."""

    id: str
    label: str
    address: str
    password: str | None
    key: str

    def __repr__(self) -> str:
        return f"Setup({self.label!r})"


def load_setup(settings: Settings) -> Setup | None:
    with explained_errors():
        data = read_if_present(str(settings.sync_file))
    try:
        return None if data is None else msgspec.json.decode(decode_saved(data), type=Setup)
    except msgspec.DecodeError as error:
        raise UserError(
            f"{settings.sync_file} is damaged ({error}): mend it, or copy its key and run "
            "`sync leave` and `sync setup`"
        ) from None


def save_setup(settings: Settings, setup: Setup) -> None:
    with explained_errors():
        replace_file(settings.sync_file, msgspec.json.encode(setup), 0o600)
