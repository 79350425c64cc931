"""Finds what a tool call sets out to do, by the tool's name and arguments.

Whether it did so is known only from the call's result, which `tracker.py` waits for.
"""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice

from claude_memory.records.private_spans import drop_private_spans
from claude_memory.records.text import Json
from claude_memory.records.transcripts import Draft, Intent
from claude_memory.records.work import PATCHED_FILE, TodoItem, TodoStatus, todo_text
from claude_memory.watchers import shell_commands
from claude_memory.watchers.json_values import first_string, string, tables
from claude_memory.watchers.work import git

MAX_TASKS = 100

_NAMES = {
    Intent.PLAN: "exitplanmode exitspecmode createplan planexit",
    Intent.TODO: "todowrite writetodos updateplan updatetodo updatetodolist managetodolist"
    " settodolist",
    Intent.TASK: "taskcreate taskupdate",
    Intent.REPORT: "task agent subagent invokeagent delegatetoagent runsubagent newtask",
    Intent.ASK: "askuserquestion askuser askquestion question askfollowupquestion",
}
_INTENTS = {name: intent for intent, names in _NAMES.items() for name in names.split()}
_STATUSES = {
    TodoStatus.IN_PROGRESS: "inprogress",
    TodoStatus.DONE: "completed done",
    TodoStatus.CANCELLED: "cancelled canceled deleted",
}
_STATUS_BY_NAME = {name: status for status, names in _STATUSES.items() for name in names.split()}
_ITEM_KEYS = ("content", "step", "description", "title", "text")
_NEW_KEYS = ("new_string", "newString", "newText", "new_str", "content", "contents", "file_text")
_OLD_KEYS = ("old_string", "oldString", "oldText", "old_str")
_CHECKBOX = re.compile(r"^[ \t]*(?:[-*] )?\[([ xX~-])\] (.+)", re.M)
_INSTRUCTION_FILE = re.compile(
    r"(?:^|/)(?:(?:CLAUDE|AGENTS?|GEMINI|QWEN)(?:\.local|\.override)?\.md|copilot-instructions\.md"
    r"|\.(?:cursor|windsurf|cline)rules)$|/\.(?:claude|cursor|windsurf|roo)/rules/"
    r"|/\.clinerules/|/\.github/instructions/|/\.kiro/steering/"
)
_MESSAGE_FILE = re.compile(
    r"(?:/plans/[^/]{1,100}|(?:commit|msg|message|body|description|\bpr(?![a-z]))[\w-]{0,40}"
    r"(?:\.md|\.txt)?)$",
    re.I,
)
"""A file that a later call may name in place of a commit's message, a body or a plan."""
_MAY_BE_WORK = re.compile(
    r"git\s[^\n]{0,300}?\b(?:commit|add|rm|mv|revert|cherry-pick)|\b[pm]r (?:create|edit)"
    r"|(?:cat|echo|printf)\s[^\n]{0,300}?>|\btee\s|--continue"
)


def of_tool(name: str, given: Json) -> list[Draft]:
    """For a tool that neither runs commands nor edits files."""
    if name.endswith(("create_pull_request", "create_merge_request")):
        body = first_string(given, ("body", "description"))
        return [Draft(Intent.PULL_REQUEST, f"{string(given.get('title'))}\n\n{body}")]
    intent = _INTENTS.get(_plain(name))
    if intent is Intent.PLAN:
        file = first_string(given, ("plan_path", "plan_filename", "planFilePath"))
        return [Draft(intent, string(given.get("plan")), text_file=file)]
    if intent is Intent.TODO:
        if given.get("merge") is None:
            return [Draft(intent, _todo_list(given))]
        # Cursor's items have ids, and a later call may give only those that changed.
        changes = [_task(item, "id", "content") for item in tables(given.get("todos"))[:MAX_TASKS]]
        return changes if given["merge"] else [Draft(intent), *changes]
    if intent is Intent.TASK:
        return [_task(given, "taskId", "subject")]
    if intent is Intent.ASK:
        asked = (string(each.get("question")) for each in tables(given.get("questions")) or [given])
        return [Draft(intent, "\n".join(" ".join(question.split()) for question in asked))]
    in_background = given.get("run_in_background") is True or given.get("mode") == "background"
    return [Draft(intent)] if intent and not in_background else []


