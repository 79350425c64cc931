"""Finds the removed thing that a fact's sentence relies on."""

import re
from collections import defaultdict
from collections.abc import Iterator

from claude_memory.records.claims import Polarity, Statement
from claude_memory.staleness.removals import Removals, Thing, ThingKind

_WORD = re.compile(r"[\w@.][\w./@+:-]*")
_CLAUSE_END = re.compile(r"[;.!?]\s|\b(?:without|before|until|unless|but)\b|[,:]\s(?=use|run)")
_BAN_BEFORE = re.compile(
    r"\b(?:never|not|no|avoid\w*|instead of|rather than|stop\w*|remov\w+|delet\w+|drop\w*"
    r"|replac\w+|former\w*|old|(?:switched|moved|migrated|away) from)\b|n['’]t\b"
)
_BAN_AFTER = re.compile(
    r"`? (?:\w+ ){0,2}(?:removed|deleted|dropped|gone|replaced|renamed|deprecated|banned|no longer)"
)
_RUNS_TARGET = re.compile(r"\bmake (?:-\S+ )*$")
_RUNS_SCRIPT = re.compile(r"\b(?:npm|pnpm|yarn|bun|composer) (?:run(?:-script)? )?$")
_NAMES_PACKAGE = re.compile(r"(?:`|\b(?:uses?|using|with|via|through|prefer) )$")
_CONTEXT_CHARS = 200


class MentionFinder:
    """Looks for the things that one repository has lost."""

    def __init__(self, removals: Removals) -> None:
        self._gone = removals.gone
        self._by_ending: dict[str, list[Thing]] = defaultdict(list)
        for thing in removals.gone:
            if thing.kind is ThingKind.PATH:
                for ending in _endings(thing.name):
                    self._by_ending[ending].append(thing)
        for path in removals.paths:
            for ending in _endings(path):
                self._by_ending.pop(ending, None)

    def relied_on(self, said: Statement) -> Iterator[Thing]:
        """A ban on a thing, or the news of its removal, does not rely on it."""
        text = said.text
        for found in _WORD.finditer(text):
            word = found[0].rstrip(".:/")
            before = text[max(found.start() - _CONTEXT_CHARS, 0) : found.start()].lower()
            is_banned = (
                _BAN_BEFORE.search(_CLAUSE_END.split(before)[-1])
                or _BAN_AFTER.match(text, found.start() + len(word))
                or word.lower() == said.replaces.lower()
                or (said.polarity is Polarity.NEGATIVE and word == said.object)
            )
            if not is_banned:
                yield from filter(self._gone.__contains__, self._readings(word, before, said))

    def _readings(self, word: str, before: str, said: Statement) -> Iterator[Thing]:
        """A plain word must be marked as a name: many packages and folders are English words."""
        if _RUNS_TARGET.search(before):
            yield Thing(ThingKind.TARGET, word)
        elif _RUNS_SCRIPT.search(before):
            yield Thing(ThingKind.SCRIPT, word)
        else:
            if re.search(r"[./]|^[A-Z]\w+file$", word):
                yield from self._by_ending.get(word.removeprefix("./"), ())
            if _NAMES_PACKAGE.search(before) or word == said.object or re.search("[-@/]", word):
                yield Thing(ThingKind.DEPENDENCY, word.lower())


def _endings(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.partition("/")[2]
