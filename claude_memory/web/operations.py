"""The page's operations that need the web layer: Markdown, and the brief as it is delivered."""

from claude_memory.contracts.web import (
    BRIEF_PREVIEW,
    CONVERSATION,
    FRAME,
    BriefPreview,
    ConversationPage,
    Frame,
    PageMessage,
)
from claude_memory.delivery.channels import connected_agents
from claude_memory.delivery.session_start import preview_brief
from claude_memory.projects.labels import labels_of
from claude_memory.recall.presenter import Presenter
from claude_memory.recall.recap import Recap
from claude_memory.recall.serialize import facts_json
from claude_memory.records.facts import Status
from claude_memory.records.messages import Message, Role
from claude_memory.records.projects import View
from claude_memory.records.text import count_tokens
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements
from claude_memory.store import facts, messages, projects, sessions, stats
from claude_memory.store.connection import Db
from claude_memory.web.markdown_tree import markdown_tree

MAX_MESSAGES = 500
MAX_LEFT_OUT = 100


@implements(FRAME)
async def frame(memory: Memory, caller: Caller) -> Frame:
    """What every view needs: the projects with their labels, and the connected agents."""

    def query(db: Db) -> Frame:
        labels, counts = labels_of(projects.load(db).values()), facts.count_by_project(db)
        roots, sizes = projects.roots(db), stats.session_counts(db)
        return {
            "projects": [
                {
                    "root": roots[id],
                    "label": label,
                    "facts": counts.get(id, 0),
                    "sessions": sizes.get(id, 0),
                }
                for id, label in labels.items()
            ],
            "connected": connected_agents(memory.settings.data),
        }

    return await memory.database.read(query)


@implements(BRIEF_PREVIEW)
async def brief_preview(memory: Memory, caller: Caller, *, agent: str) -> BriefPreview:
    brief, text, channel = await preview_brief(memory, caller, agent)
    view = View((await memory.view(caller)).project)

    def query(db: Db) -> BriefPreview:
        active = facts.visible(db, view, [Status.ACTIVE])
        left_out = [fact for fact in active if fact.id not in brief.accounted_for]
        left_out.sort(key=lambda fact: (-fact.statement.weight, -fact.sessions))
        return {
            "text": text,
            "tokens": count_tokens(text),
            "channel": channel,
            "left_out": facts_json(db, left_out[:MAX_LEFT_OUT], 1),
            "left_out_total": len(left_out),
        }

    return await memory.database.read(query)


@implements(CONVERSATION)
async def conversation(
    memory: Memory,
    caller: Caller,
    *,
    session: str,
    around: str | None = None,
    limit: int = MAX_MESSAGES,
    offset: int = 0,
    to_end: bool = False,
) -> ConversationPage:
    """A page of a session's messages: from `offset`, or with `around` in its middle.

    With `to_end` the page starts as much later as it must to reach the last message.
    """
    size = min(limit, MAX_MESSAGES)

    def query(db: Db) -> ConversationPage:
        if messages.find_session(db, session) != session:
            return {"title": None, "messages": [], "offset": 0, "total": 0}
        found, presenter = sessions.session_named(db, session), Presenter(db, View(), False)
        start, total = offset, sessions.count_messages(db, found)
        for middle in messages.by_ids(db, [around] if around else []):
            start = max(sessions.place_of(db, middle) - size // 2, 0)
        if to_end:
            start = max(min(start, total - 1), total - size, 0)
        return {
            "title": Recap(db, found).title(),
            "messages": [_for_page(presenter, m) for m in sessions.page(db, found, size, start)],
            "offset": start,
            "total": total,
        }

    return await memory.database.read(query)


def _for_page(presenter: Presenter, message: Message) -> PageMessage:
    """People seldom type Markdown, and their line breaks matter, so their turns stay as typed."""
    tree = markdown_tree(message.text) if message.role is Role.ASSISTANT else None
    return {**presenter.message(message, message.text), "tree": tree}
