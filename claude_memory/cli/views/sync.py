"""Describes sync's devices to a person."""

from claude_memory.cli.output import dim, minute, plural, say
from claude_memory.contracts.sync import SyncStatus


def show_sync(status: SyncStatus) -> None:
    say(dim(f"{'Sync':9}"), status["remote"] or "off", hang=10)
    for device in status["devices"]:
        lag, is_own = device["lag"], device["this_device"]
        behind = (
            f"{plural(lag, 'change')} to send" if is_own else f"{plural(lag, 'segment')} to read"
        )
        sent = f"(last sent {minute(device['last_sent'])} UTC)" if device["last_sent"] else ""
        name = f"{device['name'] or device['id']}{', this device' if is_own else ''}:"
        say(name, behind if lag else "up to date", sent, indent=10)
