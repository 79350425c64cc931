"""The entries that `init` puts in agents' files, and how each is found, added and removed.

The entries' field names are a stored format: the install journal saves them as JSON.
"""

import re
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol

from claude_memory.install.config_files.document import ConfigFile
from claude_memory.install.config_files.jsonc import Keys
from claude_memory.paths import FOLDER_VARIABLES, HOME_VARIABLE, NAME
from claude_memory.records.text import Json

_OUR_HOOK = re.compile(rf"""{NAME}['"]? hook(?: +(?:--agent|2>|\|\|)| *$)""")
_HOOK_PROFILE = re.compile(rf"{HOME_VARIABLE}=('[^']*'|\S*)")


class ConfigEntry(Protocol):
    """One thing that `init` adds to an agent's file, and that `uninstall` removes."""

    kind: ClassVar[str]

    @property
    def path(self) -> str: ...

    @property
    def label(self) -> str:
        """The entry's name in a plan, unique within its file."""

    def is_in(self, document: ConfigFile) -> bool:
        """Whether the document has it just as it would be written."""

    def add_to(self, document: ConfigFile) -> ConfigFile: ...

    def take_from(self, document: ConfigFile, original: ConfigFile) -> ConfigFile:
        """Remove the entry, and restore what it displaced in `original`, the file before `init`.

        An entry that another profile has since taken over is left in place.
        """


@dataclass(frozen=True)
class ServerEntry:
    """The registration of our MCP server in an agent's settings."""

    kind: ClassVar[str] = "server"
    label: ClassVar[str] = "MCP server"
    path: str
    table: str
    """The key that holds the servers, or a path of keys joined by dots."""
    value: Json

    def found_in(self, document: ConfigFile) -> Json | None:
        """The document's claude-memory server, even if edited or from another installation."""
        found = document.get(self._keys)
        return found if isinstance(found, dict) and "serve-mcp" in repr(found) else None

    def is_in(self, document: ConfigFile) -> bool:
        found = self.found_in(document) or {}
        wanted = self._with_user_variables(found)
        return all((found.get(key) or None) == (want or None) for key, want in wanted.items())

    def add_to(self, document: ConfigFile) -> ConfigFile:
        """Add or update the server, keeping keys that the user or the client added to it."""
        if self.is_in(document):
            return document
        found = self.found_in(document) or {}
        wanted = self._with_user_variables(found)
        merged, unset = found | wanted, [key for key, value in wanted.items() if not value]
        return document.put(self._keys, {k: v for k, v in merged.items() if k not in unset})

    def take_from(self, document: ConfigFile, original: ConfigFile) -> ConfigFile:
        found = self.found_in(document)
        if not found or profile_of(found) != profile_of(self.value):
            return document
        displaced = original.get(self._keys)
        if displaced is not None and not self.is_in(original):
            return document.put(self._keys, displaced)
        return _pruned(document.remove(self._keys), original, self._keys[:-1])

    @property
    def _keys(self) -> Keys:
        return *self.table.split("."), NAME

    def _with_user_variables(self, found: Json) -> Json:
        key = "environment" if "environment" in self.value else "env"
        theirs = {n: v for n, v in environment_of(found).items() if n not in FOLDER_VARIABLES}
        return self.value | {key: self.value[key] | theirs}


@dataclass(frozen=True)
class HookEntry:
    """The registration of `claude-memory hook` for one of an agent's events."""

    kind: ClassVar[str] = "hook"
    path: str
    event: str
    matcher: str
    handler: Json

    @property
    def label(self) -> str:
        return f"{self.event} hook"

    def found_in(self, document: ConfigFile) -> Json | None:
        """The document's claude-memory hook for this event, even if another installation's."""
        place = self._place(document)
        return document.get(place) if place else None

    def is_in(self, document: ConfigFile) -> bool:
        return self.found_in(document) == self.handler

    def is_outdated_in(self, document: ConfigFile) -> bool:
        """Whether the hook has the matcher of an earlier version, and so sees only file reads."""
        place = self._place(document)
        return place is not None and document.get((*place[:-2], "matcher")) == "Read"

    def is_another_profiles(self, document: ConfigFile) -> bool:
        theirs, ours = (self.found_in(document) or self.handler)["command"], self.handler["command"]
        return _HOOK_PROFILE.findall(theirs) != _HOOK_PROFILE.findall(ours)

    def add_to(self, document: ConfigFile) -> ConfigFile:
        if (place := self._place(document)) and self.is_outdated_in(document):
            if len(document.get(place[:-1])) == 1:
                document = document.put((*place[:-2], "matcher"), self.matcher)
            else:  # The user's own hooks in that group keep their matcher.
                document, place = document.remove(place), None
        if place:
            return document.put(place, self.handler)
        group = ({"matcher": self.matcher} if self.matcher else {}) | {"hooks": [self.handler]}
        return document.put((*self._keys, len(self._groups(document))), group)

    def take_from(self, document: ConfigFile, original: ConfigFile) -> ConfigFile:
        if not (place := self._place(document)) or self.is_another_profiles(document):
            return document
        if (displaced := self.found_in(original)) and not self.is_in(original):
            return document.put(place, displaced)
        alone = len(document.get(place[:-1])) == 1
        return _pruned(document.remove(place[:-2] if alone else place), original, self._keys)

    @property
    def _keys(self) -> Keys:
        return "hooks", self.event

    def _groups(self, document: ConfigFile) -> list[Any]:
        document.get((*self._keys, 0))  # Refuses what is not a list.
        return document.get(self._keys) or []

    def _place(self, document: ConfigFile) -> Keys | None:
        for g, group in enumerate(self._groups(document)):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for h, handler in enumerate(handlers if isinstance(handlers, list) else []):
                if isinstance(handler, dict) and _OUR_HOOK.search(str(handler.get("command"))):
                    return (*self._keys, g, "hooks", h)
        return None


@dataclass(frozen=True)
class FileEntry:
    """A whole file that `init` installs. It is left alone if somebody else wrote or changed it."""

    kind: ClassVar[str] = "file"
    path: str
    label: str
    text: str

    def is_in(self, document: ConfigFile) -> bool:
        return document.text == self.text

    def add_to(self, document: ConfigFile) -> ConfigFile:
        return document if document.text else replace(document, text=self.text)

    def take_from(self, document: ConfigFile, original: ConfigFile) -> ConfigFile:
        return replace(document, text="") if self.is_in(document) else document


def environment_of(server: Json) -> dict[str, str]:
    env = server.get("env") or server.get("environment")
    return {name: str(value) for name, value in env.items()} if isinstance(env, dict) else {}


def profile_of(server: Json) -> str | None:
    return environment_of(server).get(HOME_VARIABLE)


def entry_from(record: Json) -> ConfigEntry:
    fields = {key: value for key, value in record.items() if key != "kind"}
    entry: ConfigEntry = _KINDS[record["kind"]](**fields)
    return entry


def record_of(entry: ConfigEntry) -> Json:
    return {"kind": entry.kind, **vars(entry)}


def _pruned(document: ConfigFile, original: ConfigFile, keys: Keys) -> ConfigFile:
    """Remove the containers along `keys` that are now empty, unless they were so in `original`."""
    while keys and document.get(keys) in ({}, []) and original.get(keys) not in ({}, []):
        document, keys = document.remove(keys), keys[:-1]
    return document


_KINDS: dict[str, Any] = {kind.kind: kind for kind in (ServerEntry, HookEntry, FileEntry)}
