"""Turns records into the lines of an export. docs/import.md describes the format.

Every field is spelled out, so that a change to a record cannot change the format unseen.
"""

from dataclasses import asdict, astuple

from claude_memory.recall.serialize import message_json
from claude_memory.records.claims import Claim, Statement
from claude_memory.records.clues import ProjectClue
from claude_memory.records.ids import derive_id
from claude_memory.records.messages import Message, Rewind, Title
from claude_memory.records.projects import Link, RepoLocation
from claude_memory.records.text import Json
from claude_memory.records.times import to_iso
from claude_memory.records.tombstones import Pause, Tombstone
from claude_memory.records.work import Work
from claude_memory.store import llm_queue, projects, provenance
from claude_memory.store.connection import Db

FORMAT = "claude-memory"
VERSION = 2


def key_of(place: RepoLocation) -> str:
    """Names a project within one export. Its root cannot: a folder may be used again."""
    return derive_id(*astuple(place))


def header_record() -> Json:
    return {"type": "header", "format": FORMAT, "version": VERSION}


def end_record(records: int) -> Json:
    return {"type": "end", "records": records}


class LineWriter:
    """Turns the records of one store into lines, with a method for each kind."""

    def __init__(self, db: Db) -> None:
        self._db = db
        self._projects = projects.load(db)
        self._roots = projects.roots(db)
        self._keys = {id: key_of(project.place) for id, project in self._projects.items()}
        self._holders = set(projects.merged(db).values())

    def project(self, project_id: int) -> Json:
        project = self._projects[project_id]
        place = project.place
        return {
            "type": "project",
            "key": key_of(place),
            "root": place.root,
            "git_dir": place.git_dir,
            "origin": place.origin,
            "first_commit": place.first_commit,
            "merged_into": self._keys.get(project.merged_into or 0),
        }

    def link(self, link: Link) -> Json:
        return {
            "type": "link",
            "source": self._keys[link.source],
            "target": self._keys[link.target],
            "joined": link.joined,
            "at": to_iso(link.at),
        }

    def clue(self, clue: ProjectClue) -> Json:
        key = self._keys[clue.project_id]
        return {"type": "clue", "project_key": key, "kind": clue.kind.value, "digest": clue.digest}

    def tombstone(self, stone: Tombstone) -> Json:
        return {
            "type": "tombstone",
            "kind": stone.kind.value,
            "id": stone.id,
            "at": to_iso(stone.at),
        }

    def pause(self, pause: Pause) -> Json:
        end = None if pause.end is None else to_iso(pause.end)
        return {"type": "pause", "start": to_iso(pause.start), "end": end}

    def message(self, message: Message) -> Json:
        tool, work = message.tool, message.work
        reading = llm_queue.reading_of(self._db, message)
        return {
            "type": "message",
            **message_json(message, self._roots),
            "project_key": self._keys.get(message.project_id),
            "said_in": self._said_in(message),
            "via": message.via.value,
            "position": message.position,
            "tool": tool
            and {
                "name": tool.name,
                "kind": tool.kind.value,
                "target": tool.target,
                "failed": tool.failed,
            },
            "pasted": message.pasted,
            "replayed": message.replayed,
            "time_guessed": message.time_guessed,
            "work": work and _work_json(work),
            **({"read_by_model": True} if reading.done else {}),
            **({"replaces_rules": True} if reading.replaces_rules else {}),
        }

    def title(self, title: Title) -> Json:
        return {"type": "title", "session_id": title.session_id, "text": title.text}

    def rewind(self, rewind: Rewind) -> Json:
        return {
            "type": "rewind",
            "session_id": rewind.session_id,
            "position": rewind.position,
            "at": to_iso(rewind.at),
        }

    def claim(self, claim: Claim) -> Json:
        return {
            "type": "claim",
            "id": claim.id,
            "project": self._roots.get(claim.project_id),
            "project_key": self._keys.get(claim.project_id),
            "said_in": self._said_in(claim),
            "act": claim.act.value,
            "action": claim.action,
            "waiting": claim.waiting,
            "target": claim.target,
            "by": claim.by.value,
            "trust": claim.trust.name.lower(),
            "origin": claim.origin.value,
            "said_at": to_iso(claim.said_at),
            "learned_at": to_iso(claim.learned_at),
            "message_id": claim.message_id,
            "session_id": claim.session_id,
            "branch": claim.branch,
            "statement": _statement(claim.statement),
        }

    def _said_in(self, record: Message | Claim) -> str | None:
        origin: int | None = record.project_id
        if origin in self._holders:
            origin = provenance.origin_of(self._db, provenance.key_of(record), record.project_id)
        return self._keys.get(origin or 0)


def _statement(said: Statement) -> Json:
    return {
        "subject": said.subject,
        "predicate": said.predicate,
        "object": said.object,
        "text": said.text,
        "quote": said.quote,
        "polarity": said.polarity.value,
        "scope": said.scope.value,
        "proposed": said.proposed,
        "confidence": said.confidence,
        "supersedes": said.supersedes,
        "replaces": said.replaces,
        "time_hint": said.time_hint,
        "passage": said.passage,
        "weight": said.weight,
        "reason": said.reason,
        "when": asdict(said.when),
    }


def _work_json(work: Work) -> Json:
    return {
        "kind": work.kind.value,
        "ref": work.ref,
        "files": work.files,
        "replaces": work.replaces,
    }
