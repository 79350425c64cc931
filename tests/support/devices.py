"""Several devices of one person, each a data folder, driven in the test's own process."""

import pytest

from claude_memory.projects.exclusion import exclusion
from claude_memory.sync.remotes import open_remote
from claude_memory.sync.segments import KEY_CHECK, Cipher, unpacked
from tests.support.in_process import ingest, operate
from tests.support.transcript import Transcript


class Devices:
    """Each method that takes a device's name leaves that device in use."""

    def __init__(self, root, monkeypatch):
        self.root, self._monkeypatch, self.key = root, monkeypatch, None
        self.remote = str(root / "remote")

    def use(self, name):
        (self.root / name).mkdir(exist_ok=True)
        self._monkeypatch.setenv("HOME", str(self.root / name))
        self._monkeypatch.setenv("CLAUDE_MEMORY_HOME", str(self.root / name / "memory"))
        exclusion.cache_clear()  # It knows what `~` was.

    def join(self, *names):
        for name in names:
            self.use(name)
            self.key = operate("sync.setup", remote=self.remote, key=self.key)["key"] or self.key

    def configure(self, name, toml):
        (self.root / name / "memory" / "config.toml").write_text(toml)

    def sync(self, *names):
        for name in names:
            self.use(name)
            result = operate("sync.exchange")
        return result

    def project(self, path="shop"):
        (folder := self.root / path).mkdir(parents=True, exist_ok=True)
        return folder

    def transcript(self, name, project="shop", **options):
        self.use(name)
        return Transcript(self.root / name, self.project(project), **options)

    def say(self, name, word, project="shop"):
        """Type a turn that states `rule(word)`."""
        ingest(self.transcript(name, project, days_ago=0).say(rule(word)).path)

    def lags(self, name):
        self.use(name)
        return [device["lag"] for device in operate("sync.status")["devices"]]

    def files(self):
        found = (self.root / "remote").glob("*/*.segment")
        segments = (path for path in found if path.stem != KEY_CHECK.name)
        return sorted(segments, key=lambda path: (path.stem[:16], int(path.stem.split("-")[1])))

    def decrypted(self, address=None):
        """All that the remote holds, as one text."""
        remote, cipher = open_remote(address or self.remote, None), Cipher(self.key)
        try:
            held = {one: cipher.decrypt(one, remote.get(one)) for one in remote.segments()}
            return str([unpacked(data, one) for one in held for data in held[one].batches])
        finally:
            remote.close()


def rule(word):
    return f"Never delete the {word} folder."


def rules(*words):
    return sorted(map(rule, words))


@pytest.fixture
def devices(home, monkeypatch):
    return Devices(home, monkeypatch)
