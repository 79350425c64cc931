"""The extensions Cline, Roo Code and Kilo Code: `tasks/<id>/api_conversation_history.json`.

It is one list of Anthropic's messages, rewritten whole. Older versions write tool calls as XML in
the text. What the person typed is inside a tag, and after the first turn inside a tool's result.
"""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from claude_memory.agents import application_folder
from claude_memory.records.ids import derive_id
from claude_memory.records.text import Json
from claude_memory.records.times import Millis
from claude_memory.watchers.format import Clues, Format
from claude_memory.watchers.formats.editors import in_other_editors
from claude_memory.watchers.formats.find_cwd import saved_text
from claude_memory.watchers.formats.slash_commands import without_command
from claude_memory.watchers.formats.tool_names import ToolNames
from claude_memory.watchers.injected import own_words
from claude_memory.watchers.json_values import (
    embedded,
    first_string,
    prose,
    string,
    table,
    tables,
    texts,
    timestamp,
    whole,
)
from claude_memory.watchers.parser import (
    INJECTED,
    NO_TEXT,
    NOT_TALK,
    WAITING,
    Parser,
    SkipReason,
    all_skipped,
)
from claude_memory.watchers.tail import LIST, MAX_LINE

_NAMES = ToolNames(
    {
        "bash": "execute_command",
        "edit": "write_to_file replace_in_file apply_diff insert_content search_and_replace",
        "grep": "search_files list_files list_code_definition_names",
    },
    {"cwd": "workdir", "regex": "pattern"},
)
_SPOKEN = {
    "attempt_completion": "result",
    "ask_followup_question": "question",
    "plan_mode_respond": "response",
    "act_mode_respond": "response",
}
"""The tools through which the agent talks, each with the argument that holds its words."""
_SUMMARISING = ("summarize_task", "condense")
_XML_CALL = re.compile(
    r"^<([a-z]+(?:_[a-z]+){1,4}|condense)>\s*(?=<)(.*?)(?:</\1>|\Z)", re.S | re.M
)
_XML_ARGUMENT = re.compile(r"<([a-z_]{1,30})>(.*?)(?:</\1>|\Z)", re.S)
_XML_RESULT = re.compile(r"\[([a-z_]{1,40})\b.*?\] Result:\s*", re.S)
_XML_ID = "xml"
_THINKING = re.compile(r"<(think(?:ing)?)>.*?(?:</\1>|\Z)", re.S)
_EXPANSION = re.compile(r"<explicit_instructions\b.*?(?:</explicit_instructions>|\Z)", re.S)
_TYPED = re.compile(r"<(task|user_message|feedback|answer)>(.*?)(?:</\1>|\Z)", re.S)
_INTRODUCTIONS = ("The user ", "[TASK RESUMPTION]", "New instructions for", "New message to")
_WORKSPACE = re.compile(r"^# Current Work(?:space|ing) Directory \((.+)\) Files", re.M)
_FAILURE = re.compile(
    r"exit code:? -?[1-9]|\AThe tool execution failed|\AThe user denied"
    r'|\A\{"status":"(?:error|denied)"',
    re.I,
)
_REPLACEMENT = re.compile(r"^(?:[<-]{3,} SEARCH|={3,}|[>+]{3,} REPLACE)$", re.M)


