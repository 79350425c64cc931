"""Short labels that tell projects apart."""

from collections import Counter
from collections.abc import Iterable

from claude_memory.records.projects import Project


def labels_of(projects: Iterable[Project]) -> dict[int, str]:
    """Each project's name, with as many of its parent folders as make it unique. In their order."""
    parts = {p.id: p.root.strip("/").split("/") for p in projects if p.merged_into is None}
    endings = Counter(tuple(own[-n:]) for own in parts.values() for n in range(1, len(own) + 1))

    def label(own: list[str]) -> str:
        depth = next((n for n in range(1, len(own)) if endings[tuple(own[-n:])] == 1), len(own))
        name = own[-1] or "/"
        return name if depth == 1 else f"{name} ({'/'.join(own[-depth:-1])})"

    labels = {id: label(own) for id, own in parts.items()}
    return dict(sorted(labels.items(), key=lambda item: item[1].casefold()))
