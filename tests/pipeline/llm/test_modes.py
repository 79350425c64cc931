"""Modes decide what the reader is asked for, project by project."""

import json

import pytest

from claude_memory.errors import UserError
from tests.support.in_process import facts, ingest, operate
from tests.support.model_server import adding

NOVEL = """\
purpose = "You keep the memory of a novel."
language = "French"

[[kinds]]
name = "character"
predicate = "context"
meaning = "who someone is"
"""


@pytest.fixture(autouse=True)
def talk(product):
    product.transcript().say("the baker is the narrator's aunt, keep that straight")
    product.transcript("other").say("why are prices floats here??")
    ingest()


def request_in(product, project="shop"):
    return operate("distill.next_request", product.project(project))["request"]


def write_mode(product, text):
    (product.data / "modes").mkdir()
    (product.data / "modes/novel.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")


@pytest.mark.parametrize(
    ("name", "words"), [("quiet", "painful to rediscover"), ("research", '"finding"')]
)
def test_a_shipped_mode_applies_to_its_project_alone(product, name, words):
    product.run("mode", name)
    assert words in request_in(product)["instructions"]
    assert words not in request_in(product, "other")["instructions"]


def test_the_setting_is_the_mode_of_projects_that_chose_none(product):
    product.configure('[model]\nmode = "quiet"')
    assert product.json("mode")["mode"] == "quiet"


def test_a_users_mode_gives_its_language_and_kinds(product):
    write_mode(product, NOVEL)
    product.run("mode", "novel")
    request = request_in(product)
    assert "in French" in request["instructions"]

    answer = adding("the baker is the narrator's aunt", "La boulangère.", kind="character")
    operate("distill.take_answer", answer=json.dumps(answer | {"request": request["id"]}))
    assert [fact["predicate"] for fact in facts("active")] == ["context"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (NOVEL.replace("context", "gossip"), r"novel\.toml: kinds\[0\]\.predicate"),
        ("purpose = ", r"novel\.toml: Invalid value"),
        (f"#{' ' * 9000}\n{NOVEL}", "over 8,000 bytes"),
    ],
    ids=["wrong key", "not TOML", "too long"],
)
def test_a_wrong_mode_is_named_and_not_chosen(product, text, cause):
    write_mode(product, text)
    with pytest.raises(UserError, match=cause):
        operate("modes.mode", product.project(), name="novel")
    assert operate("modes.mode", product.project())["mode"] == "code"
