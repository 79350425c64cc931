"""Finds the person's words in a prompt that a client stored with its slash command."""

import re

_COMMAND = re.compile(r"\s*/([a-z][\w:-]{0,60})(?:\s+|$)", re.I)
_CLIENT_COMMAND = re.compile(r"clear|compact|compress|help|model|new|reset|status|think|verbose")
"""These operate the client, so their arguments are not said to the agent."""


def without_command(typed: str) -> str:
    if not (command := _COMMAND.match(typed)):
        return typed
    return "" if _CLIENT_COMMAND.fullmatch(command[1]) else typed[command.end() :]
