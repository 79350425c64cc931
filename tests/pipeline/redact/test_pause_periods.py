"""A pause holds where a client's times are coarse, missing, or new on a copy."""

import json
import os
from datetime import UTC, datetime

import pytest

from claude_memory.records.times import DAY, HOUR, MINUTE, SECOND, now, to_iso
from claude_memory.records.tombstones import Pause
from claude_memory.store import pauses
from claude_memory.store.connection import connect_to_write, transaction
from tests.support.in_process import ingest, operate, stored_messages

START = now() // DAY * DAY - DAY + 30 * SECOND + 500
BEFORE, DURING, AFTER = START - HOUR, START + MINUTE, START + 2 * HOUR


@pytest.fixture(autouse=True)
def paused_for_an_hour(product):
    operate("pausing.resume")
    db = connect_to_write(product.data / "memory.db")
    with transaction(db):
        pauses.put_pause(db, Pause(START, START + HOUR))
    db.close()


def texts():
    return [message.text for message in stored_messages()]


def write(path, records, at=AFTER + HOUR):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    os.utime(path, ns=(at * 10**6, at * 10**6))


def cursor_turn(at, prompt, reply):
    stamp = datetime.fromtimestamp(at / 1000, UTC).strftime("%A, %b %d, %Y, %I:%M %p (UTC)")
    query = f"<timestamp>{stamp}</timestamp>\n<user_query>{prompt}</user_query>"
    said = {"user": query, "assistant": reply}
    return [{"role": role, "message": {"content": text}} for role, text in said.items()]


def test_a_minute_that_a_pause_began_in_stays_out(home):
    turns = [
        *cursor_turn(BEFORE, "Before.", "Answered before."),
        *cursor_turn(START - 5 * MINUTE, "Just before.", "Perhaps answered during."),
        *cursor_turn(START + SECOND, "During.", "Answered during."),
        *cursor_turn(AFTER, "After.", "Answered after."),
    ]
    write(home / ".cursor/projects/shop/agent-transcripts/a/a.jsonl", turns)
    ingest()
    assert set(texts()) == {
        "Before.",
        "Answered before.",
        "Just before.",
        "After.",
        "Answered after.",
    }


@pytest.mark.parametrize("time", [START // SECOND, *(to_iso(START)[:n] for n in (10, 16, 19))])
def test_a_coarse_time_that_may_lie_in_a_pause_stays_out(product, home, time):
    log = home / "log.jsonl"
    product.configure(f'[[sources]]\nname="h"\nglob="{log}"\nrole="r"\ntext="t"\ntime="at"')
    said = {"During.": time, "After.": AFTER}
    write(log, [{"r": "user", "t": text, "at": at} for text, at in said.items()])
    ingest()
    assert texts() == ["After."]


def ordered_id(at):
    return f"{at >> 16:08x}-{at & 0xFFFF:04x}-7000-8000-000000000000"


def random_id(at):
    return f"00000000-0000-4000-8000-{at:012x}"


def rollout(meta, opened, turns):
    lines = [(opened, "session_meta", meta)]
    for at, id, text in turns:
        lines.append((at, "event_msg", {"type": "task_started", "turn_id": id}))
        lines.append((at, "event_msg", {"type": "user_message", "message": text}))
    return [{"timestamp": to_iso(at), "type": kind, "payload": body} for at, kind, body in lines]


@pytest.mark.parametrize("id_at", [ordered_id, random_id])
@pytest.mark.parametrize("order", [("original", "fork"), ("fork", "original")])
def test_a_codex_fork_does_not_bring_back_paused_talk(home, id_at, order):
    said = [(BEFORE, id_at(BEFORE), "Before."), (DURING, id_at(DURING), "During.")]
    copied = [(AFTER, id, text) for _, id, text in said]
    new = (AFTER + MINUTE, id_at(AFTER + MINUTE), "After.")
    parent = id_at(BEFORE - 1)
    files = {
        "original": rollout({"id": parent}, BEFORE - 1, said),
        "fork": rollout({"id": id_at(AFTER), "forked_from_id": parent}, AFTER, [*copied, new]),
    }
    for name in order:
        write(home / f".codex/sessions/rollout-{name}.jsonl", files[name])
        ingest()
    assert sorted(texts()) == ["After.", "Before."]


def test_a_gemini_chat_that_is_resumed_does_not_bring_back_paused_talk(home):
    def message(at, kind, text):
        return {"id": f"{at}", "timestamp": to_iso(at), "type": kind, "content": text}

    records = [
        {"sessionId": "s", "projectHash": "h"},
        message(DURING, "user", "During."),
        message(DURING + SECOND, "gemini", "Answered during."),
        message(AFTER, "user", "During."),
        message(AFTER + 1, "gemini", "Answered during."),
        {"$patch": {}},
        message(AFTER + MINUTE, "user", "After."),
        {"$patch": {}},
    ]
    write(home / ".gemini/tmp/shop/chats/session-1.jsonl", records)
    ingest()
    assert texts() == ["After."]


def line(record, at):
    return json.dumps(record | {"timestamp": to_iso(at)}).encode() + b"\n"


@pytest.mark.parametrize("delivery", ["as the next turn", "within a turn"])
@pytest.mark.parametrize("read_between", [True, False])
def test_a_prompt_queued_in_a_pause_stays_out_when_it_is_delivered(product, delivery, read_between):
    talk = product.transcript().say("Before.", timestamp=to_iso(BEFORE), promptSource="typed")
    queued = {"type": "queue-operation", "operation": "enqueue", "content": "During."}
    talk.append(line(queued, DURING))
    if read_between:
        ingest()
    if delivery == "as the next turn":
        talk.say("During.", timestamp=to_iso(AFTER))
    else:
        attachment = {"type": "queued_command", "prompt": "During."}
        talk.append(line({"type": "attachment", "attachment": attachment}, AFTER))
    talk.say("After.", timestamp=to_iso(AFTER + MINUTE))
    ingest()
    assert sorted(texts()) == ["After.", "Before."]


def test_a_copy_with_no_times_does_not_bring_back_paused_talk(home):
    def chat(name, at, *prompts):
        turns = [{"role": "user", "message": {"content": text}} for text in prompts]
        write(home / f".cursor/projects/shop/agent-transcripts/{name}/{name}.jsonl", turns, at)
        ingest()

    chat("original", DURING, "During.", "Yes.")
    chat("fork", AFTER, "During.", "Yes.", "After.")
    chat("unrelated", AFTER, "Yes.")
    assert sorted(texts()) == ["After.", "Yes."]
