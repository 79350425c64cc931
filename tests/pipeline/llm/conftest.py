import anyio
import pytest

from claude_memory.service.context import Caller, open_memory
from claude_memory.service.dispatch import perform
from claude_memory.service.tasks.llm import model_status
from tests.support.model_server import ModelServer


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
