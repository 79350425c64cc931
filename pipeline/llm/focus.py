"""The subject matter of a reading: what to look for, the kinds of fact, and the language.

Nothing else in the reader knows that the history is about code, so another focus changes what is
learned without touching the answer's format or its checks.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Kind:
    """A kind of fact that the model may add, and the predicate that it is stored under."""

    name: str
    predicate: str
    meaning: str


@dataclass(frozen=True, slots=True)
class Focus:
    """The part of the prompt that says what is worth remembering."""

    purpose: str
    guidance: str
    kinds: tuple[Kind, ...]
    language: str = "the person's language"


CODING = Focus(
    purpose="""\
You keep a coding agent's long-term memory of one project, so that nobody has to tell the agent \
the same thing twice. Keep what a new colleague would need weeks from now, on another task.""",
    guidance="""\
People teach by correcting, often with a question ("why is this hard-coded?"), a complaint or a \
rejected action, and seldom say "always". Write the general rule behind it. What they ask for \
again and again (a check, a test, a way to plan, review or commit) is a rule too. Leave out tasks, \
progress, the details of the feature or bug in hand, one-off choices, open questions, and what any \
good engineer does unasked. Most messages hold nothing. If the memory does not yet say what the \
project is and the talk shows it, add that in one sentence, as setup of weight 3.""",
    kinds=(
        Kind("rule", "convention", "how to work or write code here"),
        Kind("setup", "context", "what the project is, its stack, tools, commands and terms"),
        Kind("decision", "decision", "a lasting design choice or invariant"),
        Kind("lesson", "lesson", "a trap that will bite again, with its cause and the way round"),
    ),
)
