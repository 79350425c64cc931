"""VS Code's Copilot Chat: `chatSessions/<id>.json`, or `<id>.jsonl`, a log of patches to that.

A patch can change any earlier request, so a log is replayed from the top each time.
"""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from claude_memory.records.ids import derive_id
from claude_memory.records.text import Json
from claude_memory.watchers.format import Clues, Format, named_by_file
from claude_memory.watchers.formats.editors import in_other_editors
from claude_memory.watchers.formats.find_cwd import saved_text
from claude_memory.watchers.formats.slash_commands import without_command
from claude_memory.watchers.formats.tool_names import ToolNames
from claude_memory.watchers.injected import own_words
from claude_memory.watchers.json_values import (
    embedded,
    first_string,
    items,
    prose,
    string,
    table,
    tables,
    timestamp,
    whole,
)
from claude_memory.watchers.parser import INJECTED, NOT_TALK, Parser, SkipReason, all_skipped

_SNAPSHOT, _SET, _PUSH, _DELETE = range(4)
_UNFINISHED_STATES = (0, 4)
"""Of a response: pending, and waiting for the person."""
_NOT_TYPED = ("confirmation", "requestHiddenFromTranscript", "isSystemInitiated")
_BUTTON = re.compile(r'@\w+ (?:Try Again$|[\w ]{1,30}: ")|Start implementation$')
_PARTICIPANT = re.compile(r"\A@(?:agent|workspace|terminal|vscode|github)\s+")
_PROMPT_FILE = re.compile(r"\AFollow instructions in \[[^\]\n]*\]\([^)\n]*\)\.")
_PROSE = (None, "markdownContent", "markdownVuln", "inlineReference")
_NAMES = ToolNames(
    {
        "bash": "run_in_terminal",
        "edit": "textEditGroup notebookEditGroup",
        "read": "copilot_readFile",
        "grep": "copilot_findTextInFiles copilot_findFiles copilot_searchCodebase",
        "list": "copilot_listDirectory",
    }
)


class CopilotChat(Parser):
    """Parser for a chat's header, and then each of its requests with the response."""

    def recognises(self, record: Json) -> bool:
        return "request" in record and "creationDate" in record

    def feed(self, record: Json) -> SkipReason | None:
        if not (request := table(record.get("request"))):
            return self.title(first_string(record, ("customTitle", "computedTitle")))
        created = timestamp(record.get("creationDate")) or 0
        self.last_time = self.last_time or created
        self.set_time(request.get("timestamp"))
        self.replayed = self.now < created
        message, request_id = request.get("message"), string(request.get("requestId"))
        text = (string(table(message).get("text")) or string(message)).strip()
        # A fork gives its copies new ids, and keeps their times.
        key = derive_id(request_id or self.position if self.time_guessed else self.now, text)
        outcomes: list[SkipReason | None] = [INJECTED]
        if not (any(map(request.get, _NOT_TYPED)) or _BUTTON.match(text)):
            typed = without_command(_PROMPT_FILE.sub("", _PARTICIPANT.sub("", text)))
            outcomes.append(self.prompt(key, request_id, own_words([typed], vouched=True)))
        state = table(request.get("modelState"))
        if state.get("value") not in _UNFINISHED_STATES or not record.get("is_last"):
            self.set_time(None)
            outcomes += self._response(key, request_id, request)
            self.set_time(state.get("completedAt"))
        return all_skipped(*outcomes)

    def _response(self, key: str, request_id: str, request: Json) -> Iterator[SkipReason | None]:
        runs = groupby(tables(request.get("response")), lambda item: item.get("kind") in _PROSE)
        for n, (is_prose, run) in enumerate(runs):
            if not is_prose:
                yield from (self._action(f"{key}:{n}", str(m), item) for m, item in enumerate(run))
            elif (text := "".join(map(_prose, run))).strip("`\n "):  # An edit leaves bare fences.
                yield self.reply(f"{key}:{n}", request_id, text)
        metadata = table(table(request.get("result")).get("metadata"))
        yield self.summary(key, request_id, string(table(metadata.get("summary")).get("text")))

    def _action(self, key: str, call_id: str, item: Json) -> SkipReason | None:
        kind, output = string(item.get("kind")), ""
        details, data = table(item.get("resultDetails")), table(item.get("toolSpecificData"))
        failed = details.get("isError") is True
        if kind == "questionCarousel":
            return self._answers(f"{key}:{call_id}", item)
        if kind in ("textEditGroup", "notebookEditGroup"):
            edits = (edit for group in items(item.get("edits")) for edit in tables(group))
            content = "\n".join(string(edit.get("text")) for edit in edits)
            name, given = kind, dict[str, object](path=_path(item.get("uri")), content=content)
        elif kind != "toolInvocationSerialized" or _was_refused(item):
            return NOT_TALK
        elif data.get("kind") == "terminal":
            command = first_string(table(data.get("commandLine")), ("userEdited", "original"))
            name = "run_in_terminal"
            given = {"command": command or data.get("command"), "workdir": _path(data.get("cwd"))}
            output = string(table(data.get("terminalCommandOutput")).get("text"))
            failed = bool(whole(table(data.get("terminalCommandState")).get("exitCode")))
        else:
            uris = table(table(item.get("invocationMessage")).get("uris")).values()
            paths = list(map(_path, uris))
            name, output = string(item.get("toolId")), string(data.get("result"))
            given = embedded(details.get("input")) | data | {"paths": paths}
            given |= {"path": paths[0]} if paths else {}
        self.begin(call_id, key, _NAMES.describe(name, given, self.cwd))
        output = output.replace("\r\n", "\n")
        return self.finish(call_id, output if failed else None, output)

    def _answers(self, key: str, carousel: Json) -> SkipReason | None:
        outcomes: list[SkipReason | None] = [NOT_TALK]
        for n, question in enumerate(tables(carousel.get("questions"))):
            given = table(carousel.get("data")).get(string(question.get("id")))
            parts = table(given).values() if type(given) is dict else [given]
            if answer := ", ".join(filter(None, map(prose, parts))):
                asked = first_string(question, ("message", "title"))
                outcomes.append(self.answered(f"{key}:{n}", key, asked, answer))
        return all_skipped(*outcomes)


