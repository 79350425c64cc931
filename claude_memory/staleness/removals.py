"""What a repository's default branch once had and no longer has. It runs git, and only reads."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import StrEnum
from functools import partial
from typing import NamedTuple

import orjson

from claude_memory.files.git import GitError, ignored_among, run_git
from claude_memory.pipeline.distill.dependencies import READERS
from claude_memory.records.text import decode_saved, storable
from claude_memory.records.times import SECOND, Millis

MAX_COMMITS = 2000
MAX_MANIFESTS = 300

_git = partial(run_git, timeout=20)

_USUAL_DEFAULTS = ("main", "master", "trunk")
_MAKEFILE = re.compile(r"(GNUm|[Mm])akefile|.*\.mk")
_RULE = re.compile(r"^([\w./ -]+):(?!:?=)", re.MULTILINE)
_CHANGE = re.compile(rb"\x01(\d+)\0|:\d+ \d+ (\w+) \w+ ([A-Z])\0([^\0]*)\0")


class ThingKind(StrEnum):
    """What a fact can name. The values are words for a sentence."""

    PATH = "path"
    SCRIPT = "script"
    TARGET = "make target"
    DEPENDENCY = "dependency"


class Thing(NamedTuple):
    """A path, script, make target or dependency."""

    kind: ThingKind
    name: str


class Branch(NamedTuple):
    """A branch's name and latest commit."""

    name: str
    tip: str


class Removals(NamedTuple):
    """When each thing that is gone was last removed, and the files and folders that remain."""

    gone: dict[Thing, Millis]
    paths: set[str]


def default_branch(root: str) -> Branch | None:
    """That of `origin`, else a usual name, else the only branch. The later of its two copies."""
    if not os.path.exists(os.path.join(root, ".git")):
        return None
    listing = ("--sort=-committerdate", "--format=%(refname) %(objectname) %(symref)")
    lines = os.fsdecode(_git(root, "for-each-ref", *listing, "refs/heads", "refs/remotes/origin"))
    refs = [line.split(" ") for line in lines.splitlines()]
    branches = [Branch(_short(ref), tip) for ref, tip, target in refs if not target]
    names = {branch.name for branch in branches}
    wanted = [*(_short(target) for _, _, target in refs if target), *_USUAL_DEFAULTS]
    name = names.pop() if len(names) == 1 else next(filter(names.__contains__, wanted), None)
    return next((branch for branch in branches if branch.name == name), None)


def removals(root: str, branch: Branch, since: Millis) -> Removals:
    """What has been removed since then. A file that git now ignores has not gone anywhere."""
    files: dict[str, str] = {}
    for entry in filter(None, _git(root, "ls-tree", "-rz", branch.tip).split(b"\0")):
        details, _, path = os.fsdecode(entry).partition("\t")
        files[path] = details.split()[2]
    paths = {part for path in files for part in _with_folders(path)}
    earlier = list(_earlier_versions(root, branch, since))
    gone = {
        Thing(ThingKind.PATH, part): at
        for at, path, _ in reversed(earlier)
        for part in _with_folders(path)
        if part not in paths
    }
    # git refuses to say for a path that now lies behind a link or in a submodule.
    askable = (t.name for t in gone if files.keys().isdisjoint(_with_folders(t.name)))
    with suppress(GitError):  # The checked-out branch may have other links than this one.
        for path in ignored_among(root, (os.path.join(root, name) for name in askable)):
            gone.pop(Thing(ThingKind.PATH, os.path.relpath(path, root)), None)

    manifests = [(path, blob) for path, blob in files.items() if _is_manifest(path)]
    old = [version for version in earlier if _is_manifest(version[1])][:MAX_MANIFESTS]
    if old and len(manifests) <= MAX_MANIFESTS:
        texts = _blobs(root, [*(blob for _, blob in manifests), *(blob for _, _, blob in old)])
        declared = [_declared(path, texts[blob]) for path, blob in manifests]
        # What a broken manifest still declares is not known.
        if all(things is not None for things in declared):
            present = {thing for things in declared for thing in things or ()}
            for at, path, blob in reversed(old):
                gone |= dict.fromkeys((_declared(path, texts[blob]) or set()) - present, at)
    return Removals({Thing(t.kind, storable(t.name)): at for t, at in gone.items()}, paths)


def _earlier_versions(
    root: str, branch: Branch, since: Millis
) -> Iterator[tuple[Millis, str, str]]:
    """When each file was changed or deleted, its path, and its blob before that. Latest first."""
    limits = (f"--max-count={MAX_COMMITS}", f"--max-age={max(since, 0) // SECOND}")
    form = ("--raw", "-z", "--no-abbrev", "--no-renames", "--format=%x01%ct", "--no-show-signature")
    at = 0
    log = _git(root, "log", "--first-parent", "-m", *limits, *form, branch.tip, "--")
    for seconds, blob, status, path in _CHANGE.findall(log):
        if seconds:
            at = int(seconds) * SECOND
        elif status in b"DM":
            yield at, os.fsdecode(path), blob.decode()


def _blobs(root: str, ids: Iterable[str]) -> dict[str, str]:
    """Their texts. One that a partial clone lacks is empty."""
    wanted = list(dict.fromkeys(ids))
    output = _git(root, "cat-file", "--batch", stdin="\n".join(wanted).encode())
    texts, start = {}, 0
    for id in wanted:
        end = output.index(b"\n", start)
        size = output[start:end].split()[-1]
        length = int(size) + 1 if size.isdigit() else 0
        texts[id] = decode_saved(output[end + 1 : end + 1 + length])
        start = end + 1 + length
    return texts


def _is_manifest(path: str) -> bool:
    name = posixpath.basename(path)
    return name in READERS or bool(_MAKEFILE.fullmatch(name))


def _declared(path: str, text: str) -> set[Thing] | None:
    """None if the file cannot be parsed."""
    name = posixpath.basename(path)
    if name not in READERS:
        targets = (target for rule in _RULE.findall(text) for target in rule.split())
        return {Thing(ThingKind.TARGET, target) for target in targets}
    with suppress(ValueError, RecursionError, AttributeError, TypeError):
        things = {Thing(ThingKind.DEPENDENCY, d.name.lower()) for d in READERS[name](text)}
        if name in ("package.json", "composer.json"):
            things |= {Thing(ThingKind.SCRIPT, s) for s in orjson.loads(text).get("scripts", ())}
        return things
    return None


def _with_folders(path: str) -> Iterator[str]:
    while path:
        yield path
        path = posixpath.dirname(path)


def _short(ref: str) -> str:
    return storable(ref.removeprefix("refs/heads/").removeprefix("refs/remotes/origin/"))
