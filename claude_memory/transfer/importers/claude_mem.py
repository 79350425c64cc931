"""Imports claude-mem's database.

A model wrote its observations and summaries, and they quote nobody, so they become searchable
history. Only what was saved on purpose becomes a fact; a decision becomes a proposal.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

import orjson

from claude_memory.pipeline.distill.claims import local_claims
from claude_memory.pipeline.distill.declared import read_as_stated
from claude_memory.pipeline.distill.english.wording import LIKELY, as_sentence
from claude_memory.pipeline.redact.entries import redacted_message
from claude_memory.pipeline.redact.secrets import redact
from claude_memory.records.claims import Claim, Statement
from claude_memory.records.ids import derive_id
from claude_memory.records.messages import Message, Role, Title, Via
from claude_memory.records.text import storable
from claude_memory.records.tombstones import TombstoneKind
from claude_memory.store import sessions, tombstones
from claude_memory.store.foreign_db import ForeignDb, Row
from claude_memory.transfer.importers.claims import imported_claim, is_usable
from claude_memory.transfer.merge import Merge
from claude_memory.transfer.report import SkipReason
from claude_memory.watchers.injected import own_words

SOURCE = "claude_mem"
MANUAL = "Manual memory"

_SUMMARY_LINES = {
    "request": "Request",
    "investigated": "Investigated",
    "learned": "Learned",
    "completed": "Done",
    "next_steps": "Next steps",
    "notes": "Notes",
}


def is_claude_mem(peer: ForeignDb) -> bool:
    return peer.has("observations", "project") and peer.has("sdk_sessions")


def import_claude_mem(merge: Merge, peer: ForeignDb) -> None:
    reader = _ClaudeMemReader(merge, peer)
    merge.add_messages(reader.observations())
    merge.add_messages(reader.summaries())
    merge.add_messages(reader.prompts())
    merge.add_titles(reader.titles())
    merge.add_claims(reader.claims)


class _ClaudeMemReader:
    def __init__(self, merge: Merge, peer: ForeignDb) -> None:
        self.claims: list[Claim] = []
        self._merge, self._peer = merge, peer
        self._sessions = {_session_id(row): row for row in peer.rows("sdk_sessions")}
        self._session_ids = {_memory_id(row): id for id, row in self._sessions.items()}
        self._homes = self._homes_by_folder()
        merge.report.found["sessions"] = len(self._sessions)

    def observations(self) -> Iterator[Message]:
        for row in self._rows("observations", "observations"):
            if message := self._message(row, Role.ASSISTANT, Via.OBSERVATION, _observation(row)):
                self.claims += self._claims_of(row, message)
                yield message

    def summaries(self) -> Iterator[Message]:
        for row in self._rows("session_summaries", "summaries"):
            parts = ((label, row.text(column)) for column, label in _SUMMARY_LINES.items())
            text = "\n".join(f"{label}: {words}" for label, words in parts if words)
            if message := self._message(row, Role.ASSISTANT, Via.SUMMARY, text):
                yield message

    def prompts(self) -> Iterator[Message]:
        for row in self._rows("user_prompts", "prompts"):
            words = own_words([row.text("prompt_text")])
            if sessions.has_prompts_from_elsewhere(self._merge.db, _session_id(row), SOURCE):
                self._merge.skip(SkipReason.ALREADY_HELD)
            elif message := self._message(row, Role.USER, Via.DIRECT, words.text):
                message = replace(message, pasted=((0, len(message.text)),) if words.pasted else ())
                self.claims += local_claims([message], {}, self._merge.now)
                yield message

    def titles(self) -> list[Title]:
        named = ((id, row.text("custom_title")) for id, row in self._sessions.items())
        return [Title(id, text) for id, text in named if text]

    def _rows(self, table: str, what: str) -> Iterator[Row]:
        for row in self._peer.rows(table):
            self._merge.report.found[what] += 1
            yield row

    def _homes_by_folder(self) -> dict[str, int]:
        """A project is only a name there, but a session's tool calls give away its folder."""
        homes: dict[str, int] = {}
        seen = set()
        for row in self._peer.rows("tool_uses", "content_session_id", "cwd"):
            if (id := _session_id(row)) in self._sessions and id not in seen:
                seen.add(id)
                folder = _folder_named(row.text("cwd"), _project_name(self._sessions[id]))
                if self._merge.matcher.knows(folder):
                    homes[id] = self._merge.matcher.of_folder(folder)
        return homes

    def _message(self, row: Row, role: Role, via: Via, text: str) -> Message | None:
        at = row.time("created_at", "created_at_epoch")
        session_id = _session_id(row) or self._session_ids.get(_memory_id(row)) or _memory_id(row)
        if at is None or not session_id:
            self._merge.skip(SkipReason.INCOMPLETE)
            return None
        # Its title is withheld when a session loses words, and this row may repeat them too.
        if (session_id, TombstoneKind.TITLE) in tombstones.among(self._merge.db, [session_id]):
            self._merge.skip(SkipReason.WITHHELD)
            return None
        name = _project_name(row) or _project_name(self._sessions.get(session_id, Row()))
        return Message(
            id=derive_id(SOURCE, session_id, via, at, row.text("id")),
            source=SOURCE,
            source_id=f"{'prompt' if role is Role.USER else via}-{row.text('id')}",
            session_id=session_id,
            project_id=self._homes.get(session_id) or self._merge.matcher.named(name),
            role=role,
            at=at,
            text=redacted_message(text),
            via=via,
            position=at,
        )

    def _claims_of(self, row: Row, message: Message) -> Iterator[Claim]:
        for number, said in enumerate(self._statements(row)):
            id = derive_id(message.id, number)
            claim = imported_claim(id, said, message.project_id, message.at, self._merge.now)
            yield replace(claim, message_id=message.id, session_id=message.session_id)

    def _statements(self, row: Row) -> list[Statement]:
        if row.text("subtitle") == MANUAL:
            note = redact(row.text("narrative"))
            return read_as_stated(note) if is_usable(self._merge, note) else []
        title = redact(row.text("title"))
        if row.text("type") != "decision" or not is_usable(self._merge, title):
            return []
        said = Statement(predicate="decision", object=title, text=as_sentence(title), quote=title)
        return [replace(said, proposed=True, confidence=LIKELY)]


