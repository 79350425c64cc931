"""What is recognised as work in each agent's tool calls."""

import json

import pytest

from claude_memory.records.work import Work, WorkKind, open_items
from claude_memory.watchers.parser import Parser
from claude_memory.watchers.tool_calls import describe
from tests.watchers.support import Memory, install_samples, parse, source_named

MESSAGE = 'Round "once"\n\nIt\'s a cent (or two) && more.'
MADE = '[main 4be91c0] Round "once"\n 1 file changed'
HERE = f"\"$(cat <<'EOF'\n{MESSAGE}\nEOF\n)\""
URL = "https://git.example.com/dev/shop/pull/41"
TIME = "2026-01-05T10:00:00.123Z"


def entries(*calls):
    """Each call is a tool's name, its arguments, its output and, perhaps, that it failed."""
    parser = Parser(session="s", folder="/shop", cwd="/shop")
    for n, (name, arguments, output, *failed) in enumerate(calls):
        parser.call(str(n), "turn", name, arguments)
        parser.finish(str(n), output if failed else None, output)
    return parser.entries


def work(*calls):
    return [entry for entry in entries(*calls) if entry.work]


def run(command, output="", *failed):
    return "Bash", {"command": command}, output, *failed


@pytest.mark.parametrize(
    "command",
    [
        f"git add -A && git commit -m {HERE}",
        f"git commit -F - <<EOF\n{MESSAGE}\nEOF",
        f"cat <<'EOF' | git commit --file=-\n{MESSAGE}\nEOF",
        f"cat > /tmp/m <<'EOF'\n{MESSAGE}\nEOF\ngit commit -F /tmp/m",
        f'TEXT={HERE}; git commit -m "$TEXT"',
        """git -c a=b commit -am 'Round "once"' \\\n -m "It's a cent (or two) && more." """,
        r"""HUSKY=0 git commit -m $'Round "once"\n\nIt\'s a cent (or two) && more.'""",
    ],
)
def test_a_commit_has_its_hash_branch_and_whole_message(command):
    assert [(e.work.ref, e.branch, e.text) for e in work(run(command, MADE))] == [
        ("4be91c0", "main", MESSAGE)
    ]


def test_a_message_and_files_may_come_from_earlier_calls():
    (commit,) = work(
        ("Write", {"file_path": "/tmp/commit-msg.txt", "content": MESSAGE}, "ok"),
        run("cd src && git add a.py 'b c.py'"),
        run("git commit -F /tmp/commit-msg.txt", f"{MADE}\n create mode 100644 new.py"),
    )
    assert (commit.text, commit.work.files) == (MESSAGE, ("src/a.py", "src/b c.py", "new.py"))


@pytest.mark.parametrize(
    ("call", "made"),
    [
        (run("git commit -m A", "husky - pre-commit script failed", True), []),
        (run("git commit -m A | tail -3", "ruff....Failed"), []),
        (run("git commit -m A || true", "nothing to commit, working tree clean"), []),
        (run("git commit --dry-run -m A"), []),
        (run("echo 'git commit -m A'; cat log", "[main 1111111] A"), []),
        (run("cd /tmp/x && git init && git commit -m A", "[main 1111111] A"), []),
        (run("git commit -m A && make", "[main 1111111] A\nmake: Error 2", True), ["1111111 A"]),
        (
            run("git commit -m A; git commit -m B", "nothing to commit\n[x 2222222] B"),
            ["2222222 B"],
        ),
        (
            run("git commit -m A && git commit -m B", "[x 1111111] A\n[x 2222222] B"),
            ["1111111 A", "2222222 B"],
        ),
        (run("git commit -qm A && git status", "nothing to commit"), [" A"]),
        (run("git commit -qm A && git log --oneline", "1111111 A\n0000000 Z"), ["1111111 A"]),
        (run("git commit -qm A && git push", "   0000000..1111111  x -> x"), ["1111111 A"]),
        (run("git commit -qm A && git push", "error: failed to push some refs", True), [" A"]),
        (run('git commit -m "Release $V"', "[x 1111111] Release 2"), ["1111111 Release 2"]),
        (run("git cherry-pick abc", "[detached HEAD 1111111] A"), ["1111111 A"]),
    ],
    ids=lambda value: value[1]["command"] if type(value) is tuple else "",
)
def test_only_commits_that_were_made_are_kept(call, made):
    assert [f"{e.work.ref} {e.text}" for e in work(call)] == made