def of_script(script: str, cwd: str) -> list[Draft]:
    if not _MAY_BE_WORK.search(script):
        return []
    commands = list(islice(shell_commands.commands(script), shell_commands.MAX_COMMANDS))
    written = {_destination(c): text for c in commands if _destination(c) and (text := c.printed)}
    drafts = git.drafts(commands, written, cwd)
    for path, text in written.items():
        if not drafts or _INSTRUCTION_FILE.search(path):
            drafts += _of_new_text(shell_commands.absolute(path, cwd), text)
    return drafts


def of_edit(path: str, given: Json) -> list[Draft]:
    edits = tables(given.get("edits")) or [given]
    if not any(key in edit for edit in edits for key in _OLD_KEYS):
        return _of_new_text(path, first_string(given, _NEW_KEYS))
    if not _INSTRUCTION_FILE.search(path):
        return []
    added = (
        line
        for edit in edits
        for line in _added_lines(first_string(edit, _OLD_KEYS), first_string(edit, _NEW_KEYS))
    )
    return _of_new_text(path, "\n".join(added))


def of_patch(patch: str, cwd: str) -> list[Draft]:
    """For a patch in the format of `apply_patch`."""
    _, *sections = PATCHED_FILE.split(patch)
    return [
        draft
        for path, diff in zip(sections[::2], sections[1::2], strict=True)
        for draft in of_diff(posixpath.join(cwd, path.strip()), diff)
    ]


def of_diff(path: str, diff: str) -> list[Draft]:
    if not _INSTRUCTION_FILE.search(path):
        return []
    lines = [line for line in diff.split("\n") if not line.startswith(("+++ ", "--- "))]
    old, new = ("\n".join(x[1:] for x in lines if x[:1] in (" ", sign)) for sign in "-+")
    return _of_new_text(path, "\n".join(_added_lines(old, new)))


def _of_new_text(path: str, text: str) -> list[Draft]:
    if not text.strip():
        return []
    if _INSTRUCTION_FILE.search(path):
        return [Draft(Intent.INSTRUCTION, text, files=(posixpath.normpath(path),))]
    return [Draft(Intent.WRITE, text, text_file=path)] if _MESSAGE_FILE.search(path) else []


def _added_lines(old: str, new: str) -> Iterator[str]:
    """Private spans go first, since their tags may be on lines that did not change."""
    known = set(map(str.strip, old.split("\n")))
    lines = drop_private_spans(new, by_person=False).split("\n")
    return (line for line in lines if line.strip() and line.strip() not in known)


def _destination(command: shell_commands.Command) -> str:
    is_tee = command.words[0] == "tee" and len(command.words) > 1
    return command.words[-1] if is_tee else command.writes


def _todo_list(given: Json) -> str:
    listed = given.get("todos") or given.get("plan") or given.get("todoList")
    marks = {"X": "x", "-": "~"}
    items = [
        TodoItem(TodoStatus(marks.get(mark, mark)), text)
        for mark, text in _CHECKBOX.findall(string(listed))
    ]
    items += [TodoItem(_status(item), first_string(item, _ITEM_KEYS)) for item in tables(listed)]
    return todo_text(item for item in items if item.text.strip())


def _task(item: Json, id_key: str, text_key: str) -> Draft:
    status = _status(item).value if "status" in item else ""
    task = "-".join(string(item.get(id_key)).split())
    return Draft(Intent.TASK, string(item.get(text_key)), task=task, status=status)


def _status(item: Json) -> TodoStatus:
    return _STATUS_BY_NAME.get(_plain(string(item.get("status"))), TodoStatus.PENDING)


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")
