"""Turns a clause about the stack into statements, choosing each one's predicate and subject."""

from dataclasses import replace

from claude_memory.pipeline.distill.data import table
from claude_memory.pipeline.distill.english.clauses import Clause
from claude_memory.pipeline.distill.english.cues import Cue
from claude_memory.pipeline.distill.english.span import NOTHING, Span
from claude_memory.pipeline.distill.english.wording import LIKELY, PLAIN, as_sentence, scope_of
from claude_memory.pipeline.distill.stack.names import Mention
from claude_memory.pipeline.distill.stack.usage import SLOTS, Sense, Usage, usage_in
from claude_memory.records.claims import WHOLE_PROJECT, Polarity, Statement

TOOL = "uses_tool"
_MAX_SUBJECT_WORDS = 3


def read_stack(clause: Clause) -> list[Statement]:
    usage = None if clause.setting.opens("condition") else usage_in(clause)
    if usage is None:
        return []
    new, old = _new_and_old(usage)
    if any("or" in mention.link.words for mention in new):
        usage = replace(usage, plain=False)
    if not new:
        return [_denial(clause, usage, mention, len(old) > 1) for mention in old]
    if len(new) == 1 and old and not new[0].purpose:  # "X instead of Y for the tests"
        new = [replace(new[0], remarks=old[-1].purpose)]
    statements: list[Statement] = []
    for mention in new:
        statement = _statement(clause, usage, mention, len(new) > 1)
        if statement.predicate in SLOTS and _slot(statement) in map(_slot, statements):
            statement = replace(statement, predicate=TOOL)
        statements.append(statement)
    if old:
        statements[0] = replace(statements[0], supersedes=True, replaces=old[0].name.value)
    return statements


def predicate_of(mention: Mention, context: Span) -> str:
    """A name's own predicate, unless the words give it another job."""
    entity = mention.name.entity
    own_words = mention.link + mention.kind + mention.purpose
    job = next((slot for words in (own_words, context) for slot in SLOTS if words.has(slot)), None)
    if entity is None:
        if job == "uses_database" and not (own_words + context).has("database"):
            return TOOL
        by_means = job == "deployment_platform" and mention.link.has("means")
        return TOOL if job is None or by_means or _has_other_job(own_words + context) else job
    if job in entity.also and (job != "uses_database" or (own_words + context).has("database")):
        return job or TOOL
    serves_otherwise = mention.purpose.opens("purpose_of_use") and job != entity.predicate
    if entity.predicate == "deployment_platform" and serves_otherwise:
        return entity.predicate if mention.purpose.has("whole", "part", "part_alias") else TOOL
    return entity.predicate


def subject_of(*places: Span) -> str:
    """The part or environment that the first of these places names."""
    aliases = table("words")["parts"]
    for place in places:
        bare = place.without("empty_modifier", "preposition", "here")
        words = [aliases.get(word, word) for word in bare.words]
        text = " ".join(words).replace("front end", "frontend").replace("back end", "backend")
        named = Span.of(text).without(*SLOTS)
        if len(named) == 2 and named[1:].opens("part_noun") and not named.opens("part", "whole"):
            return " ".join(named.words)
        if named.has("part") and named.words != ("web", "app"):
            return named.words[named.find("part")]
    return WHOLE_PROJECT


def _has_other_job(words: Span) -> bool:
    return words.without(*SLOTS).has("job")


def _new_and_old(usage: Usage) -> tuple[list[Mention], list[Mention]]:
    new: list[Mention] = []
    old: list[Mention] = []
    leaving = usage.sense in (Sense.LEAVE, Sense.DENY)
    for position, mention in enumerate(usage.names):
        link = mention.link
        if link.has("old_link") or (position and link.words == ("over",)):
            leaving = True
        elif position and usage.sense is not Sense.DENY:
            restated = usage.sense is Sense.ADOPT and link.words == (",",)
            leaving &= not (link.has("new_link") or restated or not link)
        if new and link.has("onward") and _moves_on(new[-1], mention):
            old = [left for left in (*old, new.pop()) if left.name.value != mention.name.value]
        (old if leaving else new).append(mention)
    return new, old


