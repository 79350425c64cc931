"""Imports a database of the Ruby gem claude_memory.

Each of a fact's receipts becomes a claim, dated and marked so that the resolver arrives at the
history that the gem had.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from claude_memory.pipeline.distill.declared import read_as_stated
from claude_memory.pipeline.distill.english.wording import PLAIN
from claude_memory.pipeline.distill.extraction import parse_extraction
from claude_memory.pipeline.redact.entries import redacted_message
from claude_memory.pipeline.redact.secrets import redact
from claude_memory.projects.locate import UNKNOWN
from claude_memory.records.claims import Act, Claim, Polarity, Statement, Trust
from claude_memory.records.ids import derive_id
from claude_memory.records.messages import Message, Role, Via
from claude_memory.records.model_json import MAX_TEXT
from claude_memory.records.predicates import RULE_PREDICATES, PredicatePolicy
from claude_memory.records.projects import GLOBAL
from claude_memory.records.text import one_line, storable
from claude_memory.records.times import Millis
from claude_memory.store.foreign_db import ForeignDb, Row
from claude_memory.transfer.importers.claims import imported_claim, is_usable
from claude_memory.transfer.merge import Merge
from claude_memory.transfer.report import SkipReason

SOURCE = "ruby_gem"
GUESS_CONFIDENCE = 0.7
MAX_NAME = 100

_PREDICATES = {
    "has_convention": "convention",
    "primary_language": "uses_language",
    "architecture": "context",
    "reference": "context",
}
_HOLDING = ("", "active", "expiring")
_ENDED = ("superseded", "expired", "rejected")


@dataclass(frozen=True, slots=True)
class _Fact:
    row: Row
    words: str
    said: Statement
    project_id: int
    at: Millis

    @property
    def status(self) -> str:
        return self.row.text("status")

    @property
    def matter(self) -> tuple[object, ...]:
        said = self.said
        return self.project_id, said.subject, said.predicate, said.object.casefold(), said.polarity


def is_ruby_gem(peer: ForeignDb) -> bool:
    return peer.has("facts", "predicate", "subject_entity_id") and peer.has("entities")


def import_ruby_gem(merge: Merge, peer: ForeignDb, project: str | None) -> None:
    """With `project`, all that is not global goes there."""
    reader = _GemReader(merge, peer, project)
    merge.add_messages(reader.observations())
    merge.add_claims(reader.claims())


class _GemReader:
    def __init__(self, merge: Merge, peer: ForeignDb, project: str | None) -> None:
        self._merge, self._peer = merge, peer
        self._folder = project or _folder_around(peer.path)
        self._names = {row.text("id"): row.text("canonical_name") for row in peer.rows("entities")}
        self._contents = {r.text("id"): _without_text(r) for r in peer.rows("content_items")}
        self._receipts: defaultdict[str, list[Row]] = defaultdict(list)
        for row in peer.rows("provenance"):
            self._receipts[row.text("fact_id")].append(row)
        self._facts = dict(self._read_facts())
        links = [row for row in peer.rows("fact_links") if row.text("link_type") == "supersedes"]
        self._successors = {row.text("to_fact_id"): row.text("from_fact_id") for row in links}
        self._predecessors = {new: old for old, new in self._successors.items()}
        self._holding = {fact.matter for fact in self._facts.values() if fact.status in _HOLDING}
        merge.report.found.update(
            receipts=sum(map(len, self._receipts.values())),
            supersessions=len(links),
            conflicts=sum(1 for _ in peer.rows("conflicts")),
        )
        merge.skip(SkipReason.RAW_LOG, sum(map(_is_transcript, self._contents.values())))

    def observations(self) -> Iterator[Message]:
        for row in self._peer.rows("observations"):
            self._merge.report.found["observations"] += 1
            at, body = row.time("observed_at", "created_at"), redacted_message(row.text("body"))
            if at is None or not body:
                self._merge.skip(SkipReason.INCOMPLETE)
                continue
            id, home = derive_id(SOURCE, at, body), self._project_of(row)
            yield Message(
                id=id,
                source=SOURCE,
                source_id=f"observation-{row.text('id')}",
                session_id=storable(row.text("session_id")) or id,
                project_id=home,
                role=Role.ASSISTANT,
                at=at,
                text=f"{row.text('kind') or 'note'}: {body}",
                via=Via.OBSERVATION,
                position=at,
            )

    def claims(self) -> Iterator[Claim]:
        for id, fact in self._facts.items():
            if self._is_guess(id) and fact.status in _ENDED:
                self._merge.skip(SkipReason.DROPPED_GUESS)
                continue
            stated = list(self._stated(id, fact))
            yield from stated
            if fact.status == "rejected" and fact.matter not in self._holding:
                yield replace(
                    stated[0],
                    id=derive_id(stated[0].id, Act.FORGET),
                    act=Act.FORGET,
                    trust=Trust.AGENT,
                    said_at=max(fact.row.time("valid_to") or 0, *(c.said_at for c in stated)),
                )

    def _read_facts(self) -> Iterator[tuple[str, _Fact]]:
        same_second: Counter[Millis] = Counter()
        for row in self._peer.rows("facts"):
            self._merge.report.found["facts"] += 1
            value = row.text("object_literal") or self._names.get(row.text("object_entity_id"), "")
            if (at := row.time("valid_from", "created_at")) is None:
                self._merge.skip(SkipReason.INCOMPLETE)
            elif is_usable(self._merge, value := one_line(redact(value))):
                said = _statement(row, self._names.get(row.text("subject_entity_id"), ""), value)
                home = GLOBAL if row.text("scope") == "global" else self._project_of(row)
                # The gem counts whole seconds, so its order within one is kept in milliseconds.
                yield row.text("id"), _Fact(row, value, said, home, at + same_second[at])
                same_second[at] += 1

    def _project_of(self, row: Row) -> int:
        folder = self._folder or storable(row.text("project_path")) or UNKNOWN.root
        return self._merge.matcher.of_folder(folder)

    def _stated(self, id: str, fact: _Fact) -> Iterator[Claim]:
        lapsed = fact.status == "expired" or (fact.status == "superseded" and not self._heir(id))
        said = replace(fact.said, proposed=lapsed or self._is_doubtful(id, fact))
        for number, receipt in enumerate(self._sound_receipts(id) or self._receipts[id] or [Row()]):
            content = self._contents.get(receipt.text("content_item_id"), Row())
            quote = one_line(redact(receipt.text("quote")), MAX_TEXT) or fact.words
            claim = imported_claim(
                derive_id(SOURCE, id, fact.at, fact.words, receipt.text("id")),
                replace(self._as_change(id, said) if number == 0 else said, quote=quote),
                fact.project_id,
                fact.at if number == 0 else _restated_at(fact, content),
                self._merge.now,
            )
            yield replace(
                claim,
                branch=storable(content.text("git_branch")) or None,
                # As an old proposal it expires, which nothing else can say of a claim.
                learned_at=claim.said_at if lapsed else claim.learned_at,
            )

    def _as_change(self, id: str, said: Statement) -> Statement:
        if (old := self._facts.get(self._predecessors.get(id, ""))) is None:
            return said
        return replace(said, supersedes=True, replaces=old.said.object)

    def _heir(self, id: str) -> bool:
        """Whether the fact that superseded this one will do so here as well."""
        heir = self._successors.get(id, "")
        return heir in self._facts and not self._is_doubtful(heir, self._facts[heir])

    def _is_doubtful(self, id: str, fact: _Fact) -> bool:
        if fact.status == "disputed":  # Where we allow many values, it would simply hold.
            policy = self._merge.settings.predicates.get(fact.said.predicate, PredicatePolicy())
            return policy.values == "many" or self._is_guess(id)
        return fact.status not in (*_HOLDING, "superseded") or self._is_guess(id)

    def _is_guess(self, id: str) -> bool:
        unsure = self._facts[id].said.confidence <= GUESS_CONFIDENCE
        return not self._sound_receipts(id) if self._receipts[id] else unsure

    def _sound_receipts(self, id: str) -> list[Row]:
        """Less those of the gem's regular expressions, which quote whatever a chunk began with."""

        def is_sound(receipt: Row) -> bool:
            content = self._contents.get(receipt.text("content_item_id"), Row())
            unsure = self._facts[id].said.confidence <= GUESS_CONFIDENCE or _is_transcript(content)
            return receipt.text("strength") != "inferred" or not unsure

        return list(filter(is_sound, self._receipts[id]))


