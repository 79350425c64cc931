"""Moves a chunk's future times into the past, since nothing was said after it was read."""

from dataclasses import replace

from claude_memory.records.times import Millis, in_order_before
from claude_memory.records.transcripts import Chunk, Entry, FileStat

FILE_TIME_LAG = 50
"""How far a file's time may lag behind the clock, in milliseconds."""
MIN_RECORD_BYTES = 100


def redate_chunk(chunk: Chunk, file: FileStat, now: Millis) -> tuple[Chunk, dict[Millis, Millis]]:
    """The chunk with its future entries dated just before the file was written, in their order.

    Also returns the new time for each old one, those of the rewinds too.
    """
    cursor = chunk.cursor
    bound = min(now, (cursor.signature or file).modified_ns // 1_000_000 + FILE_TIME_LAG)
    if not cursor.signature:  # Leave a millisecond for each record that is still to come.
        bound -= max(file.size - cursor.offset, 0) // MIN_RECORD_BYTES
    bounds = {rewind.at: bound for rewind in chunk.rewinds if rewind.at > now}
    for entry in reversed([*cursor.pending.values(), *chunk.entries]):
        if entry.at > now:
            bounds[entry.at] = bound
        elif not entry.time_guessed:  # The clock had been put right by then.
            bound = min(bound, entry.at - 1)
    if not (redated := in_order_before(bounds)):
        return chunk, redated

    def moved(entry: Entry) -> Entry:
        if (at := redated.get(entry.at)) is None:
            return entry
        earliest = None if entry.earliest is None else min(entry.earliest, at)
        return replace(entry, at=at, time_guessed=True, earliest=earliest, latest=None)

    cursor = replace(cursor, pending={key: moved(call) for key, call in cursor.pending.items()})
    return replace(chunk, cursor=cursor, entries=list(map(moved, chunk.entries))), redated
