"""Sends one notification through Apprise, in a child process.

Apprise is large and logs the URLs that it is given, which are secrets. A child keeps both out of
the service. It gets them on standard input, and prints only the places of those that failed.
"""

import json
import subprocess
import sys
from collections.abc import Sequence
from typing import NamedTuple

import anyio

from claude_memory.errors import UserError
from claude_memory.files.extras import require_extra

TIMEOUT_SECONDS = 60


class Notification(NamedTuple):
    """A title and a body, both plain text."""

    title: str
    body: str


async def send(urls: Sequence[str], notification: Notification) -> list[str]:
    """Returns a problem for each URL that did not take it, naming the URL by its place alone."""
    require_extra("notify")
    request = json.dumps([urls, *notification]).encode()
    try:
        with anyio.fail_after(TIMEOUT_SECONDS):
            done = await anyio.run_process([sys.executable, "-P", "-m", __name__], input=request)
    except TimeoutError:
        raise UserError(f"a notification was not sent within {TIMEOUT_SECONDS} s") from None
    except subprocess.CalledProcessError as error:
        raise UserError(f"Apprise ended with status {error.returncode}") from None
    return [f"URL {place} of notify.urls {fault}" for place, fault in json.loads(done.stdout)]


def _send_here(urls: Sequence[str], title: str, body: str) -> list[tuple[int, str]]:
    import apprise

    faults = []
    for place, url in enumerate(urls, 1):
        receiver = apprise.Apprise()
        if not receiver.add(url):
            faults.append((place, "is not one that Apprise can use here"))
        elif not receiver.notify(body=body, title=title, body_format=apprise.NotifyFormat.TEXT):
            faults.append((place, "could not be reached, or refused the notification"))
    return faults


if __name__ == "__main__":
    json.dump(_send_here(*json.load(sys.stdin)), sys.stdout)
