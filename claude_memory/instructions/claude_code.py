"""A model of Claude Code's loader: which instruction files it loads in a folder, and skips."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto
from functools import cached_property

from claude_memory.agents import AGENTS
from claude_memory.files.disk import checkout_of, is_within, read_text, up_from
from claude_memory.files.git import main_checkout
from claude_memory.files.markdown import MarkdownDocument, parse
from claude_memory.instructions import claude_settings
from claude_memory.instructions.claude_settings import InstructionFiles

IMPORT_HOPS = 4
AGENTS_FILES = ("AGENTS.md", ".claude/AGENTS.md")
SHADOWING_NAMES = ("CLAUDE.md", "CLAUDE.local.md")
"""While a file of such a name loads, no AGENTS.md does, unless a setting says otherwise."""
INDEX_NAME = "MEMORY.md"
INDEX_LINES = 200
INDEX_BYTES = 25_000
_TEXT_KINDS = """adoc bash bat c cc cfg cjs clj cmake conf cpp cs css csv dart diff env erl ex exs
fish go gql gradle graphql h hpp hs htm html ini java js json jsx kt kts less lock log lua md mjs
org patch php pl properties proto ps1 py pyi r rb rs rst sass scala scss sh sql svelte swift tex
text toml ts tsx txt vue xml yaml yml zsh"""
TEXT_SUFFIXES = frozenset(["", *(f".{kind}" for kind in _TEXT_KINDS.split())])
"""The client imports only the kinds of file that it knows to be text."""


class FileScope(StrEnum):
    """The level at which an instruction file is configured."""

    MANAGED = "managed"
    USER = "user"
    PROJECT = "project"
    LOCAL = "local"
    AUTO_MEMORY = "auto-memory"


_UNRESTRICTED = (FileScope.MANAGED, FileScope.AUTO_MEMORY)


@dataclass(frozen=True, slots=True)
class LoadRoute:
    """How the loader reaches a file: directly, or through a chain of `@` imports."""

    path: str
    scope: FileScope
    reason: str
    importers: tuple[str, ...] = ()
    """The real paths of the importing files, outermost first. The last imports it on `line`."""
    line: int = 0
    written: str = ""
    """The import's target as the importing file spells it."""


@dataclass(frozen=True, slots=True)
class LoadedFile:
    """An instruction file that Claude Code loads, with its parsed text."""

    route: LoadRoute
    real_path: str
    document: MarkdownDocument
    unsent: MarkdownDocument | None = None
    """The part of an auto-memory index that is past the size limit, and is not loaded."""

    @property
    def path(self) -> str:
        return self.route.path


class Omission(Enum):
    """Why the loader skips a file that it has reached."""

    AGAIN = auto()
    CYCLE = auto()
    TOO_DEEP = auto()
    MISSING = auto()
    NOT_TEXT = auto()
    UNREADABLE = auto()
    EXCLUDED = auto()
    OUTSIDE = auto()
    SHADOWED = auto()


@dataclass(frozen=True, slots=True)
class SkippedFile:
    """A file that the loader reaches and does not load, with the reason."""

    route: LoadRoute
    why: Omission
    detail: str = ""


