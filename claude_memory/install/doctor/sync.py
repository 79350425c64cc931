"""The check of sync: each device and its lag. Its problems come with those of `status`."""

from collections.abc import Iterator

from claude_memory.contracts.sync import SYNC_STATUS
from claude_memory.install.doctor.check import Check
from claude_memory.install.doctor.health import Call
from claude_memory.settings import Settings

FIX = "run `claude-memory sync`"


def devices(call: Call, settings: Settings) -> Iterator[Check]:
    for device in call(SYNC_STATUS)["devices"] if settings.sync_file.exists() else ():
        name = device["name"] or device["id"]
        if device["lag"]:
            unit = "changes to send" if device["this_device"] else "segments to read"
            yield Check("sync", "warn", f"{name}: {device['lag']} {unit}", FIX)
        elif not device["id"]:
            yield Check("sync", "warn", f"{name}: no exchange yet", FIX)
        else:
            yield Check("sync", "ok", f"{name}: up to date")
