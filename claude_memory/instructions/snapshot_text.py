"""Renders facts as a snapshot's Markdown. The same facts always give the same bytes."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence, Set

from claude_memory.files.disk import is_within
from claude_memory.records.claims import WHOLE_PROJECT
from claude_memory.records.facts import Fact, with_caveat
from claude_memory.records.predicates import COMMAND_PREDICATES
from claude_memory.records.text import count_tokens, one_line, without_invisible

Conflict = tuple[Fact, Fact]
"""The active fact, and the one that disputes it."""

TITLE = "Project memory"
MAX_TOKENS = 1500
MAX_CONFLICTS = 5
MAX_FACT = 400
DECISIONS, CONVENTIONS, CONSTRAINTS = "Current Decisions", "Conventions", "Known Constraints"
CONFLICTS = "Open Conflicts"

_EMPTY = "Nothing is settled yet."
_MORE = "More is remembered than fits here: ask `memory_recall`."
_DISPUTED_BY = " Disputed by: "
_SECTIONS = {"constraint": CONSTRAINTS} | dict.fromkeys(
    ("convention", "preference", *COMMAND_PREDICATES), CONVENTIONS
)
_BULLET = re.compile(r"[-*+]\s+")
_PLAIN_CODE = re.compile(r"(?<![^\s(])(`[^`]+`)(?!`)")
_ADDRESS = re.compile(r"\(?[a-z0-9][a-z0-9./+-]*@[a-z0-9./:-]+[),;]?", re.IGNORECASE)
_PATH = re.compile(r"(?<![\w./~@-])(?:\./)?(\w[\w.-]*/[\w./-]*)")


def render(title: str, facts: Iterable[Fact], conflicts: Sequence[Conflict] = ()) -> str:
    """Render a page within `MAX_TOKENS`, preferring facts by weight, sessions, trust and age."""
    shown = sorted(conflicts, key=lambda pair: (-pair[1].valid_from, pair[1].id))[:MAX_CONFLICTS]
    disputed = {fact.id for pair in shown for fact in pair}
    sections: dict[str, set[str]] = {DECISIONS: set(), CONVENTIONS: set(), CONSTRAINTS: set()}
    sections[CONFLICTS] = {f"{bullet(held)}{_DISPUTED_BY}{_text(rival)}" for held, rival in shown}
    room = MAX_TOKENS - sum(map(count_tokens, sections[CONFLICTS]))
    for fact in sorted(facts, key=_rank):
        if fact.id in disputed:
            continue
        line = bullet(fact)
        room -= count_tokens(line)
        if room < 0:
            break
        sections[_SECTIONS.get(fact.statement.predicate, DECISIONS)].add(line)
    return _page(f"# {title}", sections, is_cut=room < 0)


def merged(page: str | None, old: Sequence[str], kept: Set[str]) -> str:
    """The page, with the `kept` lines of the `old` page added under their own headings."""
    new = page.split("\n") if page else []
    sections: dict[str, set[str]] = {
        name: set() for name in (DECISIONS, CONVENTIONS, CONSTRAINTS, CONFLICTS)
    }
    for lines, wanted in ((new, set(new)), (old, kept)):
        section = DECISIONS
        for line in lines:
            if line.startswith("## "):
                section = line[3:].strip()
            elif line.startswith("- ") and line in wanted:
                sections.setdefault(section, set()).add(line)
    title = next((line for line in (*new, *old) if line.startswith("# ")), f"# {TITLE}")
    return _page(title, sections, is_cut=_MORE in new)


def bullet(fact: Fact) -> str:
    return f"- {_text(fact)}"


def unformatted(lines: Iterable[str]) -> list[str]:
    """The lines with each fact as it was written, though a formatter has wrapped or bulleted it."""
    found: list[str] = []
    for line in lines:
        text = line.strip()
        if start := _BULLET.match(text):
            found.append(f"- {text[start.end() :]}")
        elif text and line[0].isspace() and found and found[-1].startswith("- "):
            found[-1] += f" {text}"
        else:
            found.append(text)
    return found


def stated_in(page: str) -> set[str]:
    """The facts that a page states, escaped as by `inert`, even after a formatter has run on it."""
    lines = unformatted(without_invisible(page).split("\n"))
    bullets = (one_line(line[2:]) for line in lines if line.startswith("- "))
    return {text for line in bullets for text in (line, *line.split(_DISPUTED_BY))}


def inert(text: str) -> str:
    """Escape text to one line that no client reads as an import, a comment, a marker or a fence."""
    line = one_line(without_invisible(one_line(text)), MAX_FACT)
    line = line.replace("<!--", r"<\!--").replace("-->", r"--\>")
    outside = _PLAIN_CODE.sub("", line)
    # Code spans shield an @ only where every Markdown reader agrees on where they are.
    if "`" in outside or ("@" in line and re.search(r"[<\[\\]|://|www\.", outside)):
        line = line.replace("`", "'")
    pieces = _PLAIN_CODE.split(line)
    pieces[::2] = [re.sub(r"\S+", _without_import, piece) for piece in pieces[::2]]
    return "".join(pieces).replace("~~~", r"\~\~\~")


def folder_named(fact: Fact, root: str) -> str | None:
    """The one folder of the project that the fact is about, relative to the root."""
    said = fact.statement
    names = [path.rstrip("./") for path in _PATH.findall(said.text)]
    if said.subject != WHOLE_PROJECT and re.fullmatch(r"\w[\w./-]*", said.subject):
        names.append(said.subject)
    paths = (os.path.normpath(os.path.join(root, name)) for name in names)
    folders = {os.path.dirname(path) if os.path.isfile(path) else path for path in paths}
    found = [f for f in folders if f != root and is_within(f, root) and os.path.isdir(f)]
    return os.path.relpath(found[0], root) if len(found) == 1 else None


def _page(title: str, sections: Mapping[str, Set[str]], *, is_cut: bool) -> str:
    parts = [f"## {name}\n\n" + "\n".join(sorted(own)) for name, own in sections.items() if own]
    if is_cut:
        parts.append(_MORE)
    return "\n\n".join([title, *(parts or [_EMPTY])])


def _rank(fact: Fact) -> tuple[int, int, int, int, str]:
    return -fact.statement.weight, -fact.sessions, -fact.trust, -fact.valid_from, fact.id


def _text(fact: Fact) -> str:
    return inert(with_caveat(fact.statement.text, fact.outdated))


def _without_import(word: re.Match[str]) -> str:
    return word[0] if _ADDRESS.fullmatch(word[0]) else re.sub(r"(\\*)@", r"\1\1\\@", word[0])
