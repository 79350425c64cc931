"""`Format`, which describes an agent's transcript files and names their parser.

To add an agent, subclass `Parser` in `formats/`, define a `FORMAT`, and list it in `builtin.py`.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from claude_memory.agents import Folder
from claude_memory.records.text import Json
from claude_memory.watchers.parser import Parser


class Clues(NamedTuple):
    """What a file's path says about its session, used when its records do not say it."""

    session: str
    folder: str = ""
    subagent: bool = False
    wait: bool = False
    """The folder is about to be known, so the file is left unread until it next changes."""


def named_by_file(path: str) -> Clues:
    return Clues(path.rpartition("/")[2].partition(".json")[0])


@dataclass(frozen=True)
class Format:
    """One agent's transcript format: where its files are, and the parser for them."""

    agent: str
    """The `source` of its messages."""
    parser: Callable[..., Parser]
    """Makes a parser from its notes, given as keywords."""
    subfolder: str = ""
    """Where the transcripts are, within the agent's own folder."""
    patterns: tuple[str, ...] = ()
    """Globs for the transcripts, below that."""
    clues: Callable[[str], Clues] = named_by_file
    """Given a file's path. It may look at the disk."""
    documents: bool = False
    """Whether a `.json` file is one object, as opposed to one on each line."""
    plain_text: Callable[[str], list[Json]] | None = None
    """Turns the text of a `.txt` transcript into records."""
    commands: tuple[str, ...] = ()
    """Globs for the user's saved commands, below the agent's settings folder."""
    other_roots: Callable[[], Mapping[str, Path]] = dict
    """Further folders of transcripts on this machine, each under a source's name."""
    name: str = ""
    """Of the format and its source, if the agent has several and this is not the first."""
    home: Folder | None = None
    """In place of the agent's own folder."""
    assemble: Callable[[str, Iterator[Json]], Iterator[Json]] | None = None
    """For a file that is only understood whole: makes what is fed from its path and records."""
    ignores: Callable[[str], bool] | None = None
    """Whether a file that the patterns match is a copy or a by-product. It may look at the disk."""
    unreadable: Callable[[Path], list[Path]] | None = None
    """Finds the conversations that exist only in a form that is not read, given a source's root."""
