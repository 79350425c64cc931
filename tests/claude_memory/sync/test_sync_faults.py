"""Remotes that fail, segments that are damaged, and devices that are killed or copied."""

import errno
import os
import shutil

import pytest
from msgspec.structs import replace

from claude_memory.errors import UserError
from claude_memory.store import sync_state
from claude_memory.sync import remotes
from claude_memory.sync.segments import KEY_CHECK, Cipher, unpacked
from tests.support.devices import rules
from tests.support.in_process import facts, operate, read, texts, typed
from tests.support.killing import run_until_killed


def send(devices, name, *words):
    for word in words:
        devices.say(name, word)
        devices.sync(name)


def device_id():
    return read(sync_state.load).device


def test_a_wrong_key_is_refused(devices):
    devices.join("a")
    devices.key = "A" * 52
    with pytest.raises(UserError, match="key is not"):
        devices.join("b")
    assert operate("sync.status")["remote"] is None


def test_a_segment_that_is_cut_short_waits_with_those_after_it(devices):
    devices.join("a", "b")
    send(devices, "a", "red", "blue")
    file = devices.files()[0]
    whole = file.read_bytes()
    file.write_bytes(whole[:-1])
    assert devices.sync("b")["problems"] == texts() == []
    assert devices.lags("b") == [0, 2]
    file.write_bytes(whole)
    devices.sync("b")
    assert (texts(), devices.lags("b")) == (rules("red", "blue"), [0, 0])


@pytest.mark.parametrize("position", [0, 1])
def test_an_altered_segment_is_named_and_sent_again_once_it_is_deleted(devices, position):
    devices.join("a", "b", "c")
    send(devices, "a", "red", "blue")
    file = devices.files()[position]
    file.write_bytes(file.read_bytes()[:-16] + bytes(16))
    send(devices, "c", "green")
    (problem,) = devices.sync("b")["problems"]
    assert file.stem in problem
    assert texts() == rules("green", *["red"][:position])
    file.unlink()
    assert devices.sync("a", "b")["problems"] == []
    assert texts() == rules("red", "green", "blue")
    assert not any(devices.lags("b"))


def test_a_segment_under_another_number_is_refused(devices):
    devices.join("a", "b")
    send(devices, "a", "red", "blue")
    shutil.copy(*devices.files())
    assert "altered" in devices.sync("b")["problems"][0]


def with_lines(content, change):
    batch = unpacked(*content.batches, KEY_CHECK)
    return replace(content, batches=[replace(batch, lines=[*map(change, batch.lines)]).packed()])


@pytest.mark.parametrize(
    "newer",
    [
        lambda content: replace(content, version=content.version + 1),
        lambda content: with_lines(content, lambda line: line | {"type": "hologram"}),
        lambda content: with_lines(content, lambda line: line | {"act": "ponder"}),
    ],
    ids=["version", "kind", "value"],
)
def test_an_older_release_keeps_its_place_and_says_so(devices, newer):
    devices.join("a", "b", "c")
    send(devices, "a", "red")
    remote, cipher = remotes.open_remote(devices.remote, None), Cipher(devices.key)
    segment = max(remote.segments())
    known = remote.get(segment)
    remote.replace(segment, cipher.encrypt(segment, newer(cipher.decrypt(segment, known))))
    send(devices, "c", "green")
    devices.say("b", "blue")
    result = devices.sync("b")
    (problem,) = result["problems"]
    assert segment.name in problem
    assert "upgrade" in problem
    assert (result["sent"], typed()) == (2, rules("green", "blue"))
    remote.replace(segment, known)
    devices.sync("b")
    assert texts() == rules("red", "green", "blue")


def test_a_full_remote_is_named_and_catches_up(devices, monkeypatch):
    def full(path, data):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))

    devices.join("a", "b")
    send(devices, "b", "blue")
    devices.say("a", "red")
    with monkeypatch.context() as patch:
        patch.setattr(remotes, "replace_file", full)
        with pytest.raises(UserError, match="No space left"):
            devices.sync("a")
    assert texts() == rules("red", "blue")
    assert "No space left" in str(operate("status.status")["problems"])
    devices.sync("a")
    assert operate("sync.status")["problems"] == []
    devices.sync("b")
    assert texts() == rules("red", "blue")


def test_a_folder_that_is_not_mounted_is_not_made_again(devices):
    devices.join("a")
    shutil.rmtree(devices.remote)
    with pytest.raises(UserError, match="No such file"):
        devices.sync("a")
    assert not os.path.exists(devices.remote)


def test_a_folder_that_goes_during_an_exchange_is_not_made_again(devices):
    with pytest.raises(UserError, match="No such file"):
        remotes.open_remote(devices.remote, None).add(KEY_CHECK, b"")
    assert not os.path.exists(devices.remote)


