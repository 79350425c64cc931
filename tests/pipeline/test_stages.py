"""Read, redact and distill take and return plain data, so they can run in another process."""

import pickle

import pytest

from claude_memory.pipeline.distill.chunks import distill_chunk
from claude_memory.pipeline.errors import ErrorKind
from claude_memory.pipeline.read import ReadRequest, read
from claude_memory.pipeline.redact.chunks import AdmissionPolicy, redact_chunk
from claude_memory.records.projects import RepoLocation
from claude_memory.records.times import now
from claude_memory.records.transcripts import FileStat
from claude_memory.watchers.builtin import FORMATS
from tests.watchers.support import install_samples, source_named


def pickled(value):
    return pickle.loads(pickle.dumps(value))


def policy_for(raw):
    entries = [*raw.parsed.entries, *raw.parsed.cursor.pending.values()]
    return AdmissionPolicy({e.folder: RepoLocation(e.folder) for e in entries}, ("/none",), [])


def run_stages(request, carry, at):
    for raw in read(carry(request)):
        redacted = redact_chunk(carry(raw), carry(policy_for(raw)))
        yield carry(distill_chunk(carry(redacted), {}, [], at))


@pytest.mark.parametrize("agent", FORMATS)
def test_pickling_between_the_stages_changes_nothing(home, agent):
    install_samples(home, agent)
    source, at = source_named(agent), now()
    request = ReadRequest(source, *min(source.scan([])), None)
    assert list(run_stages(request, pickled, at)) == list(run_stages(request, lambda x: x, at))


@pytest.fixture
def raw(product):
    path = str(product.transcript().say("We use pnpm. <private>zebra</private>").path)
    source = source_named("claude_code")
    [chunk] = read(ReadRequest(source, path, source.signature(path), None))
    return chunk


def test_redacting_leaves_its_input_as_it_was(raw):
    before = pickled(raw)
    redact_chunk(raw, policy_for(raw))
    assert raw == before


def test_nothing_in_a_redacted_chunk_holds_private_text(raw):
    assert b"zebra" not in pickle.dumps(redact_chunk(raw, policy_for(raw)))


def test_a_missing_file_gives_an_error_as_data(home):
    request = ReadRequest(source_named("codex"), str(home / "gone"), FileStat(0, 0, 0, 0), None)
    assert [pickled(error).kind for error in read(request)] == [ErrorKind.GONE]
