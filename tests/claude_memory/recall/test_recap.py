from typing import get_args

import pytest

from claude_memory.errors import UsageError
from claude_memory.recall.filters import KindName
from claude_memory.records.work import WorkKind

SUMMARY = "Vouchers are now rounded once, on the total, so that odd baskets no longer lose a cent."


def commit(session, subject, hash="4be91c0", stage="-A"):
    command = f"git add {stage} && git commit -m '{subject}'"
    return session.run(command, f"[main {hash}] {subject}\n 1 file changed")


@pytest.fixture
def worked(product):
    session = product.transcript().say("Fix the voucher rounding.").edit("src/voucher.py")
    session.reply(SUMMARY).say("ok, commit and push").reply("Now let me commit:")
    commit(session, "Round vouchers once")
    session.run("gh pr create --title 'Rounding' --body 'x'", "https://example.com/a/b/pull/41")
    todos = [("Fix rounding", "completed"), ("Refund partial baskets", "pending")]
    session.tool("TodoWrite", {"todos": [{"content": c, "status": s} for c, s in todos]}, "ok")
    return session.reply("Committed.")


def recaps(ask, **arguments):
    return ask("history.recap", **arguments)["sessions"]


def test_a_recap_has_what_was_asked_done_and_left_open(worked, ask):
    expected = {
        "title": "Rounding",
        "requests": ["Fix the voucher rounding."],
        "commits": [{"hash": "4be91c0", "subject": "Round vouchers once"}],
        "pull_requests": [{"url": "https://example.com/a/b/pull/41", "title": "Rounding"}],
        "files_changed": ["src/voucher.py"],
        "open": ["Refund partial baskets"],
        "last_answer": SUMMARY,
    }
    (recap,) = recaps(ask)
    assert {name: recap[name] for name in expected} == expected


def test_the_command_prints_a_recap(worked, product):
    product.run("ingest")
    assert "commit: 4be91c0 Round vouchers once" in product.run("recap")


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Let me look at the refunds.", "Not answered: Now refund partial baskets."),
        ("There are two ways. Shall I round up?", "The agent asked: Shall I round up?"),
    ],
)
def test_a_loose_end_is_open(product, ask, reply, expected):
    product.transcript().say("Now refund partial baskets.").reply(reply)
    assert recaps(ask)[0]["open"] == [expected]


def test_since_and_branch_choose_the_sessions(worked, product, ask):
    product.transcript(days_ago=20).say("Redraw the logo.")
    tax = product.transcript(days_ago=3, branch="tax").say("Round the tax.")
    assert [s["id"] for s in recaps(ask, since="1w")] == [worked.id, tax.id]
    assert [s["id"] for s in recaps(ask, branch="tax")] == [tax.id]
    assert [s["id"] for s in recaps(ask, session=tax.id[:8])] == [tax.id]


def test_an_agent_also_gets_the_session_before_its_own(worked, product, ask):
    own = product.transcript(days_ago=0.001).say("Resume the previous session.")
    assert [s["id"] for s in recaps(ask, as_agent=True)] == [own.id, worked.id]


def test_the_brief_says_where_work_was_left(worked, ask):
    expected = (
        "Rounding. Committed “Round vouchers once”. Pull request: https://example.com/a/b/pull/41 "
        f"Open: Refund partial baskets. Asked: “Fix the voucher rounding.” Last answer: “{SUMMARY}”"
    )
    assert expected in ask.brief()


def test_the_brief_pairs_an_answer_with_its_own_request(product, ask):
    product.transcript().say("Redraw the logo.").reply("Done.").say("Fix vouchers.").reply(SUMMARY)
    assert f"Asked: “Fix vouchers.” Last answer: “{SUMMARY}”" in ask.brief()


def test_a_files_history_gives_reasons(worked, ask):
    (change,) = ask.search("src/voucher.py")["file_history"]["sessions"]
    assert change["commits"] == [{"hash": "4be91c0", "message": "Round vouchers once"}]
    assert change["request"] == "Fix the voucher rounding."
    assert change["said"] == SUMMARY


def test_a_commit_of_other_files_is_no_reason(product, ask):
    session = product.transcript().say("Tidy both modules.").edit("a.py").edit("b.py")
    commit(commit(session, "Tidy b", "bbbbbb1", "b.py"), "Tidy a", "aaaaaa1", "a.py")
    (change,) = ask.search("a.py")["file_history"]["sessions"]
    assert [found["hash"] for found in change["commits"]] == ["aaaaaa1"]


def test_search_lists_a_kind_without_a_query(worked, ask):
    assert [r["ref"] for r in ask("search.search", kind="commit")["results"]] == ["4be91c0"]


def test_every_kind_of_work_can_be_searched_for():
    assert set(get_args(KindName)) == set(WorkKind)


@pytest.mark.parametrize(
    "wanted", [{"kind": "commit"}, {"file": "voucher.py"}, {"since": "2d"}, {"branch": "main"}]
)
def test_sessions_take_the_filters_of_search(worked, product, ask, wanted):
    product.transcript(days_ago=5, branch="logo").say("Redraw the logo.")
    result = ask("history.sessions", **wanted)
    assert [session["id"] for session in result["sessions"]] == [worked.id]
    assert result["total"] == 1


def test_a_timeline_gives_the_tail_of_the_talk(worked, ask):
    shown = ask("history.timeline", tail=2, talk=True)["messages"]
    assert [message["text"] for message in shown] == ["Now let me commit:", "Committed."]
    with pytest.raises(UsageError, match="not both"):
        ask("history.timeline", tail=2, offset=1)


def test_a_busy_week_fits_an_agents_result(product, ask):
    for number in range(60):
        product.transcript().say(f"Fix rounding bug {number}. " * 20).reply(SUMMARY * 9)
    assert len(recaps(ask, since="1w", as_agent=True)) == 60


def test_editing_a_pull_requests_body_keeps_its_title(worked, ask):
    worked.run("gh pr edit 41 --body '## Summary'", "https://example.com/a/b/pull/41")
    assert [pull["title"] for pull in recaps(ask)[0]["pull_requests"]] == ["Rounding"]


def test_a_fix_does_not_take_the_cause_of_another_error(product, ask):
    session = product.transcript().run("make lint", "unused import os", failed=True)
    session.reply("That import is left over from the old loader. Let me drop it.").edit("a.py")
    session.run("pytest", "KeyError: voucher", failed=True).reply("The issue is a missing key.")
    session.run("make lint")
    fix = ask.search("unused", role="tool")["results"][0]["fix"]
    assert fix["diagnosis"] == "That import is left over from the old loader."
    assert fix["cause"] is None
