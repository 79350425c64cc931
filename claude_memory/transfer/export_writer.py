"""Records as an export has them. docs/import.md describes the format, and `reading` reads it.

Every field is spelled out, so that a change to a record cannot change the format unseen.
"""

from dataclasses import asdict, astuple

from claude_memory.records.claims import Claim, Statement
from claude_memory.records.ids import derive_id
from claude_memory.records.messages import Message, Rewind, Title
from claude_memory.records.projects import RepoLocation
from claude_memory.records.text import Json
from claude_memory.records.times import to_iso
from claude_memory.records.tombstones import Pause, Tombstone

FORMAT = "claude-memory"
VERSION = 1


def key_of(place: RepoLocation) -> str:
    """Names a project within one export. Its root cannot: a folder may be used again."""
    return derive_id(*astuple(place))


def header_record() -> Json:
    return {"type": "header", "format": FORMAT, "version": VERSION}


def end_record(records: int) -> Json:
    return {"type": "end", "records": records}


def project_record(place: RepoLocation, merged_into: str | None) -> Json:
    return {
        "type": "project",
        "key": key_of(place),
        "root": place.root,
        "git_dir": place.git_dir,
        "origin": place.origin,
        "first_commit": place.first_commit,
        "merged_into": merged_into,
    }


def tombstone_record(stone: Tombstone) -> Json:
    return {"type": "tombstone", "kind": stone.kind.value, "id": stone.id, "at": to_iso(stone.at)}


def pause_record(pause: Pause) -> Json:
    end = None if pause.end is None else to_iso(pause.end)
    return {"type": "pause", "start": to_iso(pause.start), "end": end}


def message_record(
    message: Message,
    public: Json,
    project_key: str | None,
    origin_key: str | None,
    *,
    read_by_model: bool,
) -> Json:
    """`public` is the message as every command shows it."""
    tool = message.tool
    return {
        "type": "message",
        **public,
        "project_key": project_key,
        "said_in": origin_key,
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
        **({"read_by_model": True} if read_by_model else {}),
    }


def title_record(title: Title) -> Json:
    return {"type": "title", "session_id": title.session_id, "text": title.text}


def rewind_record(rewind: Rewind) -> Json:
    return {
        "type": "rewind",
        "session_id": rewind.session_id,
        "position": rewind.position,
        "at": to_iso(rewind.at),
    }


def claim_record(
    claim: Claim, root: str | None, project_key: str | None, origin_key: str | None
) -> Json:
    return {
        "type": "claim",
        "id": claim.id,
        "project": root,
        "project_key": project_key,
        "said_in": origin_key,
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
