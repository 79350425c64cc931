"""The background task of semantic search: it loads the model, and embeds new messages."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import anyio

from claude_memory.contracts.status import SemanticStatus
from claude_memory.errors import UserError
from claude_memory.log import Event, log
from claude_memory.records.times import until_tick
from claude_memory.service.context import Memory
from claude_memory.service.tasks.state import EmbeddingState
from claude_memory.store import vectors
from claude_memory.store.vectors import Packed

if TYPE_CHECKING:
    from claude_memory.recall.search.encoder import Encoder

BATCH = 32
READ_CHARS = 2000
SETTINGS_SECONDS = 2
RETRY_SECONDS = 300


async def embed_in_background(memory: Memory) -> None:
    """Embed messages as they are stored, until cancelled. With the setting off, nothing loads."""
    while True:
        changed = memory.database.changed
        encoder = await _load(memory, download=True)
        if encoder and await _catch_up(memory, encoder):
            with anyio.move_on_after(until_tick(SETTINGS_SECONDS)):
                await changed.wait()
        else:
            await anyio.sleep(until_tick(SETTINGS_SECONDS))


async def embed_now(memory: Memory, report: Callable[[int, int], None]) -> None:
    """For `ingest` with no service, when nothing else would make the vectors."""
    if encoder := await _load(memory, download=True):
        _, waiting = await memory.database.read(vectors.progress, encoder.name)
        await _catch_up(memory, encoder, lambda made: report(made, waiting))


async def embed_query(memory: Memory, text: str) -> Packed | None:
    """The text's vector, if the model is at hand and the stored vectors are its own."""
    name = _wanted(memory)
    if name is None or await memory.database.read(vectors.model) != name:
        return None
    encoder = await _at_hand(memory)
    made = encoder and await _encode(memory, encoder, {0: text})
    return made[0] if made else None


async def semantic_status(memory: Memory) -> SemanticStatus:
    settings, model = memory.settings.search, memory.embedding
    if not settings.semantic:
        return {"enabled": False, "state": "off", "problem": None}
    encoder = await _at_hand(memory)
    made, waiting = await memory.database.read(vectors.progress, settings.model)
    problem = model.problem if model.name == settings.model else None
    working = "indexing" if waiting else "ready"
    return {
        "enabled": True,
        "state": "failed" if problem else working if encoder else "loading",
        "model": settings.model,
        "vectors": made,
        "waiting": waiting,
        "problem": problem and f"semantic search is off, and words alone are searched: {problem}",
    }


def _wanted(memory: Memory) -> str | None:
    settings = memory.settings.search
    return settings.model if settings.semantic else None


async def _at_hand(memory: Memory) -> "Encoder | None":
    """A request to the service never waits for the model. A command loads it from the disk."""
    if not memory.in_service:
        return await _load(memory, download=False)
    model = memory.embedding
    return model.encoder if model.name == _wanted(memory) else None


async def _load(memory: Memory, *, download: bool) -> "Encoder | None":
    name, model = _wanted(memory), memory.embedding
    if name != model.name:
        model.name, model.encoder, model.problem, model.retry_at = name, None, None, 0
    if name is not None and model.encoder is None and time.monotonic() >= model.retry_at:
        try:
            model.encoder = await anyio.to_thread.run_sync(
                _open, name, download, abandon_on_cancel=True
            )
            model.problem = None
        except UserError as error:
            _fail(model, error)
    return model.encoder


def _open(name: str, download: bool) -> "Encoder":
    from claude_memory.recall.search.encoder import Encoder

    return Encoder(name, download=download)


async def _catch_up(
    memory: Memory, encoder: "Encoder", report: Callable[[int], None] = lambda made: None
) -> bool:
    """Make the vectors that are missing, unless the model fails or the settings change first."""
    database, stored = memory.database, 0
    if await database.read(vectors.model) != encoder.name:
        await database.write(vectors.use_model, encoder.name)
    while texts := await database.read(vectors.waiting, BATCH, READ_CHARS):
        made = await _encode(memory, encoder, texts)
        if made is None or _wanted(memory) != encoder.name:
            return False
        await database.write(vectors.add, made)
        report(stored := stored + len(made))
    if stored >= BATCH:
        log(Event.VECTORS_STORED, count=stored)
    return True


async def _encode(
    memory: Memory, encoder: "Encoder", texts: dict[int, str]
) -> dict[int, Packed] | None:
    try:
        return await anyio.to_thread.run_sync(
            lambda: {key: encoder.encode(text) for key, text in texts.items()}
        )
    except UserError as error:
        _fail(memory.embedding, error)
        return None


def _fail(model: EmbeddingState, error: UserError) -> None:
    model.encoder, model.problem = None, str(error)
    model.retry_at = time.monotonic() + RETRY_SECONDS
