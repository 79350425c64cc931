"""The table of agents, and the spellings of their names."""

import pytest

from claude_memory.agents import AGENTS, canonical_name, name_of_client


@pytest.mark.parametrize("agent", AGENTS.values(), ids=AGENTS)
def test_no_spelling_of_an_agent_is_taken_by_another(agent):
    spellings = (agent.name.replace("_", "-"), agent.title, *agent.commands, *agent.aliases)
    assert {canonical_name(spelling) for spelling in spellings} == {agent.name}


def test_a_users_own_source_is_not_taken_for_the_agent_it_starts_with():
    assert canonical_name("codex-laptop") == "codex-laptop"


@pytest.mark.parametrize(
    ("client", "name"),
    [
        ("claude-code", "claude_code"),
        ("codex-mcp-client", "codex"),
        ("gemini-cli-mcp-client", "gemini"),
        ("Cursor", "cursor"),
        ("claude_code_plugin", "claude_code_plugin"),
        ("Other Editor", "other"),
    ],
)
def test_an_mcp_client_is_known_by_the_name_it_gives(client, name):
    assert name_of_client(client) == name
