"""OpenClaw: pi's entries, as rows of `openclaw-agent.sqlite` or formerly as JSON Lines.

Both give the same keys, so a session that is moved to the database is kept once.
"""

import io
import os
import re
from contextlib import suppress

import orjson

from claude_memory.records.text import Json
from claude_memory.records.times import Millis
from claude_memory.watchers.database import DatabaseFormat, Table
from claude_memory.watchers.format import Format
from claude_memory.watchers.formats.pi import Pi
from claude_memory.watchers.formats.slash_commands import without_command
from claude_memory.watchers.formats.tool_names import ToolNames
from claude_memory.watchers.injected import own_words
from claude_memory.watchers.json_values import embedded, prose, string, table, timestamp, whole
from claude_memory.watchers.machine_prompts import is_scheduled, names_scheduler
from claude_memory.watchers.parser import INJECTED, SkipReason
from claude_memory.watchers.tail import MAX_LINE

_NAMES = ToolNames({"bash": "exec", "updateplan": "progress_card"})
_PREAMBLE = re.compile(
    r"\s*(?:[^\n]{1,80}\(untrusted[^\n]{0,60}\):\n```json\n.*?\n```"
    r"|System(?: \(untrusted\))?: \[[^\n]*"
    r"|<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>.*?(?:<<<END_OPENCLAW_INTERNAL_CONTEXT>>>|\Z)"
    r"|\[(?!cron:)[^\[\]\n]{0,200}\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\[\]\n]{0,40}\])",
    re.S,
)
"""What the gateway puts before a message: facts about the chat, its own events, and a time."""
_MESSAGE_ID = re.compile(r"^\[message_id: [^\n]{1,100}\]$", re.M)
_SUBAGENT = "[Subagent Context]"
_MACHINE_OPENINGS = (
    "A new session was started via /new or /reset",
    "Pre-compaction memory flush",
    "[Inter-session message]",
    "[Queued announce messages",
    "[System Message]",
    "OpenClaw runtime context",
    "A scheduled reminder has been triggered",
    "An async command you ran earlier has completed",
    "You are running a boot check",
    'A background task "',
    'A subagent task "',
)
_TRANSCRIPT = re.compile(r"[^.]+\.jsonl(?:\.reset\..+)?")


class OpenClaw(Pi):
    """Parser for OpenClaw's session files."""

    def feed(self, record: Json) -> SkipReason | None:
        message = table(record.get("message"))
        if timestamp(message.get("timestamp")):  # A rewrite renews only the entry's time.
            record = record | {"timestamp": message["timestamp"]}
        return super().feed(record)

    def call(self, call_id: str, scope: str, name: str, arguments: object) -> SkipReason:
        if name == "tool_call":
            wrapped = table(arguments)
            name, arguments = string(wrapped.get("id")).rpartition(":")[2], wrapped.get("args")
        return self.begin(call_id, scope, _NAMES.describe(name, arguments, self.cwd))

    def _message(self, record: Json, message: Json) -> SkipReason | None:
        if message.get("role") == "toolResult":
            return self._result(message)
        if message.get("role") == "user":
            return self._user(record, message)
        if message.get("model") in ("delivery-mirror", "gateway-injected"):
            return INJECTED
        return super()._message(record, message)

    def _user(self, record: Json, message: Json) -> SkipReason | None:
        text, origin = _without_preamble(prose(message.get("content"))), message.get("provenance")
        self.subagent |= text.startswith(_SUBAGENT)
        if names_scheduler(table(origin).get("sourceTool")) or is_scheduled(text):
            key = self.content_key(str(self.last_time), "user", text)
            return self.prompt(key, string(record.get("id")), own_words([text]), scheduled=True)
        by_machine = table(origin).get("kind") not in ("external_user", None)
        if not self.subagent and (by_machine or text.startswith(_MACHINE_OPENINGS)):
            return INJECTED
        # Anybody in a chat can write to the agent, and only its owner states facts.
        self.headless = table(message.get("__openclaw")).get("senderIsOwner") is False
        return super()._message(record, message | {"content": without_command(text)})

    def _result(self, message: Json) -> SkipReason | None:
        result = message
        if message.get("toolName") == "tool_call":
            result = table(table(message.get("details")).get("result")) or message
        details, output = table(result.get("details")), prose(result.get("content"))
        if answers := table(table(details.get("answers")).get("answers")):
            given = {str(n): prose(answer) for n, answer in enumerate(answers.values())}
            output = orjson.dumps({"answers": given}).decode()
        failed = message.get("isError") is True or details.get("status") in ("error", "failed")
        failure = output if failed or whole(details.get("exitCode")) else None
        return self.finish(string(message.get("toolCallId")), failure, output)


