"""Remembers, from one hook event to the next, that the user has been told of a fault."""

import os

from claude_memory.paths import data_folder, open_private


def is_first_mention(fault: str) -> bool:
    """Whether a warning is new. False if that cannot be recorded, lest every event repeat it."""
    try:
        os.close(open_private(_marker(fault), os.O_CREAT | os.O_EXCL | os.O_WRONLY))
    except OSError:
        return False
    return True


def was_mentioned(fault: str) -> bool:
    return os.path.exists(_marker(fault))


def forget_mention(fault: str) -> None:
    if was_mentioned(fault):
        os.unlink(_marker(fault))


def _marker(fault: str) -> str:
    return os.path.join(data_folder(), f"mentioned-{fault}")