def _moves_on(stop: Mention, onward: Mention) -> bool:
    """As in "to Render and then to Fly", but not "to Postgres and then to Fly"."""
    job = predicate_of(onward, NOTHING)
    is_rival = job == predicate_of(stop, NOTHING) and (job in SLOTS or "back" in onward.link.words)
    return is_rival and stop.purpose.words == onward.purpose.words


def _statement(clause: Clause, usage: Usage, mention: Mention, shared: bool) -> Statement:
    context = usage.topic + clause.setting + usage.verb
    predicate = predicate_of(mention, context)
    kind = mention.kind if shared and mention.kind.first in ("frontend", "backend") else NOTHING
    subject = subject_of(mention.purpose, kind, mention.link, usage.topic, clause.setting)
    if subject == WHOLE_PROJECT:
        subject = _unlisted_part(predicate, mention.purpose or clause.setting, usage)
    changed = usage.sense in (Sense.ADOPT, Sense.LEAVE) or clause.whole.has("changed")
    changed |= bool(clause.marks & {Cue.LASTING, Cue.CORRECTING})
    return Statement(
        predicate=predicate,
        object=mention.name.value,
        text=as_sentence(_text(clause, usage, mention, predicate, subject, shared)),
        quote=clause.quote,
        subject=subject,
        scope=scope_of(clause),
        proposed=not usage.plain,
        confidence=PLAIN if usage.plain else LIKELY,
        supersedes=changed and (predicate in SLOTS or not clause.whole.has("in_addition")),
    )


def _denial(clause: Clause, usage: Usage, mention: Mention, shared: bool) -> Statement:
    left = usage.sense is not Sense.DENY
    statement = _statement(clause, usage, mention, shared=False)
    text = f"We {'no longer' if left else 'do not'} use {mention.name.value}."
    return replace(
        statement,
        text=text if shared else statement.text,
        polarity=Polarity.NEGATIVE,
        supersedes=statement.supersedes or left,
        replaces=mention.name.value if left else "",
    )


def _unlisted_part(predicate: str, purpose: Span, usage: Usage) -> str:
    """The subject, for a part of the project that no word list names.

    A database "for event logs" is not the whole project's, nor is the host of "the storefront".
    """
    if predicate not in ("uses_database", "deployment_platform"):
        return WHOLE_PROJECT
    purpose = purpose[1:] if purpose.first == "for" else NOTHING
    part = usage.topic if usage.topic.has("workload") else NOTHING
    if usage.sense is not Sense.USE:  # The "for" of a change more often gives its reason.
        part = purpose if purpose.has("workload") else part
    elif predicate == "uses_database":
        part = purpose or part
    elif usage.verb.opens("hosted"):
        part = usage.topic
    part = part.without("empty_modifier", "ourselves", "changed")
    if not part or part.has("whole", "merit", *SLOTS):
        return WHOLE_PROJECT
    return " ".join(part.words[:_MAX_SUBJECT_WORDS])


def _text(
    clause: Clause, usage: Usage, mention: Mention, predicate: str, subject: str, shared: bool
) -> str:
    """The person's words, unless they hold other facts too or are not a sentence."""
    is_sentence = bool(usage.verb or usage.topic) or usage.sense is Sense.LEAVE
    if is_sentence and not shared:
        return clause.said.verbatim
    purpose, part = mention.purpose.verbatim, ""
    if not purpose and subject != WHOLE_PROJECT:
        part = f"for {subject}," if Span.of(subject).opens("environment") else f"for the {subject},"
    verb = "deploy to" if predicate == "deployment_platform" else "use"
    reason = clause.reason.after("break").verbatim
    return f"{part} we {verb} {mention.name.value} {purpose} {reason}"


def _slot(statement: Statement) -> tuple[str, str]:
    return statement.predicate, statement.subject
