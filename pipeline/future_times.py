"""Redates what a transcript says was said in the future. Nothing was said after it was read."""

from claude_memory.records.times import Millis, in_order_before
from claude_memory.records.transcripts import Chunk, FileStat

FILE_TIME_LAG = 50
"""How far a file's time may lag behind the clock, in milliseconds."""
MIN_RECORD_BYTES = 100


def redate_reading(reading: Chunk, file: FileStat, now: Millis) -> dict[Millis, Millis]:
    """Move entries from the future to just before their file was written, keeping their order.

    Returns the new time for each old one, those of the rewinds too.
    """
    entries = [*reading.cursor.pending.values(), *reading.entries]
    bound = min(now, (reading.cursor.signature or file).modified_ns // 1_000_000 + FILE_TIME_LAG)
    if not reading.cursor.signature:  # Leave a millisecond for each record that is still to come.
        bound -= max(file.size - reading.cursor.offset, 0) // MIN_RECORD_BYTES
    bounds = {rewind.at: bound for rewind in reading.rewinds if rewind.at > now}
    for entry in reversed(entries):
        if entry.at > now:
            bounds[entry.at] = bound
        elif not entry.time_guessed:  # The clock had been put right by then.
            bound = min(bound, entry.at - 1)
    redated = in_order_before(bounds)
    for entry in entries:
        if entry.at in redated:
            entry.at, entry.time_guessed, entry.latest = redated[entry.at], True, None
            entry.earliest = None if entry.earliest is None else min(entry.earliest, entry.at)
    return redated
