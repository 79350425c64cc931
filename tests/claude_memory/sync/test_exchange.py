import random
import shutil
import subprocess

import pytest

from claude_memory.errors import UserError
from claude_memory.service import exchange
from claude_memory.store import sync_state
from claude_memory.store.database import read_only_store
from claude_memory.sync.remotes import open_remote
from claude_memory.sync.segments import Cipher
from tests.support.in_process import facts, operate, texts
from tests.support.product import Product, wait_for


class Devices:
    def __init__(self, root, monkeypatch):
        self.root, self._monkeypatch, self.key = root, monkeypatch, None
        self.remote = str(root / "remote")

    def use(self, name):
        self._monkeypatch.setenv("CLAUDE_MEMORY_HOME", str(self.root / name))

    def join(self, *names):
        for name in names:
            self.use(name)
            self.key = operate("sync.setup", remote=self.remote, key=self.key)["key"] or self.key

    def sync(self, *names):
        for name in names:
            self.use(name)
            result = operate("sync.exchange")
        return result

    def say(self, name, word, project="shop"):
        self.use(name)
        (folder := self.root / project).mkdir(exist_ok=True)
        operate("corrections.remember", folder, text=f"Never delete the {word} folder.")

    def files(self):
        return sorted((self.root / "remote").glob("*/*.segment"))[1:]


@pytest.fixture
def devices(tmp_path, monkeypatch):
    return Devices(tmp_path, monkeypatch)


def test_a_wrong_key_is_refused(devices):
    devices.join("a")
    devices.key = "A" * 52
    with pytest.raises(UserError, match="key is not"):
        devices.join("b")


def test_an_altered_segment_is_named(devices):
    devices.join("a", "b")
    devices.sync("a")
    (file,) = devices.files()
    file.write_bytes(file.read_bytes()[:-16] + bytes(16))
    assert file.stem in devices.sync("b")["problems"][0]


def test_a_new_device_reads_compacted_segments(devices, monkeypatch):
    monkeypatch.setattr(exchange, "MIN_COMPACTED_SEGMENTS", 3)
    devices.join("a", "b")
    for word in ("red", "green", "blue"):
        devices.say("a", word)
        devices.sync("a")
    assert len(devices.files()) == 1
    devices.sync("b")
    assert len(texts()) == 3


def test_a_purge_rewrites_the_segments_of_a_lost_device(devices):
    devices.join("a", "b")
    devices.say("a", "zeppelin")
    devices.sync("a", "b")
    operate("purge.purge", id=facts()[0]["id"])
    devices.sync("b")
    remote, cipher = open_remote(devices.remote, None), Cipher(devices.key)
    assert "zeppelin" not in str([cipher.decrypt(s, remote.get(s)) for s in remote.segments()])


def test_a_clone_and_its_original_both_keep_their_facts(devices):
    devices.join("a")
    devices.sync("a")
    shutil.copytree(devices.root / "a", devices.root / "b")
    devices.say("a", "red")
    devices.say("b", "blue")
    devices.sync("a", "b", "a")
    assert len(texts()) == 2


def test_an_excluded_project_is_not_sent(devices, monkeypatch):
    devices.join("a", "b")
    devices.say("a", "red", "secret")
    devices.say("a", "blue")
    devices.root.joinpath("a/config.toml").write_text(f'sync.exclude = ["{devices.root}/secret"]')
    devices.sync("a", "b")
    assert texts() == ["Never delete the blue folder."]


@pytest.mark.parametrize("seed", range(2))
def test_three_devices_converge_though_segments_are_late_cut_and_doubled(devices, seed):
    chance, held, merged = random.Random(seed), {}, None
    devices.join(*"abc")
    for step in range(18):
        name = chance.choice("abc")
        devices.say(name, f"item{step}x", chance.choice(["shop", "blog"]))
        if (action := chance.randrange(4)) == 0:
            operate("purge.purge", id=chance.choice(facts("active"))["id"])
        elif action == 1:
            operate("corrections.forget", id=chance.choice(facts("active"))["id"])
        elif step > 12:
            devices.say(name, f"post{step}x", "blog")
            devices.say(name, f"cart{step}x", "shop")
            blog, shop = str(devices.root / "blog"), str(devices.root / "shop")
            if not merged:
                merged = operate("projects.merge", sources=[blog], target=shop)
        devices.sync(name)
        if (file := chance.choice(devices.files())) not in held:
            held[file] = data = file.read_bytes()
            file.write_bytes(data[: chance.randrange(len(data))])
            if chance.random() < 0.3:
                file.with_stem(f"{file.stem} (conflicted copy)").write_bytes(data)
    for file, data in held.items():
        file.write_bytes(data)
    devices.sync(*"abcabc")
    seen = []
    for name in "abc":
        devices.use(name)
        seen.append(sorted((fact["id"], fact["status"]) for fact in facts()))
    assert seen[0] == seen[1] == seen[2] != []


@pytest.mark.postgres
def test_sync_catches_up_after_the_server_crashes(devices, postgres_server, postgres_url):
    devices.remote = postgres_url
    devices.join("a", "b")
    devices.say("a", "red")
    devices.sync("a")
    postgres_server.stop("immediate")
    try:
        devices.say("a", "blue")
        with pytest.raises(UserError, match="PostgreSQL"):
            devices.sync("a")
    finally:
        postgres_server.start()
    devices.sync("a", "b")
    assert len(texts()) == 2


def test_a_kill_on_either_side_loses_and_doubles_nothing(tmp_path):
    remote, turns = tmp_path / "remote", 1500
    with Product(tmp_path / "a", forks=True) as a, Product(tmp_path / "b", forks=True) as b:
        for one in (a, b):
            one.env = {"HOME": str(one.home), "CLAUDE_MEMORY_HOME": str(one.data)}
        transcript = a.transcript()
        for number in range(turns):
            transcript.say(f"look at report {number}")
        a.run("ingest")
        b.run("sync", "setup", remote, stdin=a.json("sync", "setup", remote)["key"])

        def kill_when(one, condition):
            process = one.start("sync", stdout=subprocess.DEVNULL)
            wait_for(condition)
            process.kill()
            process.wait()
            one.run("sync")

        def has_received():
            with read_only_store(b.data / "memory.db") as db:
                return sync_state.load(db).peers

        kill_when(a, lambda: list(remote.glob("*/*-1-1.segment")))
        kill_when(b, has_received)
        assert b.typed() == sorted(f"look at report {number}" for number in range(turns))
