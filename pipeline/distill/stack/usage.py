"""Sentence patterns for what a project uses, adopts or drops."""

from dataclasses import dataclass
from enum import Enum, auto

from claude_memory.pipeline.distill.english.clauses import Clause
from claude_memory.pipeline.distill.english.cues import STANDING, Cue
from claude_memory.pipeline.distill.english.span import NOTHING, Span
from claude_memory.pipeline.distill.stack.names import Mention, StackName, mentions, name_at

SLOTS = ("uses_database", "auth_method", "deployment_platform")
"""The single-valued predicates. Each has a word list of the same name, with words for its role."""

_VERBS = ("use", "host", "store", "login", "adopt", "leave", "decide")
_HELPERS = ("auxiliary", "adverb", "negation", "intending", "leading_up")
_STACK_NOUNS = ("whole", "part", "part_alias", "job", *SLOTS)
_STACK_WORDS = ("stack_glue", "be", "empty_modifier", *_STACK_NOUNS)
_MAX_SUBJECT_WORDS = 5


class Sense(Enum):
    """What a clause says about a technology: that it is used, chosen, adopted, left or not used."""

    USE = auto()
    CHOOSE = auto()
    ADOPT = auto()
    LEAVE = auto()
    DENY = auto()


@dataclass(frozen=True, slots=True)
class Usage:
    """A parsed clause about the stack: its sense, its technologies, its topic and its verb."""

    sense: Sense
    names: list[Mention]
    topic: Span = NOTHING
    """What it is said of: "the backend", "our database", "moved *the queue* to"."""
    verb: Span = NOTHING
    plain: bool = True
    """Whether it is stated firmly enough to be asserted, and not only proposed."""


def usage_in(clause: Clause) -> Usage | None:
    for form in (_introduced, _declared, _ordered, _name_first, _corrected, _nothing_but_stack):
        if (usage := form(clause)) and usage.names:
            return usage
    return None


def _declared(clause: Clause) -> Usage | None:
    """As in "we deploy to Fly", "our database is Postgres", "this is a Django app"."""
    core = clause.core
    at = 0 if core.opens("subjectless") else _start_of_verb(core)
    subject, rest = core[:at], core[at:]
    if at > _MAX_SUBJECT_WORDS or not rest:
        return None
    helpers, verb = _verb_group(rest)
    topic, names = _object_and_names(rest[len(helpers) + len(verb) :], verb)
    if not names:
        return None
    has_role = names[0].kind or names[0].purpose.has("job", *SLOTS)
    if verb.first in ("works", "happens") and not names[0].link.has("means"):
        return None
    if verb.first in ("", "got") and not (helpers.has("be") or has_role or len(verb) > 1):
        return None
    in_a_part = subject.words == ("it",) and clause.setting.has("part", "part_alias")
    if not (in_a_part or _is_ours(subject, verb, names[0])) or _is_about_the_task(
        subject, verb, topic, names[0]
    ):
        return None
    if names[0].name.entity is None and not _takes_any_name(subject + topic, verb, names):
        return None
    sense = _sense(verb, helpers, core)
    if (
        sense is Sense.DENY
        and verb
        and not (verb.opens("using") or helpers.first == "do" == core[1:].first)
    ):
        return None
    firm = not helpers.has("intending") or bool(clause.marks & STANDING)
    partial = sense is Sense.LEAVE and names[-1].remarks.first == "from"
    plain = firm and not partial and (subject.first != "i" or Cue.EVERYWHERE in clause.marks)
    return Usage(sense, names, subject + topic, verb, plain)


def _start_of_verb(core: Span) -> int:
    """A word just after "the" is a noun, as in "the test suite"."""
    return core.find(*_HELPERS, *_VERBS, start=2 if core.first in ("the", "our", "all") else 1)


def _verb_group(words: Span) -> tuple[Span, Span]:
    """The helping words and the verb. In "we do auth with X" the helper is the verb."""
    rest = words.after(*_HELPERS)
    if not rest.opens(*_VERBS) and words.after("adverb").first == "do":
        rest = words.after("adverb")
    return words[: len(words) - len(rest)], rest[: rest.starts(*_VERBS)]


def _object_and_names(words: Span, verb: Span) -> tuple[Span, list[Mention]]:
    names = mentions(words)
    at = words.find("preposition", "old_link")
    if names or not verb or verb.opens("using") or at > _MAX_SUBJECT_WORDS:
        return NOTHING, names
    return words[:at], mentions(words[at:])


