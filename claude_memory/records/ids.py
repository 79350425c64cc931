"""Content-derived ids, so that a replay or a second machine arrives at the same ones."""

import re
from hashlib import blake2b

ID_BYTES = 8
SHORT_ID = 8
SHORT_TIMED_ID = 18

_RANDOM_ID = re.compile("[0-9a-f]{8}(?!-[0-9a-f]{4}-7)")


def derive_id(*parts: object) -> str:
    joined = "\x1f".join(map(str, parts)).encode(errors="surrogatepass")
    return blake2b(joined, digest_size=ID_BYTES).hexdigest()


def short_session_id(id: str) -> str:
    """An id that starts with its time, as Codex's and opencode's do, must be shown longer."""
    return id[: SHORT_ID if _RANDOM_ID.match(id) else SHORT_TIMED_ID]
