"""Decides which of a device's segments to join, and joins their batches."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from claude_memory.sync.segments import (
    MAX_BATCH_CHANGES,
    MAX_BATCH_CHARS,
    Batch,
    Content,
    Segment,
    in_export_order,
    unpacked,
)

MIN_SEGMENTS = 32
MAX_BYTES = 512 * 1024
NEWEST_SPARED = 8
"""So that a device which is nearly up to date need not read a large segment for one turn."""
_BULK = ("message", "claim", "tombstone")


def runs(own: Sequence[Segment]) -> list[list[Segment]]:
    """The runs of consecutive segments that are each to become one."""
    found: list[list[Segment]] = [[]]
    for segment in sorted(own)[:-NEWEST_SPARED]:
        run = found[-1]
        too_large = sum(s.size for s in run) + segment.size > MAX_BYTES
        if run and (too_large or segment.first != run[-1].last + 1):
            found.append([])
        found[-1].append(segment)
    # No later segment can join a run but the last, so those need not wait.
    closed = [run for run in found[:-1] if len(run) > 1]
    return closed + [run for run in found[-1:] if len(run) >= MIN_SEGMENTS]


def leftovers(own: Sequence[Segment]) -> dict[Segment, list[Segment]]:
    """Each compacted segment whose parts are still there, as after a crash, with those parts."""
    found: dict[Segment, list[Segment]] = {}
    whole = None
    for segment in in_reading_order(own):
        if whole and segment.last <= whole.last:
            found.setdefault(whole, []).append(segment)
        else:
            whole = segment
    return found


def gaps(own: Sequence[Segment]) -> Iterator[Segment]:
    """The numbers before the last that no segment stands for."""
    reached = 0
    for segment in in_reading_order(own):
        if segment.first > reached + 1:
            yield Segment(segment.device, reached + 1, segment.first - 1)
        reached = max(reached, segment.last)


def in_reading_order(segments: Iterable[Segment]) -> list[Segment]:
    return sorted(segments, key=lambda s: (s.device, s.first, -s.last, s.copy))


def joined(parts: Mapping[Segment, Content]) -> list[bytes]:
    """Their batches as fewer, which give the same result when they are merged in order."""
    packed: list[bytes] = []
    run: list[Batch] = []
    for segment, content in parts.items():
        for data in content.batches:
            batch = unpacked(data, segment)
            if run and not _may_follow(run, batch):
                packed.append(_as_one(run))
                run = []
            run.append(batch)
    return [*packed, _as_one(run)] if run else packed


def _as_one(run: list[Batch]) -> bytes:
    lines = in_export_order([line for batch in run for line in batch.lines])
    return Batch(lines, [id for batch in run for id in batch.read], run[0].rules).packed()


def _may_follow(run: list[Batch], batch: Batch) -> bool:
    """Not if it rewrites a project or a message: within one batch, versions have no order."""
    both = [line for one in (*run, batch) for line in one.lines if line["type"] in _BULK]
    ids = [line["id"] for line in both if line["type"] == "message"]
    return (
        batch.rules == run[0].rules
        and _projects(run[-1]) <= _projects(batch)
        and len(set(ids)) == len(ids)
        and len(both) <= MAX_BATCH_CHANGES
        and sum(len(line.get("text", "")) for line in both) <= MAX_BATCH_CHARS
    )


def _projects(batch: Batch) -> set[str]:
    return {line["key"] for line in batch.lines if line["type"] == "project"}
