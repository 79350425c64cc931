"""Fixes: what got a failed command to pass, and the earlier failures that an error repeats."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import takewhile

from claude_memory.contracts.shapes import FixJson
from claude_memory.recall import turns
from claude_memory.recall.presenter import Presenter
from claude_memory.recall.search import english
from claude_memory.recall.search.query import phrase
from claude_memory.records.messages import FAILED, Message, Role, Tool, ToolKind
from claude_memory.records.projects import View
from claude_memory.records.text import one_line
from claude_memory.records.times import to_iso
from claude_memory.store import candidates, sessions
from claude_memory.store.connection import Db

FOLLOWED_CALLS = 200
"""A command that passes later than this after failing has passed for some other reason."""
SHOWN_STEPS = 5
LINE_CHARS = 200
CAUSE_CHARS = 300
MIN_REMARK_CHARS = 30
MAX_CANDIDATES = 200
LOOKED_UP_WORDS = 6
MIN_OVERLAP = 0.6
"""Of two errors where one has all the other's words, the least share that the shorter has."""
MIN_WORDS = 2
MIN_PASTED_WORDS = 4
MIN_NAME_CHARS = 12
"""A word this long, such as a test's name, identifies an error by itself."""

_OUTPUT_HANDLING = re.compile(r"\s*(?:2>&1|\|\s*(?:head|tail)\b[^|;&]*)")
_LOOKING = re.compile(
    r"(?:ls|cat|head|tail|grep|rg|find|pwd|which|wc|sed -n|git (?:status|diff|log|show))\b"
    r"|(?:pytest|\S+ (?:run )?(?:test|lint|vet|check))(?![\w-])"
)
"""Commands that look at the project or check it, and so mend nothing."""
_CAUSE = re.compile(
    r"\b(?:root cause(?:\**[:\n]| (?:is|was|of)\b)|caused by "
    r"|the (?:real |actual )?(?:issue|problem|bug|cause|reason|error) (?:is|was)\b"
    r"|(?:fail\w{0,4}|broke\w?|happens) because\b)",
    re.I,
)
_LOG_LEVEL = re.compile(r"\b(?:DEBUG|INFO|WARN)\b")
_PLACE = re.compile(r"[/\\]|\.\w{1,4}[:(]\d|…$")
_WORD = re.compile(r"\w+")
_NUMBER = re.compile(r"\d\w*|(?=\D*\d)[0-9a-f]{7,}")
_IN_ANY_ERROR = """error errors err fail fails failed failure failures fatal exit code status task
    test tests run line issue issues ok pass passed warning file output build setup"""
_GENERIC = (english.STOP_WORDS - {"no", "not"}) | frozenset(_IN_ANY_ERROR.split())


@dataclass(frozen=True, slots=True)
class Fix:
    """What was changed and run between a command's failure and its next success."""

    failure: Message
    changed: Sequence[str]
    ran: Sequence[str]
    passed: Message
    diagnosis: str | None
    """The first thing that the agent said about the failure."""
    cause: str | None
    """The sentence in which the agent named the cause."""
    said: Message | None

    def helps_with(self, error: str) -> bool:
        """Whether it is worth telling someone who meets `error`.

        That a compiler's complaint was met by editing the file which it named says nothing about
        the same complaint in another file.
        """
        names = (path.rpartition("/")[2] for path in self.changed)
        blamed = [name for name in names if name in _error_of(self.failure)]
        is_local = bool(blamed) and not any(name in error for name in blamed)
        return bool(self.changed or self.ran) and (bool(self.cause) or not is_local)


def fix_for(db: Db, failure: Message) -> Fix | None:
    if not (failure.tool and failure.tool.failed and failure.tool.kind is ToolKind.RUN):
        return None
    steps: list[Message] = []
    for later in sessions.work_after(db, failure, FOLLOWED_CALLS):
        if later.tool is None or later.rewound:
            continue
        is_rerun = later.tool.kind is ToolKind.RUN and _command(later.tool) == _command(
            failure.tool
        )
        if is_rerun and not later.tool.failed:
            return _fix(db, failure, steps, later)
        steps.append(later)
    return None


def fix_json(presenter: Presenter, fix: Fix) -> FixJson:
    changed = [presenter.relative(path, fix.passed.project_id) for path in fix.changed]
    shaped: FixJson = {
        "changed": [one_line(path, LINE_CHARS) for path in changed[-SHOWN_STEPS:]],
        "ran": [one_line(command, LINE_CHARS) for command in fix.ran[-SHOWN_STEPS:]],
        "passed": {"id": fix.passed.id, "at": to_iso(fix.passed.at)},
        "diagnosis": fix.diagnosis,
        "cause": fix.cause,
        "said": one_line(fix.said.text, LINE_CHARS) if fix.said else None,
    }
    if omitted := sum(len(listed[:-SHOWN_STEPS]) for listed in (changed, fix.ran)):
        shaped["steps_omitted"] = omitted
    return presenter.lean(shaped)


