"""A file's history: the sessions that changed it, and why."""

import posixpath
import re
from collections.abc import Iterator

from claude_memory.contracts.search import CommitMessageJson, FileEditJson, FileHistory
from claude_memory.files.disk import checkout_of
from claude_memory.files.folder_access import in_folder_sync
from claude_memory.recall import turns
from claude_memory.recall.presenter import Presenter
from claude_memory.recall.search.query import phrase
from claude_memory.records.messages import Message
from claude_memory.records.projects import View
from claude_memory.records.text import one_line
from claude_memory.records.times import Millis, to_iso
from claude_memory.records.work import WorkKind, work_body
from claude_memory.store import messages, sessions, work
from claude_memory.store.connection import Db

SHOWN_SESSIONS = 3
SHOWN_COMMITS = 3
LINE_CHARS = 200
COMMIT_CHARS = 300

_PATH = re.compile(r"[\w@+~./-]+")
_FILE_NAME = re.compile(r"\w/\w|\w\.[A-Za-z]\w{0,9}$|^\.\w|^[A-Z][a-z]+file$")
_STAGES_ALL = re.compile(r"\badd +(?:-A|--all|-u|\.)(?![^\s;&])|\bcommit +(?:-a|--all\b)")


def file_history(presenter: Presenter, text: str) -> FileHistory | None:
    """The history of the first path in the text that any session changed."""
    words = (word.rstrip("./") for word in _PATH.findall(text))
    for path in [word for word in words if _FILE_NAME.search(word)][:SHOWN_SESSIONS]:
        if ids := edits_of(presenter.db, presenter.view, path):
            edits = sorted(messages.by_ids(presenter.db, ids[:SHOWN_SESSIONS]), key=lambda m: -m.at)
            return {
                "path": path,
                "total": len(ids),
                "sessions": [_change(presenter, e) for e in edits],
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
    """The task that led to an edit, and the answer that closed it."""
    return turns.task_behind(db, edit), turns.closing_answer(db, edit)


def commits_covering(db: Db, edit: Message) -> list[Message]:
    """The last few commits that took in its session's changes to the edited file, in order."""
    return list(_commits_covering(db, edit))[-SHOWN_COMMITS:]


def _commits_covering(db: Db, edit: Message) -> Iterator[Message]:
    waiting = sessions.edit_times(db, edit)
    for commit in work.of_session(db, edit.session_id, WorkKind.COMMIT):
        if waiting and waiting[0] <= commit.at and _takes_in(db, commit, edit, waiting[0]):
            waiting = [at for at in waiting if at > commit.at]
            yield commit


def _takes_in(db: Db, commit: Message, edit: Message, changed_at: Millis) -> bool:
    """A transcript shows few of the files of a commit that staged everything."""
    path = f"/{edit.tool.target}/" if edit.tool else ""
    files = commit.work.files if commit.work else ()
    if not files or any(f"/{file.strip('/')}/" in path for file in files):
        return True
    return any(map(_STAGES_ALL.search, sessions.git_commands(db, edit, changed_at, commit.at)))


def _within_project(view: View, path: str) -> str:
    """From the root of its checkout, so that the same file in another worktree counts too."""
    path = posixpath.normpath(posixpath.expanduser(path))
    if not posixpath.isabs(path):
        return path.rpartition("../")[2]
    root = in_folder_sync(path, checkout_of, path) or (view.project and view.project.root)
    return path.removeprefix(f"{root}/")


def _change(presenter: Presenter, edit: Message) -> FileEditJson:
    request, answer = talk_around(presenter.db, edit)
    commits = [
        CommitMessageJson(
            hash=commit.work.ref or None,
            message=one_line(work_body(commit.work, commit.text), COMMIT_CHARS),
        )
        for commit in commits_covering(presenter.db, edit)
        if commit.work
    ]
    return presenter.lean(
        FileEditJson(
            id=edit.id,
            session_id=edit.session_id,
            project=presenter.roots.get(edit.project_id),
            at=to_iso(edit.at),
            branch=edit.branch,
            commits=commits,
            request=_line(request),
            said=_line(answer),
        )
    )


def _line(message: Message | None) -> str | None:
    return one_line(message.text, LINE_CHARS) if message else None
