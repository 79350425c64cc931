"""Describes sync's devices to a person."""

from claude_memory.cli.output import dim, minute, plural, say
from claude_memory.contracts.sync import DeviceStatus, SyncStatus
from claude_memory.records.ids import SHORT_ID


def show_sync(status: SyncStatus) -> None:
    say(dim(f"{'Sync':9}"), status["remote"] or "off", hang=10)
    for device in status["devices"]:
        which = "this device" if device["this_device"] else device["id"][:SHORT_ID]
        sent = f"(last sent {minute(device['last_sent'])} UTC)" if device["last_sent"] else ""
        say(f"{device['name'] or 'unknown'}, {which}:", _standing(device), sent, indent=10)


def _standing(device: DeviceStatus) -> str:
    if not (lag := device["lag"]):
        return "up to date" if device["id"] else "no exchange yet"
    if device["this_device"]:
        return f"{plural(lag, 'change')} to send"
    return f"{plural(lag, 'segment')} to read"
