"""Terminal views that `init` and `uninstall` share."""

from collections.abc import Iterable

from claude_memory.cli.output import dim, say, tilde
from claude_memory.install.connect import FileChange


def show_changes(changes: Iterable[FileChange]) -> None:
    for path, labels in changes:
        events = [label.removesuffix(" hook") for label in labels if label.endswith(" hook")]
        others = [label for label in labels if not label.endswith(" hook")]
        hooks = [f"hooks ({', '.join(events)})"] if events else []
        say(f"{tilde(path)}:", dim(", ".join(others + hooks)), indent=2, hang=2)
