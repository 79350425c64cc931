"""Presents results to their reader: in full for a person, trimmed and bounded for an agent."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar, cast

from claude_memory.contracts.shapes import Noted, ShownMessage
from claude_memory.recall.serialize import message_json
from claude_memory.records.messages import Message, Via
from claude_memory.records.projects import View
from claude_memory.records.text import count_tokens
from claude_memory.store import projects
from claude_memory.store.connection import Db, as_json

AGENT_CHARS = 12_000
"""The most that a list in an agent's result takes, as JSON."""

Shape = TypeVar("Shape", bound=Mapping[str, object])
Item = TypeVar("Item")
WithNote = TypeVar("WithNote", bound=Noted)


@dataclass(frozen=True)
class Presenter:
    """Turns stored records into the JSON that one caller is shown."""

    db: Db
    view: View
    is_agent: bool
    _folders: dict[int, list[str]] = field(default_factory=dict, init=False)

    @cached_property
    def roots(self) -> Mapping[int, str]:
        return projects.roots(self.db)

    def message(self, message: Message, text: str) -> ShownMessage:
        """Serialize a message with `text` in place of its own, and the token count of the whole."""
        # mypy wants `**` to supply the optional keys too.
        shaped: ShownMessage = {
            **message_json(message, self.roots),  # type: ignore[typeddict-item]
            "text": text,
            "tokens": count_tokens(message.text),
        }
        if message.via is not Via.DIRECT:
            shaped["via"] = message.via.value
        if work := message.work:
            shaped["kind"] = work.kind.value
            if work.ref:
                shaped["ref"] = work.ref
        if tool := message.tool:
            shaped["tool"] = {"name": tool.name, "kind": tool.kind.value, "failed": tool.failed}
        return self.lean(shaped, "source", "source_id", "tool")

    def lean(self, shaped: Shape, *costly: str) -> Shape:
        """For an agent, drop the `costly` fields, the empty ones, and the current project's root.

        The result keeps its type though fields may be missing, so it is only fit to be sent.
        """
        if not self.is_agent:
            return shaped
        here = self.view.project.root if self.view.project and not self.view.everything else None
        kept = {
            name: value
            for name, value in shaped.items()
            if name not in costly and value not in (None, []) and (name, value) != ("project", here)
        }
        return cast(Shape, kept)

    def fitting(self, items: Iterable[Item], room: int = AGENT_CHARS) -> list[Item]:
        """For an agent, the first items that fit. Never none, so that paging always moves on."""
        if not self.is_agent:
            return list(items)
        kept: list[Item] = []
        for item in items:
            room -= size_of(item)
            if room < 0 and kept:
                break
            kept.append(item)
        return kept

    def relative(self, path: str, project_id: int) -> str:
        """A path from the top of its checkout, which may be another clone or a worktree."""
        if project_id not in self._folders:
            self._folders[project_id] = sorted(projects.folders_of(self.db, project_id), key=len)
        top = ""
        for folder in self._folders[project_id]:
            is_top = not top or folder == self.roots[project_id] or "worktree" in folder[len(top) :]
            if is_top and path.startswith(f"{folder}/"):
                top = folder
        return path[len(top) + 1 :] if top else path

    def option(self, name: str, value: object) -> str:
        """An argument, as this reader would write it."""
        return f"{name}={value}" if self.is_agent else f"--{name} {value}"


def size_of(value: object) -> int:
    """A value's size in bytes of JSON, which tracks tokens more closely than characters do."""
    return len(as_json(value).encode())


def noted(result: WithNote, *notes: str | None) -> WithNote:
    """Set the result's note to those of `notes` that are given."""
    if note := " ".join(filter(None, notes)):
        result["note"] = note
    return result
