"""The MCP schemas are written by hand, to save tokens. They must agree with the operations."""

import msgspec
import pytest

from claude_memory.mcp.tools import TOOLS
from claude_memory.service.dispatch import parameters_of

NOT_OFFERED = {
    "memory_store_extraction": {"version"},
    "memory_status": {"brief_in"},
    "memory_ask": {"follow_up"},
    "memory_recap": {"limit"},
}
ANY_OBJECT = {"title": "any value"}

each_tool = pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)


def accepted_by(parameter):
    """The JSON schemas of the kinds of value that a parameter takes."""
    schema = msgspec.json.schema(parameter.annotation, schema_hook=lambda _: ANY_OBJECT)
    return schema.get("anyOf", [schema])


def agrees(offered, accepted):
    if not accepted or accepted == ANY_OBJECT:  # The operation validates the value itself.
        return True
    if "enum" in accepted:  # Some tools name their usual choices in a description instead.
        choices = offered.get("enum") or offered["description"].split(", ")
        return offered["type"] == "string" and set(choices) <= set(accepted["enum"])
    if offered["type"] == accepted["type"] == "array":
        return agrees(offered["items"], accepted.get("items"))
    return offered["type"] == accepted["type"]


@each_tool
def test_a_tool_offers_the_arguments_of_its_operation(tool):
    expected = parameters_of(tool.operation).keys() - NOT_OFFERED.get(tool.name, set())
    assert set(tool.arguments) == expected


@each_tool
def test_a_tool_requires_what_its_operation_requires(tool):
    parameters = parameters_of(tool.operation).values()
    assert set(tool.required) == {p.name for p in parameters if p.default is p.empty}


@each_tool
def test_a_tool_offers_only_types_that_its_operation_accepts(tool):
    parameters = parameters_of(tool.operation)
    wrong = [
        name
        for name, offered in tool.arguments.items()
        if not any(agrees(offered, accepted) for accepted in accepted_by(parameters[name]))
    ]
    assert wrong == []
