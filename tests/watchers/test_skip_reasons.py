"""`Parser.feed` returns a reason for a record that it skips, and None for one that it uses."""

import pytest

from claude_memory.watchers.builtin import FORMATS
from tests.watchers.support import install_samples, source_named


@pytest.mark.parametrize("agent", FORMATS)
def test_feed_returns_a_reason_only_for_a_record_that_gives_nothing(home, agent):
    install_samples(home, agent)
    source = source_named(agent)
    outcomes = {
        (parser.feed(record) is None, any(parser.take()))
        for path, _ in source.scan([])
        for parser, (records, _) in source.lines(path)
        for record in records
    }
    assert outcomes == {(True, True), (False, False)}
