"""Remembers, from one hook event to the next, that the user has been told of a fault."""

import os

from claude_memory.paths import data_folder, open_private


def is_first_mention(fault: str) -> bool:
    """False too if it cannot be recorded, since it would then be said on every event."""
    try:
        os.close(open_private(_marker(fault), os.O_CREAT | os.O_EXCL | os.O_WRONLY))
    except OSError:
        return False
    return True


def forget_mention(fault: str) -> None:
    if os.path.exists(marker := _marker(fault)):
        os.unlink(marker)


def _marker(fault: str) -> str:
    return os.path.join(data_folder(), f"mentioned-{fault}")
