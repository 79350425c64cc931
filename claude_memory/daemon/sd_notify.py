"""Tells systemd that the service is ready and alive. Under anything else it does nothing."""

import os
import socket

import anyio


def notify(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(state.encode(), "\0" + address[1:] if address[0] == "@" else address)


async def report_health() -> None:
    notify("READY=1")
    period = os.environ.get("WATCHDOG_USEC", "")
    while period.isdecimal() and int(period):
        notify("WATCHDOG=1")
        await anyio.sleep(int(period) / 1e6 / 3)
