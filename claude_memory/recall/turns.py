"""Picks the turns of a session that say something: tasks, and answers of substance.

Much of a conversation is "ok", "commit this" and "Let me run the tests:", which explain nothing
when they are quoted alone.
"""

import re

from claude_memory.recall.search import english
from claude_memory.records.messages import Message, Role
from claude_memory.store import sessions
from claude_memory.store.connection import Db
from claude_memory.store.sessions import Session

MIN_TASK_WORDS = 2
MIN_UNSPACED_CHARS = 6
"""A run of letters this long in a script without spaces counts as several words."""
MIN_ANSWER_CHARS = 80
MAX_REQUESTS_BACK = 8
MAX_TURNS = 100
"""How many messages are looked through for an answer."""
READ_CHARS = 2000

_CHORES = """ok okay yes yeah yep yup nope sure please pls thanks thank cool great good nice
    perfect fine right sounds looks lgtm go ahead continue proceed carry keep going try retry now
    let lets done next first one both option hi hello hey commit commits push open create make draft
    pr branch changes change everything run rerun"""
_FILLER = english.STOP_WORDS | frozenset(_CHORES.split())
_WORD = re.compile(r"[^\W\d_]+")
_ANNOUNCEMENT = re.compile(
    r"\b(?:let me(?! know)|let's|i'll|i will|i need to|now (?:i|let|add|update|run))\b", re.I
)


def is_task(request: Message) -> bool:
    """Whether a request names a subject, unlike "yes" or "commit and push"."""
    words = set(_WORD.findall(request.text[:READ_CHARS].lower())) - _FILLER
    return len(words) >= MIN_TASK_WORDS or any(
        len(word) >= MIN_UNSPACED_CHARS and not word.isascii() for word in words
    )


def is_narration(answer: Message) -> bool:
    """Whether an answer ends by announcing the agent's next step."""
    ending = answer.text[-READ_CHARS:].rstrip()
    last_sentence = english.SENTENCE_END.split(ending)[-1]
    asks = ending.endswith("?")
    return ending.endswith(":") or (not asks and bool(_ANNOUNCEMENT.search(last_sentence)))


def without_announcements(text: str) -> str:
    sentences = english.SENTENCE_END.split(text[:READ_CHARS])
    return " ".join(s for s in sentences if not _ANNOUNCEMENT.search(s))


def has_substance(answer: Message) -> bool:
    return len(answer.text) >= MIN_ANSWER_CHARS and not is_narration(answer)


def task_behind(db: Db, message: Message) -> Message | None:
    """The task that a message works on. With none nearby, the request before it."""
    requests = sessions.before(db, message, "request", MAX_REQUESTS_BACK)
    return next(filter(is_task, requests), requests[0] if requests else None)


def last_answer(db: Db, session: Session) -> Message | None:
    """A session's last answer of substance, else its last that is not narration."""
    answers = sessions.latest(db, session, "answer", MAX_TURNS)
    plain = (answer for answer in answers if not is_narration(answer))
    return next(filter(has_substance, answers), None) or next(plain, None)


def closing_answer(db: Db, step: Message) -> Message | None:
    """The answer that sums up the work which a tool call was part of."""
    summary = short = None
    for message in sessions.after(db, step, "talk", MAX_TURNS):
        if message.role is Role.USER:
            if summary or is_task(message):
                break
        elif has_substance(message):
            summary = message
        elif not is_narration(message):
            short = short or message
    return summary or short
