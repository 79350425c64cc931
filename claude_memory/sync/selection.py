"""What the settings leave out of sync, in both directions."""

from claude_memory.projects.locate import locate
from claude_memory.records.text import Json
from claude_memory.settings import Settings
from claude_memory.store.sync_state import Checkpoint
from claude_memory.sync.segments import Batch
from claude_memory.transfer.project_matching import excluded_places


def without_talk(settings: Settings, lines: list[Json]) -> list[Json]:
    talk = ("message", "title") if settings.sync.facts_only else ()
    return [line for line in lines if line["type"] not in talk]


def excluded_folders(settings: Settings) -> tuple[str, ...]:
    return settings.capture.exclude + settings.sync.exclude


def note_left_out(checkpoint: Checkpoint, settings: Settings) -> None:
    """Call it for each batch: settings can change, and change back, within one exchange."""
    checkpoint.facts_only |= settings.sync.facts_only
    checkpoint.excluded = checkpoint.excluded.union(excluded_folders(settings))


def excluded_there(settings: Settings, batch: Batch, home: str) -> tuple[str, ...]:
    """The patterns, and what they mean on the device that wrote `batch`. This reads the disk.

    That is the same folders in its home, and its clones of the checkouts that are excluded here.
    """
    patterns = excluded_folders(settings)
    origins = {locate(place.root).origin for place in excluded_places(patterns)} - {None}
    clones = {
        line["root"]
        for line in batch.lines
        if line["type"] == "project" and line["origin"] in origins
    }
    in_home = (home + pattern[1:] for pattern in patterns if pattern.startswith("~/"))
    return (*patterns, *in_home, *sorted(clones))
