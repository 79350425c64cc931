import json
from datetime import UTC, datetime

import pytest

from claude_memory.errors import UserError
from claude_memory.recall.search import postings, ranking
from tests.support.in_process import operate


def test_a_project_sees_only_its_own_talk(product, ask):
    product.transcript("shop").say("The walrus is here.")
    product.transcript("blog").say("The walrus is there.")
    assert ask.texts("walrus") == ["The walrus is here."]
    assert ask.texts("walrus", project="unknown") == []
    assert len(ask.texts("walrus", project=None)) == 2


def test_an_answer_is_credited_with_the_question_before_it(product, ask):
    product.transcript().say("Why is the export slow?").run("ls").reply("It sorts in the export.")
    product.transcript(days_ago=0).say("Hello there.").reply("It rains in the export.")
    assert ask.texts("slow export", role="assistant")[0] == "It sorts in the export."


def test_substance_outranks_narration_and_routine_calls(product, ask):
    talk = product.transcript().reply("The ledger rounds half to even.")
    talk.reply("Let me check the ledger again.").run("cat ledger").run("cat ledger")
    texts = ask.texts("ledger")
    assert texts[:2] == ["The ledger rounds half to even.", "Let me check the ledger again."]
    assert len(texts) == 3


def test_a_question_about_my_words_prefers_them(product, ask):
    product.transcript().say("Keep the banner small for now.")
    product.transcript().reply("The banner is drawn last, and the banner is cached for an hour.")
    assert ask.search("banner")["results"][0]["role"] == "assistant"
    assert ask.search("what did I say about the banner?")["results"][0]["role"] == "user"


def test_a_named_date_lifts_what_was_said_then(product, ask):
    for month in (3, 6, 9):
        talk = product.transcript()
        talk.at = datetime(2024, month, 10, tzinfo=UTC)
        talk.say("The deploy broke.")
    assert ask.search("which deploy broke in June?")["results"][0]["at"].startswith("2024-06")


def test_search_filters_narrow_the_results(product, ask):
    old = product.transcript(days_ago=10, branch="old").say("walrus one").edit("src/a.py")
    product.transcript().say("walrus two").reply("walrus three").edit("src/extra.py")
    day = old.at.date().isoformat()
    for filters, expected in [
        ({"role": "assistant"}, ["three"]),
        ({"branch": "old"}, ["one"]),
        ({"session": old.id[:8]}, ["one"]),
        ({"file": "a.py"}, ["one"]),
        ({"file": str(product.project() / "src/a.py")}, ["one"]),
        ({"file": "src", "role": "user"}, ["one", "two"]),
        ({"file": "none.py"}, []),
        ({"since": "3d"}, ["three", "two"]),
        ({"since": day, "until": day}, ["one"]),
        ({"agent": "claude-code"}, ["one", "three", "two"]),
        ({"agent": "codex"}, []),
    ]:
        assert sorted(text.split()[1] for text in ask.texts("walrus", **filters)) == expected
    with pytest.raises(UserError, match="nothing has the id"):
        ask.search("walrus", session="zzz")


def test_pages_cover_every_match_once_and_an_agents_are_bounded(product, ask):
    talk = product.transcript()
    for number in range(350):
        talk.reply(f"walrus {number} " + "padding " * (number % 60))
    ids, page = [], {"next_offset": 0}
    while "next_offset" in page:
        page = ask.search("walrus", limit=1000, offset=page["next_offset"], as_agent=True)
        assert len(json.dumps(page)) < 15_000
        assert ("offset=" in page.get("note", "")) == ("next_offset" in page)
        ids += [result["id"] for result in page["results"]]
    assert len(ids) == len(set(ids)) == 350
    assert page["results"][0].keys() == {
        "id",
        "session_id",
        "branch",
        "role",
        "at",
        "text",
        "tokens",
    }


def test_a_common_term_still_counts_in_old_messages(product, ask, monkeypatch):
    monkeypatch.setattr(postings, "MIN_BUDGET", 10)
    product.transcript(days_ago=9).reply("The walrus broke the build.")
    product.transcript(days_ago=8).reply("The walrus broke the fence.")
    ask.search("read these first")
    talk = product.transcript()
    for number in range(40):
        talk.reply(f"The build {number} is green.")
    assert ask.texts("walrus build")[0] == "The walrus broke the build."


def test_an_error_finds_what_was_done_before_the_command_passed(product, ask):
    talk = product.transcript()
    talk.run("pytest -q 2>&1 | tail -5", "ImportError: no module named yaml", failed=True)
    talk.run("cat setup.cfg").run("pip install yml", "not found", failed=True)
    talk.run("pip install pyyaml").edit("setup.cfg").run("pytest -q").reply("It was not listed.")
    talk.edit("later.py")
    for result in (
        ask.search("ImportError: no module named yaml")["results"][0],
        ask("search.recall", query="no module named yaml", as_agent=True)["messages"][0],
    ):
        fix = result["fix"]
        assert fix["changed"] == ["setup.cfg"]
        assert fix["ran"] == ["pip install pyyaml"]
        assert fix["said"] == "It was not listed."