def _folder_around(path: Path) -> str | None:
    """A project's database lies in the project, wherever that has been moved."""
    if path.name == ".claude_memory.sqlite3":
        return str(path.parent)
    in_project = path.parent.name == ".claude" and path.parent.parent != Path.home()
    return str(path.parent.parent) if in_project else None


def _without_text(content: Row) -> Row:
    return Row({column: content.get(column) for column in ("source", "occurred_at", "git_branch")})


def _is_transcript(content: Row) -> bool:
    return content.text("source") not in ("", "mcp_extraction")


def _restated_at(fact: _Fact, content: Row) -> Millis:
    """Never after the fact had ended, or it would hold again."""
    at = content.time("occurred_at") or fact.at
    return max(fact.at, min(at, fact.row.time("valid_to") or at))


def _statement(row: Row, subject: str, value: str) -> Statement:
    own_name = Path(row.text("project_path")).name.lower()
    predicate = row.text("predicate")[:MAX_NAME] or "context"
    negative = row.text("polarity") == Polarity.NEGATIVE
    fact = {
        "subject": "" if subject.lower() == own_name else subject[:MAX_NAME],
        "predicate": _PREDICATES.get(predicate, predicate),
        "object": value,
        "quote": value,
        "polarity": Polarity.NEGATIVE if negative else Polarity.POSITIVE,
        "confidence": min(max(row.number("confidence", PLAIN), 0), 1),
    }
    [said] = parse_extraction({"facts": [fact]})
    is_rule = said.predicate in RULE_PREDICATES
    return _as_our_rule(said, value) if is_rule and not negative else said


def _as_our_rule(said: Statement, words: str) -> Statement:
    """The gem leaves "never" in the words. We hold it as polarity, to see contradictions."""
    match read_as_stated(words):
        case [rule] if rule.predicate in RULE_PREDICATES:
            return replace(said, object=rule.object, polarity=rule.polarity)
    return said