def _is_ours(subject: Span, verb: Span, first: Mention) -> bool:
    if subject.words in (("it",), ("this",)):
        return bool(first.kind.has("whole", "part") or verb.opens("made_with", "host"))
    if subject.words == ("i",):
        return verb.opens("using")
    if subject.after("determiner")[1:].has("pronoun", "past", "finite") or _is_theirs(subject):
        return False
    if subject.opens("nobody") or (len(subject) > 1 and subject.opens("task")):
        return False
    if subject.after("determiner", "quantifier").opens("users"):
        return verb.opens("login")
    if verb.opens("delegated") or (verb.opens("hosted") and first.name.entity):
        return not subject.without("this_project").has("demonstrative")
    head = subject.without("here").before("preposition").without("empty_modifier", "when")
    return not head or bool(head.ends(*_STACK_NOUNS))


def _is_theirs(subject: Span) -> bool:
    """As in "their app", "my brother's app"."""
    owners = (word.removesuffix("'s") for word in subject.words if word.endswith("'s"))
    return subject.opens("their") or not all(Span.of(o).opens(*_STACK_NOUNS) for o in owners)


def _is_about_the_task(subject: Span, verb: Span, topic: Span, first: Mention) -> bool:
    """As in "we moved the file to GitHub", "the database is in Docker"."""
    if topic:
        one_thing = topic.opens("determiner") and topic.first not in ("our", "its")
        return subject.first == "it" or bool(one_thing and not topic.has(*_STACK_NOUNS))
    is_place = not verb and first.link.first == "in" and not subject.has("job")
    return is_place and not _fills_a_slot(first.name)


def _fills_a_slot(name: StackName) -> bool:
    return name.entity is not None and name.entity.predicate in SLOTS


def _takes_any_name(topic: Span, verb: Span, names: list[Mention]) -> bool:
    """Whether the words leave no doubt that an unknown name is a tool's."""
    is_code = names[0].name.is_code and not names[0].purpose.opens("purpose_of_use")
    if is_code and names[0].link.first in ("to", "in", "into"):
        return False
    if topic.without("store").has("job", *SLOTS) or any(mention.name.entity for mention in names):
        return True
    if names[0].link.has("called") or (verb.first == "do" and topic.has("our")):
        return True
    if is_code or names[0].link.has("determiner"):
        return False
    return verb.opens("using", "host", "login", "delegated", "adopt_any_name", "replace")


def _sense(verb: Span, helpers: Span, core: Span) -> Sense:
    if helpers.has("negation") or verb.words[-1:] == ("against",):
        return Sense.LEAVE if core.has("no_longer", "nowadays") else Sense.DENY
    if verb.starts("leave") == len(verb) > 0 or (core.first, verb.first) == ("we", "done"):
        return Sense.LEAVE
    if verb.opens("adopt"):
        return Sense.ADOPT
    return Sense.CHOOSE if verb.opens("decide") else Sense.USE


def _ordered(clause: Clause) -> Usage | None:
    """As in "no, use pnpm", "never use npm", "let's go with Celery"."""
    rest = clause.core.after("always", "never", "prohibition", "intending", "adverb")
    manner = clause.core[: len(clause.core) - len(rest)]
    verb = rest[: rest.starts("using", "choose")]
    names = _known(rest[len(verb) :]) if verb else []
    if not names or rest.has("subordinator_of_time"):
        return None
    standing = manner.has("always", "never") or clause.marks & (STANDING | {Cue.HERE})
    if manner.has("negation"):
        sense = Sense.LEAVE if rest.has("no_longer") else Sense.DENY
        return Usage(sense, names, verb=verb, plain=bool(standing) or sense is Sense.LEAVE)
    chosen = verb.opens("choose") and (verb.first in ("go", "stick") or bool(manner))
    overruled = any(other.name.entity and other.link.has("old_link") for other in names[1:])
    overruled &= Cue.ERRAND not in clause.marks and names[-1].purpose.first != "to"
    corrects = Cue.CORRECTING in clause.marks and "to" not in rest.words
    plain = bool(standing) or chosen or overruled or corrects
    sense = Sense.ADOPT if verb.words[-1] == "to" else Sense.USE
    return Usage(sense, names, verb=verb, plain=plain)


