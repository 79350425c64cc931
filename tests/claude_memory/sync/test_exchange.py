"""What travels between devices, and what stays."""

import subprocess
from dataclasses import replace

import anyio
import pytest

from claude_memory.pipeline.distill import local
from claude_memory.pipeline.revisions import correct_authors, revise_texts
from claude_memory.pipeline.unit_of_work import UnitOfWork
from claude_memory.records.messages import Via
from claude_memory.service.commit import commit
from claude_memory.service.context import open_memory
from claude_memory.service.exchange import Exchange
from claude_memory.settings import LiveSettings
from claude_memory.store import change_log, llm_queue
from claude_memory.store.sync_state import Checkpoint
from claude_memory.sync import incoming, outgoing
from claude_memory.sync.segments import MAX_BATCH_CHARS
from tests.support.devices import rule, rules
from tests.support.in_process import facts, ingest, operate, read, stored_messages, texts, typed


def change(*arguments):
    async def run():
        async with open_memory() as memory:
            await commit(memory, *arguments)

    anyio.run(run)


def clone(folder, origin="https://example.com/acme/shop.git"):
    subprocess.run(["git", "init", "-q", folder], check=True)
    subprocess.run(["git", "-C", folder, "remote", "add", "origin", origin], check=True)


def test_nothing_echoes(devices):
    devices.join("a", "b")
    devices.say("a", "red")
    assert devices.sync("a")["sent"] == devices.sync("b")["received"] == 2
    before = devices.files()
    assert devices.sync("a", "b", "a") == {"sent": 0, "received": 0, "problems": []}
    assert devices.files() == before


def test_a_pause_belongs_to_the_device_that_made_it(devices):
    devices.join("a", "b")
    operate("pausing.pause")
    devices.say("b", "paused")
    devices.say("a", "red")
    devices.sync("a", "b")
    assert typed() == texts() == rules("red")
    operate("pausing.resume")
    devices.sync("b", "a")
    assert "'pause'" not in devices.decrypted()


def test_an_import_is_passed_on(devices, product):
    devices.say("c", "red")
    (export := devices.root / "export.jsonl").write_text(product.run("export"))
    devices.join("a", "b")
    devices.sync("a")
    operate("transfer.run_import", path=str(export))
    devices.sync("a", "b")
    assert texts() == rules("red")


def test_only_the_device_that_captured_a_turn_gives_it_to_a_model(devices):
    devices.join("a", "b")
    devices.say("a", "red")
    devices.sync("a", "b")
    assert read(llm_queue.unread, lambda _: False) == []
    devices.sync("a")
    assert len(read(llm_queue.unread, lambda _: False)) == 1


@pytest.mark.parametrize("settings", ["", "sync.facts_only = true"])
@pytest.mark.parametrize("is_sent_before", [True, False])
def test_a_fact_that_a_model_drops_is_dropped_everywhere(devices, settings, is_sent_before):
    devices.join("a", "b")
    devices.say("a", "red")
    devices.configure("a", settings)
    if is_sent_before:
        devices.sync("a", "b")
        assert texts() == rules("red")
        devices.use("a")
    change(UnitOfWork.mark_read, [stored_messages()[0].id])
    devices.sync("a", "b")
    assert texts() == []


@pytest.mark.usefixtures("eager_compaction")
def test_a_corrected_author_and_a_revised_text_travel(devices):
    devices.join("a", "b", "late")
    devices.say("a", "red")
    devices.say("a", "green")
    devices.sync("a", "b", "a")
    red, green = stored_messages()
    change(correct_authors, [], {red.id: Via.AUTOMATED})
    devices.sync("a")
    change(revise_texts, [replace(green, text=rule("blue"))], [green.id])
    devices.sync("a")
    devices.say("a", "pink")
    for name in ("a", "b", "late"):
        devices.sync(name)
        assert typed() == texts() == rules("blue", "pink")


def test_claims_by_older_rules_are_distilled_again(devices, monkeypatch):
    devices.join("a", "b")
    devices.say("a", "red")
    devices.sync("a")
    monkeypatch.setattr(incoming, "RULES", local.VERSION + 1)
    monkeypatch.setattr("claude_memory.pipeline.rebuild.local_claims", lambda *_: [])
    devices.sync("b")
    assert (typed(), texts()) == (rules("red"), [])


@pytest.mark.parametrize("side", "ab")
def test_facts_only_holds_on_either_side_until_it_is_lifted(devices, side):
    devices.join("a", "b")
    devices.configure(side, "sync.facts_only = true")
    ingest(devices.transcript("a").say(rule("red")).reply("marmalade").title("marmalade").path)
    devices.sync("a", "b")
    assert (texts(), stored_messages()) == (rules("red"), [])
    assert ("marmalade" in devices.decrypted()) == (side == "b")
    devices.configure(side, "")
    devices.sync("a", "b")
    assert len(stored_messages()) == 2


@pytest.mark.parametrize("setting", ["sync.facts_only = true", 'sync.exclude = ["@ROOT@/shop"]'])
@pytest.mark.parametrize("side", "ab")
def test_what_a_setting_left_out_in_the_middle_of_an_exchange_follows_later(
    devices, monkeypatch, side, setting
):
    devices.join("a", "b")
    devices.say("a", "red")
    resume = Exchange._resume

    async def resume_and_configure(exchange, listed):
        await resume(exchange, listed)
        if exchange._memory.settings.data.parent.name == side:
            devices.configure(side, setting.replace("@ROOT@", str(devices.root)))

    with monkeypatch.context() as patch:
        patch.setattr(Exchange, "_resume", resume_and_configure)
        devices.sync("a", "b")
    assert stored_messages() == []
    devices.configure(side, "")
    devices.sync("a", "b")
    assert typed() == rules("red")


