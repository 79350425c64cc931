"""Failures that a person can act on. Adapters show them as one line, with no traceback."""


class UserError(Exception):
    """The request cannot be met. The message names the cause and, where there is one, the fix."""


class UsageError(UserError):
    """An argument is wrong."""
