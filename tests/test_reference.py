"""The manual's tables list exactly the commands, flags, MCP tools and settings that exist."""

import re
from dataclasses import fields
from pathlib import Path

import pytest
from typer.main import get_command

from claude_memory.cli.app import build_app
from claude_memory.mcp.tools import TOOLS
from claude_memory.records.predicates import PredicatePolicy
from claude_memory.settings import TABLES
from claude_memory.watchers.source_config import BUILT_IN_KEYS, MAPPED_KEYS

DOCS = Path(__file__).parents[1] / "docs"


def table_under(heading, page="reference.md"):
    """The rows of the first table after a heading, each as a list of cells."""
    section = re.split(rf"(?m)^#+ {re.escape(heading)}\n", (DOCS / page).read_text())[1]
    lines = re.search(r"(?m)(?:^\|.*\n)+", section)[0].splitlines()[2:]
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines]


def names_in(cell):
    """A cell's code spans, less placeholders, defaults, and the remarks in parentheses."""
    spans = re.findall(r"`([^`]+)`", re.sub(r" \([^)]*\)", "", cell))
    return {re.split(r" [A-Z\[=]", span)[0] for span in spans}


def commands(command, name="claude-memory"):
    """Each command that does something itself, by its name. `service` only holds others."""
    children = getattr(command, "commands", {})
    if not command.hidden and (not children or command.params):
        yield name.removeprefix("claude-memory "), command
    for child_name, child in children.items():
        yield from commands(child, f"{name} {child_name}")


def flags_of(command):
    options = [p for p in command.params if p.param_type_name == "option" and not p.hidden]
    return {flag for option in options for flag in (*option.opts, *option.secondary_opts)}


def actual_commands():
    return {name: flags_of(command) for name, command in commands(get_command(build_app()))}


def documented_commands():
    return {
        name: names_in(flags) | ({"--json"} if json_fields else set())
        for names, flags, _, json_fields in table_under("Commands")
        for name in names_in(names)
    }


def actual_tools():
    return {tool.name: set(tool.schema["properties"]) for tool in TOOLS}


def actual_settings():
    tables = {**TABLES, "predicates.NAME": PredicatePolicy}
    keys = {f"[{name}]": {field.name for field in fields(kind)} for name, kind in tables.items()}
    return keys | {"[[sources]]": set()}


def documented_under(heading):
    return {name: names_in(row[1]) for row in table_under(heading) for name in names_in(row[0])}


def entries(members_by_name):
    return {
        f"{name} {member}".strip()
        for name, members in members_by_name.items()
        for member in ("", *members)
    }


@pytest.fixture(params=["Commands", "MCP tools", "Settings"])
def heading(request):
    return request.param


@pytest.fixture
def actual(heading):
    listers = {"Commands": actual_commands, "MCP tools": actual_tools, "Settings": actual_settings}
    return entries(listers[heading]())


@pytest.fixture
def documented(heading):
    return entries(documented_commands() if heading == "Commands" else documented_under(heading))


def test_all_that_exists_is_in_the_reference(actual, documented, heading):
    missing = sorted(actual - documented)
    assert not missing, f"add these to the table under {heading} in docs/reference.md: {missing}"


def test_all_that_is_in_the_reference_exists(actual, documented, heading):
    gone = sorted(documented - actual)
    assert not gone, f"remove these from the table under {heading} in docs/reference.md: {gone}"


@pytest.mark.parametrize(
    ("section", "keys"),
    [("A built-in format in another folder", BUILT_IN_KEYS), ("Any JSON Lines log", MAPPED_KEYS)],
    ids=["built-in", "mapped"],
)
def test_the_manual_lists_exactly_the_keys_of_a_source_table(section, keys):
    rows = table_under(section, "sources.md")
    assert {name for row in rows for name in names_in(row[0])} == set(keys)


def test_every_top_level_command_has_examples_in_its_help():
    top_level = get_command(build_app()).commands
    assert [name for name, c in top_level.items() if "Examples" not in (c.epilog or "")] == []
