"""The keys by which the resolver compares statements, derived under each predicate's policy."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

from claude_memory.pipeline.distill.english.span import NOTHING
from claude_memory.pipeline.distill.entities import find_entity
from claude_memory.pipeline.resolve.normalize import is_converse, normalize_text, split_version
from claude_memory.pipeline.resolve.roles import (
    is_side_use,
    purpose_of,
    roles_of_name,
    roles_of_rule,
)
from claude_memory.records.claims import Polarity, Statement
from claude_memory.records.ids import derive_id
from claude_memory.records.predicates import RULE_PREDICATES, PredicatePolicy

MIN_WORDS_SHARED = 3
MAX_LOOSE_WORDING = 16


@dataclass(frozen=True, slots=True)
class MatchKeys:
    """A statement reduced to what decides whether it restates, contradicts or replaces another."""

    key: tuple[Hashable, Hashable]
    """Equal for statements about the same value, whatever their polarity or version."""
    near_keys: tuple[Hashable, ...]
    """Variants of `key`, each without one optional word, to match slight rewordings."""
    positive: bool
    version: str
    name: str
    """The object's name, for the predicates that match by name."""
    words: frozenset[str]
    """The stems by which a later change can name this statement as its old value."""
    exclusive_key: tuple[str, str] | None
    """The predicate and subject, if the predicate allows only one value for each subject."""
    slot: str
    """A stored hash of the topic. A project's fact hides a global fact with the same slot."""
    roles: tuple[Hashable, ...]
    """The roles that the value fills, and that an alternative to it would fill too."""
    order: tuple[str, ...]
    """The stems in their spoken order, for the predicates that match by wording."""
    purpose: frozenset[str]
    """What a tool is for, if that was said."""
    is_side_use: bool
    """Whether it is about a side use, such as the tests or the cache, and not the whole project."""

    def agrees_with(self, other: "MatchKeys") -> bool:
        """Whether two statements with matching keys say the same, with the same polarity."""
        return self.positive == other.positive and self.same_matter(other)

    def same_matter(self, other: "MatchKeys") -> bool:
        """Whether two statements with matching keys also fit in version, purpose and word order."""
        fits = self.version_fits(other.version) and self.purpose_fits(other)
        return fits and not is_converse(self.order, other.order)

    def purpose_fits(self, other: "MatchKeys") -> bool:
        return not (self.purpose and other.purpose and self.purpose.isdisjoint(other.purpose))

    def version_fits(self, version: str) -> bool:
        return not version or not self.version or version == self.version


def match_keys_of(statement: Statement, policies: Mapping[str, PredicatePolicy]) -> MatchKeys:
    policy = policies.get(statement.predicate, PredicatePolicy())
    # Whether a rule is called a convention, a constraint or a decision is a matter of taste.
    is_rule = statement.predicate in RULE_PREDICATES and policy == PredicatePolicy()
    topic = ("rule" if is_rule else statement.predicate, statement.subject)
    wording = normalize_text(statement.object)
    name, version = split_version(statement.object) if policy.match == "name" else ("", "")
    near: list[Hashable] = []
    if policy.match == "wording":
        core: Hashable = wording.words
        matter = sorted(word for word in wording.words if not word.isdecimal())
        if MIN_WORDS_SHARED < len(wording.words) <= MAX_LOOSE_WORDING:
            loose = (word for word in sorted(wording.loose) if not find_entity(word))
            near = [(topic, wording.words - {word}) for word in loose]
    else:
        core = name or statement.object
        matter = [core]
    positive = statement.polarity is Polarity.POSITIVE
    single = policy.values == "one"
    said_for = purpose_of(statement) if name else NOTHING
    purpose = normalize_text(said_for.verbatim).words if said_for and not single else frozenset()
    return MatchKeys(
        key=(topic, core),
        near_keys=tuple(near),
        positive=positive,
        version=version,
        name=name,
        words=wording.affirmed,
        exclusive_key=topic if single and positive else None,
        slot=derive_id(*topic, *([] if single and positive else matter)),
        roles=tuple(_roles(statement, policy, name, purpose)) if positive else (),
        order=() if name else wording.order,
        purpose=purpose,
        is_side_use=bool(name) and is_side_use(statement.subject, said_for),
    )


def _roles(
    statement: Statement, policy: PredicatePolicy, name: str, purpose: frozenset[str]
) -> Iterable[Hashable]:
    if policy.values == "one":
        return [("exclusive", statement.predicate)]
    if policy.match == "wording":
        return roles_of_rule(normalize_text(statement.object).words)
    return roles_of_name(statement, name, purpose) if name else ()
