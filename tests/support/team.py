"""Checkouts of a team's repositories, and a membership that needs no server."""

import subprocess

import anyio

from claude_memory.pipeline.distill.declared import read_as_stated
from claude_memory.records.team import Row
from claude_memory.records.times import now
from claude_memory.service.commit import commit
from claude_memory.service.context import open_memory
from claude_memory.settings import load_settings
from claude_memory.team.incoming import incoming, receive
from claude_memory.team.membership import Membership, save_membership
from claude_memory.team.report import Report, save_report
from claude_memory.team.shared_fact import SharedFact
from tests.support.in_process import operate

SHOP = "git.example/acme/shop"


def checkout(folder, url="git@git.example:acme/shop.git"):
    subprocess.run(["git", "init", "-q", folder], check=True)
    subprocess.run(["git", "-C", folder, "remote", "add", "origin", url], check=True)
    return folder


def remember(folder, text):
    return operate("corrections.remember", folder, text=text)["fact"]["id"]


def row(author, text, at=None, /, **parts):
    """What the server would hold after `author` shared this sentence."""
    fact = SharedFact.of(read_as_stated(text)[0])
    fields = {name: getattr(fact, name) for name in fact.__struct_fields__} | parts
    return Row(author, text, "laptop", at or now(), SharedFact(**fields).to_json())


def _with_memory(work):
    async def run():
        async with open_memory() as memory:
            return await work(memory)

    return anyio.run(run)


def hear(*rows):
    """Make these the teammates' rows in the shop. Returns the problems."""

    async def work(memory):
        changes = await memory.database.read(incoming, memory.settings, {SHOP: rows})
        await commit(memory, receive, changes)
        return changes.problems

    return _with_memory(work)


def join_offline(home):
    """Be a member of the shop's team, whose server's socket is not there."""
    report = Report([{"origin": SHOP, "here": True, "shared": 0, "received": 0}])
    _with_memory(lambda memory: memory.database.write(save_report, report))
    url = f"postgresql://me@/team?host={home}/no-server"
    save_membership(load_settings(), Membership(url, None, "the server", "me", "desktop"))