def error_words(text: str) -> frozenset[str]:
    """The words that tell one error from another: no numbers, paths or words that all have."""
    pieces = (piece for piece in text.lower().split() if not _PLACE.search(piece))
    words = (word for piece in pieces for word in _WORD.findall(piece))
    return frozenset(w for w in words if w not in _GENERIC and not _NUMBER.fullmatch(w))


def same_failures(db: Db, view: View, error: str) -> Iterator[Message]:
    """The commands that failed with this error, newest first. `error` is cut as stored ones are."""
    if error.endswith("…") and _LOG_LEVEL.search(error):
        return  # A log fills the excerpt, and is the same whatever failed.
    words = error_words(error)
    for failure, stored in _failures_sharing(db, view, words):
        fewer, more = sorted((words, stored), key=len)
        if fewer <= more and len(fewer) >= MIN_OVERLAP * len(more) and _is_telling(fewer, failure):
            yield failure


def failures_quoted(db: Db, view: View, prompt: str) -> Iterator[Message]:
    """The failed commands whose error a prompt quotes, whole or by one line, newest first."""
    lines = [error_words(line) for line in prompt.splitlines() if english.ERROR_LINE.search(line)]
    words = error_words(prompt)
    for failure, stored in _failures_sharing(db, view, frozenset().union(*lines)):
        shared = [line for line in lines if line <= stored] + [stored] * (stored <= words)
        if any(_is_telling(part, failure, MIN_PASTED_WORDS) for part in shared):
            yield failure


def _failures_sharing(
    db: Db, view: View, words: frozenset[str]
) -> Iterator[tuple[Message, frozenset[str]]]:
    """Failed commands that have one of the longest of these words, with their errors' words."""
    terms = filter(None, map(phrase, nlargest(LOOKED_UP_WORDS, sorted(words), key=len)))
    if match := " OR ".join(term.match for term in terms):
        for failure in candidates.latest_failures(
            db, view, f"failed AND ({match})", MAX_CANDIDATES
        ):
            yield failure, error_words(_error_of(failure))


def _is_telling(words: frozenset[str], failure: Message, least: int = MIN_WORDS) -> bool:
    """Whether the words say more than that this command failed."""
    own = words - error_words(failure.tool.target if failure.tool else "")
    return len(own) >= least or any(len(word) >= MIN_NAME_CHARS for word in words)


def _command(tool: Tool) -> str:
    return _OUTPUT_HANDLING.sub("", one_line(tool.target))


def _fix(db: Db, failure: Message, steps: Sequence[Message], passed: Message) -> Fix:
    done = [step.tool for step in steps if step.tool and not step.tool.failed]
    changed = (t.target for t in done if t.kind is ToolKind.EDIT)
    ran = (t.target for t in done if t.kind is ToolKind.RUN and not _LOOKING.match(t.target))
    said = turns.closing_answer(db, passed)
    # What is said after some other error has come up is about that one.
    other = next((step for step in steps if _fails_otherwise(step, failure)), None)
    talk = sessions.after(db, failure, "talk", turns.MAX_TURNS)
    same_task = takewhile(lambda m: m.role is not Role.USER or not turns.is_task(m), talk)
    during = [m for m in same_task if m.role is Role.ASSISTANT and m.at <= (other or passed).at]
    causes = (_cause_in(m.text) for m in (*reversed(during), None if other else said) if m)
    remarks = (one_line(turns.without_announcements(m.text), CAUSE_CHARS) for m in during)
    return Fix(
        failure=failure,
        changed=list(dict.fromkeys(changed)),
        ran=list(dict.fromkeys(ran)),
        passed=passed,
        diagnosis=next((text for text in remarks if len(text) >= MIN_REMARK_CHARS), None),
        cause=next(filter(None, causes), None),
        said=said,
    )


def _fails_otherwise(step: Message, failure: Message) -> bool:
    if not (step.tool and step.tool.failed and step.tool.kind is ToolKind.RUN):
        return False
    words, first = (error_words(_error_of(m)) for m in (step, failure))
    return len(words & first) < MIN_OVERLAP * min(len(words), len(first))


def _error_of(failure: Message) -> str:
    return failure.text.partition(FAILED)[2]


def _cause_in(text: str) -> str | None:
    """From the sentence that names a cause, to the end of its paragraph or of the next."""
    if not (found := _CAUSE.search(text)):
        return None
    lead = english.SENTENCE_END.split(text[: found.start()])[-1]
    paragraph, _, rest = text[found.start() :].partition("\n\n")
    if len(paragraph) < MIN_REMARK_CHARS or paragraph.rstrip("* ").endswith(":"):
        paragraph += " " + rest.partition("\n\n")[0]
    return one_line(lead + paragraph, CAUSE_CHARS)
