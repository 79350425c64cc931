"""Translates an agent's own names for tools and arguments to those that `tool_calls.py` knows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from claude_memory.records.text import Json
from claude_memory.watchers.json_values import table, tables
from claude_memory.watchers.tool_calls import Call, describe


class ToolNames(NamedTuple):
    """One agent's names. They are kept apart since a name such as `exec` has several meanings."""

    tools: Mapping[str, str]
    """For each known tool, the agent's tools that do the same, separated by spaces."""
    arguments: Mapping[str, str] = {}
    """For each of the agent's arguments, the known one."""

    def describe(self, name: str, arguments: object, cwd: str) -> Call:
        """The call, which keeps the agent's name for the tool."""
        name, given = name or "tool", self._renamed(table(arguments))
        if "edits" in given:
            given["edits"] = [self._renamed(edit) for edit in tables(given["edits"])]
        known = next((known for known, own in self.tools.items() if name in own.split()), name)
        call = describe(known, given, cwd)
        return call._replace(tools=[replace(tool, name=name) for tool in call.tools])

    def _renamed(self, given: Json) -> Json:
        return {self.arguments.get(key, key): value for key, value in given.items()}
