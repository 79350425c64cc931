"""History drawn from tool calls: how a failed command was fixed, and who changed a file."""

import posixpath
import re
from collections.abc import Sequence

from claude_memory.contracts.search import FileEditJson, FileHistory
from claude_memory.contracts.shapes import FixJson
from claude_memory.files.disk import checkout_of
from claude_memory.files.folder_access import in_folder_sync
from claude_memory.recall.presenter import Presenter
from claude_memory.recall.search.query import phrase
from claude_memory.records.messages import Message, Tool, ToolKind
from claude_memory.records.projects import View
from claude_memory.records.text import one_line
from claude_memory.records.times import to_iso
from claude_memory.store import messages, sessions
from claude_memory.store.connection import Db

FOLLOWED_CALLS = 200
"""A command that passes later than this after failing has passed for some other reason."""
SHOWN_STEPS = 5
SHOWN_SESSIONS = 3
LINE_CHARS = 200

_PATH = re.compile(r"[\w@+~./-]+")
_FILE_NAME = re.compile(r"\w/\w|\w\.[A-Za-z]\w{0,9}$|^\.\w|^[A-Z][a-z]+file$")
_OUTPUT_HANDLING = re.compile(r"\s*(?:2>&1|\|\s*(?:head|tail)\b[^|;&]*)")
_LOOKING = re.compile(
    r"(?:ls|cat|head|tail|grep|rg|find|pwd|which|wc|git (?:status|diff|log|show))\b"
)


def fix_for(reader: Presenter, failure: Message) -> FixJson | None:
    """What was changed and run between a failed command and its next passing, in that session."""
    if not (failure.tool and failure.tool.failed and failure.tool.kind is ToolKind.RUN):
        return None
    steps: list[Tool] = []
    for later in sessions.work_after(reader.db, failure, FOLLOWED_CALLS):
        if later.tool is None or later.tool.failed or later.rewound:
            continue
        if later.tool.kind is ToolKind.RUN and _command(later.tool) == _command(failure.tool):
            return _fix(reader, steps, later)
        steps.append(later.tool)
    return None


def file_history(reader: Presenter, text: str) -> FileHistory | None:
    """The history of the first path in the text that any session changed."""
    words = (word.rstrip("./") for word in _PATH.findall(text))
    for path in [word for word in words if _FILE_NAME.search(word)][:SHOWN_SESSIONS]:
        if ids := edits_of(reader.db, reader.view, path):
            edits = sorted(messages.by_ids(reader.db, ids[:SHOWN_SESSIONS]), key=lambda m: -m.at)
            return {
                "path": path,
                "total": len(ids),
                "sessions": [_change(reader, e) for e in edits],
            }
    return None


def edits_of(db: Db, view: View, path: str) -> list[str]:
    """The id of each session's last edit of it, newest first."""
    path = _within_project(view, path)
    words = phrase(path)
    return sessions.last_edits(db, view, path, words.match) if words else []


def sessions_touching(db: Db, view: View, path: str) -> list[str]:
    path = _within_project(view, path)
    words = phrase(path)
    return sessions.sessions_touching(db, view, path, words.match) if words else []


def talk_around(db: Db, edit: Message) -> tuple[Message | None, Message | None]:
    """The request that led to an edit, and what the assistant said next."""
    return sessions.before(db, edit, "request"), sessions.after(db, edit, "answer")


def _within_project(view: View, path: str) -> str:
    """From the root of its checkout, so that the same file in another worktree counts too."""
    path = posixpath.normpath(posixpath.expanduser(path))
    if not posixpath.isabs(path):
        return path.rpartition("../")[2]
    root = in_folder_sync(path, checkout_of, path) or (view.project and view.project.root)
    return path.removeprefix(f"{root}/")


def _command(tool: Tool) -> str:
    return _OUTPUT_HANDLING.sub("", one_line(tool.target))


def _fix(reader: Presenter, steps: Sequence[Tool], passed: Message) -> FixJson:
    changed = [
        reader.relative(t.target, passed.project_id) for t in steps if t.kind is ToolKind.EDIT
    ]
    ran = [t.target for t in steps if t.kind is ToolKind.RUN and not _LOOKING.match(t.target)]
    changed, ran = list(dict.fromkeys(changed)), list(dict.fromkeys(ran))
    said = sessions.after(reader.db, passed, "answer")
    fix: FixJson = {
        "changed": [one_line(path, LINE_CHARS) for path in changed[-SHOWN_STEPS:]],
        "ran": [one_line(command, LINE_CHARS) for command in ran[-SHOWN_STEPS:]],
        "passed": {"id": passed.id, "at": to_iso(passed.at)},
        "said": _line(said),
    }
    if omitted := sum(len(listed[:-SHOWN_STEPS]) for listed in (changed, ran)):
        fix["steps_omitted"] = omitted
    return reader.lean(fix)


def _change(reader: Presenter, edit: Message) -> FileEditJson:
    request, answer = talk_around(reader.db, edit)
    return reader.lean(
        FileEditJson(
            id=edit.id,
            session_id=edit.session_id,
            project=reader.roots.get(edit.project_id),
            at=to_iso(edit.at),
            branch=edit.branch,
            request=_line(request),
            said=_line(answer),
        )
    )


def _line(message: Message | None) -> str | None:
    return one_line(message.text, LINE_CHARS) if message else None
