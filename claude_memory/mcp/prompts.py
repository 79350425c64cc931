"""The MCP prompt `learn`, which is the `memory-learn` skill for clients that have no skills."""

import mcp_types as types
from mcp.shared.exceptions import MCPError

from claude_memory.files.bundled import bundled_folder
from claude_memory.recall.brief.envelope import wrap

LEARN = types.Prompt(
    name="learn", description="Learn this project's rules and lessons from its past conversations"
)


async def list_prompts(context: object, params: object) -> types.ListPromptsResult:
    return types.ListPromptsResult(prompts=[LEARN])


async def get_prompt(
    context: object, params: types.GetPromptRequestParams
) -> types.GetPromptResult:
    if params.name != LEARN.name:
        raise MCPError(types.INVALID_PARAMS, f"the only prompt is {LEARN.name}")
    skill = (bundled_folder("plugin") / "skills/memory-learn/SKILL.md").read_text("utf-8")
    # Some clients record a prompt as the person's turn. Capture drops what is wrapped.
    steps = types.TextContent(text=wrap(skill.rpartition("---\n")[2].strip()))
    return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=steps)])
