"""Audit check for lines in global instruction files that are about only one project."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from claude_memory.audit.audience import Audience, Audited
from claude_memory.audit.findings import Finding, FindingKind, Location, shown
from claude_memory.audit.passages import Passage
from claude_memory.files.disk import is_within
from claude_memory.pipeline.distill.entities import find_entity
from claude_memory.records.projects import Project

_START, _END = r"(?<![\w./@-])", r"(?![\w-]|\.\w)"
_PROJECT_NOUNS = "project|repo|repository|codebase|monorepo"
_PART_NOUNS = "app|service|site|api|backend|frontend|database|team|server|package|library"
_VERBS = "uses|runs|deploys|needs|lives|stores|requires|is deployed"
_STRUCTURE_WORDS = """admin api app apps archive assets backend bin build claude cli client code
common config core data default demo desktop dev doc docs documents downloads example examples
frontend git home infra lib library main misc my new old package packages personal project
projects python repo repos sandbox scratch script scripts server service services shared site
source src temp test tests tmp tool tools ui utils web work workspace www"""
_EVERYDAY_WORDS = """agent agents analytics auth billing blog book bot chat checkout dashboard
design engine game gateway image images inventory journal learning mail memory mobile model
models music news notes orders paper parser payments photos platform portal portfolio reports
research resume search setup shop skills store template templates website wiki worker"""


def misplaced_lines(files: Iterable[Audited], projects: Sequence[Project]) -> Iterator[Finding]:
    """Report each run of passages in a global file that names exactly one known project."""
    home = os.path.realpath(os.path.expanduser("~"))
    known = [p for p in projects if os.path.isabs(p.root) and not is_within(home, p.root)]
    names = Counter(project.name.casefold() for project in known)
    mentions = {p: _mention_of(p, names[p.name.casefold()] == 1) for p in known}
    for file in (file for file in files if file.audience is Audience.ALL_MY_PROJECTS):
        owners: dict[Passage | None, Project | None] = {}
        for passage in file.passages:
            named = [p for p, mention in mentions.items() if mention.search(passage.text)]
            if len(named) < 2:
                owners[passage] = named[0] if named else owners.get(_above(passage))
        for project, run in groupby(file.passages, owners.get):
            if project:
                yield _finding(file, list(run), project)


def _above(passage: Passage) -> Passage | None:
    is_step = passage.lead and passage.lead.item and passage.lead.indent == passage.indent
    return passage.heading if is_step else passage.lead or passage.heading


def _mention_of(project: Project, is_unique: bool) -> re.Pattern[str]:
    addresses = filter(None, {project.root, shown(project.root), project.place.origin})
    forms = [re.escape(address) + _END for address in addresses]
    if is_unique:
        forms += _uses_of_name(project.name)
    return re.compile("|".join(forms), re.IGNORECASE)


def _uses_of_name(text: str) -> list[str]:
    """Patterns for the ways in which text can mean the project with this name.

    The more ordinary the name, the more context a pattern requires. A tool's name, such as django,
    counts only in a phrase like "the django project".
    """
    word, name = text.casefold(), f"[`*]*{re.escape(text)}[`*]*"
    forms = [rf"\bthe (?!main ){name} (?:{_PROJECT_NOUNS})\b", rf"\bproject ?: ?{name}{_END}"]
    if find_entity(text) or word in _STRUCTURE_WORDS.split() or len(word) < 3:
        return forms
    if word not in _EVERYDAY_WORDS.split():
        return [*forms, _START + name + _END]
    return [
        *forms,
        rf"{_START}{name}(?:['’]s| (?:{_PROJECT_NOUNS}|{_PART_NOUNS}|{_VERBS}))\b",
        rf"^(?:in|for|on) (?:the )?{name}[,:]",
        rf"`{name}`",
    ]


def _finding(file: Audited, run: Sequence[Passage], project: Project) -> Finding:
    return Finding(
        kind=FindingKind.ONE_PROJECT_ONLY,
        at=Location(file.path, run[0].numbers[0]),
        tokens=sum(passage.tokens for passage in run),
        message=f"It is about {project.name}, but loads in every project.",
        fix=f"Move it to {shown(project.root)}/CLAUDE.md, or to CLAUDE.local.md there.",
        wasted=[number for passage in run for number in passage.numbers],
    )
