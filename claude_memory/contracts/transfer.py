"""The result and handle for importing."""

from typing import TypedDict

from claude_memory.contracts.operation import Operation


class ImportResult(TypedDict):
    """What an import found, added and skipped, or in a dry run would."""

    dry_run: bool
    format: str
    found: dict[str, int]
    messages: int
    facts: int
    facts_by_status: dict[str, int]
    erased: int
    skipped: dict[str, int]
    projects: list[str]
    unmatched_projects: list[str]
    problems: list[str]


IMPORT = Operation[ImportResult]("transfer.run_import")