class OpenClawRows(OpenClaw):
    """Parser for OpenClaw's database, where the entries of all sessions are interleaved."""

    def recognises(self, record: Json) -> bool:
        return "event" in record

    def feed(self, record: Json) -> SkipReason | None:
        header, own = embedded(record.get("header")), string(record.get("session_id"))
        self.subagent = ":subagent:" in string(record.get("session_key"))
        session = (self.subagent and string(record.get("parent"))) or own
        self.headless &= session == self.session
        self.session, self.folder = session, string(header.get("cwd"))
        self.cwd, self.forked = self.folder, _forked_at(header)
        if not (event := embedded(record.get("event") or _expanded(record.get("compressed")))):
            return "damaged"
        return INJECTED if event.get("type") == "session" else super().feed(event)


def _forked_at(header: Json) -> Millis:
    return (timestamp(header.get("timestamp")) or 0) if "parentSession" in header else 0


def _without_preamble(text: str) -> str:
    start = 0
    while preamble := _PREAMBLE.match(text, start):
        start = preamble.end()
    return _MESSAGE_ID.sub("", text[start:]).strip()


def _expanded(compressed: object) -> str:
    """Empty if it is damaged."""
    import zstandard

    if type(compressed) is bytes:
        with suppress(zstandard.ZstdError):
            reader = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(compressed))
            return reader.read(MAX_LINE).decode(errors="replace")
    return ""


def _is_by_product(path: str) -> bool:
    """A checkpoint's copy, a trace, a lock or a deleted session."""
    return not _TRANSCRIPT.fullmatch(os.path.basename(path))


_EVENTS = Table(
    name="transcript_events",
    id="transcript_events.session_id || ':' || transcript_events.seq",
    created="transcript_events.created_at",
    columns={
        "session_id": "transcript_events.session_id",
        "session_key": "own.session_key",
        "event": "event_json",
        # Before compression came, there was no such column: the name then resolves to the NULL.
        "compressed": """(SELECT (
            SELECT event_zstd FROM transcript_events AS same
            WHERE same.rowid = transcript_events.rowid) FROM (SELECT NULL AS event_zstd))""",
        "header": """(
            SELECT first.event_json FROM transcript_events AS first
            WHERE first.session_id = transcript_events.session_id ORDER BY first.seq LIMIT 1)""",
        "parent": """CASE WHEN own.session_key LIKE '%:subagent:%' THEN (
            SELECT parent.session_id FROM session_windows AS parent
            WHERE parent.session_key = own.parent_session_key
                AND parent.created_at <= own.created_at
            ORDER BY parent.created_at DESC LIMIT 1) END""",
    },
    joins="LEFT JOIN session_windows AS own ON own.session_id = transcript_events.session_id",
    needs=("session_windows",),
)
FORMAT = DatabaseFormat(
    "openclaw", OpenClawRows, "agents", ("*/agent/openclaw-agent.sqlite",), tables=(_EVENTS,)
)
FILES = Format(
    "openclaw",
    OpenClaw,
    "agents",
    ("*/sessions/*.jsonl*",),
    name="openclaw_files",
    ignores=_is_by_product,
)
