"""Turns a tool call's drafts into work records, once the call's result is known.

Some work spans calls: files are staged and then committed, a message is written to a file and then
used, tasks are added one by one. What must be remembered for that is held as pending entries, so
it is excluded, paused and redacted before it reaches a cursor.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from claude_memory.records.ids import derive_id
from claude_memory.records.transcripts import Arguments, Draft, Entry, Intent
from claude_memory.records.work import (
    TodoItem,
    TodoStatus,
    Work,
    WorkKind,
    todo_items,
    todo_text,
)
from claude_memory.watchers.json_values import remember
from claude_memory.watchers.work import git, results
from claude_memory.watchers.work.drafts import MAX_TASKS

MAX_FILES = 100
"""Of one commit."""
MAX_HASHES = 20

_STAGED, _WRITTEN, _TASKS = "held:staged", "held:written", "held:tasks"
_COMMITS = (Intent.COMMIT, Intent.AMEND)
_TASK_NUMBER = re.compile(r"#(\w+)")


@dataclass(frozen=True, slots=True)
class WorkTracker:
    """Works on a parser's state."""

    pending: dict[str, Entry]
    hashes: dict[str, str]
    """The latest commit's hash for each branch and each subject, by digest."""

    def end_turn(self) -> None:
        """Forget what was prepared for a commit that did not follow."""
        self.pending.pop(_STAGED, None)
        self.pending.pop(_WRITTEN, None)

    def resolve(self, waiting: Sequence[Entry], output: str, failed: bool) -> Iterator[Entry]:
        """The work records of one call. Each of `waiting` has a draft."""
        drafts = [(entry, entry.draft) for entry in map(self._with_file, waiting) if entry.draft]
        if commits := [(entry, draft) for entry, draft in drafts if draft.intent in _COMMITS]:
            yield from self._commits(commits, output, failed)
        requests = [(e, draft) for e, draft in drafts if draft.intent is Intent.PULL_REQUEST]
        if requests and "already exists" not in output:
            found = git.addresses(output) or ([] if failed or output else [""] * len(requests))
            for (entry, draft), address in zip(requests, found, strict=False):
                yield _record(entry, Work(WorkKind.PULL_REQUEST, address), draft.text)
        if not failed:
            records = [self._succeeded(entry, draft, output) for entry, draft in drafts]
            changes_tasks = any(draft.intent is Intent.TASK for _, draft in drafts)
            kept = [record for record in records if record]
            yield from kept[-1:] if changes_tasks else kept

    def _succeeded(self, entry: Entry, draft: Draft, output: str) -> Entry | None:
        match draft.intent:
            case Intent.PLAN:
                self.pending.pop(_WRITTEN, None)
                plan = results.approved_plan(draft.text, output)
                return _record(entry, Work(WorkKind.PLAN), plan)
            case Intent.REPORT:
                return _record(entry, Work(WorkKind.REPORT), results.report(output))
            case Intent.INSTRUCTION:
                return _record(entry, Work(WorkKind.INSTRUCTION, files=draft.files), draft.text)
            case Intent.TODO:
                self.pending.pop(_TASKS, None)
                return _record(entry, Work(WorkKind.TODO), draft.text)
            case Intent.TASK:
                return self._tasks(entry, draft, output)
            case Intent.STAGE:
                entry, staged = self._take(_STAGED, entry)
                files = (*staged.files, *draft.files)[:MAX_FILES]
                self.pending[_STAGED] = replace(entry, draft=replace(draft, files=files))
            case Intent.WRITE:
                self.pending[_WRITTEN] = entry
        return None

    def _take(self, key: str, entry: Entry) -> tuple[Entry, Draft]:
        """Remove a held draft. The entry that uses it is paused or excluded wherever that is."""
        held = self.pending.pop(key, None)
        if not (held and held.draft and held.session_id == entry.session_id):
            return entry, Draft(Intent.WRITE)
        ours, theirs = entry.arguments or Arguments(), held.arguments or Arguments()
        paths = dict.fromkeys((*ours.paths, *theirs.paths, held.cwd or held.folder))
        arguments = replace(ours, paths=tuple(paths))
        earliest = min(entry.period[0], held.period[0])
        return replace(entry, earliest=earliest, arguments=arguments), held.draft

    def _with_file(self, entry: Entry) -> Entry:
        """The entry, with the text of the file that it names if an earlier call wrote that."""
        draft, held = entry.draft, self.pending.get(_WRITTEN)
        if not (draft and held and held.draft) or draft.intent is Intent.WRITE:
            return entry
        if posixpath.basename(draft.text_file) != posixpath.basename(held.draft.text_file):
            return entry
        entry, file = self._take(_WRITTEN, entry)
        title = draft.text if draft.intent is Intent.PULL_REQUEST else ""
        return replace(entry, draft=replace(draft, text=title + file.text))

    def _commits(
        self, asked: Sequence[tuple[Entry, Draft]], output: str, failed: bool
    ) -> Iterator[Entry]:
        for n, commit in enumerate(git.commits([draft for _, draft in asked], output, failed)):
            entry = next((e for e, draft in asked if draft is commit.draft), asked[0][0])
            entry, staged = self._take(_STAGED, entry)
            named = (_relative(path, entry) for path in (*staged.files, *commit.draft.files))
            files = tuple(dict.fromkeys((*named, *commit.files)))[:MAX_FILES]
            branch = commit.branch or entry.branch
            replaced = self._replaced(commit, entry.session_id, branch)
            work = Work(WorkKind.COMMIT, commit.hash, files, replaced)
            entry = replace(entry, key=f"{asked[0][0].key}:{n}", branch=branch)
            yield _record(entry, work, commit.message)

    def _replaced(self, commit: git.Commit, session: str, branch: str | None) -> str:
        """Note a commit. Returns the hash of the one that it amended, if that was made here."""
        subject = derive_id(session, commit.message.strip().partition("\n")[0])
        tip = derive_id(session, branch)
        earlier = self.hashes.get(tip if commit.draft.text else subject, "")
        for key in (subject, tip):
            self.hashes.pop(key, None)
            remember(self.hashes, key, commit.hash, MAX_HASHES)
        return earlier if commit.draft.intent is Intent.AMEND and earlier != commit.hash else ""

    def _tasks(self, entry: Entry, change: Draft, output: str) -> Entry | None:
        """The whole list after a change to one task. Each item starts with its number."""
        entry, held = self._take(_TASKS, entry)
        tasks = {item.text.partition(" ")[0]: item for item in todo_items(held.text)}
        created = _TASK_NUMBER.search(output)
        number = f"#{change.task or (created[1] if created else len(tasks) + 1)}"
        if change.text or number in tasks:
            old = tasks.get(number, TodoItem(TodoStatus.PENDING, ""))
            text = f"{number} {change.text}" if change.text else old.text
            tasks[number] = TodoItem(TodoStatus(change.status or old.status), text)
        text = todo_text(list(tasks.values())[-MAX_TASKS:])
        if any(item.status.is_open for item in tasks.values()):
            self.pending[_TASKS] = replace(entry, draft=Draft(Intent.TODO, text))
        return _record(entry, Work(WorkKind.TODO), text) if text != held.text else None


def _record(entry: Entry, work: Work, text: str) -> Entry:
    return replace(entry, draft=None, work=work, text=text)


def _relative(path: str, entry: Entry) -> str:
    """To the session's folder, or to the worktree that it has moved into."""
    root = entry.cwd if "worktrees/" in entry.cwd.removeprefix(entry.folder) else entry.folder
    return path.removeprefix(f"{root}/") if root else path
