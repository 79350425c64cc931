"""A clock that a test can move."""

from claude_memory.records.times import DAY, system_clock


class Clock:
    """Runs like the system's clock, ahead of it by all that `advance` has added."""

    def __init__(self):
        self._ahead = 0

    def __call__(self):
        return system_clock() + self._ahead

    def advance(self, *, days):
        self._ahead += round(days * DAY)