class ClineTask(Parser):
    """Parser for the messages of one task."""

    def recognises(self, record: Json) -> bool:
        return "index" in record and "<environment_details>" in prose(record.get("content"))

    def feed(self, record: Json) -> SkipReason | None:
        self.set_time(record.get("ts") or record.get("shown_at"))
        self.last_time = self.last_time or timestamp(record.get("started")) or 0
        # Another task wrote a subtask's first message. The person may type the later ones.
        self.subagent = record.get("delegated") is True
        content, place = record.get("content"), record.get("ts") or record.get("index")
        key = derive_id(self.session, whole(place), string(record.get("role")), prose(content))
        if not self.folder and (named := _WORKSPACE.search(prose(content))):
            self.folder = self.cwd = named[1]
        if record.get("isSummary"):
            return self.summary(key, key, next(iter(texts(content)), ""))
        if record.get("isTruncationMarker"):
            return INJECTED
        if record.get("role") == "assistant":
            return self._assistant(key, content)
        return self._user(key, content) if record.get("role") == "user" else NOT_TALK

    def _assistant(self, key: str, content: object) -> SkipReason | None:
        text = _THINKING.sub("", prose(content))
        calls = [
            (string(block.get("id")), string(block.get("name")), table(block.get("input")))
            for block in tables(content)
            if block.get("type") == "tool_use"
        ]
        if not calls and (xml := _XML_CALL.search(text)):
            calls, text = [(_XML_ID, xml[1], _xml_arguments(xml[2]))], text[: xml.start()]
        spoken = [string(given.get(_SPOKEN[name])) for _, name, given in calls if name in _SPOKEN]
        said = "\n\n".join(filter(None, map(str.strip, [text, *spoken])))
        outcomes = [self.reply(key, key, said)]
        self.drop(_XML_ID)
        for call_id, name, given in calls:
            if name in _SUMMARISING:
                outcomes.append(self.summary(key, key, string(given.get("context"))))
            elif name not in _SPOKEN:
                self.begin(call_id, key, _NAMES.describe(name, _with_edits(given), self.cwd))
            if progress := string(given.get("task_progress")):
                self.call("progress", key, "update_todo_list", {"todos": progress})
                outcomes.append(self.finish("progress"))
        return all_skipped(*outcomes, WAITING if calls else NO_TEXT)

    def _user(self, key: str, content: object) -> SkipReason | None:
        results = [
            (string(block.get("tool_use_id")), prose(block.get("content")), block.get("is_error"))
            for block in tables(content)
            if block.get("type") == "tool_result"
        ]
        loose = texts(content)
        if loose and (head := _XML_RESULT.match(loose[0])):
            rest = loose.pop(0)[head.end() :]
            results.append((_XML_ID, rest or (loose.pop(0) if loose else ""), False))
        outcomes: list[SkipReason | None] = [INJECTED]
        typed = []
        for call_id, output, is_error in results:
            tool = self.awaited_tool(call_id)
            # A file or a command's output may hold the same tags.
            if not tool or output.startswith(("The user denied", "The user approved", '{"status"')):
                typed.append(_typed(output))
            is_content = tool in ("read_file", "search_files") and not output.startswith("The ")
            failed = is_error is True or (not is_content and _FAILURE.search(output, 0, 300))
            if tool == "execute_command":
                output = output.partition("Output:\n")[2] or output
            outcomes.append(self.finish(call_id, output if failed else None, output))
        if (words := own_words([*typed, *map(_typed, loose)], vouched=True)).text:
            outcomes.append(self.prompt(f"{key}:{derive_id(words.text)}", key, words))
        return all_skipped(*outcomes)


def _xml_arguments(body: str) -> Json:
    given = {name: value.strip() for name, value in _XML_ARGUMENT.findall(body)}
    if "path" not in given and "<path>" in body:  # Roo nests it in a list of files.
        given["path"] = body.partition("<path>")[2].partition("</path>")[0]
    return given


def _with_edits(given: Json) -> Json:
    """The arguments, with a diff of SEARCH and REPLACE blocks as a list of edits."""
    pieces = _REPLACEMENT.split(string(given.get("diff")))
    pairs = zip(pieces[1::3], pieces[2::3], strict=False)
    edits = [{"old_string": old, "new_string": new} for old, new in pairs]
    first_file = next(iter(tables(given.get("files"))), {})
    return first_file | given | ({"edits": edits} if edits else {})


def _typed(text: str) -> str:
    """The person's words in a block, which are followed by the files that they mention."""
    text = _EXPANSION.sub("", text).strip()
    if text.startswith('{"status"'):
        return string(embedded(text).get("feedback"))
    tagged = _TYPED.search(text) if text.startswith(_INTRODUCTIONS) else _TYPED.match(text)
    return without_command(tagged[2].strip()) if tagged else ""


def _saved_list(path: Path) -> list[Json]:
    return tables(embedded(f'{{"list": {saved_text(path, MAX_LINE)}}}').get("list"))


def _messages(path: str, records: Iterator[Json]) -> Iterator[Json]:
    messages, task = tables(next(records, {}).get(LIST)), Path(path).parent
    times = {} if all("ts" in message for message in messages) else _shown_times(task)
    delegated = "parentTaskId" in embedded(saved_text(task / "history_item.json"))
    for index, message in enumerate(messages):
        known = {"index": index, "shown_at": times.get(index), "started": task.name}
        yield message | known | {"delegated": delegated and not index}


def _shown_times(task: Path) -> dict[int, Millis | None]:
    """For each message, when the panel last changed before it was added."""
    return {
        before + 1: timestamp(shown.get("ts"))
        for shown in _saved_list(task / "ui_messages.json")
        if (before := whole(shown.get("conversationHistoryIndex"))) is not None
    }


def _clues(path: str) -> Clues:
    task = Path(path).parent
    item = embedded(saved_text(task / "history_item.json"))
    if not item:
        history = _saved_list(task.parent.parent / "state" / "taskHistory.json")
        item = next((each for each in history if each.get("id") == task.name), {})
    return Clues(task.name, first_string(item, ("workspace", "cwdOnTaskInitialization")))


def format_of(agent: str, name: str, extension: str) -> Format:
    """The tasks of the extension with this id, in VS Code and its forks."""
    return Format(
        agent,
        ClineTask,
        "tasks",
        ("*/api_conversation_history.json",),
        _clues,
        documents=True,
        assemble=_messages,
        name=name,
        home=application_folder(f"Code/User/globalStorage/{extension}"),
        other_roots=partial(in_other_editors, name, f"globalStorage/{extension}/tasks"),
    )
