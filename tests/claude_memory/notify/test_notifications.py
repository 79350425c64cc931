"""Notifications, through the real Apprise to a receiver on loopback."""

import pytest

from claude_memory.notify.notifier import Notifier
from claude_memory.service.context import Caller, open_memory
from claude_memory.service.dispatch import perform
from tests.support.model_server import ModelServer
from tests.support.product import wait_for
from tests.support.scripted_server import Raw, ScriptedServer

pytestmark = pytest.mark.anyio

TOKEN = "hook-token-4711"


class Receiver(ScriptedServer):
    def __init__(self):
        super().__init__()
        self.received, self.status = [], 200

    def config(self, more=""):
        return f'[notify]\nurls = ["{self.origin.replace("http", "json")}/{TOKEN}"]\n{more}\n'

    def answer(self, request):
        if self.status == 200:
            self.received.append(f"{request.body['title']}\n{request.body['message']}")
        return Raw(self.status)


@pytest.fixture
def receiver(product):
    with Receiver() as server:
        product.configure(server.config())
        yield server


async def check(*operations):
    """One check by a service that has just started. Returns its problems."""
    async with open_memory() as memory:
        for name in ("capture.ingest", *operations):
            await perform(memory, Caller(all_projects=True), name, {})
        await Notifier(memory).check()
        return memory.problems.current()


def disagree(product):
    product.transcript(days_ago=2).say("We use MySQL.")
    product.transcript().say("We use PostgreSQL.")


async def test_a_conflict_is_told_once_and_without_its_text(product, receiver):
    disagree(product)
    await check()
    await check()
    (told,) = receiver.received
    assert "New conflicts: 1." in told
    assert "SQL" not in told


async def test_facts_are_quoted_when_the_user_asks(product, receiver):
    product.configure(receiver.config("fact_text = true"))
    disagree(product)
    await check()
    assert "- We use MySQL. / We use PostgreSQL." in receiver.received[0]


async def test_a_problem_is_told_again_only_after_it_has_gone(product, receiver):
    wrong_source = '[[sources]]\nname = "mine"'
    for more in (wrong_source, wrong_source, "", wrong_source):
        product.configure(receiver.config(more))
        await check()
    assert ["needs attention" in told for told in receiver.received] == [True, True]


async def test_a_paused_model_is_told(product, receiver):
    product.transcript().say("prices are whole cents here")
    with ModelServer() as model:
        model.otherwise = Raw(401)
        product.configure(receiver.config(model.config()))
        await check("distill.run")
    assert ["model is paused" in told for told in receiver.received] == [True]


async def test_the_week_is_told_after_seven_days(product, receiver, clock):
    product.transcript(days_ago=0).say("We use MySQL.")
    await check()
    assert receiver.received == []
    clock.advance(days=3)
    product.transcript(days_ago=-2).say("Never push to main.")
    await check()
    clock.advance(days=5)
    await check()
    await check()
    assert ["learned this week: 1." in told for told in receiver.received] == [True]


async def test_a_refused_notification_is_a_problem_and_is_sent_later(product, receiver):
    disagree(product)
    receiver.status = 500
    (problem,) = await check()
    assert "URL 1 of notify.urls" in problem
    assert TOKEN not in problem
    receiver.status = 200
    await check()
    assert len(receiver.received) == 1


def test_the_service_notifies_and_logs_no_url(product, receiver):
    disagree(product)
    product.run("ingest")
    product.serve()
    wait_for(lambda: receiver.received)
    assert TOKEN not in (product.data / "logs/service.jsonl").read_text()


def test_the_command_sends_a_test(product, receiver):
    product.run("notify")
    assert receiver.received == ["claude-memory\nThis is a test."]


@pytest.mark.parametrize("urls", [f'["nothing://{TOKEN}"]', f'"json://{TOKEN}"'])
def test_a_wrong_url_is_named_by_its_setting_alone(product, urls):
    product.configure(f"[notify]\nurls = {urls}")
    error = product.attempt("notify").stderr
    assert "notify.urls" in error
    assert TOKEN not in error
