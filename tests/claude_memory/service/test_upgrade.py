"""After an upgrade, what older rules made of the history is replaced."""

import pytest

from claude_memory.pipeline.distill import claims
from claude_memory.records.claims import Statement
from claude_memory.service.tasks import upgrade
from tests.support.in_process import fact_about, ingest, operate, texts
from tests.support.transcript import Transcript


@pytest.fixture(autouse=True)
def older_rules(home, monkeypatch):
    """Stores a proposal from every turn, as the current rules would not."""

    def propose(text, reply):
        return [Statement(predicate="context", object=text, text=text, quote=text, proposed=True)]

    (home / "shop").mkdir()
    Transcript(home, home / "shop").say("root cause").say("the kiosks have no camera")
    with monkeypatch.context() as older:
        older.setattr(claims, "distill_turn", propose)
        older.setattr(upgrade, "VERSION", -1)
        ingest()


def test_junk_goes():
    assert len(texts("proposed")) == 2
    ingest()
    assert texts("all") == []


def test_what_a_person_approved_stays():
    operate("corrections.approve", id=fact_about("kiosks")["id"])
    ingest()
    assert texts("all") == texts("active") == ["the kiosks have no camera"]
