import json

import pytest

from claude_memory.errors import UsageError, UserError
from tests.support.in_process import fact_about


def texts(result):
    return [message["text"] for message in result["messages"]]


def test_sessions_are_described_and_paged(product, ask):
    old = product.transcript(days_ago=2, branch="tax").say("Round the tax.").edit("src/tax.py")
    old.reply("Working.").say("Thanks.").reply("It is rounded.")
    new = product.transcript().say("Hello.")
    product.transcript("blog").say("Elsewhere.")
    first = ask("history.sessions", limit=1)
    assert [s["id"] for s in first["sessions"]] == [new.id]
    assert first["total"] == 2
    (session,) = ask("history.sessions", offset=first["next_offset"])["sessions"]
    assert session["first_request"] == "Round the tax."
    assert session["last_answer"] == "It is rounded."
    assert session["files_changed"] == ["src/tax.py"]
    assert session["branch"] == "tax"


def test_a_timeline_surrounds_a_message_or_pages_a_session(product, ask):
    talk = product.transcript()
    for number in range(20):
        talk.say(f"step{number}")
    hit = ask.search("step9")["results"][0]["id"]
    around = ask("history.timeline", project="elsewhere", id=hit[:8], limit=3)
    assert texts(around) == ["step8", "step9", "step10"]
    assert around["anchor"] == hit
    last = ask("history.timeline", session=talk.id[:8], offset=18)
    assert texts(last) == ["step18", "step19"]
    assert last["total"] == 20
    assert "next_offset" not in last
    assert ask("history.timeline", id=talk.id) == ask("history.timeline")


def test_a_timeline_of_a_fact_surrounds_its_receipt(product, ask):
    product.transcript().say("We use PostgreSQL.").reply("Noted.")
    ask.search("read it")
    timeline = ask("history.timeline", id=fact_about("PostgreSQL")["id"])
    assert texts(timeline) == ["We use PostgreSQL.", "Noted."]


def test_a_files_timeline_has_the_talk_around_its_edits(product, ask):
    product.transcript().say("Hi.").say("Round the tax.").edit("src/tax.py").reply("Rounded.")
    request, edit, answer = ask("history.timeline", file="./src/tax.py")["messages"]
    assert request["text"] == "Round the tax."
    assert answer["text"] == "Rounded."
    assert edit["tool"]["kind"] == "edit"
    assert ask("history.timeline", file="other.py")["note"] == "No session changed this file."


@pytest.mark.parametrize("piece", ["walrus ", '海象"\\ '])
def test_an_agent_gets_a_long_message_in_bounded_pieces(product, ask, piece):
    whole = "walrus " + piece * 4000 + "end"
    product.transcript().reply(whole)
    id = ask.search("walrus")["results"][0]["id"]
    pieces = [{"next_offset": 0, "text": ""}]
    while "next_offset" in pieces[-1]:
        result = ask("history.get", ids=[id], offset=pieces[-1]["next_offset"], as_agent=True)
        assert len(json.dumps(result, ensure_ascii=False)) < 13_000
        pieces += result["messages"]
    assert len(pieces) > 2
    assert "".join(piece["text"] for piece in pieces) == whole
    assert texts(ask("history.get", ids=[id])) == [whole]


def test_get_takes_facts_too_and_names_what_is_missing(product, ask):
    product.transcript().say("We use PostgreSQL.")
    message = ask.search("postgresql")["results"][0]["id"]
    result = ask("history.get", ids=[fact_about("PostgreSQL")["id"], "zz\ud800", message])
    assert len(result["facts"]) == 1
    assert len(result["messages"]) == 1
    assert len(result["missing"]) == 1
    with pytest.raises(UserError, match="no message or fact has the id zz"):
        ask("history.get", ids=["zz"])
    with pytest.raises(UsageError, match="only one"):
        ask("history.timeline", id=message, file="a.py")