def test_a_damaged_setup_file_is_a_problem_and_a_byte_order_mark_is_none(devices):
    devices.join("a")
    file = devices.root / "a/memory/sync.json"
    file.write_text(file.read_text(), "utf-8-sig")
    assert devices.sync("a")["problems"] == []
    file.write_bytes(file.read_bytes()[:-2])
    (problem,) = operate("status.status")["problems"]
    assert "sync.json is damaged" in problem
    assert devices.key not in problem


def test_a_restored_backup_gets_back_what_was_sent_since(devices):
    devices.join("a", "b")
    send(devices, "a", "red")
    backup = operate("backups.backup")["path"]
    send(devices, "a", "green")
    operate("backups.restore", path=backup)
    send(devices, "a", "blue")
    for name in "ab":
        devices.sync(name)
        assert texts() == rules("red", "green", "blue")


@pytest.mark.parametrize("loser", ["second to write", "overwritten", "conflicted copy"])
def test_a_clone_and_its_original_both_keep_their_facts(devices, loser):
    devices.join("a")
    send(devices, "a", "red")
    shutil.copytree(devices.root / "a", devices.root / "clone")
    send(devices, "a", "green")
    file = devices.files()[-1]
    devices.join("b")
    devices.sync("b")
    if loser == "overwritten":
        file.unlink()
    elif loser == "conflicted copy":
        file.rename(file.with_stem(f"{file.stem} (conflicted copy)"))
    devices.say("clone", "blue")
    devices.sync("clone", "a", "clone")
    for name in ("a", "b", "clone"):
        devices.sync(name)
        assert texts() == rules("red", "green", "blue")


@pytest.mark.parametrize("suffix", [".sync-conflict-20260101-120000-ABCDEFG", " 2", " (copy)"])
def test_a_doubled_segment_is_removed_and_makes_no_new_device(devices, suffix):
    devices.join("a", "b")
    send(devices, "a", "red")
    (file,), before = devices.files(), device_id()
    shutil.copy(file, file.with_stem(file.stem + suffix))
    devices.sync("b")
    assert typed() == rules("red")
    devices.sync("a")
    assert device_id() == before
    assert list(file.parent.glob(f"{file.stem}*")) == [file]


@pytest.mark.usefixtures("eager_compaction")
def test_a_compaction_that_was_cut_short_is_finished(devices):
    devices.join("a", "b")
    send(devices, "a", "red", "green", "blue")
    part = devices.files()[1]
    data = part.read_bytes()
    send(devices, "a", "pink")
    part.write_bytes(data)
    send(devices, "a", "grey")
    assert not part.exists()
    devices.sync("b")
    assert len(texts()) == 5


def test_the_draft_of_a_killed_writer_is_removed(devices):
    devices.join("a")
    folder = devices.root / "remote/claude-memory-sync"
    old, new = (folder / f".{'1' * 16}-1-1.segment.{mark}.tmp" for mark in ("ab", "cd"))
    old.touch()
    new.touch()
    os.utime(old, (0, 0))
    devices.sync("a")
    assert (old.exists(), new.exists()) == (False, True)


KILL_AFTER_WRITING = """
import os, signal
rename = os.replace
os.replace = lambda *paths: (rename(*paths), os.kill(os.getpid(), signal.SIGKILL))
"""


def test_a_kill_between_a_write_and_its_checkpoint_doubles_nothing(devices):
    devices.join("a", "b")
    send(devices, "a", "red")
    before = device_id()
    devices.say("a", "blue")
    assert run_until_killed(0, "sync", before=KILL_AFTER_WRITING)
    assert devices.sync("a")["sent"] == 0
    assert (device_id(), len(devices.files())) == (before, 2)
    devices.sync("b")
    assert typed() == rules("red", "blue")


def test_a_kill_during_set_up_leaves_no_remote_whose_key_is_lost(devices):
    devices.use("a")
    assert run_until_killed(0, "sync", "setup", devices.remote, before=KILL_AFTER_WRITING)
    operate("sync.leave")
    devices.join("a")
    assert devices.sync("a")["problems"] == []


def test_kills_on_either_side_lose_and_double_nothing(devices):
    devices.join("a", "b")
    send(devices, "a", "red", "zeppelin")
    operate("purge.purge", id=next(f["id"] for f in facts() if "zeppelin" in f["text"]))
    devices.say("b", "blue")
    for name in "ab":
        devices.use(name)
        statement = 40
        while run_until_killed(statement, "sync"):
            statement = statement * 8 // 5
        assert statement > 40
    for name in "ab":
        assert devices.sync(name)["problems"] == []
        assert typed() == texts() == rules("red", "blue")
        assert devices.lags(name) == [0, 0]
    assert "zeppelin" not in devices.decrypted()
