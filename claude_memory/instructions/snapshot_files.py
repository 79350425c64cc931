"""Plans and writes the files of a snapshot, which is the Markdown copy of facts from `publish`."""

import glob
import os
import re
from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, NamedTuple

from claude_memory.errors import UsageError, UserError
from claude_memory.files.disk import read_if_present, read_text, replace_file
from claude_memory.files.markdown import parse
from claude_memory.instructions import targets
from claude_memory.instructions.blocks import (
    BlockError,
    block_body,
    has_block,
    with_block,
    without_block,
)
from claude_memory.instructions.snapshot_text import (
    TITLE,
    Conflict,
    bullet,
    folder_named,
    merged,
    render,
    unformatted,
)
from claude_memory.instructions.targets import Target
from claude_memory.records.facts import Fact
from claude_memory.records.ids import derive_id
from claude_memory.records.text import decode_saved

Mode = Literal["shared", "local"]
Granularity = Literal["repo", "paths"]
Outcome = Literal["created", "updated", "unchanged", "removed"]

_CURSOR_FRONT_MATTER = f"---\ndescription: {TITLE}\nalwaysApply: true\n---\n"


@dataclass(frozen=True, slots=True, kw_only=True)
class Publication:
    """The options of one `publish`, kept for refreshes. Its field names are a stored format."""

    target: Target = "claude"
    mode: Mode = "shared"
    granularity: Granularity = "repo"
    since: str | None = None
    add_import: bool = False

    def __post_init__(self) -> None:
        if self.mode == "local" and self.target != "claude":
            raise UsageError(f"{self.path} is for Claude Code alone: other targets are shared")
        if self.path != targets.CLAUDE_RULE and (self.granularity == "paths" or self.add_import):
            raise UsageError("rules by path and the import need the target claude, in shared mode")

    @property
    def path(self) -> str:
        return targets.LOCAL_FILE if self.mode == "local" else targets.SHARED_FILES[self.target]


class SnapshotFile(NamedTuple):
    """What one file's block should contain. The path is relative to the checkout."""

    path: str
    body: str | None
    """The block's text, or None to remove the block."""
    front_matter: str = ""


def pages_of(
    publication: Publication, root: str, facts: Sequence[Fact], conflicts: Sequence[Conflict]
) -> list[SnapshotFile]:
    if publication.mode == "local":
        return [_local_page(root, facts, conflicts)]
    by_folder: dict[str | None, list[Fact]] = {}
    disputed = {held.id for held, _ in conflicts}
    for fact in facts:
        apart = publication.granularity == "paths" and fact.id not in disputed
        by_folder.setdefault(folder_named(fact, root) if apart else None, []).append(fact)
    front_matter = _CURSOR_FRONT_MATTER if publication.target == "cursor" else ""
    pages = [
        SnapshotFile(
            publication.path, render(TITLE, by_folder.pop(None, []), conflicts), front_matter
        )
    ]
    pages += [_folder_page(folder, own) for folder, own in by_folder.items() if folder]
    if publication.add_import:
        imports = [f"@{targets.CLAUDE_RULE.removeprefix('.claude/')}"]
        imports += _agents_import(root, targets.IMPORTING_FILE)
        pages.append(SnapshotFile(targets.IMPORTING_FILE, "\n".join(imports)))
    written = {page.path for page in pages}
    return pages + [page for page in _rule_removals(publication, root) if page.path not in written]


def removals_of(publication: Publication, root: str) -> list[SnapshotFile]:
    imports = (
        [SnapshotFile(targets.IMPORTING_FILE, None)]
        if publication.path == targets.CLAUDE_RULE
        else []
    )
    return [SnapshotFile(publication.path, None), *_rule_removals(publication, root), *imports]


def is_in_place(publication: Publication, root: str) -> bool:
    try:
        return has_block(read_if_present(f"{root}/{publication.path}") or b"")
    except BlockError:
        return True


def snapshot_files(root: str) -> list[str]:
    """Every path in a checkout at which a snapshot can state facts."""
    names = [*targets.SHARED_FILES.values(), targets.LOCAL_FILE, *_folder_rules(root)]
    return [f"{root}/{name}" for name in names]


def digests_of(pages: Iterable[SnapshotFile]) -> set[str]:
    """Hashes of the fact lines in these files, to recognise later which ones we published."""
    return {derive_id(line) for page in pages for line in _bullets((page.body or "").split("\n"))}


def sparing_others(root: str, pages: list[SnapshotFile], published: Set[str]) -> list[SnapshotFile]:
    """Limit a refresh so that it keeps the facts that somebody else has published.

    If the files hold any such fact, the refresh only removes our own outdated lines.
    """
    held = {page: _block_lines(f"{root}/{page.path}") for page in pages}
    wanted = digests_of(pages)
    found = {derive_id(line) for lines in held.values() for line in _bullets(lines)}
    if found <= wanted | published:
        return pages
    outdated = published - wanted
    return [
        page._replace(body="\n".join(kept))
        for page, lines in held.items()
        if (kept := [line for line in lines if derive_id(line) not in outdated]) != lines
    ]


