import json
import re

import anyio
import pytest

from claude_memory.service.context import Caller, open_memory
from claude_memory.service.dispatch import perform
from claude_memory.service.tasks.llm import model_status
from tests.support.in_process import facts, ingest, operate
from tests.support.model_server import ModelServer, numbers_of


class Operations:
    """Calls operations in this process, as a command does when no service runs."""

    def __init__(self, memory):
        self.memory = memory

    async def call(self, name, folder=None, **arguments):
        caller = Caller(folder=folder and str(folder), all_projects=not folder)
        return await perform(self.memory, caller, name, arguments)

    async def distill(self, **arguments):
        await self.call("capture.ingest")
        return await self.call("distill.run", **arguments)

    async def facts(self):
        return (await self.call("facts.listing", status="all"))["facts"]

    async def statuses(self):
        return {fact["object"]: fact["status"] for fact in await self.facts()}

    async def status(self):
        return await model_status(self.memory)

    async def until(self, condition):
        with anyio.fail_after(30):
            while not await condition():
                await anyio.sleep(0.02)


@pytest.fixture
def server(product):
    with ModelServer() as scripted:
        product.configure(scripted.config())
        yield scripted


@pytest.fixture
async def ops(server):
    async with open_memory() as memory:
        yield Operations(memory)


class Reader:
    """Answers requests by hand, through `distill --next` and `--answer`, with no back end."""

    def __init__(self):
        self.request = None

    def next(self, **arguments):
        """Returns the request's text, or None."""
        ingest()
        self.request = operate("distill.next_request", **arguments)["request"]
        return self.request and self.request["text"]

    def cite(self, *quotes):
        """Evidence: for each quote, the first message that shows it."""
        talk = self.request["text"]
        return [{"message": numbers_of(talk, quote)[0], "quote": quote} for quote in quotes]

    def id_of(self, words):
        [id] = re.findall(rf"(?m)^(\w{{8}}) w\d.*{re.escape(words)}", self.request["text"])
        return id

    def rule(self, text, *quotes, **fields):
        rule = {"evidence": self.cite(*quotes), "kind": "rule", "text": text, "backing": "stated"}
        return rule | fields

    def answer(self, **changes):
        answer = json.dumps({"request": self.request["id"], **changes})
        return operate("distill.take_answer", answer=answer)

    def learn(self, text, quote, **fields):
        """Read what is unread, and add one rule. Returns the fact."""
        self.next()
        assert self.answer(add=[self.rule(text, quote, **fields)])["added"] == 1
        return self.fact(text)

    def fact(self, text):
        [found] = [fact for fact in facts() if fact["text"] == text]
        return found

    def statuses(self):
        return {fact["text"]: fact["status"] for fact in facts()}


@pytest.fixture
def reader(product):
    return Reader()
