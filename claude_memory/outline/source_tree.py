"""Reads the source files of one project, and refuses every other file."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from claude_memory.errors import UserError
from claude_memory.files.disk import checkout_of, is_within
from claude_memory.files.git import ignored_among, unignored_files
from claude_memory.outline.symbols import GRAMMARS, Symbol, symbols_in
from claude_memory.projects.exclusion import exclusion
from claude_memory.records.text import decode_saved, storable

MAX_FILE_BYTES = 1 << 20

Located = tuple[str, Symbol]
"""A symbol, after its file's path from the project's top."""


def file_symbols(folder: str, exclude: tuple[str, ...], path: str) -> list[Located]:
    """A relative path starts at the folder."""
    tree = _SourceTree.around(folder, exclude)
    file = os.path.realpath(os.path.join(folder, storable(path)))
    if refusal := tree.refusal(file):
        raise UserError(f"{path} {refusal}")
    if ignored_among(os.path.dirname(file), [file]):
        raise UserError(f"{path} is ignored by git")
    return list(tree.symbols(file))


def find_symbols(
    folder: str, exclude: tuple[str, ...], text: str, below: str | None
) -> list[Located]:
    """The symbols whose name holds the text, in any letter case. Exact names come first."""
    tree, wanted = _SourceTree.around(folder, exclude), text.casefold()
    if checkout_of(tree.top) is None:
        raise UserError("finding a symbol needs a git repository: name a file instead")
    start = os.path.realpath(os.path.join(folder, storable(below))) if below else tree.top
    if not is_within(start, tree.top) or not os.path.exists(start):
        raise UserError(f"{below} is not in the project")
    found = [
        (path, symbol)
        for file in sorted(unignored_files(tree.top))
        if is_within(file, start) and not os.path.islink(file)
        if not tree.refusal(os.path.realpath(file))
        for path, symbol in tree.symbols(file, holding=wanted.rpartition(".")[2])
        if wanted in symbol.name.casefold()
    ]
    return sorted(found, key=lambda hit: hit[1].short_name.casefold() != wanted)


@dataclass(frozen=True)
class _SourceTree:
    top: str
    is_excluded: Callable[[str], bool]

    @classmethod
    def around(cls, folder: str, exclude: tuple[str, ...]) -> "_SourceTree":
        return cls(os.path.realpath(checkout_of(folder) or folder), exclusion(exclude))

    def refusal(self, real_path: str) -> str | None:
        """Why the file may not be read, if so."""
        if not is_within(real_path, self.top):
            return "is outside the project"
        if self.is_excluded(real_path):
            return "is excluded"
        if not os.path.isfile(real_path):
            return "is not a file"
        if Path(real_path).suffix not in GRAMMARS:
            return f"has no grammar: outlines are for {', '.join(GRAMMARS)}"
        if os.path.getsize(real_path) > MAX_FILE_BYTES:
            return f"is larger than {MAX_FILE_BYTES >> 20} MiB"
        return None

    def symbols(self, file: str, holding: str = "") -> Iterator[Located]:
        source, path = decode_saved(Path(file).read_bytes()), os.path.relpath(file, self.top)
        if holding in source.casefold():
            yield from ((storable(path), s) for s in symbols_in(source, Path(file).suffix))
