"""Ids derive from content, so a replay or a second machine arrives at the same ones."""

from hashlib import blake2b

ID_BYTES = 8


def derive_id(*parts: object) -> str:
    joined = "\x1f".join(map(str, parts)).encode(errors="surrogatepass")
    return blake2b(joined, digest_size=ID_BYTES).hexdigest()