def test_a_commit_takes_nothing_from_another_session_in_the_same_database():
    parser = Parser()
    for parser.session, command, output in [
        ("a", "git commit -m A; git add a.py", "[main 1111111] A"),
        ("b", "git commit --amend -m B", "[main 2222222] B"),
    ]:
        parser.call("c", parser.session, "bash", {"command": command})
        parser.finish("c", output=output)
    assert parser.entries[-1].work == Work(WorkKind.COMMIT, "2222222")


def test_a_commits_tool_line_has_its_subject():
    (tool,) = describe("Bash", {"command": f"git commit -m {HERE} && git push"}, "/shop").tools
    assert tool.target == 'git commit -m "Round "once" …" && git push'


@pytest.mark.parametrize(
    "call",
    [
        run("gh pr create -t Title --body \"$(cat <<'EOF'\nBody\nEOF\n)\"", URL),
        run("glab mr create --title=Title -d Body", f"Creating...\n{URL}\n"),
        ("mcp__github__create_pull_request", {"title": "Title", "body": "Body"}, f'"{URL}"'),
    ],
)
def test_a_pull_request_has_its_address_title_and_body(call):
    assert [(e.work.ref, e.text) for e in work(call)] == [(URL, "Title\n\nBody")]


def test_a_pull_request_that_exists_already_is_not_kept():
    assert work(run("gh pr create -t T", f"a pull request already exists:\n{URL}", True)) == []


@pytest.mark.parametrize(
    ("result", "kept"),
    [
        (["User has approved your plan."], ["Draft"]),
        (["Approved.\n## Approved Plan (edited by user):\nEdited"], ["Edited"]),
        (["Rejected by the user", True], []),
        (["Plan rejected. User feedback: no"], []),
    ],
)
def test_a_plan_is_kept_as_it_was_approved(result, kept):
    assert [e.text for e in work(("ExitPlanMode", {"plan": "Draft"}, *result))] == kept


def items(key):
    return [{key: "A", "status": "completed"}, {key: "B", "status": "in_progress"}]


@pytest.mark.parametrize(
    "calls",
    [
        [("TodoWrite", {"todos": items("content")}, "")],
        [("update_plan", {"plan": items("step")}, "")],
        [("write_todos", {"todos": items("description")}, "")],
        [("update_todo", {"todos": "- [x] A\n- [ ] B"}, "")],
    ],
)
def test_a_to_do_list_tells_what_is_open(calls):
    assert open_items(work(*calls)[-1].text) == ["B"]


def test_tasks_that_change_one_by_one_make_a_whole_list():
    lists = work(
        ("TaskCreate", {"subject": "A"}, "Task #7 created successfully: A"),
        ("TaskCreate", {"subject": "B"}, "Task #8 created successfully: B"),
        ("TaskUpdate", {"taskId": "7", "status": "completed"}, "Updated task #7 status"),
    )
    assert lists[-1].text == "- [x] #7 A\n- [ ] #8 B"


@pytest.mark.parametrize(
    ("output", "kept"),
    [
        ("Found it.\nagentId: a1 (for resuming)\n<usage>9</usage>", ["Found it."]),
        ("task_id: ses_1\n\n<task_result>\nFound it.\n</task_result>", ["Found it."]),
        ("Async agent launched successfully.", []),
    ],
)
def test_a_report_is_the_sub_agents_words_alone(output, kept):
    assert [e.text for e in work(("Task", {"prompt": "Look"}, output))] == kept


