"""Nearest-neighbour search over embeddings: Hamming distance first, then exact cosines."""

from collections.abc import Sequence

import numpy as np

from claude_memory.recall.search.postings import Ranked, numbers
from claude_memory.records.projects import View
from claude_memory.store import vectors
from claude_memory.store.connection import Db
from claude_memory.store.vectors import Packed

_BITS_SET = np.array([byte.bit_count() for byte in range(256)], dtype=np.uint8)


def roughly_nearest(db: Db, view: View, embedding: Packed) -> Ranked:
    """Every `seq` that has an embedding, by the Hamming distance of its signs to the query's.

    Of two at one distance, the one that is stored first comes first.
    """
    listed, signs = vectors.all_signs(db, view, embedding)
    wanted = np.frombuffer(embedding.signs, np.uint8)
    differing = _BITS_SET[np.frombuffer(signs, np.uint8).reshape(-1, len(wanted)) ^ wanted]
    distances = differing.sum(axis=1, dtype=np.uint16)
    return Ranked(numbers(listed), distances + np.linspace(0, 1, len(distances), endpoint=False))


def cosines(db: Db, seqs: Sequence[int], embedding: Packed) -> dict[int, float]:
    """The cosine between the query's embedding and that of each of `seqs` that has one."""
    stored = vectors.of_messages(db, seqs, embedding)
    joined = np.frombuffer(b"".join([embedding.vector, *stored.values()]), np.int8)
    rows = joined.reshape(len(stored) + 1, -1).astype(np.float32)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1)
    return dict(zip(stored, (rows[1:] * rows[0]).sum(axis=1).tolist(), strict=True))
