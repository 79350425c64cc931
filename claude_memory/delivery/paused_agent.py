"""What the hook does for an agent that was started with `CLAUDE_MEMORY_PAUSE` set."""

from pathlib import Path

from claude_memory.delivery.hook_events import parse_event
from claude_memory.paths import data_folder
from claude_memory.records.times import now
from claude_memory.store import session_pauses

_FRESH_SOURCES = ("startup", "clear")


def pause_session_of(body: bytes) -> None:
    """Pause the event's session: a new one whole, and one with a past from now on."""
    if (event := parse_event(body)) and event.session_id:
        since = 0 if event.source in _FRESH_SOURCES else now()
        session_pauses.start(Path(data_folder()), event.session_id, since)
