"""The install journal, from which `uninstall` undoes what `init` did."""

import hashlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from claude_memory.errors import UserError
from claude_memory.files.disk import replace_file, up_from
from claude_memory.install.config_entries import ConfigEntry, entry_from, record_of
from claude_memory.install.config_files.document import contents
from claude_memory.paths import make_private_folder

FOLDER = "setup"


class InstalledEntry(NamedTuple):
    """An entry that `init` wrote for an agent, in one project or (with None) for the user."""

    agent: str
    project: str | None
    entry: ConfigEntry

    @property
    def slot(self) -> tuple[str, str]:
        return self.entry.path, self.entry.label


@dataclass
class InstallJournal:
    """The entries that `init` has written, and a backup of each file that it changed.

    It is saved as `setup/installed.json` in the data folder. Its field names are a stored format.
    """

    data: Path
    placed: list[InstalledEntry] = field(default_factory=list)
    originals: dict[str, str | None] = field(default_factory=dict)
    """For each file, the backup from before its first change; None if it did not exist."""
    folders: list[str] = field(default_factory=list)
    """The folders that `init` created, deepest first."""
    published: list[str] = field(default_factory=list)
    """The projects whose AGENTS.md was given a block."""

    @classmethod
    def load(cls, data: Path) -> Self:
        journal = cls(data)
        if (saved := contents(str(journal._file))) is None:
            return journal
        try:
            stored = json.loads(saved)
            placed = [
                InstalledEntry(item["agent"], item["project"], entry_from(item["entry"]))
                for item in stored["placed"]
            ]
            return cls(data, **stored | {"placed": placed})
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise UserError(f"{journal._file} is damaged: delete it, and run this again") from error

    @property
    def backups(self) -> Path:
        return self.data / FOLDER / "backups"

    def save(self) -> None:
        if not self.placed and not self.published:
            self._file.unlink(missing_ok=True)
            return
        placed = [item._asdict() | {"entry": record_of(item.entry)} for item in self.placed]
        stored = vars(self) | {"placed": placed}
        del stored["data"]
        text = json.dumps(stored, indent=2).encode()
        if text != contents(str(self._file)):
            self._write(self._file, text)

    def has(self, agent: str, project: str | None, kind: str) -> bool:
        return any(
            (p.agent, p.project, p.entry.kind) == (agent, project, kind) for p in self.placed
        )

    def note(self, items: list[InstalledEntry]) -> None:
        self.placed = list({item.slot: item for item in (*self.placed, *items)}.values())

    def forget(self, path: str) -> None:
        self.placed = [item for item in self.placed if item.entry.path != path]
        self.originals.pop(path, None)

    def remember_original(self, path: str, saved: bytes | None) -> None:
        """Backs the file up. Call it before each change."""
        self.originals.setdefault(path, None if saved is None else self._backup_name(path, saved))
        self.back_up(path, saved)
        missing = [f for f in up_from(os.path.dirname(path)) if not os.path.lexists(f)]
        self.folders = sorted({*self.folders, *missing}, reverse=True)

    def back_up(self, path: str, saved: bytes | None) -> None:
        if saved is not None:
            self._write(self.backups / self._backup_name(path, saved), saved)

    def original(self, path: str) -> bytes | None:
        name = self.originals.get(path)
        return contents(str(self.backups / name)) if name else None

    @property
    def _file(self) -> Path:
        return self.data / FOLDER / "installed.json"

    def _write(self, path: Path, saved: bytes) -> None:
        for folder in (self.data, self.data / FOLDER, path.parent):
            make_private_folder(folder)
        replace_file(path, saved, 0o600)

    @staticmethod
    def _backup_name(path: str, saved: bytes) -> str:
        parent, name = (part.lstrip(".") for part in Path(path).parts[-2:])
        return f"{parent}-{name}.{hashlib.sha256(saved).hexdigest()[:12]}.bak"