def _session_id(row: Row) -> str:
    return storable(row.text("content_session_id") or row.text("claude_session_id"))


def _memory_id(row: Row) -> str:
    return storable(row.text("memory_session_id") or row.text("sdk_session_id"))


def _project_name(row: Row) -> str:
    """A worktree is called `parent/worktree`."""
    name = row.text("merged_into_project") or row.text("project")
    return storable(name.strip("/").partition("/")[0])


def _folder_named(cwd: str, name: str) -> str:
    folder = PurePosixPath(storable(cwd))
    named = (str(parent) for parent in (folder, *folder.parents) if parent.name == name)
    return next(named, str(folder))


def _observation(row: Row) -> str:
    subtitle = "" if row.text("subtitle") == MANUAL else row.text("subtitle")
    story = row.text("narrative") or row.text("text")
    changed = ", ".join(_listed(row, "files_modified"))
    lines = [
        "" if story.startswith(row.text("title")) else row.text("title"),
        "" if subtitle in story else subtitle,
        story,
        *(f"- {fact}" for fact in _listed(row, "facts")),
        changed and f"Changed: {changed}",
    ]
    text = "\n".join(filter(None, lines))
    return text and f"{row.text('type') or 'note'}: {text}"


def _listed(row: Row, column: str) -> list[str]:
    """A column that should hold a JSON array. Anything else is kept as it stands."""
    try:
        items = orjson.loads(row.text(column) or "[]")
    except orjson.JSONDecodeError:
        items = row.text(column)
    return [str(item) for item in (items if isinstance(items, list) else [items]) if item]
