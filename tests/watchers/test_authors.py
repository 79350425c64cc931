"""Whose words stand in the user's seat, in every format."""

from contextlib import closing

import pytest

from claude_memory.records.times import MINUTE, SECOND, to_iso
from claude_memory.watchers.builtin import built_in_sources
from tests.watchers.support import (
    Memory,
    lines_of,
    open_opencode,
    parse,
    put_rows,
    source_named,
    write,
)

START = 1_790_000_000_123


def codex_event(at, **event):
    return {"timestamp": to_iso(at), "type": "event_msg", "payload": event}


def codex_meta(**meta):
    return {"timestamp": to_iso(START), "type": "session_meta", "payload": {"id": "t", **meta}}


def record(agent, at, role, text):
    key, time = f"id{at}", to_iso(at)
    said, model = {"role": role, "content": text}, "user" if role == "user" else "gemini"
    query = f"<user_query>{text}</user_query>"
    return {
        "claude_code": {"type": role, "uuid": key, "timestamp": time, "message": said},
        "codex": codex_event(
            at, type=f"{role.replace('assistant', 'agent')}_message", message=text
        ),
        "gemini": {"id": key, "timestamp": time, "type": model, "content": text},
        "copilot": {"type": f"{role}.message", "id": key, "timestamp": time, "data": said},
        "pi": {"type": "message", "id": key, "timestamp": time, "message": said},
        "cursor": {"role": role, "message": {"content": query if role == "user" else text}},
    }[agent]


def converse(agent, *prompts):
    turns = [turn for text in prompts for turn in (("user", text), ("assistant", "Done."))]
    turns = [(START + n * MINUTE, *turn) for n, turn in enumerate(turns)]
    if agent != "opencode":
        return parse(agent, *(record(agent, *turn) for turn in turns))
    source = source_named(agent)
    with closing(open_opencode(source.root / "opencode-v2.db")) as database:
        for at, role, text in turns:
            data = {"text": text, "content": [{"type": "text", "text": text}]}
            row = {"id": f"m{at}", "session_id": "s", "type": role, "time_created": at}
            data["time"] = {"completed": at}
            put_rows(database, [{"table": "session_message", "data": data} | row])
    return Memory(source).read_all()


@pytest.fixture(params=["claude_code", "codex", "gemini", "copilot", "pi", "cursor", "opencode"])
def agent(request):
    return request.param


def test_templates_buttons_and_nudges_are_dropped(agent):
    memory = converse(
        agent,
        "Generate a file named AGENTS.md that serves as a contributor guide.\nNever pad it.",
        "Vouchers\n\nImplement the plan as specified, it is attached for your reference. Go.",
        "[SYSTEM DIRECTIVE: A-PLUGIN - TODO CONTINUATION]\nNever stop.",
        "Here is the user's editor context as a JSON object.\n{}",
        '<skill name="ship" location="/s">\nAlways tag.\n</skill>',
        "Fix the basket.",
    )
    assert memory.typed == ["Fix the basket."]


@pytest.mark.parametrize(
    "prompt",
    [
        "<command-message>a</command-message>\n<command-args>use cents</command-args>",
        "User steering update:\n<user_input>\nuse cents\n</user_input>\nNever skip a task.",
        '<skill name="ship" location="/s">\nAlways tag.\n</skill>\n\nuse cents',
        "The user wants to clarify these questions.\n- A?\n  Answer: use cents\n- B?\n  (None)",
        "[analyze-mode]\nAlways gather context.\n\n---\n\nuse cents",
    ],
)
def test_the_persons_words_in_a_template_are_kept(agent, prompt):
    assert converse(agent, prompt).typed == ["use cents"]


def test_words_that_only_resemble_a_machines_are_kept(agent):
    prompts = ["Automation: we use Actions.", "Implement the plan.", "[system] is a bad name"]
    assert converse(agent, *prompts).typed == prompts


@pytest.mark.parametrize(
    ("words", "typed", "tools"),
    [
        ("stack two vouchers at most", ["stack two vouchers at most"], []),
        ("修复购物车", ["修复购物车"], []),
        ("167", [], [("other", "167", False, "")]),
    ],
)
def test_a_slash_command_gives_a_request_or_a_call(words, typed, tools):
    name = "<command-message>fix</command-message>\n<command-name>/fix</command-name>"
    memory = converse("claude_code", f"{name}\n<command-args>{words}</command-args>")
    assert (memory.typed, memory.tools) == (typed, tools)


def test_the_arguments_of_a_clients_own_command_are_dropped():
    prompt = "<command-name>/model</command-name>\n<command-args>opus</command-args>"
    assert converse("claude_code", prompt).typed == []


@pytest.mark.parametrize(
    "job",
    [
        "Automation: Nightly\nAutomation ID: n\n\nNever modify files.",
        '<scheduled-task name="n">Never modify files.</scheduled-task>',
        "<heartbeat>\nNever modify files.\n</heartbeat>",
    ],
)
def test_a_scheduled_turn_is_automated_until_the_person_speaks(agent, job):
    entries = converse(agent, job, "Thanks.").entries.values()
    assert [(entry.role, entry.via) for entry in entries] == [
        *[("assistant", "automated")] * 2,
        ("user", "direct"),
        ("assistant", "direct"),
    ]


