"""The operation that shows and chooses what the reader looks for in a project."""

from claude_memory.contracts.modes import MODE, ModeResult
from claude_memory.errors import UserError
from claude_memory.pipeline.llm.modes import choose_mode, load_mode, mode_files, mode_name
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements
from claude_memory.settings import Settings
from claude_memory.store.connection import Db


@implements(MODE)
async def mode(memory: Memory, caller: Caller, *, name: str | None = None) -> ModeResult:
    """With a name, that mode is checked and chosen for the caller's project."""
    settings = memory.settings
    if name:
        await memory.database.read(lambda _: load_mode(settings, name))
        project = await memory.project_to_write_in(caller)
        await memory.database.write(choose_mode, project.id, name)
    view = await memory.view(caller)

    def read(db: Db) -> ModeResult:
        modes = {known: _description(settings, known) for known in mode_files(settings)}
        return ModeResult(mode=mode_name(db, settings, view.project_id), modes=modes)

    return await memory.database.read(read)


def _description(settings: Settings, name: str) -> str:
    try:
        return load_mode(settings, name).description
    except UserError as error:
        return f"cannot be used: {error}"
