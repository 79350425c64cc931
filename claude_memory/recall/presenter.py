"""Results as their reader needs them: whole for a person, lean and bounded for an agent."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from claude_memory.recall.serialize import message_json
from claude_memory.records.messages import Message, Via
from claude_memory.records.projects import View
from claude_memory.records.text import Json, count_tokens
from claude_memory.store import projects
from claude_memory.store.connection import Db, as_json

AGENT_CHARS = 12_000
"""The most that a list in an agent's result takes, as JSON."""


@dataclass(frozen=True)
class Presenter:
    """Turns stored records into the JSON that one caller is shown."""

    db: Db
    view: View
    is_agent: bool

    @cached_property
    def roots(self) -> Mapping[int, str]:
        return projects.roots(self.db)

    def message(self, message: Message, text: str) -> Json:
        """With `text` in place of its own, and the tokens that its own would cost."""
        shaped = message_json(message, self.roots) | {"text": text}
        shaped["tokens"] = count_tokens(message.text)
        if message.via is not Via.DIRECT:
            shaped["via"] = message.via.value
        if work := message.work:
            shaped |= {"kind": work.kind.value, **({"ref": work.ref} if work.ref else {})}
        if tool := message.tool:
            shaped["tool"] = {"name": tool.name, "kind": tool.kind.value, "failed": tool.failed}
        return self.lean(shaped, "source", "source_id", "tool")

    def lean(self, shaped: Json, *costly: str) -> Json:
        """For an agent: without these fields, the empty ones, and the project that it is in."""
        if not self.is_agent:
            return shaped
        here = self.view.project.root if self.view.project and not self.view.everything else None
        return {
            name: value
            for name, value in shaped.items()
            if name not in costly and value not in (None, []) and (name, value) != ("project", here)
        }

    def fitting(self, items: Iterable[Json], room: int = AGENT_CHARS) -> list[Json]:
        """For an agent, the first items that fit. Never none, so that paging always moves on."""
        if not self.is_agent:
            return list(items)
        kept: list[Json] = []
        for item in items:
            room -= size_of(item)
            if room < 0 and kept:
                break
            kept.append(item)
        return kept

    def relative(self, path: str, project_id: int) -> str:
        return path.removeprefix(f"{self.roots.get(project_id)}/")

    def option(self, name: str, value: object) -> str:
        """An argument, as this reader would write it."""
        return f"{name}={value}" if self.is_agent else f"--{name} {value}"


def size_of(value: object) -> int:
    """In bytes of JSON, which follow tokens more closely than characters do."""
    return len(as_json(value).encode())


def noted(result: Json, *notes: str | None) -> Json:
    note = " ".join(filter(None, notes))
    return result | {"note": note} if note else result
