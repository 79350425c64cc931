"""The result and handle for publishing snapshots."""

from typing import TypedDict

from claude_memory.contracts.operation import Operation


class PublishedFile(TypedDict):
    """A snapshot file, and what was done to it."""

    path: str
    status: str


class PublishResult(TypedDict):
    """The files that a snapshot was written to or removed from, and the facts that changed."""

    changed: bool
    files: list[PublishedFile]
    added: list[str]
    removed: list[str]


PUBLISH = Operation[PublishResult]("publish.publish")
