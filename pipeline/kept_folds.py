"""Keeps the latest folds in memory, so that a new claim need not fold all the others again.

Each refold stores a new random stamp along with the facts, and a kept state counts only while its
stamp is the stored one. So it ends with a rollback, a restore, or another process's write.
"""

import secrets
import threading

from claude_memory.pipeline.resolve.fold import FoldState
from claude_memory.store import state
from claude_memory.store.claims import Fold
from claude_memory.store.connection import Db

MAX_CLAIMS = 30_000
"""In all kept folds together. A claim takes about 3 kB."""
MAX_CLAIMS_AT_REST = 2_500

_kept: dict[Fold, tuple[str, FoldState]] = {}
"""With their stamps, the least recently changed first."""
_lock = threading.Lock()


def take(db: Db, fold: Fold) -> FoldState | None:
    """The state behind the fold's stored facts, if it is kept. After this call it no longer is."""
    stored = state.get(db, _stamp_name(fold))
    state.remove(db, _stamp_name(fold))
    with _lock:
        stamp, folded = _kept.pop(fold, (None, None))
    return folded if stamp == stored else None


def keep(db: Db, fold: Fold, folded: FoldState) -> None:
    """Keep the state from which the fold's facts have just been stored."""
    if len(folded) <= MAX_CLAIMS:
        state.put(db, _stamp_name(fold), stamp := secrets.token_hex(8))
        with _lock:
            _kept[fold] = stamp, folded
        trim(MAX_CLAIMS)


def trim(max_claims: int = MAX_CLAIMS_AT_REST) -> None:
    """Drop what does not fit in `max_claims`. The most recently changed folds come first."""
    room = max_claims
    with _lock:
        for fold, (_, folded) in reversed(list(_kept.items())):
            if len(folded) <= room:
                room -= len(folded)
            else:
                del _kept[fold]


def _stamp_name(fold: Fold) -> str:
    return f"stamp of {fold.project_id} {fold.family}"
