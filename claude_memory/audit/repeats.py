"""Audit check for files and passages whose text is loaded more than once."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from claude_memory.audit.audience import Audience, Audited
from claude_memory.audit.findings import Finding, FindingKind, Location, shown
from claude_memory.audit.passages import Passage
from claude_memory.audit.similarity import MIN_WORDS, IndexedPassage, SimilarityIndex
from claude_memory.records.text import count_tokens

Seen = SimilarityIndex[Audited]


def repeats(files: Sequence[Audited], folder: str) -> Iterator[Finding]:
    """Report each repeat at the copy that should be removed.

    `files` must be sorted with the copies to keep first.
    """
    seen: Seen = SimilarityIndex()
    wholes: dict[tuple[str, ...], Audited] = {}
    for file in files:
        own = [p for p in file.passages if p.numbers[0] not in file.generated]
        whole = tuple(sentence for passage in own for sentence in passage.sentences)
        original = wholes.setdefault(whole, file) if whole and not file.generated else file
        comparison = _Comparison(file, own, seen, folder)
        yield from comparison.findings() if original is file else [comparison.identical(original)]
        seen.add(file, own)
    for file in files:  # A snapshot can change, so nothing is removed in its favour.
        published = [p for p in file.passages if p.numbers[0] in file.generated and p.item]
        yield from _Comparison(file, published, seen, folder).findings()


class _Comparison:
    """Compares one file's passages with those of the files that take precedence over it."""

    def __init__(self, file: Audited, passages: Sequence[Passage], seen: Seen, folder: str) -> None:
        self._file, self._passages, self._seen, self._folder = file, passages, seen, folder

    def identical(self, original: Audited) -> Finding:
        removable = _lines(self._removable(set(self._passages)))
        return Finding(
            kind=FindingKind.IDENTICAL_FILE,
            at=Location(self._file.path),
            other=Location(original.path),
            tokens=count_tokens(self._file.file.document.text),
            message=f"It says the same as {shown(original.path, self._folder)}.",
            fix="Delete this file." if removable else self._advice(original),
            wasted=_lines(self._passages),
            removable=removable,
        )

    def findings(self) -> Iterator[Finding]:
        runs = list(self._exact_runs())
        repeated = {passage for run, _ in runs for passage in run}
        removable = set(self._removable(repeated))
        for run, held in runs:
            lines = _lines([passage for passage in run if passage in removable])
            yield self._finding(FindingKind.REPEATED_PASSAGE, "repeats", run, held, lines)
        for passage in (passage for passage in self._passages if passage not in repeated):
            if alike := self._seen.similar(passage):
                yield self._finding(FindingKind.SIMILAR_PASSAGE, "nearly repeats", [passage], alike)
            elif parts := self._seen.sentences_seen(passage):
                held, tokens = self._seen.holders(parts[0])[0], count_tokens(" ".join(parts))
                verb = "repeats part of"
                yield self._finding(
                    FindingKind.REPEATED_PASSAGE, verb, [passage], held, tokens=tokens
                )

    def _exact_runs(self) -> Iterator[tuple[list[Passage], IndexedPassage[Audited]]]:
        """Runs of adjacent passages that one other file also has, each with its first match."""
        found = {p: held for p in self._passages if (held := self._seen.exact(p))}
        for passage in reversed(self._passages):
            if passage not in found and passage.heading:
                found.pop(passage.heading, None)
        for owner, group in groupby(self._passages, lambda p: p in found and found[p].owner):
            run = list(group)
            if owner and sum(len(p.words) for p in run if not p.level) >= MIN_WORDS:
                yield run, found[run[0]]

    def _removable(self, repeated: set[Passage]) -> list[Passage]:
        """The repeats that every reader also gets elsewhere, and no remaining passage needs."""
        imports = {line for line, _ in self._file.file.document.imports()}
        removable = {p for p in repeated if imports.isdisjoint(p.numbers) and self._is_redundant(p)}
        for passage in reversed(self._passages):
            if passage not in removable:
                removable -= {passage.lead, passage.heading}
        if self._file.shadows_agents_file and len(removable) == len(self._file.passages):
            return []
        return [passage for passage in self._passages if passage in removable]

    def _is_redundant(self, passage: Passage) -> bool:
        def is_substitute(held: IndexedPassage[Audited]) -> bool:
            is_same_case = held.passage.condition == passage.condition
            return is_same_case and held.owner.reaches_all_of(self._file)

        is_ours = self._file.is_editable and passage.numbers[0] not in self._file.generated
        return is_ours and all(
            any(map(is_substitute, self._seen.holders(s))) for s in passage.sentences
        )

    def _finding(
        self,
        kind: FindingKind,
        verb: str,
        run: Sequence[Passage],
        held: IndexedPassage[Audited],
        removable: Sequence[int] = (),
        tokens: int = 0,
    ) -> Finding:
        other = Location(held.owner.path, held.passage.numbers[0])
        if run[0].numbers[0] in self._file.generated:
            fix = "`publish` wrote this one: delete the other, or forget the fact."
        else:
            fix = "Delete it here." if removable else self._advice(held.owner)
        return Finding(
            kind=FindingKind.INDEX_REPEATS if self._file.audience is Audience.AUTO_MEMORY else kind,
            at=Location(self._file.path, run[0].numbers[0]),
            other=other,
            tokens=tokens or sum(passage.tokens for passage in run),
            message=f"It {verb} {shown(other.path, self._folder)}:{other.line}.",
            fix=fix,
            wasted=_lines(run),
            removable=removable,
        )

    def _advice(self, keeper: Audited) -> str:
        if keeper.reaches_all_of(self._file):
            return "Say it in one of the two places."
        return "The two files have different readers: keep it here only if those need it too."


def _lines(passages: Sequence[Passage]) -> list[int]:
    return [number for passage in passages for number in passage.numbers]