def _name_first(clause: Clause) -> Usage | None:
    """As in "Postgres is our database", "Netlify is gone", "Vite replaced webpack"."""
    core = clause.core
    name = name_at(core)
    if name is None:
        return None
    own, rest = Mention(NOTHING, name, NOTHING, NOTHING), core[name.length :]
    role = rest.after("be", "adverb")
    if role.opens("ours") and role.has("job", "using", "purpose_of_use", *SLOTS):
        is_named = name.entity or not (
            role.has("trouble") or (name.is_code and role.first != "our")
        )
        return Usage(Sense.USE, [own], topic=role.after("ours")) if is_named else None
    if name.entity is None:
        return None
    if rest.opens("succeeded_by"):
        return Usage(Sense.LEAVE, [own, *mentions(rest[rest.starts("succeeded_by") - 1 :])])
    if rest.opens("succeeds") and (old := mentions(rest.after("succeeds"))):
        return Usage(Sense.LEAVE, [old[0], own])
    if rest.opens("gone") and not rest.after("gone", "when", "from_the_project", *SLOTS):
        return Usage(Sense.LEAVE, [own])
    amends = Cue.AMENDING in clause.marks and rest.after().words == ("i", "mean")
    if amends or rest.words == ("is", "in"):
        return Usage(Sense.ADOPT, [own])
    is_answer = rest.words == ("it", "is") or (not rest and clause.reason.first == "because")
    return Usage(Sense.CHOOSE, [own]) if is_answer else None


def _corrected(clause: Clause) -> Usage | None:
    """As in "sorry, I meant Postgres, not MySQL", "no, pnpm, not npm".

    A name alone may correct a question as well as a fact, so it counts only after "we use ...".
    """
    core = clause.core
    names = _known(core.after("meant"))
    if core.first == "it" and len(names) == 1 and names[0].remarks.words == ("here",):
        return Usage(Sense.USE, names)
    if core.opens("this_one_uses"):
        rivals = _known(core.after("this_one_uses"))
        is_fix = any(rival.link.has("old_link") and _fills_a_slot(rival.name) for rival in rivals)
        return Usage(Sense.ADOPT, rivals) if is_fix else None
    if not (Cue.CORRECTING in clause.marks or core.first == "i"):
        return None
    bare = len(names) == 1 and len(core) == names[0].name.length
    contrasted = any(mention.link.has("old_link") for mention in names)
    amends = Cue.AMENDING in clause.marks and (bare or core.opens("meant"))
    return Usage(Sense.ADOPT, names) if amends or contrasted else None


def _introduced(clause: Clause) -> Usage | None:
    """As in "stack: Django, MySQL", "I have a Flask app on Fly", "the move to Fly is done"."""
    core = clause.core
    if core.opens("migration") and core.ends("completed"):
        return Usage(Sense.ADOPT, _known(core.after("migration").before("completed")))
    if core.opens("introduction"):
        names = _known(core.after("introduction"))
        return Usage(Sense.USE, names) if names and names[0].kind else None
    labelled = clause.marks & {Cue.STACK, Cue.DECIDED, Cue.BACKGROUND, Cue.RULED, Cue.NOTED}
    names = _known(core)
    if (
        not (labelled or _lists_a_stack(core, names))
        or core.opens("preposition")
        or core.before("relative").without("host", "made_with").has("finite", "negation")
    ):
        return None
    if Cue.DECIDED in labelled:
        return Usage(Sense.CHOOSE, names)
    is_stack = Cue.STACK in labelled or len(names) > 1 or any(name.kind for name in names)
    return Usage(Sense.USE, names) if is_stack else None


def _lists_a_stack(core: Span, names: list[Mention]) -> bool:
    """As in "Rails app, Postgres db, deployed on Render"."""
    is_list = len(names) > 1 and all(name.name.entity and not name.remarks for name in names)
    return is_list and names[0].kind.has("whole") and not core.has("old_link")


def _nothing_but_stack(clause: Clause) -> Usage | None:
    """One known name among words about a stack: "Mongo is the db for this project"."""
    core = clause.core
    at = core.find_unlisted(*_STACK_WORDS)
    name = name_at(core[at:])
    if name is None or name.entity is None or (core.opens("task") and at):
        return None
    rest = core[:at] + core[at + name.length :]
    if rest.find_unlisted(*_STACK_WORDS) < len(rest) or not rest.has("be", "ourselves"):
        return None
    is_ours = rest.has("ourselves", "job", "changed", *SLOTS) or Cue.HERE in clause.marks
    is_ours &= _fills_a_slot(name) or "in" not in rest.words
    return Usage(Sense.USE, [Mention(NOTHING, name, NOTHING, NOTHING)], rest) if is_ours else None


def _known(words: Span) -> list[Mention]:
    """The names that open the words, provided that the first is a known one."""
    names = mentions(words)
    return names if names and names[0].name.entity else []
