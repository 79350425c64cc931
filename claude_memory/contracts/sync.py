"""Results and handles for sync between one person's machines."""

from typing import TypedDict

from claude_memory.contracts.operation import Operation


class SetupResult(TypedDict):
    """The remote, without a password. `key` is there only if it was just made."""

    remote: str
    joined: bool
    key: str | None


class ExchangeResult(TypedDict):
    """How many records one exchange sent and received."""

    sent: int
    received: int
    problems: list[str]


class DeviceStatus(TypedDict):
    """A device. Its lag is in changes to send if it is this one, and else in segments to read.

    This one's `id` is empty until its first exchange.
    """

    id: str
    name: str
    this_device: bool
    last_sent: str | None
    lag: int


class SyncStatus(TypedDict):
    """The remote, which is None while sync is off, and the devices as of the last exchange."""

    remote: str | None
    devices: list[DeviceStatus]
    problems: list[str]


SYNC_SETUP = Operation[SetupResult]("sync.setup")
SYNC = Operation[ExchangeResult]("sync.exchange")
SYNC_STATUS = Operation[SyncStatus]("sync.status")
SYNC_LEAVE = Operation[SyncStatus]("sync.leave")
