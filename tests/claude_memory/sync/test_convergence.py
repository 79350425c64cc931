"""A seeded state machine: three devices, each with its own copy of an unreliable synced folder."""

import os
import random
import subprocess

import pytest

from tests.support.devices import rule
from tests.support.in_process import facts, ingest, operate, typed

NAMES = "abc"
PROJECTS = ("shop", "blog", "docs")
DATABASES = ("MySQL", "PostgreSQL", "SQLite")


class FolderTool:
    """Carries files late, out of order, cut short, twice, or as conflicted copies."""

    def __init__(self, root, chance):
        self._root, self._chance, self._hub = root, chance, {}
        self._seen = {name: {} for name in NAMES}

    def address(self, name):
        return self._root / name / "synced"

    def held(self, name):
        return {path.name: path.read_bytes() for path in self.address(name).glob("*/*.segment")}

    def carry(self, name, *, reliably=False):
        seen, held, hub, chance = self._seen[name], self.held(name), self._hub, self._chance
        for file in sorted({*seen, *held, *hub}):
            if not reliably and chance.random() < 0.4:
                continue
            ours, before, theirs = held.get(file), seen.get(file), hub.get(file)
            if ours != before:
                if ours and theirs not in (None, before, ours):
                    hub[self._copy_of(file)] = theirs
                elif ours and not reliably and chance.random() < 0.1:
                    hub[self._copy_of(file)] = ours
                hub[file] = seen[file] = ours
            elif theirs != ours:
                is_cut = theirs and not ours and not reliably and chance.random() < 0.3
                seen[file] = theirs[: 1 + int(chance.random() * 60)] if is_cut else theirs
                self._write(name, file, seen[file])

    def _copy_of(self, file):
        return file.replace(".segment", f" (conflicted copy {self._chance.random()}).segment")

    def _write(self, name, file, data):
        path = self.address(name) / "claude-memory-sync" / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data) if data else path.unlink()


class Person:
    """Acts on the device in use, and notes which words must survive and which must not."""

    def __init__(self, devices, chance):
        self._devices, self._chance = devices, chance
        self.said, self.purged = set(), set()

    def say(self, name):
        word, database = f"item{len(self.said)}x", self._chance.choice(DATABASES)
        self.said.add(word)
        project = f"{name}/{self._chance.choice(PROJECTS)}"
        talk = self._devices.transcript(name, project, days_ago=self._chance.uniform(1, 9))
        talk.say(rule(word)).say(
            self._chance.choice(["We use {}.", "We switched to {}."]).format(database)
        )
        ingest(talk.path)

    def correct(self, name):
        action = self._chance.choice(["forget", "restore", "resolve", "mark_private", "edit"])
        more = {"reason": f"Because of ticket {self._chance.random()}."} if action == "edit" else {}
        status = {"restore": "forgotten", "resolve": "disputed"}.get(action, "active")
        if found := [fact for fact in facts(status) if not fact.get("private") or more]:
            operate(f"corrections.{action}", id=self._pick(found)["id"], **more)

    def merge(self, name):
        known = {
            project["name"]: project["root"] for project in operate("projects.listing")["projects"]
        }
        if len(known) > 1:
            source, target = self._chance.sample(sorted(known), 2)
            operate("projects.merge", sources=[known[source]], target=known[target])

    def purge(self, name):
        if found := [fact for fact in facts() if "item" in fact["text"]]:
            fact = self._pick(found)
            operate("purge.purge", id=fact["id"])
            self.purged |= {word for word in self.said if word in fact["text"]}

    def _pick(self, found):
        return self._chance.choice(
            sorted(found, key=lambda fact: (fact["text"], fact["valid_from"]))
        )


def facts_by_project():
    """Each device names a project by its own checkout, so only the grouping is compared."""
    groups = {}
    for fact in facts():
        shown = fact["id"], fact["status"], fact["text"], fact.get("reason"), fact.get("private")
        groups.setdefault(fact["project"], set()).add(shown)
    return set(map(frozenset, groups.values()))


@pytest.mark.usefixtures("eager_compaction")
@pytest.mark.parametrize("seed", range(3))
def test_three_devices_end_with_the_same_facts(devices, monkeypatch, seed):
    monkeypatch.setattr(os, "urandom", random.Random(seed).randbytes)  # For the ids.
    chance = random.Random(seed)
    tool, person = FolderTool(devices.root, chance), Person(devices, chance)
    for name in NAMES:
        for project in PROJECTS:
            git = ["git", "-C", devices.project(f"{name}/{project}")]
            subprocess.run([*git, "init", "-q"], check=True)
            subprocess.run(
                [*git, "remote", "add", "origin", f"git@example.com:{project}"], check=True
            )
        tool.carry(name, reliably=True)
        devices.remote = str(tool.address(name))
        devices.join(name)
        tool.carry(name, reliably=True)

    acts = {person.say: 10, person.correct: 6, person.purge: 2, person.merge: 1}
    for _ in range(40):
        devices.use(name := chance.choice(NAMES))
        chance.choices(list(acts), list(acts.values()))[0](name)
        tool.carry(name)
        devices.sync(name)
        tool.carry(name)

    for _ in range(10):
        before = [tool.held(name) for name in NAMES]
        for name in NAMES:
            tool.carry(name, reliably=True)
            devices.sync(name)
            tool.carry(name, reliably=True)
        if before == [tool.held(name) for name in NAMES]:
            break
    else:
        pytest.fail("the devices never stop writing")

    ends = []
    for name in NAMES:
        assert devices.sync(name)["problems"] == []
        assert not any(devices.lags(name))
        assert [text for text in typed() if "item" in text] == sorted(
            map(rule, person.said - person.purged)
        )
        ends.append(facts_by_project())
        stored = b"".join(path.read_bytes() for path in (devices.root / name).glob("memory/*.db*"))
        anywhere = str(stored) + devices.decrypted(str(tool.address(name)))
        assert [word for word in person.purged if word in anywhere] == []
    assert ends[0] == ends[1] == ends[2] != set()
