"""The operation that outlines source files."""

from claude_memory.contracts.outline import OUTLINE, OutlineResult, SymbolJson
from claude_memory.errors import UsageError, UserError
from claude_memory.files.extras import require_extra
from claude_memory.files.folder_access import LONG_TIMEOUT_SECONDS, in_folder
from claude_memory.outline.mentions import commits_naming, facts_naming
from claude_memory.outline.source_tree import Located, file_symbols, find_symbols
from claude_memory.pipeline.redact.secrets import redact
from claude_memory.recall.presenter import Presenter
from claude_memory.records.text import count_tokens
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements
from claude_memory.store.connection import Db

MAX_SYMBOLS = 500


@implements(OUTLINE)
async def outline(
    memory: Memory,
    caller: Caller,
    *,
    path: str | None = None,
    symbol: str | None = None,
    find: str | None = None,
) -> OutlineResult:
    require_extra("code")
    if (folder := caller.folder) is None:
        raise UsageError("an outline needs a project")
    await memory.refuse_excluded(caller)
    exclude, wait = memory.settings.capture.exclude, LONG_TIMEOUT_SECONDS
    if find:
        found = await in_folder(folder, find_symbols, folder, exclude, find, path, timeout=wait)
    elif path:
        found = await in_folder(folder, file_symbols, folder, exclude, path, timeout=wait)
    else:
        raise UsageError("give a path, or a name to find")
    if symbol and not (
        found := [hit for hit in found if symbol in (hit[1].name, hit[1].short_name)]
    ):
        raise UserError(f"there is no symbol {symbol} in {path or 'the project'}")
    view = await memory.view(caller)

    def read(db: Db) -> OutlineResult:
        presenter = Presenter(db, view, caller.is_agent)
        shown = presenter.fitting(
            _shaped(presenter, hit, bool(symbol)) for hit in found[:MAX_SYMBOLS]
        )
        result: OutlineResult = {"symbols": shown}
        if more := len(found) - len(shown):
            result["note"] = f"{more} more: narrow it with {presenter.option('find', 'NAME')}."
        return result

    return await memory.database.read(read)


def _shaped(presenter: Presenter, located: Located, with_text: bool) -> SymbolJson:
    path, symbol = located
    shaped: SymbolJson = {
        "path": path,
        "name": symbol.name,
        "kind": symbol.kind,
        "line": symbol.line,
        "end_line": symbol.end_line,
        "tokens": count_tokens(symbol.text),
    }
    if with_text:
        shaped["text"] = redact(symbol.text, by_person=False)
    if facts := facts_naming(presenter, symbol.short_name):
        shaped["facts"] = facts
    if commits := commits_naming(presenter, symbol.short_name):
        shaped["commits"] = commits
    return shaped