@pytest.mark.parametrize("table", ["sync", "capture"])
@pytest.mark.parametrize("side", "ab")
def test_an_exclusion_holds_on_either_side_until_it_is_lifted(devices, side, table):
    devices.join("a", "b")
    devices.say("a", "hushed", "a/work/secret")
    talk = devices.transcript("a").say(rule("blue"))
    ingest(talk.tool("Read", {"file_path": f"{devices.root}/a/work/secret/hushed.py"}).path)
    devices.configure(side, f'{table}.exclude = ["~/work"]')
    devices.sync("a", "b")
    assert [message.text for message in stored_messages()] == texts() == rules("blue")
    assert any(word in devices.decrypted() for word in ("hushed", "secret")) == (side == "b")
    devices.configure(side, "")
    devices.sync("a", "b")
    assert texts() == rules("blue", "hushed")


def test_a_clone_of_an_excluded_checkout_is_not_received(devices):
    devices.join("a", "b")
    clone(devices.project("a/code/shop"))
    clone(devices.project("b/work/store"))
    devices.configure("b", 'capture.exclude = ["~/work"]')
    devices.say("a", "red", "a/code/shop")
    devices.say("a", "blue", "a/code/blog")
    devices.sync("a", "b")
    assert texts() == rules("blue")


def test_leaving_more_out_sends_nothing_again(devices):
    devices.join("a")
    devices.say("a", "red")
    devices.sync("a")
    devices.configure("a", 'sync.exclude = ["~/work"]\nsync.facts_only = true')
    assert devices.sync("a")["sent"] == 0


def test_a_batch_of_long_messages_is_bounded(devices):
    devices.join("a")
    talk = devices.transcript("a")
    for number in range(14):
        talk.reply(f"{number} " + "lorem ipsum " * 8000)
    ingest(talk.path)
    batch, _ = read(outgoing.next_batch, LiveSettings()(), Checkpoint())
    assert MAX_BATCH_CHARS < sum(len(line.get("text", "")) for line in batch.lines) < 1.1 * 2**20
    assert devices.sync("a")["sent"] == 14


@pytest.mark.usefixtures("eager_compaction")
def test_a_new_device_reads_compacted_segments_as_the_others_read_their_parts(devices):
    devices.join("a", "b")
    words = "red", "green", "blue", "pink"
    for word in words:
        devices.say("a", word)
        devices.sync("a")
        if word == "red":
            clone(devices.project())
    assert len(devices.files()) == 2
    devices.sync("b")
    assert texts(where=devices.project()) == rules(*words)
    assert len(operate("projects.listing")["projects"]) == 1


@pytest.mark.parametrize("kind", ["fact", "session", "project"])
def test_a_purge_rewrites_the_segments_of_a_lost_device(devices, kind):
    devices.join("a", "b")
    talk = devices.transcript("a").say(rule("zeppelin"))
    ingest(talk.path)
    devices.sync("a")
    ingest(talk.title("About the zeppelin").path)
    ingest(devices.transcript("a", "blog").say(rule("blue")).title("A kept title").path)
    devices.sync("a", "b")
    (fact,) = facts(where=devices.project())
    operate("purge.purge", id={"fact": fact["id"], "session": talk.id}.get(kind, str(talk.project)))
    assert devices.sync("b")["problems"] == []
    assert "zeppelin" not in devices.decrypted()
    assert "A kept title" in devices.decrypted()


def test_a_purge_reaches_a_segment_that_arrives_afterwards(devices):
    devices.join("a", "b")
    devices.say("a", "zeppelin")
    devices.sync("a")
    (file,) = devices.files()
    before = file.read_bytes()
    devices.sync("b")
    operate("purge.purge", id=facts()[0]["id"])
    devices.sync("b", "b")
    file.write_bytes(before)
    devices.sync("b")
    assert "zeppelin" not in devices.decrypted()


def test_a_purge_on_a_device_with_facts_only_keeps_the_others_titles(devices):
    devices.join("a", "b")
    devices.configure("b", "sync.facts_only = true")
    ingest(devices.transcript("a").say(rule("blue")).title("A kept title").path)
    devices.say("a", "zeppelin")
    devices.sync("a", "b")
    operate("purge.purge", id=next(f["id"] for f in facts() if "zeppelin" in f["text"]))
    devices.sync("b")
    assert "zeppelin" not in devices.decrypted()
    assert "A kept title" in devices.decrypted()


def test_the_sweep_compacts_the_change_log_and_a_first_sync_misses_nothing(devices):
    talk = devices.transcript("a").say(rule("red"))
    for number in range(5):
        ingest(talk.title(f"Title {number}").path)
    devices.say("a", "zeppelin")
    operate("purge.purge", id=next(f["id"] for f in facts() if "zeppelin" in f["text"]))
    devices.say("a", "blue")
    last = read(change_log.last_seq)
    operate("maintenance.sweep")
    kinds = [entry.kind for entry in read(change_log.after, 0)]
    assert [kinds.count(kind) for kind in ("title", "message", "claim")] == [1, 2, 2]
    assert read(change_log.last_seq) == last
    devices.join("a", "b")
    devices.sync("a", "b")
    assert typed() == texts() == rules("red", "blue")
    assert "Title 4" in devices.decrypted()
