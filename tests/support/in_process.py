"""Runs operations in the test's own process, which is many times quicker than a command."""

import anyio

from claude_memory.service.context import Caller, open_memory
from claude_memory.service.dispatch import perform


def operate(name, where=None, /, *, as_agent=False, request_id=None, **arguments):
    """`where` is the caller's folder. With none, it takes in every project."""
    repeated = {"request_id": request_id} if request_id else {}
    caller = Caller(
        folder=where and str(where), all_projects=where is None, is_agent=as_agent, **repeated
    )

    async def run():
        async with open_memory() as memory:
            return await perform(memory, caller, name, arguments)

    return anyio.run(run)


def ingest(*paths):
    result = operate("capture.ingest", paths=[str(path) for path in paths])
    assert result["problems"] == []
    return result


def facts(status="all", where=None):
    return operate("facts.listing", where, status=status)["facts"]


def texts(status="active", where=None):
    return sorted(fact["text"] for fact in facts(status, where))


def fact_about(word, status="all"):
    (found,) = [fact for fact in facts(status) if word in fact["object"]]
    return found


def read(query, *arguments):
    """Run one of the store's queries."""

    async def run():
        async with open_memory() as memory:
            return await memory.database.read(query, *arguments)

    return anyio.run(run)


def stored_messages():
    from claude_memory.store import messages

    return read(lambda db: list(messages.select(db, "true ORDER BY m.at, m.seq")))


def typed():
    return sorted(message.text for message in stored_messages() if message.role == "user")
