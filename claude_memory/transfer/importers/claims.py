"""Claims from what another tool, or a file, has noted."""

from dataclasses import replace

from claude_memory.records.claims import By, Claim, Origin, Scope, Statement, Trust
from claude_memory.records.model_json import MAX_TEXT
from claude_memory.records.projects import GLOBAL
from claude_memory.records.times import Millis
from claude_memory.transfer.merge import Merge
from claude_memory.transfer.report import SkipReason


def is_usable(merge: Merge, text: str) -> bool:
    """Whether it can be a fact. If not, it is reported as skipped."""
    if len(text) > MAX_TEXT:
        merge.skip(SkipReason.TOO_LONG)
    elif not any(map(str.isalnum, text)):
        merge.skip(SkipReason.EMPTY)
    else:
        return True
    return False


def imported_claim(id: str, said: Statement, project_id: int, at: Millis, now: Millis) -> Claim:
    """Agents write these notes, so none of them may displace what a person has typed.

    The project decides the scope, whatever the words say.
    """
    return Claim(
        id=id,
        project_id=project_id,
        statement=replace(said, scope=Scope.GLOBAL if project_id == GLOBAL else Scope.PROJECT),
        by=By.IMPORT,
        trust=Trust.PROSE if said.proposed else Trust.AGENT,
        origin=Origin.IMPORT,
        said_at=min(at, now),
        learned_at=now,
    )
