"""The redact stage: drops what is paused or excluded from a chunk, and redacts the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from claude_memory.pipeline.errors import noting_bugs
from claude_memory.pipeline.read import RawChunk
from claude_memory.pipeline.redact.entries import redact_title, redacted_call, to_message
from claude_memory.pipeline.redact.tool_paths import touches_excluded
from claude_memory.projects.exclusion import exclusion
from claude_memory.records.clues import ProjectClue
from claude_memory.records.ids import derive_id
from claude_memory.records.messages import Message, Rewind, Role, Title, Via
from claude_memory.records.private_spans import drop_private_spans
from claude_memory.records.projects import RepoLocation
from claude_memory.records.times import Millis
from claude_memory.records.tombstones import Pause
from claude_memory.records.transcripts import Chunk, Cursor, Entry, Failure, Stage
from claude_memory.records.worktrees import enclosing_checkout


@dataclass(frozen=True, slots=True)
class AdmissionPolicy:
    """Decides which entries of a chunk may be stored."""

    locations: Mapping[str, RepoLocation | None]
    """Of each folder that a session started in. None where it is excluded."""
    exclude: tuple[str, ...]
    """The patterns of `capture.exclude`."""
    pauses: Sequence[Pause]
    session_pauses: Mapping[str, Sequence[Pause]] = field(default_factory=dict)

    def admits(self, entry: Entry) -> bool:
        return not (
            self.locations[entry.folder] is None
            or (self.exclude and touches_excluded(entry, exclusion(self.exclude)))
            or self.is_paused(entry)
        )

    def is_paused(self, entry: Entry) -> bool:
        pauses = (*self.pauses, *self.session_pauses.get(entry.session_id, ()))
        return bool(pauses) and any(pause.overlaps(*entry.period) for pause in pauses)


@dataclass(frozen=True, slots=True, kw_only=True)
class RedactedChunk:
    """A chunk whose text may be stored. Only `redact_chunk` makes one."""

    start: Cursor | None
    """The offset and fingerprint at which it began, and nothing else."""
    cursor: Cursor
    size: int
    from_start: bool
    incomplete: bool
    locations: Mapping[str, RepoLocation]
    provisional_ids: Mapping[str, int]
    """A negative number for each folder. It is the messages' `project_id` until the commit."""
    messages: Sequence[Message]
    clues: Sequence[ProjectClue]
    rewinds: Sequence[Rewind]
    redated: Mapping[Millis, Millis]
    titles: Sequence[Title]
    withheld_from: frozenset[str]
    """Sessions that lost words here. A title made from those words must not be kept either."""
    paused_ids: Sequence[str]
    """The ids of what a pause kept out. A copy, or a second read, may give it another time."""
    copy_ids: Mapping[str, str]
    """For each message with no time at all, an id that it shares with its copies."""
    authors: Mapping[str, Via]
    """Corrections for messages that may be stored already, by id."""
    revised_ids: frozenset[str]
    """The messages whose text takes the place of an earlier version's."""
    delegated: bool
    """It is from a sub-agent's transcript, where nobody types."""
    failures: Sequence[Failure]


def redact_chunk(raw: RawChunk, policy: AdmissionPolicy) -> RedactedChunk:
    """An entry, pending call or title that meets a bug is left out, and noted in `failures`."""
    try:
        return _redact(raw, policy)
    except Exception:
        return _redact(replace(raw, parsed=_redactable(raw, policy)), policy)


def _redact(raw: RawChunk, policy: AdmissionPolicy) -> RedactedChunk:
    chunk, start = raw.parsed, raw.start
    locations = {folder: location for folder, location in policy.locations.items() if location}
    provisional_ids = {folder: -n for n, folder in enumerate(locations, 1)}
    messages, withheld, paused_ids, copy_ids = [], set(), [], {}
    clues: list[ProjectClue] = []
    for entry in chunk.entries:
        if not policy.admits(entry):
            withheld.add(entry.session_id)
            if not entry.replayed and policy.is_paused(entry):
                keys = filter(None, (entry.key, entry.copy_key))
                paused_ids += [derive_id(chunk.agent, key) for key in keys]
            continue
        if entry.clues and _is_own_folder(entry.folder, locations[entry.folder]):
            clues += [clue.of(provisional_ids[entry.folder]) for clue in entry.clues]
        if entry.role is Role.USER and drop_private_spans(entry.text) != entry.text:
            withheld.add(entry.session_id)
        message = to_message(entry, chunk.agent, provisional_ids[entry.folder])
        if message.text.strip():
            messages.append(message)
            if entry.copy_key:
                copy_ids[message.id] = derive_id(chunk.agent, entry.copy_key)
    return RedactedChunk(
        start=start and replace(start, state={}, pending={}),
        cursor=_redacted_cursor(chunk.cursor, policy),
        size=chunk.size,
        from_start=chunk.from_start,
        incomplete=raw.incomplete,
        locations=locations,
        provisional_ids=provisional_ids,
        messages=messages,
        clues=clues,
        rewinds=chunk.rewinds,
        redated=raw.redated,
        titles=list(map(redact_title, chunk.titles)),
        withheld_from=frozenset(withheld),
        paused_ids=paused_ids,
        copy_ids=copy_ids,
        authors={derive_id(chunk.agent, key): via for key, via in chunk.authors.items()},
        revised_ids=frozenset(derive_id(chunk.agent, e.key) for e in chunk.entries if e.revised),
        delegated=any(entry.via is Via.SUBAGENT for entry in chunk.entries),
        failures=chunk.failures,
    )


def _is_own_folder(folder: str, location: RepoLocation) -> bool:
    """False for a folder that only has a marker file above it, as many repositories may have."""
    return bool(location.git_dir) or not enclosing_checkout(folder).startswith(f"{location.root}/")


def _redacted_cursor(cursor: Cursor, policy: AdmissionPolicy) -> Cursor:
    pending = {k: redacted_call(call) for k, call in cursor.pending.items() if policy.admits(call)}
    is_excluded = policy.locations.get(cursor.state.get("folder", ""), True) is None
    state = cursor.state | {"branch": "", "origin": ""} if is_excluded else cursor.state
    return replace(cursor, pending=pending, state=state)


def _redactable(raw: RawChunk, policy: AdmissionPolicy) -> Chunk:
    """The chunk without the entries, pending calls and titles that `_redact` fails on."""
    chunk, failures = raw.parsed, list(raw.parsed.failures)
    cursor = replace(chunk.cursor, pending={})
    empty = replace(chunk, cursor=cursor, entries=[], titles=[])

    def passes(alone: Chunk) -> bool:
        with noting_bugs(failures, Stage.REDACT):
            _redact(replace(raw, parsed=alone), policy)
            return True
        return False

    pending = {
        key: call
        for key, call in chunk.cursor.pending.items()
        if passes(replace(empty, cursor=replace(cursor, pending={key: call})))
    }
    return replace(
        chunk,
        cursor=replace(cursor, pending=pending),
        entries=[entry for entry in chunk.entries if passes(replace(empty, entries=[entry]))],
        titles=[title for title in chunk.titles if passes(replace(empty, titles=[title]))],
        failures=failures,
    )