class LoadResult:
    """The files that Claude Code loads and skips in a session that starts in `folder`.

    Constructing one reads them. `policy` is the organisation's folder of managed settings.
    """

    def __init__(self, folder: str, policy: str | None = None) -> None:
        self.folder = os.path.realpath(folder)
        self.settings = claude_settings.load_claude_settings(self.folder, policy)
        self.files: list[LoadedFile] = []
        self.on_demand: list[LoadedFile] = []
        """Rules with `paths:`, which load once a matching file is read."""
        self.skipped: list[SkippedFile] = []
        self._seen: set[str] = set()
        if policy:
            self._load(LoadRoute(f"{policy}/CLAUDE.md", FileScope.MANAGED, "managed policy"))
            self._load_rules(f"{policy}/.claude/rules", FileScope.MANAGED)
        if self.settings.instruction_files is not InstructionFiles.MANAGED_ONLY:
            config = AGENTS["claude_code"].home.path()
            self._load(LoadRoute(f"{config}/CLAUDE.md", FileScope.USER, "your global file"))
            self._load_rules(f"{config}/rules", FileScope.USER)
            self._load_project()
        if notes := self.settings.auto_memory:
            self._load(
                LoadRoute(f"{notes}/{INDEX_NAME}", FileScope.AUTO_MEMORY, "auto-memory's index")
            )

    def _load_project(self) -> None:
        checkout = checkout_of(self.folder) or self.folder
        main = main_checkout(checkout)
        levels = up_from(self.folder)[::-1]
        # A worktree inside its repository has its own copy of the files that are checked in.
        shared = [f for f in levels if is_within(f, checkout) or not is_within(f, main)]
        start = len(self.files)
        for folder in levels:
            where = self._where(folder)
            if folder in shared:
                self._load(LoadRoute(f"{folder}/CLAUDE.md", FileScope.PROJECT, where))
                self._load(LoadRoute(f"{folder}/.claude/CLAUDE.md", FileScope.PROJECT, where))
                self._load_rules(f"{folder}/.claude/rules", FileScope.PROJECT)
            self._load(LoadRoute(f"{folder}/CLAUDE.local.md", FileScope.LOCAL, where))
        names = {os.path.basename(file.path) for file in self.files[start:]}
        if self.settings.instruction_files is not InstructionFiles.CLAUDE_MD:
            self._load_agents_files(shared, has_claude_md=not names.isdisjoint(SHADOWING_NAMES))

    def _load_agents_files(self, folders: list[str], *, has_claude_md: bool) -> None:
        loads_both = self.settings.instruction_files is InstructionFiles.BOTH
        reason = "your settings ask for it" if loads_both else "there is no CLAUDE.md"
        for folder in folders:
            for name in AGENTS_FILES:
                route = LoadRoute(f"{folder}/{name}", FileScope.PROJECT, reason)
                if loads_both or not has_claude_md:
                    self._load(route)
                elif os.path.isfile(route.path) and os.path.realpath(route.path) not in self._seen:
                    self.skipped.append(SkippedFile(route, Omission.SHADOWED))

    def _where(self, folder: str) -> str:
        return "in this folder" if folder == self.folder else "in a folder above"

    def _load_rules(self, folder: str, scope: FileScope) -> None:
        for path in self._rule_files(LoadRoute(folder, scope, "a rule"), set()):
            self._load(LoadRoute(path, scope, "a rule"), rules=folder)

    def _rule_files(self, folder: LoadRoute, visited: set[str]) -> Iterator[str]:
        if not os.path.isdir(folder.path) or (real := os.path.realpath(folder.path)) in visited:
            return
        visited.add(real)
        try:
            names = sorted(os.listdir(folder.path))
        except OSError as error:
            self.skipped.append(SkippedFile(folder, Omission.UNREADABLE, error.strerror or ""))
            return
        for path in (f"{folder.path}/{name}" for name in names):
            if os.path.isdir(path):
                yield from self._rule_files(replace(folder, path=path), visited)
            elif path.endswith(".md"):
                yield path

    def _load(self, route: LoadRoute, rules: str | None = None) -> None:
        """Load or skip one file, and then its imports.

        `rules` is the folder of rules in which the file, or its first importer, was found.
        """
        if not route.importers and not os.path.lexists(route.path):
            return
        real = os.path.realpath(route.path)
        if why := self._reason_to_skip(route, real, rules):
            self.skipped.append(SkippedFile(route, why))
            return
        try:
            text = read_text(real)
        except OSError as error:
            self.skipped.append(SkippedFile(route, Omission.UNREADABLE, error.strerror or ""))
            return
        self._seen.add(real)
        file = LoadedFile(route, real, parse(text))
        if route.scope is FileScope.AUTO_MEMORY:
            self.files += [_cut_index(file)] if file.document.text else []
        elif file.document.text:
            (self.on_demand if rules and file.document.paths else self.files).append(file)
            for imported in _imports_of(file):
                self._load(imported, rules)

    def _reason_to_skip(self, route: LoadRoute, real: str, rules: str | None) -> Omission | None:
        if real in self._seen:
            return Omission.CYCLE if real in route.importers else Omission.AGAIN
        if route.importers and not os.path.exists(real):
            return Omission.MISSING
        if route.importers and os.path.splitext(route.path)[1].lower() not in TEXT_SUFFIXES:
            return Omission.NOT_TEXT
        if len(route.importers) > IMPORT_HOPS:
            return Omission.TOO_DEEP
        return None if route.scope in _UNRESTRICTED else self._restriction(route, real, rules)

    def _restriction(self, route: LoadRoute, real: str, rules: str | None) -> Omission | None:
        if self.settings.is_excluded(route.path) or self.settings.is_excluded(real):
            return Omission.EXCLUDED
        led_away = route.importers or (rules and real != route.path)
        if route.scope is not FileScope.USER and led_away and not is_within(real, self.folder):
            return None if self._outside_is_allowed else Omission.OUTSIDE
        return None

    @cached_property
    def _outside_is_allowed(self) -> bool:
        return claude_settings.allows_outside_imports(self.folder)


def _imports_of(file: LoadedFile) -> Iterator[LoadRoute]:
    importers = (*file.route.importers, file.real_path)
    reason = f"imported by {os.path.basename(file.path)}"
    for line, target in file.document.imports():
        path = os.path.join(os.path.dirname(file.real_path), os.path.expanduser(target))
        if (bare := path.rstrip(".,;:!?)")).lower().endswith(".md") and not os.path.exists(path):
            path = bare  # For Markdown files alone, the client sees past a sentence's punctuation.
        if not os.path.isdir(path):
            yield LoadRoute(
                os.path.normpath(path), file.route.scope, reason, importers, line, target
            )


def _cut_index(file: LoadedFile) -> LoadedFile:
    lines, size, kept = file.document.lines, 0, 0
    for line in lines[:INDEX_LINES]:
        size += len(line.text.encode()) + 1
        if size > INDEX_BYTES + 1 and kept:
            break
        kept += 1
    return replace(
        file, document=MarkdownDocument(lines[:kept]), unsent=MarkdownDocument(lines[kept:])
    )
