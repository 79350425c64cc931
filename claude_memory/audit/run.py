"""Runs every audit check on the instruction files that load in one folder."""

import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from claude_memory.audit import skipped
from claude_memory.audit.audience import Audience, audited_files, git_status
from claude_memory.audit.auto_memory import memory_findings
from claude_memory.audit.findings import Finding
from claude_memory.audit.misplaced import misplaced_lines
from claude_memory.audit.outdated import Outdated
from claude_memory.audit.repeats import repeats
from claude_memory.files.disk import checkout_of, read_text
from claude_memory.files.git import project_root, worktrees_of
from claude_memory.files.markdown import parse
from claude_memory.instructions.claude_code import FileScope, LoadedFile, LoadResult, LoadRoute
from claude_memory.instructions.claude_settings import policy_folder, slug_of
from claude_memory.records.facts import Fact
from claude_memory.records.projects import Project

MAX_FOLDERS = 5000

_NESTED_FILES = {"CLAUDE.md": FileScope.PROJECT, "CLAUDE.local.md": FileScope.LOCAL}
_IGNORED_FOLDERS = frozenset(
    ("node_modules", "vendor", "venv", "target", "dist", "build", "__pycache__")
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Knowledge:
    """What the audit needs from the store."""

    projects: Sequence[Project]
    folders: Sequence[str]
    """The working folders that are known to belong to this project."""
    facts: Sequence[Fact]
    """The active and superseded facts that are visible in this project."""


@dataclass(frozen=True, slots=True)
class AuditResult:
    """The files that load at the start or on demand, notes on skipped ones, and the findings."""

    files: Sequence[LoadedFile]
    on_demand: Sequence[LoadedFile]
    notes: Sequence[tuple[str, str]]
    findings: Sequence[Finding]


def run_audit(folder: str, known: Knowledge) -> AuditResult:
    loading = LoadResult(folder, policy_folder())
    root = project_root(loading.folder)
    below = list(islice(_folders_under(loading.folder), MAX_FOLDERS))
    on_demand = [*loading.on_demand, *_nested_files(loading, below)]
    git = git_status(loading)
    files, later = audited_files(loading, git, loading.files, on_demand)
    outdated = Outdated(known.facts)
    findings = [
        *skipped.faults(loading),
        *repeats(files, loading.folder),
        *misplaced_lines(files, known.projects),
        *(finding for file in files for finding in outdated.findings(file)),
        *(replace(f, wasted=()) for file in later for f in outdated.findings(file)),
    ]
    if own := loading.settings.auto_memory:
        index = next((file for file in files if file.audience is Audience.AUTO_MEMORY), None)
        aliases = [folder, *_other_starts(root, below, known)]
        findings += memory_findings(own, index, root, aliases)
    findings.sort(key=lambda finding: finding.at)
    notes = skipped.notes(loading.skipped)
    if git.problem:
        notes.append((root, f"--fix leaves this project's shared files alone, as {git.problem}"))
    return AuditResult(loading.files, on_demand, notes, findings)


def _folders_under(top: str) -> Iterator[str]:
    """The folders below `top`, except hidden ones, dependencies, build output and repositories."""
    for folder, names, _ in os.walk(top):
        wanted = (name for name in names if name[0] != "." and name not in _IGNORED_FOLDERS)
        names[:] = sorted(n for n in wanted if not os.path.exists(f"{folder}/{n}/.git"))
        if folder != top:
            yield folder


def _nested_files(loading: LoadResult, folders: Sequence[str]) -> Iterator[LoadedFile]:
    loaded = {file.real_path for file in (*loading.files, *loading.on_demand)}
    for folder in folders:
        for name, scope in _NESTED_FILES.items():
            route = LoadRoute(f"{folder}/{name}", scope, "when a file in its folder is read")
            with suppress(OSError):
                text, real = read_text(route.path), os.path.realpath(route.path)
                if real not in loaded and not loading.settings.is_excluded(route.path):
                    yield LoadedFile(route, real, parse(text))


def _other_starts(root: str, below: Sequence[str], known: Knowledge) -> list[str]:
    """Other folders in which this project's sessions may have started, as before a move."""
    starts = [*known.folders, *([*below, *worktrees_of(root)] if checkout_of(root) else [])]
    # shop/api and its neighbour shop-api have the same slug.
    neighbours = glob.glob(f"{glob.escape(root)}?*")
    others = {*neighbours, *(p.root for p in known.projects)}.difference(starts, [root])
    taken = set(map(slug_of, others))
    return [start for start in starts if slug_of(start) not in taken]
