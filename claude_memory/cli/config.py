"""Showing, setting and editing settings. Nothing is saved until all of it has been checked."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from claude_memory import paths
from claude_memory.cli.output import aside, ask, emit, say, say_unbroken, tilde, warn
from claude_memory.errors import UsageError, UserError
from claude_memory.files.disk import replace_file
from claude_memory.install.config_files.document import ConfigFile, contents
from claude_memory.records.text import Json
from claude_memory.settings import (
    SECRET_SETTINGS,
    TABLES,
    check_config,
    load_settings,
    parse_setting,
    variable_name,
)
from claude_memory.watchers.catalog import configured_sources


def show_settings(key: str, *, as_json: bool) -> None:
    """A single text is printed bare, for scripts. Anything else is printed as TOML."""
    values = {
        name: v for name, v in _values().items() if not key or f"{name}.".startswith(f"{key}.")
    }
    if not values:
        raise UsageError(f"{key} is not a setting: `claude-memory config get` lists them")

    def show(_: Json) -> None:
        for name, value in values.items():
            written = json.dumps(value, ensure_ascii=False)
            bare = value if isinstance(value, str) else written
            say_unbroken(bare if name == key else f"{name} = {written}")

    emit({"settings": values}, as_json, show)


def set_setting(key: str, texts: list[str]) -> None:
    if texts == ["-"]:
        texts = [line.strip() for line in sys.stdin if line.strip()]
    keys, path = tuple(key.split(".")), paths.config_file()
    _save(ConfigFile.read(path).put(keys, parse_setting(key, texts)).encode())
    say(f"Saved {key} in {tilde(path)}.")
    if (variable := variable_name(*keys)) in os.environ:
        aside(f"{variable} is set here, and overrides it.")


def edit_settings() -> None:
    """The editor gets a draft, so that the service never sees a file that is wrong."""
    path = Path(paths.config_file())
    paths.make_private_folder(path.parent)
    before = contents(str(path)) or b""
    handle, draft = tempfile.mkstemp(prefix="config-draft-", suffix=".toml", dir=path.parent)
    with open(handle, "wb") as file:
        file.write(before)
    try:
        while not _edit_and_save(Path(draft), before):
            if not sys.stdin.isatty() or ask("Edit it again? [Y/n]") not in ("", "y", "Y", "yes"):
                raise UserError(f"nothing was saved. Your edit is in {draft}")
    except BaseException:
        if Path(draft).read_bytes() == before:
            os.unlink(draft)
        raise
    os.unlink(draft)


def _edit_and_save(draft: Path, before: bytes) -> bool:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    if subprocess.run(f"{editor} {shlex.quote(str(draft))}", shell=True).returncode:
        raise UserError(f"{editor} failed, so nothing was saved")
    if (edited := draft.read_bytes()) == before:
        say("Nothing changed.")
        return True
    try:
        _save(edited)
    except UserError as error:
        warn(str(error))
        return False
    say(f"Saved {tilde(paths.config_file())}.")
    return True


def _save(saved: bytes) -> None:
    settings = check_config(saved)
    if problems := configured_sources(settings)[1]:
        raise UserError(problems[0])
    paths.make_private_folder(settings.config_file.parent)
    replace_file(settings.config_file, saved, 0o600)
    if any(getattr(getattr(settings, table), name) for table, name in SECRET_SETTINGS):
        settings.config_file.chmod(0o600)


def _values() -> Json:
    settings = load_settings()
    tables = {name: asdict(getattr(settings, name)) for name in TABLES}
    for table, name in SECRET_SETTINGS:
        tables[table][name] = ["(hidden)"] * len(tables[table][name])
    tables |= {f"predicates.{name}": asdict(policy) for name, policy in settings.predicates.items()}
    return {f"{table}.{k}": value for table, own in tables.items() for k, value in own.items()}