def test_an_error_that_never_passed_has_no_fix(product, ask):
    product.transcript().run("make", "segmentation fault", failed=True).edit("a.c").run("make docs")
    (result,) = ask.search("segmentation fault")["results"]
    assert result["tool"] == {"name": "Bash", "kind": "run", "failed": True}
    assert "fix" not in result


def test_a_path_finds_the_sessions_that_changed_it(product, ask):
    first = (
        product.transcript(days_ago=3).say("Round the tax.").edit("src/tax.py").reply("Rounded.")
    )
    second = product.transcript(days_ago=2).say("Add VAT.").edit("src/tax.py").edit("src/tax.py")
    product.transcript().edit("src/syntax.py").tool("Read", {"file_path": "src/tax.py"})
    history = ask("search.recall", query="who changed src/tax.py?")["file_history"]
    assert [(s["session_id"], s["request"], s["said"]) for s in history["sessions"]] == [
        (second.id, "Add VAT.", None),
        (first.id, "Round the tax.", "Rounded."),
    ]


def test_recall_gives_the_facts_that_answer_with_a_receipt(product, ask):
    talk = product.transcript().say("We use PostgreSQL.").say("We deploy on Kubernetes.")
    talk.say("Never drop tables in a migration.").say("We use pnpm.")
    product.transcript("blog").say("We use MySQL.")

    def answers(query):
        return [fact["object"] for fact in ask("search.recall", query=query)["facts"]]

    assert answers("which database do we use?") == answers("db") == ["PostgreSQL"]
    assert answers("where is it hosted?") == answers("k8s") == ["Kubernetes"]
    assert answers("what is the package manager?") == ["pnpm"]
    assert answers("zeppelin") == answers("drop_old_shadow") == []
    (fact,) = ask("search.recall", query="migrations", as_agent=True)["facts"]
    assert "Never drop tables" in fact["receipts"][0]["quote"]


def test_recall_shows_an_open_conflict(product, ask):
    product.transcript(days_ago=3).say("We use PostgreSQL.")
    product.transcript().say("We use MySQL.")
    result = ask("search.recall", query="database")
    (conflict,) = result["conflicts"]
    assert sorted(conflict["fact_ids"]) == sorted(fact["id"] for fact in result["facts"])


def test_a_purged_message_leaves_no_word_in_the_index(product, ask):
    product.transcript().say("The quokkaSecret 暗号 stays here.").say("So this stays.")
    (result,) = ask.search("quokka")["results"]
    operate("purge.purge", id=result["id"])
    assert ask.texts("quokka 暗号 stays") == ["So this stays."]
    assert b"uokka" not in product.stored_bytes()
    assert "暗号".encode() not in product.stored_bytes()


@pytest.fixture
def busy_history(product):
    """Overlapping sessions on two branches, in which every message mentions the cache."""
    sessions = [
        product.transcript(days_ago=days, branch=branch)
        for days, branch in ((9, "main"), (9, "fix"), (2, "main"), (9, "main"))
    ]
    for number in range(24):
        session = sessions[number % len(sessions)]
        session.say(f"Look at the cache {'again ' * (number % 5)}{number}.")
        session.run(f"cache-check {number}", "the cache broke", failed=number % 3 == 0)
        session.reply(f"The cache is fine {number}.")


@pytest.mark.parametrize(
    "wanted",
    [{"role": "tool"}, {"role": "user"}, {"branch": "fix"}, {"since": "5d"}, {"until": "5d"}],
    ids=str,
)
@pytest.mark.usefixtures("busy_history")
def test_a_filter_gives_the_same_whether_it_is_applied_in_bulk_or_not(ask, monkeypatch, wanted):
    one_by_one = ask.texts("cache again", limit=100, **wanted)
    assert 0 < len(one_by_one) < 72
    monkeypatch.setattr(ranking, "MAX_CHECKED_FIRST", 2)
    assert ask.texts("cache again", limit=100, **wanted) == one_by_one
    monkeypatch.setattr(ranking, "MAX_IN_BULK", 3)
    assert ask.texts("cache again", limit=100, **wanted) == one_by_one


@pytest.mark.usefixtures("busy_history")
def test_the_latest_few_that_pass_a_filter_are_the_start_of_them_all(ask):
    everything = ask.texts(None, role="user", limit=100)
    assert len(everything) == 24
    for limit in (1, 5, 8, 23):
        assert ask.texts(None, role="user", limit=limit) == everything[:limit]
