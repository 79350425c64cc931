"""The background task that sends notifications. With no URL set, that code is not loaded."""

import anyio

from claude_memory.notify import PROBLEM_GROUP
from claude_memory.records.times import until_tick
from claude_memory.service.context import Memory

CHECK_SECONDS = 300
SETTINGS_SECONDS = 10


async def notify_periodically(memory: Memory) -> None:
    notifier = None
    while True:
        settings = memory.settings.notify
        if settings.urls:
            from claude_memory.notify.notifier import Notifier

            notifier = notifier or Notifier(memory)
            await notifier.check()
        else:
            memory.problems.replace(PROBLEM_GROUP, [])
        with anyio.move_on_after(CHECK_SECONDS):
            while memory.settings.notify == settings:
                await anyio.sleep(until_tick(SETTINGS_SECONDS))