@pytest.mark.parametrize(
    "call",
    [
        ("Edit", {"file_path": "AGENTS.md", "old_string": "# A", "new_string": "# A\n- Be"}, ""),
        ("write_file", {"file_path": "/shop/AGENTS.md", "content": "- Be\n"}, ""),
        ("apply_patch", "*** Begin Patch\n*** Update File: AGENTS.md\n@@\n # A\n-- X\n+- Be", ""),
        run("echo '- Be' >> AGENTS.md"),
        run("tee -a AGENTS.md <<EOF\n- Be\nEOF"),
    ],
)
def test_lines_added_to_an_instruction_file_are_kept(call):
    assert [(e.work.files, e.text) for e in work(call)] == [(("/shop/AGENTS.md",), "- Be")]


def test_lines_added_to_other_files_are_not_kept():
    assert work(("Write", {"file_path": "README.md", "content": "- Be"}, "")) == []


@pytest.mark.parametrize(
    ("output", "said"),
    [
        (json.dumps({"answers": {"0": "Stripe"}}), ["Stripe"]),
        ('User has answered your questions: "Which?"="Stripe". You can continue.', ["Stripe"]),
        ("User selected: 1. Stripe", ["Stripe"]),
        ("<answer>\nStripe\n</answer>", ["Stripe"]),
        ("The user is not available. Decide by yourself.", []),
    ],
)
def test_an_answer_through_a_question_tool_is_the_persons(output, said):
    found = entries(("ask_user", {"questions": [{"question": "Which?"}]}, output))
    assert [entry.text for entry in found if entry.role == "user"] == said


def test_work_changes_no_position_of_other_entries():
    parser = Parser(session="s")
    parser.summary("k", "k", "So far.")
    assert (parser.position, parser.timeless_digest) == (0, "")


def codex(kind, payload):
    return {"timestamp": TIME, "type": kind, "payload": payload}


def codex_item(**item):
    return codex("event_msg", {"type": "item_completed", "item": {"id": "i", **item}})


@pytest.mark.parametrize(("answer", "kept"), [("Implement the plan.", ["Do it"]), ("No.", [])])
def test_codexs_plan_is_kept_once_it_is_accepted(answer, kept):
    read = parse(
        "codex",
        codex_item(type="Plan", text="Do it"),
        codex_item(type="UserMessage", content=answer),
    )
    assert [entry.text for entry in read.entries.values() if entry.work] == kept


COMMIT = {"command": "git commit -m A"}
SHOWN = "[main 1111111] A"
GEMINI_RESULT = [{"functionResponse": {"response": {"output": f"Output: {SHOWN}"}}}]
GEMINI_CALL = {"name": "run_shell_command", "args": COMMIT, "result": GEMINI_RESULT}
COPILOT_CALL = {"toolCallId": "c", "toolName": "bash", "arguments": COMMIT}
PI_CALL = {"type": "toolCall", "id": "c", "name": "bash", "arguments": COMMIT}
COMMITS = {
    "codex": [codex_item(type="CommandExecution", aggregated_output=SHOWN, **COMMIT)],
    "gemini": [{"type": "gemini", "toolCalls": [{"id": "c", "status": "success", **GEMINI_CALL}]}],
    "copilot": [
        {"type": "tool.execution_start", "data": COPILOT_CALL},
        {
            "type": "tool.execution_complete",
            "data": {"toolCallId": "c", "result": {"content": SHOWN}},
        },
    ],
    "pi": [
        {"type": "message", "message": {"role": "assistant", "content": [PI_CALL]}},
        {"type": "message", "message": {"role": "toolResult", "toolCallId": "c", "content": SHOWN}},
    ],
}


@pytest.mark.parametrize("agent", COMMITS)
def test_each_format_passes_a_commands_output_on(agent):
    found = parse(agent, *COMMITS[agent]).entries.values()
    assert [entry.work.ref for entry in found if entry.work] == ["1111111"]


@pytest.mark.parametrize("agent", ["claude_code", "codex", "gemini"])
def test_real_clients_give_summaries_and_reports(home, agent):
    install_samples(home, agent)
    found = Memory(source_named(agent)).read_all().entries.values()
    assert {entry.work.kind for entry in found if entry.work} >= {"summary", "report"}
