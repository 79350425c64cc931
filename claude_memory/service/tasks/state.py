"""The state that background tasks share with the operations that report on them or wake them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import anyio

from claude_memory.records.times import Millis

if TYPE_CHECKING:
    from claude_memory.recall.search.encoder import Encoder


@dataclass(slots=True)
class LlmState:
    """The lock and the wake-up signal of the task that distills with a model."""

    sending: anyio.Lock = field(default_factory=anyio.Lock)
    """The background holds it for a batch at a time, and `distill` for its whole run."""
    nudged: anyio.Event = field(default_factory=anyio.Event)


@dataclass(slots=True)
class EmbeddingState:
    """The embedding model that is loaded, or why it is not and when to try again."""

    name: str | None = None
    encoder: "Encoder | None" = None
    problem: str | None = None
    retry_at: float = 0


@dataclass(slots=True)
class FollowedFiles:
    """What this process has seen of agents' notes and of manifests."""

    reading: anyio.Lock = field(default_factory=anyio.Lock)
    notes_read_at: Millis | None = None
    manifests: dict[int, dict[Path, str]] = field(default_factory=dict)
    """The stamps of each project's files when they were read."""