def keeping_others(root: str, pages: list[SnapshotFile], published: Set[str]) -> list[SnapshotFile]:
    """Add to each page the facts in its file that somebody else has published."""
    ours = published | digests_of(pages)

    def with_theirs(page: SnapshotFile) -> SnapshotFile:
        old = _block_lines(f"{root}/{page.path}")
        theirs = {line for line in _bullets(old) if derive_id(line) not in ours}
        return page._replace(body=merged(page.body, old, theirs)) if theirs else page

    return [with_theirs(page) for page in pages]


def facts_in(root: str, publication: Publication) -> set[str]:
    """The facts that the publication's files state now."""
    pages = removals_of(publication, root)
    return {line[2:] for page in pages for line in _bullets(_block_lines(f"{root}/{page.path}"))}


def shared_lines(root: str) -> dict[str, str]:
    """The fact lines of a checkout's shared snapshots, each with the first file that has it."""
    found: dict[str, str] = {}
    for name in (*targets.SHARED_FILES.values(), *_folder_rules(root)):
        with suppress(OSError):  # What we cannot read, an agent cannot.
            found = dict.fromkeys(_bullets(_block_lines(f"{root}/{name}")), name) | found
    return found


def write_pages(root: str, pages: Iterable[SnapshotFile]) -> dict[str, Outcome]:
    """Write the files, or none of them if any is unreadable or has broken markers."""
    changes = []
    for page in pages:
        path = f"{root}/{page.path}"
        try:
            changes.append((path, old := read_if_present(path), _changed(path, old, page)))
        except BlockError as error:
            raise UserError(f"{path} was left alone: {error}") from error
    return {path: _write(path, old, new) for path, old, new in changes if old or new}


def _block_lines(path: str) -> list[str]:
    try:
        return unformatted(block_body(read_if_present(path) or b""))
    except BlockError:
        return []  # Writing reports it.


def _bullets(lines: Iterable[str]) -> list[str]:
    return [line for line in lines if line.startswith("- ")]


def _local_page(root: str, facts: Sequence[Fact], conflicts: Sequence[Conflict]) -> SnapshotFile:
    """The block for CLAUDE.local.md: the facts that the shared snapshot does not state."""
    shared = ""
    for name in (targets.CLAUDE_RULE, *_folder_rules(root)):
        with suppress(FileNotFoundError):
            shared += read_text(f"{root}/{name}")
    rest = [fact for fact in facts if bullet(fact) not in shared]
    body = render(TITLE, rest, [pair for pair in conflicts if pair[0] in rest])
    return SnapshotFile(
        targets.LOCAL_FILE, "\n\n".join([*_agents_import(root, targets.LOCAL_FILE), body])
    )


def _folder_page(folder: str, facts: Sequence[Fact]) -> SnapshotFile:
    name = re.sub("[^a-z0-9_]", "-", folder.lower())
    if name.replace("-", "/") != folder:
        name += f"-{derive_id(folder)[:6]}"
    front_matter = f'---\npaths:\n  - "{folder}/**"\n---\n'
    return SnapshotFile(
        targets.FOLDER_RULE.format(name), render(f"{TITLE}: {folder}/", facts), front_matter
    )


def _folder_rules(root: str) -> list[str]:
    return sorted(glob.glob(targets.FOLDER_RULE.format("*"), root_dir=root))


def _rule_removals(publication: Publication, root: str) -> list[SnapshotFile]:
    names = _folder_rules(root) if publication.path == targets.CLAUDE_RULE else []
    return [SnapshotFile(name, None) for name in names]


def _agents_import(root: str, host: str) -> list[str]:
    """An `@AGENTS.md` line, if the only CLAUDE.md files are those that `publish` made.

    Any CLAUDE.md stops Claude Code from loading AGENTS.md, and publishing must not cause that.
    """
    hosts = ("CLAUDE.md", targets.IMPORTING_FILE, targets.LOCAL_FILE)
    with suppress(BlockError):  # Writing reports it.
        theirs = any(
            without_block(read_if_present(f"{root}/{name}") or b"").strip() for name in hosts
        )
        if not theirs and os.path.isfile(f"{root}/{targets.AGENTS_FILE}"):
            return [f"@{'../' * host.count('/')}{targets.AGENTS_FILE}"]
    return []


def _changed(path: str, old: bytes | None, page: SnapshotFile) -> bytes | None:
    """The file's new bytes. For `old` and for the result, None means that there is no file."""
    is_ours = ".generated." in page.path and not os.path.islink(path)
    if page.body is not None:
        is_fresh = old is None or (is_ours and not has_block(old))
        return with_block(page.front_matter.encode() if is_fresh else old or b"", page.body)
    if old is None or not has_block(old):
        return old
    rest = without_block(old)
    is_empty = not (parse(decode_saved(rest)).text if is_ours else rest)
    return None if is_empty and not os.path.islink(path) else rest


def _write(path: str, old: bytes | None, new: bytes | None) -> Outcome:
    if new == old:
        return "unchanged"
    if new is None:
        os.unlink(path)
        return "removed"
    replace_file(path, new)
    return "created" if old is None else "updated"
