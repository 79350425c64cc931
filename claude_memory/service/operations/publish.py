"""The operation that writes facts into an instruction file, which agents load by themselves."""

from claude_memory.contracts.publish import PUBLISH, PublishResult
from claude_memory.errors import UsageError
from claude_memory.instructions.snapshot_files import Granularity, Mode, Publication
from claude_memory.instructions.targets import Target
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import implements
from claude_memory.service.publish import publish_snapshot, published_facts, withdraw_snapshot


@implements(PUBLISH)
async def publish(
    memory: Memory,
    caller: Caller,
    *,
    mode: Mode = "shared",
    target: Target = "claude",
    granularity: Granularity = "repo",
    since: str | None = None,
    add_import: bool = False,
    remove: bool = False,
) -> PublishResult:
    """Write the project's snapshot, or with `remove` take it out again."""
    if caller.folder is None:
        raise UsageError("a snapshot belongs to one project: name its folder")
    publication = Publication(
        target=target, mode=mode, granularity=granularity, since=since, add_import=add_import
    )
    act = withdraw_snapshot if remove else publish_snapshot
    before = await published_facts(caller.folder, publication)
    outcomes = await act(memory, caller.folder, publication)
    after = await published_facts(caller.folder, publication)
    return {
        "changed": any(outcome != "unchanged" for outcome in outcomes.values()),
        "files": [{"path": path, "status": outcome} for path, outcome in outcomes.items()],
        "added": sorted(after - before),
        "removed": sorted(before - after),
    }
