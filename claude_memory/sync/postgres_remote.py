"""The remote that keeps segments in PostgreSQL."""

from claude_memory.store import postgres, postgres_segments
from claude_memory.sync.segments import Segment


class PostgresRemote:
    """A `Remote` on one connection."""

    def __init__(self, url: str, password: str | None) -> None:
        self._db = postgres.connect(url, password)

    def prepare(self) -> None:
        postgres_segments.migrate(self._db)

    def segments(self) -> list[Segment]:
        return [Segment(*row) for row in postgres_segments.listing(self._db)]

    def get(self, segment: Segment) -> bytes:
        return postgres_segments.get(self._db, segment[:3])

    def add(self, segment: Segment, data: bytes) -> bool:
        return postgres_segments.add(self._db, segment[:3], data)

    def replace(self, segment: Segment, data: bytes) -> None:
        postgres_segments.replace(self._db, segment[:3], data)

    def delete(self, segment: Segment) -> None:
        postgres_segments.delete(self._db, segment[:3])

    def close(self) -> None:
        self._db.close()
