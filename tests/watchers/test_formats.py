"""What is peculiar to each agent, beyond the contract."""

import hashlib
import json

import pytest

from claude_memory.records.times import from_iso
from tests.support.transcript import Transcript
from tests.watchers.support import (
    EXPECTED,
    SAMPLES,
    Memory,
    install_samples,
    lines_of,
    parse,
    records_in,
    source_named,
    write,
)

AT = "2026-12-25T05:00:00Z"


def sample(fragment):
    [name] = [name for name in EXPECTED if fragment in name and "/_" not in name]
    return SAMPLES / name


def read_sample(fragment):
    path = sample(fragment)
    return Memory(source_named(path.relative_to(SAMPLES).parts[0])).read(path)


@pytest.mark.parametrize("agent", ["claude_code", "codex", "gemini", "copilot", "pi", "opencode"])
def test_a_failed_command_its_fix_and_an_edit_are_told_apart(agent, home):
    install_samples(home, agent)
    memory = Memory(source_named(agent)).read_all()
    runs = [(target, text) for kind, target, _, text in memory.tools if kind == "run"]
    assert any("No module named 'shop'" in text for _, text in runs)
    assert {text for target, text in runs if target.startswith("PYTHONPATH=")} == {""}
    assert all(failed == bool(text) for _, _, failed, text in memory.tools)
    edited = [target for kind, target, _, _ in memory.tools if kind == "edit"]
    assert any(target.startswith("/home/dev/shop_api/") for target in edited)


@pytest.mark.parametrize("name", [n for n, file in EXPECTED.items() if file["kind"] == "subagent"])
def test_all_of_a_sub_agents_file_is_marked(name):
    assert {entry.via for entry in read_sample(name).entries.values()} == {"subagent"}


@pytest.mark.parametrize("fragment", ["34fffbce", "T05-11-23"])
def test_a_headless_prompt_is_marked(fragment):
    assert [entry.via for entry in read_sample(fragment).of("user")] == ["headless"]


@pytest.mark.parametrize("fragment", ["007a2978", "T05-22-51", "7ee8447e", "T07-16-42"])
def test_a_forks_copies_are_marked(fragment):
    *copies, own = [entry.replayed for entry in read_sample(fragment).of("user")]
    assert set(copies) == {True}
    assert own is False


@pytest.mark.parametrize("fragment", ["5fc20127fda8.jsonl", "2300c674"])
def test_a_question_comes_just_before_its_answer(fragment):
    entries = sorted(read_sample(fragment).entries.values(), key=lambda entry: entry.position)
    talk = [(entry.role, entry.text) for entry in entries]
    asked = talk.index(("assistant", "Which payment provider should we use?"))
    assert talk[asked + 1] == ("user", "Mollie, because most of our customers are Dutch.")


class TestClaudeCode:
    @pytest.fixture
    def old(self, home):
        return Transcript(home, home / "shop").say("first", origin=None, promptSource=None)

    def play(self, session, steps):
        for step in steps.split():
            kind, _, text = step.partition("=")
            if kind == "user":
                session.say(text, origin=None, promptSource=None)
            elif kind == "reply":
                session.reply("Done.")
            elif kind == "attachment":
                attachment = {"type": "queued_command", "prompt": text}
                session.append(session.record("attachment", [], attachment=attachment))
            else:
                session.append(session.record("queue-operation", [], operation=kind))
                *before, record = records_in(session.path)
                session.path.write_bytes(lines_of(*before, record | {"content": text}))
        return Memory(source_named("claude_code")).read(session.path)

    @pytest.mark.parametrize(
        ("steps", "typed"),
        [
            ("enqueue=a remove reply", "a"),
            ("enqueue=a reply dequeue user=a", "a"),
            ("enqueue=a remove user=a", "a"),
            ("enqueue=a remove attachment=a", "a"),
            ("enqueue=a popAll user=b", "b"),
            ("enqueue=a remove reply user=a", "a a"),
            ("enqueue=a enqueue=a remove remove", "a a"),
            ("enqueue=a enqueue=b dequeue user=a reply dequeue user=b", "a b"),
            ("enqueue=a reply user=b", "a b"),
            ("enqueue=/compact remove", ""),
        ],
    )
    def test_an_old_clients_queued_prompt_is_read_once(self, old, steps, typed):
        assert self.play(old, steps).typed == ["first", *typed.split()]

    def test_an_old_clients_rejection_holds_the_feedback(self, old):
        output = "The user doesn't want to proceed with this tool use. So the user said:\nUse make."
        memory = self.play(old.run("npm test", output, failed=True), "")
        assert memory.typed == ["first", "Use make."]
        assert memory.tools == [("run", "npm test", True, "Rejected by the user")]

    def test_a_repeated_record_is_no_rewind(self, old):
        old.reply("Done.").say("second")
        old.append(old.path.read_bytes())
        assert self.play(old, "").rewinds == set()

    def test_the_first_prompt_can_be_taken_back(self, old):
        assert self.play(old.reply("Done.").say("again", parentUuid=None), "").rewound == ["first"]

    def test_a_record_gives_its_id_time_branch_and_title(self):
        memory = read_sample("5fc20127fda8.jsonl")
        record = next(r for r in records_in(sample("5fc20127fda8.jsonl")) if r["type"] == "user")
        entry = memory.of("user")[0]
        assert entry.source_id == record["uuid"]
        assert entry.at == from_iso(record["timestamp"])
        assert entry.branch == "main"
        assert memory.titles == {record["sessionId"]: "shop backend"}


