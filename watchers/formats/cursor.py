"""Cursor: `projects/<slug>/agent-transcripts/<id>/<id>.jsonl`, and formerly `<id>.txt`.

Its records have no ids, no folder and no tool results, and a time only inside a prompt.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from claude_memory.records.ids import derive_id
from claude_memory.records.text import Json
from claude_memory.watchers.format import Clues, Format, named_by_file
from claude_memory.watchers.formats.find_cwd import folders_named_in, saved_text
from claude_memory.watchers.injected import own_words
from claude_memory.watchers.json_values import embedded, prose, string, table, tables
from claude_memory.watchers.parser import NOT_TALK, Parser, SkipReason, all_skipped

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_STAMP = re.compile(
    rf"<timestamp>\w{{1,9}}, ({'|'.join(_MONTHS)})\w{{0,6}} (\d\d?), (\d{{4}}), (\d\d?):(\d\d)"
    r"\s([AP]M) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>"
)
_ANY_STAMP = re.compile(r"<timestamp>[^<]{0,80}</timestamp>")
_QUERY, _QUERY_END = "<user_query>", "</user_query>"
_THINKING = "[REDACTED]"
_SPEAKERS = {"user:": "user", "assistant:": "assistant", "A:": "assistant"}
_CALL, _RESULT, _THOUGHT = "[Tool call]", "[Tool result]", "[Thinking]"
_STEP = re.compile(r"^(?=\[(?:Tool call|Tool result|Thinking)\])", re.M)
_ARGUMENT = re.compile(r"^  (\w{1,40}): ?(.*)", re.M)


@dataclass(kw_only=True)
class CursorAgent(Parser):
    """Parser for Cursor's agent transcripts."""

    turn: str = ""
    """A digest of all the prompts so far."""

    def recognises(self, record: Json) -> bool:
        spoken = record.get("role") in ("user", "assistant") and "type" not in record
        return spoken and "content" in table(record.get("message"))

    def feed(self, record: Json) -> SkipReason | None:
        role, content = record.get("role"), table(record.get("message")).get("content")
        if role == "user":
            return self._user(prose(content))
        if role != "assistant":
            return NOT_TALK
        self.set_time(None)
        text = prose(content).rstrip().removesuffix(_THINKING)
        key = self.content_key(self.turn or self.session, text)
        outcomes = [self.reply(key, "", text)]
        for n, block in enumerate(tables(content)):
            if block.get("type") == "tool_use":
                self.call(str(n), key, string(block.get("name")), block.get("input"))
                outcomes.append(self.finish(str(n)))
        return all_skipped(*outcomes)

    def _user(self, text: str) -> SkipReason | None:
        # Attached files come first, and may quote the tag.
        context, opened, query = text.rpartition("\n" + _QUERY)
        if not opened:
            context, opened, query = text.partition(_QUERY)
        self.set_time(_time_in(context))
        if opened:
            words = own_words([query.rsplit(_QUERY_END, 1)[0]], vouched=True)
        else:
            text = _ANY_STAMP.sub("", text).strip()
            words = own_words([] if text.startswith("<") and text.endswith(">") else [text])
        self.turn = derive_id(self.turn or self.session, words.text)
        return self.prompt(self.turn, "", words)


def _records_in(text: str) -> list[Json]:
    """The records that a `.txt` transcript would have had as JSON Lines."""
    return [
        {"role": role, "message": {"content": content}}
        for role, said in _turns(text)
        for content in ([said] if role == "user" else _steps(said))
    ]


def _turns(text: str) -> list[tuple[str, str]]:
    """A speaker's line may also stand in a prompt or in a tool's output, and then starts none."""
    lines = text.replace("\r\n", "\n").strip().split("\n")
    opening = ("<", "[Image") if _QUERY in text else ""
    turns: list[tuple[str, list[str]]] = []
    in_query = False
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        role = None if in_query or before.strip() not in ("", _QUERY_END) else _SPEAKERS.get(line)
        if role and (role == "assistant" or after.startswith(opening)):
            turns.append((role, []))
        elif not turns:
            break
        else:
            turns[-1][1].append(line)
            opened = in_query or (turns[-1][0] == "user" and line.startswith(_QUERY))
            in_query = opened and _QUERY_END not in line
    return [(role, "\n".join(said)) for role, said in turns]


def _steps(reply: str) -> Iterator[object]:
    for step in _STEP.split(reply):
        head, _, rest = step.partition("\n")
        if head.startswith(_CALL):
            name, arguments = head.removeprefix(_CALL).strip(), dict(_ARGUMENT.findall(rest))
            yield [{"type": "tool_use", "name": name, "input": arguments}]
        elif not head.startswith(_RESULT):
            yield rest if head.startswith(_THOUGHT) else step


def _time_in(text: str) -> str | None:
    """ISO 8601 for `Saturday, May 23, 2026, 10:15 AM (UTC+2)`."""
    if not (stamp := _STAMP.search(text)):
        return None
    month, day, year, hour, minute, half, sign, zone_hour, zone_minute = stamp.groups("")
    date = f"{year}-{_MONTHS.index(month) + 1:02}-{day:0>2}"
    zone = f"{sign or '+'}{zone_hour:0>2}:{zone_minute:0>2}"
    return f"{date}T{int(hour) % 12 + 12 * (half == 'PM'):02}:{minute}{zone}"


def _clues(path: str) -> Clues:
    project, found, below = path.rpartition("/agent-transcripts/")
    subagent = "/subagents/" in below
    session = (
        below.partition("/")[0] if subagent else named_by_file(path.removesuffix(".txt")).session
    )
    return Clues(session, _workspace(Path(project), Path(path)) if found else "", subagent)


def _workspace(project: Path, transcript: Path) -> str:
    """The folder that `project` is named after. That name is lossy, so guesses are checked."""
    if trusted := string(embedded(saved_text(project / ".workspace-trusted")).get("workspacePath")):
        return trusted
    slug = _slug(project.name)
    named = [folder for folder in folders_named_in(transcript) if _slug(folder) == slug]
    candidates = named[:1] or list(_on_disk("/", slug))
    return candidates[0] if len(candidates) == 1 else ""


def _on_disk(folder: str, slug: str) -> Iterator[str]:
    try:
        names = os.listdir(folder)
    except OSError:
        return
    for name in names:
        path, step = os.path.join(folder, name), _slug(name)
        if step and step == slug and os.path.isdir(path):
            yield path
        elif step and slug.startswith(step + "-"):
            yield from _on_disk(path, slug[len(step) + 1 :])


def _slug(path: str) -> str:
    return "-".join(re.findall("[A-Za-z0-9]+", path))


_PATTERNS = ("*/agent-transcripts/**/*.jsonl", "*/agent-transcripts/**/*.txt")
FORMAT = Format("cursor", CursorAgent, "projects", _PATTERNS, _clues, plain_text=_records_in)
