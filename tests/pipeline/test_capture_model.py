"""Plays what clients do to their files against a model, through the real pipeline and store."""

import os
import shutil
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from tests.support.in_process import ingest, typed
from tests.support.transcript import Transcript

slots = st.integers(0, 1)
shares = st.floats(0, 1)


class Transcripts(RuleBasedStateMachine):
    """The model: a turn is stored, once, if its whole record was on disk at some ingest."""

    def __init__(self):
        super().__init__()
        self.home = Path(os.environ["HOME"])
        for folder in (".claude", "memory"):
            shutil.rmtree(self.home / folder, ignore_errors=True)
        self.files = [Transcript(self.home, self.home / "shop") for _ in range(2)]
        for file in self.files:
            file.path.touch()
        self.unwritten = [b"", b""]
        self.records = {}
        self.expected = set()
        self.moves = 0

    def new_line(self, slot):
        text = f"Look at café order {len(self.records):04}."
        self.records[text] = self.files[slot].record("user", text)
        return self.records[text]

    @rule(slot=slots)
    def append(self, slot):
        self.files[slot].append(self.unwritten[slot] + self.new_line(slot))
        self.unwritten[slot] = b""

    @rule(slot=slots, share=shares, finished_later=st.booleans())
    def tear(self, slot, share, finished_later):
        line = self.new_line(slot)
        cut = int(share * (len(line) - 1))
        self.files[slot].append(self.unwritten[slot] + line[:cut])
        self.unwritten[slot] = line[cut:] if finished_later else b""

    @rule(slot=slots, share=shares)
    def truncate(self, slot, share):
        path = self.files[slot].path
        os.truncate(path, int(share * path.stat().st_size))
        self.unwritten[slot] = b""

    @rule(slot=slots)
    def rewrite_at_the_same_size(self, slot):
        path, line = self.files[slot].path, self.new_line(slot)
        lines = path.read_bytes().splitlines(keepends=True)
        if same := [n for n, old in enumerate(lines) if len(old) == len(line)]:
            lines[same[len(same) // 2]] = line
            path.write_bytes(b"".join(lines))
            self.restart_and_read()

    @rule(slot=slots)
    def rename(self, slot):
        self.moves += 1
        file = self.files[slot]
        folder = file.path.parent.with_name(f"moved-{self.moves}")
        folder.mkdir()
        file.path = file.path.rename(folder / file.path.name)

    @rule(slot=slots)
    def delete_and_reuse_the_name(self, slot):
        self.files[slot].path.unlink()
        self.files[slot].append(self.new_line(slot))
        self.unwritten[slot] = b""

    @rule()
    def restart_and_read(self):
        on_disk = [file.path.read_bytes() for file in self.files]
        self.expected |= {
            text
            for text, line in self.records.items()
            if any(
                line in data or data.endswith(b"\n" + line[:-1]) or data == line[:-1]
                for data in on_disk
            )
        }
        ingest()
        held = typed()
        possible = {
            text for text, line in self.records.items() if any(line[:-1] in d for d in on_disk)
        }
        assert len(held) == len(set(held))
        assert self.expected <= set(held) <= self.expected | possible
        self.expected = set(held)

    def teardown(self):
        for file in self.files:
            file.append(b"\n")
        on_disk = b"".join(file.path.read_bytes() for file in self.files)
        self.expected |= {text for text, line in self.records.items() if line[:-1] in on_disk}
        ingest()
        assert typed() == sorted(self.expected)


def test_the_store_holds_each_turn_once_after_any_sequence_of_file_changes():
    run_state_machine_as_test(
        Transcripts, settings=settings(max_examples=25, stateful_step_count=20)
    )