class TestCodex:
    def parse(self, *payloads, **meta):
        records = [("session_meta", {"id": "s", "cwd": "/shop", **meta})]
        records += [("response_item" if "call_id" in p else "event_msg", p) for p in payloads]
        return parse("codex", *({"timestamp": AT, "type": t, "payload": p} for t, p in records))

    def said(self, text):
        return {"type": "user_message", "message": text}

    def call(self, call_id, name, arguments, output):
        call = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
        result = {"type": "function_call_output", "output": output}
        return call | {"call_id": call_id}, result | {"call_id": call_id}

    @pytest.mark.parametrize("start", [[], [{"type": "task_started", "turn_id": "t"}]])
    def test_the_same_words_twice_are_two_turns(self, start):
        assert self.parse(*start, self.said("go"), self.said("go")).typed == ["go", "go"]

    def test_a_rollback_takes_back_the_last_turns(self):
        rollback = {"type": "thread_rolled_back", "num_turns": 2}
        assert self.parse(*map(self.said, "abc"), rollback).rewound == ["b", "c"]

    def test_an_editors_context_is_dropped(self):
        text = "# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request for Codex:\nGo."
        assert self.parse(self.said(text)).typed == ["Go."]

    def test_a_remotes_password_is_dropped(self):
        memory = self.parse(self.said("a"), git={"repository_url": "https://me:pw@example.com/x"})
        assert memory.of("user")[0].origin == "https://example.com/x"

    @pytest.mark.parametrize(
        "output",
        [
            json.dumps({"output": "boom", "metadata": {"exit_code": 2}}),
            "Exit code: 2\nWall time: 1 seconds\nOutput:\nboom",
        ],
    )
    def test_older_outputs_tell_a_failure(self, output):
        memory = self.parse(*self.call("c", "shell", {"command": ["bash", "-lc", "make"]}, output))
        assert memory.tools == [("run", "make", True, "boom")]

    def test_a_slow_command_gets_the_outcome_of_its_last_poll(self):
        memory = self.parse(
            *self.call("c", "exec_command", {"cmd": "make"}, "Process running with session ID 7"),
            *self.call(
                "d", "write_stdin", {"session_id": 7}, "Process exited with code 1\nOutput:\nboom"
            ),
        )
        assert memory.tools == [("run", "make", True, "boom")]

    def test_a_patch_gives_an_entry_for_each_file(self):
        patch = {"input": "*** Update File: a.py\n*** Delete File: b.py"}
        memory = self.parse(*self.call("c", "apply_patch", patch, "Success."))
        assert memory.tools == [("edit", f"/shop/{name}.py", False, "") for name in "ab"]

    def test_an_answer_is_a_typed_turn(self):
        answers = json.dumps({"answers": {"q": {"answers": ["Mollie"]}}})
        questions = {"questions": [{"id": "q", "question": "Which?"}]}
        memory = self.parse(*self.call("c", "request_user_input", questions, answers))
        assert [entry.text for entry in memory.entries.values()] == ["Which?", "Mollie"]


def test_an_old_gemini_file_finds_its_project_by_a_path_in_it():
    digest = hashlib.sha256(b"/code/shop").hexdigest()
    messages = [{"id": "1", "type": "user", "content": "Explain /code/shop/src/a.py please."}]
    document = {"sessionId": "s", "projectHash": digest, "messages": messages}
    memory = parse("gemini", document, name=f"{digest}/chats/session-1.json")
    assert memory.of("user")[0].folder == "/code/shop"


def test_copilots_rewind_takes_back_what_it_cut_from_the_file(home):
    path = write(
        home / "events.jsonl", (SAMPLES / "copilot/_before_rewind/events.jsonl").read_bytes()
    )
    memory = Memory(source_named("copilot")).read(path)
    path.write_bytes(sample("2300c674").read_bytes())
    assert memory.read(path).rewound == ["Use tabs in the Makefile only."]


def test_pis_first_format_and_its_migration_hold_the_same_turns():
    migrated = records_in(sample("T07-16-16"))
    header, *entries = migrated
    first = [{k: v for k, v in entry.items() if k not in ("id", "parentId")} for entry in entries]
    assert parse("pi", header, *first).entries.keys() == parse("pi", *migrated).entries.keys()


class TestCursor:
    def test_a_prompts_time_is_read_from_its_text(self):
        prompt, reply, *_ = read_sample("8e11.jsonl").entries.values()
        assert prompt.at == from_iso("2026-12-25T08:05Z")
        assert prompt.time_guessed is False
        assert reply.at == prompt.at
        assert reply.time_guessed is True
        assert reply.text == "Noted: PostgreSQL 16."

    @pytest.mark.parametrize("twin", [False, True])
    def test_the_folder_is_found_on_disk_unless_two_fit_the_name(self, home, twin):
        (folder := home / "shop_api").mkdir()
        if twin:
            (home / "shop" / "api").mkdir(parents=True)
        slug = str(folder).replace("/", "-").replace("_", "-").strip("-")
        record = {"role": "user", "message": {"content": "hi"}}
        memory = parse("cursor", record, name=f"{slug}/agent-transcripts/s/s.jsonl")
        assert memory.of("user")[0].folder == ("" if twin else str(folder))