def _was_refused(call: Json) -> bool:
    confirmed = call.get("isConfirmed")
    return confirmed is False or table(confirmed).get("type") in (0, 5)  # denied, skipped


def _prose(item: Json) -> str:
    if item.get("kind") != "inlineReference":
        return string(table(item.get("content")).get("value")) or string(item.get("value"))
    target = table(item.get("inlineReference"))
    name = string(item.get("name")) or string(target.get("name"))
    return name or posixpath.basename(_path(target.get("uri") or target))


def _path(uri: object) -> str:
    """Of a URI, given as text or in parts."""
    if type(uri) is not str:
        return string(table(uri).get("path"))
    _, slash, path = uri.partition("://")[2].partition("/")
    return string(unquote(slash + path))


def _requests(path: str, records: Iterator[Json]) -> Iterator[Json]:
    chat = next(records, {})
    if chat.get("kind") == _SNAPSHOT:
        chat = table(chat.get("v"))
        for patch in records:
            if patch.get("kind") == _SNAPSHOT:
                chat = table(patch.get("v"))
            else:
                with suppress(LookupError, TypeError):  # What it patches was on a damaged line.
                    _apply(patch, chat)
    requests = tables(chat.pop("requests", None))
    for request in requests:
        is_last = request is requests[-1]
        yield {"request": request, "creationDate": chat.get("creationDate"), "is_last": is_last}
    yield chat


def _apply(patch: Json, chat: Json) -> None:
    parent: Any = chat
    keys: list[Any] = items(patch["k"])
    for key in keys[:-1]:
        parent = parent[key]
    last = keys[-1]
    if patch["kind"] == _PUSH:
        listed = items(table(parent).get(last) if type(last) is str else parent[last])
        parent[last] = listed[: whole(patch.get("i"))] + items(patch.get("v"))
    elif patch["kind"] in (_SET, _DELETE):
        parent[last] = patch.get("v")


def _clues(path: str) -> Clues:
    opened = embedded(saved_text(Path(path).parent.parent / "workspace.json"))
    folder = _path(opened.get("folder"))
    if file := _path(opened.get("workspace")):  # It has several folders: take the first.
        first = re.search(r'"path"\s*:\s*"([^"]+)"', saved_text(Path(file)))
        folder = posixpath.normpath(posixpath.join(file, "..", first[1] if first else "."))
    return Clues(named_by_file(path).session, folder)


FORMAT = Format(
    "copilot_chat",
    CopilotChat,
    patterns=tuple(
        f"{folder}/*.{suffix}"
        for folder in ("workspaceStorage/*/chatSessions", "globalStorage/emptyWindowChatSessions")
        for suffix in ("json", "jsonl")
    ),
    clues=_clues,
    documents=True,
    assemble=_requests,
    other_roots=partial(in_other_editors, "copilot_chat", ""),
)
