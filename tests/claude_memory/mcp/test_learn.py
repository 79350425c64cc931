"""Learning through the agent that the user is talking to."""

import json

import pytest

from claude_memory.errors import UsageError
from claude_memory.mcp.results import MAX_RESULT
from claude_memory.watchers.injected import without_memory
from tests.support.bridge import Bridge
from tests.support.in_process import ingest, operate, texts
from tests.support.model_server import adding

RULE = "Keep prices in whole cents."


def learn(product, **arguments):
    return operate("distill.learn", product.project(), as_agent=True, **arguments)


def answer_to(result):
    return adding("prices are whole cents", RULE) | {"request": result["request"]["id"]}


@pytest.fixture
def correction(product):
    product.transcript().say("why floats?? prices are whole cents here")
    product.transcript("other").say("the zeppelin belongs to another project")
    ingest()


def test_an_agent_learns_its_project_to_the_end_with_no_setting(product, correction):
    product.serve()
    bridge = Bridge(product)
    bridge.greet()
    last = bridge.call("memory_learn", answer=answer_to(bridge.call("memory_learn")))
    while last["request"]:
        last = bridge.call("memory_learn", answer={"request": last["request"]["id"]})
    assert RULE in Bridge(product).greet()["result"]["instructions"]


def test_an_agent_is_given_no_other_projects_talk(product, correction):
    assert "zeppelin" not in learn(product)["request"]["text"]
    assert operate("distill.learn", product.project("new"), as_agent=True)["request"] is None


def test_an_answer_may_come_as_text(product, correction):
    learn(product, answer=json.dumps(answer_to(learn(product))))
    assert RULE in texts()


def test_a_wrong_answer_is_refused_and_its_request_stays_open(product, correction):
    first = learn(product)
    with pytest.raises(UsageError, match="add"):
        learn(product, answer={"request": first["request"]["id"], "add": 3})
    assert learn(product)["request"] == first["request"]


def say_much(product, turns):
    session = product.transcript()
    for n in range(turns):
        session.say(f'Why is "{n}" wrong here? ' + f'Look at "row {n}" of the\ttable again. ' * 12)
    ingest()


def test_a_request_fits_in_a_tools_result(product):
    say_much(product, 300)
    assert MAX_RESULT / 2 < len(json.dumps(learn(product))) < MAX_RESULT


def test_the_user_is_told_once_that_much_is_unread(product):
    say_much(product, 60)
    product.serve()
    greetings = [Bridge(product).greet()["result"]["instructions"] for _ in range(2)]
    assert ["memory_learn" in greeting for greeting in greetings] == [True, False]


def test_the_prompt_gives_the_skills_steps_and_is_never_taken_for_a_turn(product):
    product.serve()
    bridge = Bridge(product)
    bridge.greet()
    (prompt,) = bridge.request("prompts/list", {})["result"]["prompts"]
    (message,) = bridge.request("prompts/get", {"name": prompt["name"]})["result"]["messages"]
    assert "Call `memory_learn`" in message["content"]["text"]
    assert without_memory(message["content"]["text"]) == ""
