"""Modes: TOML files that say what the reader looks for, its kinds of fact, and its language.

Nothing else in the reader knows that the history is about code, so another mode changes what is
learned without touching the answer's format or its checks.
"""

import tomllib
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from claude_memory.errors import UserError
from claude_memory.files.disk import read_bytes
from claude_memory.records.text import decode_saved
from claude_memory.records.validation import validate
from claude_memory.settings import Settings
from claude_memory.store import projects, state
from claude_memory.store.connection import Db

MAX_MODE_BYTES = 8000
"""Every request repeats a mode's words."""

_CHOSEN = "modes of projects"


class FactKind(Struct, frozen=True, forbid_unknown_fields=True):
    """A kind of fact that the model may add, and the predicate that it is stored under."""

    name: str
    predicate: Literal["convention", "constraint", "preference", "decision", "context", "lesson"]
    meaning: str


class Mode(Struct, frozen=True, forbid_unknown_fields=True):
    """The part of the prompt that says what is worth remembering."""

    purpose: str
    kinds: Annotated[tuple[FactKind, ...], Meta(min_length=1)]
    description: str = ""
    guidance: str = ""
    language: str = "the person's language"


def mode_files(settings: Settings) -> dict[str, Path]:
    """By name. The user's own take the place of shipped ones of the same name."""
    folders = (Path(__file__).parent, settings.config_file.with_name("modes"))
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.toml"))}


def load_mode(settings: Settings, name: str) -> Mode:
    """Raises a UserError that names the file and the key."""
    files = mode_files(settings)
    if (path := files.get(name)) is None:
        raise UserError(f"there is no mode {name!r}: the modes are {', '.join(files)}")
    try:
        if len(saved := read_bytes(str(path))) > MAX_MODE_BYTES:
            raise UserError(f"it is over {MAX_MODE_BYTES:,} bytes")
        return validate(tomllib.loads(decode_saved(saved)), Mode)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError, UserError) as error:
        raise UserError(f"{path}: {error}") from error


def mode_name(db: Db, settings: Settings, project_id: int) -> str:
    """The project's choice, or that of a project merged into it, or else the default."""
    chosen: dict[str, str] = state.get(db, _CHOSEN, {})
    parts = [project_id, *(id for id, into in projects.merged(db).items() if into == project_id)]
    return next((chosen[str(id)] for id in parts if str(id) in chosen), settings.model.mode)


def mode_of(db: Db, settings: Settings, project_id: int) -> Mode:
    return load_mode(settings, mode_name(db, settings, project_id))


def choose_mode(db: Db, project_id: int, name: str) -> None:
    state.put(db, _CHOSEN, state.get(db, _CHOSEN, {}) | {str(project_id): name})
