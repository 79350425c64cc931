"""The branch that a folder has checked out. Git's files are read directly: no child is run."""

import os
from contextlib import suppress

from claude_memory.instructions.disk import checkout_of, read_text


def branch_at(folder: str) -> str | None:
    if root := checkout_of(folder):
        git = os.path.join(root, ".git")
        with suppress(OSError):  # What cannot be read names no branch.
            if not os.path.isdir(git):
                git = os.path.join(root, read_text(git).removeprefix("gitdir:").strip())
            return read_text(f"{git}/HEAD").partition("refs/heads/")[2].strip() or None
    return None