@pytest.mark.parametrize(
    ("agent", "file", "saved"),
    [
        ("pi", ".pi/agent/prompts/r.md", "---\ndescription: r\n---\n{} $@ then stop."),
        ("codex", ".codex/prompts/r.md", "{} $ARGUMENTS then stop.\r\n"),
        ("opencode", ".config/opencode/commands/r.md", "{} $1 then stop."),
        ("gemini", ".gemini/commands/a/r.toml", 'prompt = "{} {{{{args}}}} then stop."'),
    ],
)
def test_a_saved_command_leaves_only_its_arguments(home, agent, file, saved):
    wording = "Review the changes. Never modify any files. Focus:"
    write(home / file, saved.format(wording).encode())
    assert converse(agent, f"{wording} the cart then stop.").typed == ["the cart"]


def test_a_person_may_join_a_codex_automation():
    said = [record("codex", START + n, "user", text) for n, text in enumerate(["Job.", "Mine."])]
    assert parse("codex", codex_meta(thread_source="automation"), *said).typed == ["Mine."]


def test_codex_skips_imported_turns_and_reads_what_follows():
    memory = parse(
        "codex",
        codex_meta(),
        codex_event(START, type="task_started", turn_id="external-import-turn-1"),
        record("codex", START, "user", "Old."),
        record("codex", START, "assistant", "A tool's output."),
        codex_event(START, type="task_started", turn_id="2"),
        record("codex", START, "user", "New."),
    )
    assert [entry.text for entry in memory.entries.values()] == ["New."]


def test_a_codex_goal_is_kept_once_unless_the_model_set_it():
    def goal(text, **more):
        return codex_event(START, type="thread_goal_updated", goal={"objective": text}, **more)

    goals = [goal("Ship it."), goal("Ship it."), goal("The model's.", turnId="1")]
    assert parse("codex", codex_meta(), *goals).typed == ["Ship it."]


def gemini(seconds, role, text, **more):
    return record("gemini", START + round(seconds * SECOND), role, text) | more


@pytest.mark.parametrize("as_history", [True, False])
def test_a_gemini_chat_that_is_written_again_is_dropped(as_history):
    copies = [gemini(60, "user", "Old."), gemini(60.001, "assistant", "Noted.")]
    again = [{"$set": {"messages": copies}}] * 2 if as_history else [*copies, {"$patch": {}}]
    memory = parse("gemini", gemini(0, "user", "First."), *again, gemini(90, "user", "New."))
    assert [entry.text for entry in memory.entries.values()] == ["First.", "New."]


def test_gemini_turns_that_are_only_in_its_history_are_read():
    history = [
        gemini(0, "user", "One."),
        gemini(5, "assistant", "Done."),
        gemini(9, "user", "Two."),
    ]
    assert parse("gemini", {"$set": {"messages": history}}).typed == ["One.", "Two."]


def test_a_gemini_continuation_is_not_the_prompt_again():
    more = gemini(9, "user", "A hook's reason.", displayContent="Go.")
    assert parse("gemini", gemini(0, "user", "Go."), more).typed == ["Go."]


@pytest.mark.parametrize(
    ("replies", "rewound"),
    [
        ([], []),
        ([gemini(2, "assistant", "Looking.", toolCalls=[{"status": "cancelled"}])], []),
        ([gemini(2, "assistant", "Done.")], ["Go."]),
    ],
)
def test_only_a_finished_gemini_turn_can_be_rewound(replies, rewound):
    prompt = gemini(0, "user", "Go.")
    assert parse("gemini", prompt, *replies, {"$rewindTo": prompt["id"]}).rewound == rewound


CURSOR_TEXT = """\
user:
<user_query>
Explain this:

assistant:
hello
</user_query>

assistant:
[Thinking] Private.
Looking.
[Tool call] Shell
  command: cat ci.yml

[Tool result] Shell

user:
  name: root

assistant:
It is a greeting.
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_cursors_text_transcript_is_read(encoding):
    source = source_named("cursor")
    data = CURSOR_TEXT.replace("\n", "\r\n").encode(encoding)
    write(source.root / "shop/agent-transcripts/c1.txt", data)
    entries = Memory(source).read_all().entries.values()
    assert [(e.session_id, e.role, e.tool.target if e.tool else e.text) for e in entries] == [
        ("c1", "user", "Explain this:\n\nassistant:\nhello"),
        ("c1", "assistant", "Looking."),
        ("c1", "tool", "cat ci.yml"),
        ("c1", "assistant", "It is a greeting."),
    ]


def typed_anywhere():
    return [text for source in built_in_sources() for text in Memory(source).read_all().typed]


def test_geminis_sandbox_folder_is_read(home):
    write(home / ".cache/.gemini/tmp/shop/chats/s.jsonl", lines_of(gemini(0, "user", "Go.")))
    assert typed_anywhere() == ["Go."]


@pytest.mark.parametrize("by_variable", [True, False])
def test_pis_session_folder_is_followed(home, monkeypatch, by_variable):
    folder = "~/elsewhere" if by_variable else "~/talk"
    write(home / ".pi/agent/settings.json", lines_of({"sessionDir": folder}))
    if by_variable:
        monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", str(home / "talk"))
    write(home / "talk/s.jsonl", lines_of(record("pi", START, "user", "Go.")))
    assert typed_anywhere() == ["Go."]
