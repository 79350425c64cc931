"""Reading and editing a JSON, TOML or YAML settings file in memory."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from types import ModuleType
from typing import Any, Self

from tomlkit.exceptions import TOMLKitError
from yaml import YAMLError

from claude_memory.errors import UserError
from claude_memory.files.disk import read_if_present
from claude_memory.files.encoding import Encoding
from claude_memory.install.config_files import jsonc, toml, yaml
from claude_memory.install.config_files.jsonc import Keys
from claude_memory.instructions.claude_settings import MAX_SETTINGS

_SYNTAXES = {".toml": ("TOML", toml), ".yaml": ("YAML", yaml)}


@dataclass(frozen=True)
class ConfigFile:
    """An immutable settings file. Each edit returns a new one, and nothing is written to disk."""

    path: str
    text: str
    """The decoded text, with no byte order mark, and with LF line ends unless they were mixed."""
    encoding: Encoding
    line_end: str

    @classmethod
    def read(cls, path: str) -> Self:
        """Read a file. One that does not exist reads as empty."""
        return cls.of(path, contents(path))

    @classmethod
    def of(cls, path: str, saved: bytes | None) -> Self:
        try:
            encoding, text = Encoding.decode(saved or b"")
        except UnicodeDecodeError as error:
            raise UserError(f"{path} is not valid {error.encoding} text") from error
        line_end = next((end for end in ("\r\n", "\r") if _ends_lines_with(text, end)), "\n")
        return cls(path, text.replace(line_end, "\n"), encoding, line_end)

    def encode(self) -> bytes:
        with self._explained(f"cannot take the new text in {self.encoding.codec}"):
            return self.encoding.encode(self.text.replace("\n", self.line_end))

    @cached_property
    def data(self) -> dict[str, Any]:
        name, editor = self._syntax
        with self._explained(f"is not valid {name}"):
            data = editor.parse(self.text)
        if not isinstance(data, dict):
            raise UserError(f"{self.path} does not hold a {name} object")
        return data

    def get(self, keys: Keys) -> Any:
        """The value at `keys`, or None. Raises UserError if a container has the wrong type."""
        value: Any = self.data
        for depth, key in enumerate(keys):
            kind, name = (list, "a list") if isinstance(key, int) else (dict, "a table of keys")
            if not isinstance(value, kind):
                raise UserError(f"{self.path}: {'.'.join(map(str, keys[:depth]))} is not {name}")
            members: Any = dict(enumerate(value)) if isinstance(value, list) else value
            if key not in members:
                return None
            value = members[key]
        return value

    def put(self, keys: Keys, value: object) -> Self:
        if self.get(keys) == value:
            return self
        with self._explained("cannot be edited safely"):
            return replace(self, text=self._syntax[1].put(self.text, keys, value))

    def remove(self, keys: Keys) -> Self:
        with self._explained("cannot be edited safely"):
            return replace(self, text=self._syntax[1].remove(self.text, keys))

    @property
    def _syntax(self) -> tuple[str, ModuleType]:
        """The name of the file's language, and the module that edits it."""
        return _SYNTAXES.get(os.path.splitext(self.path)[1], ("JSON", jsonc))

    @contextmanager
    def _explained(self, trouble: str) -> Iterator[None]:
        try:
            yield
        except (ValueError, TOMLKitError, YAMLError, RecursionError) as error:
            raise UserError(f"{self.path} {trouble}: {error}") from error


def contents(path: str) -> bytes | None:
    try:
        return read_if_present(path, MAX_SETTINGS)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error


def _ends_lines_with(text: str, end: str) -> bool:
    return end in text and "\n" not in text.replace(end, "")
