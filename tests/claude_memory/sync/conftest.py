import pytest

from claude_memory.sync import compaction
from tests.support.devices import devices  # noqa: F401


@pytest.fixture
def eager_compaction(monkeypatch):
    monkeypatch.setattr(compaction, "MIN_SEGMENTS", 3)
    monkeypatch.setattr(compaction, "NEWEST_SPARED", 1)
