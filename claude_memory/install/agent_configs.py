"""Each agent's configuration: its files, and the form of an MCP server and a hook in them."""

from dataclasses import replace

from claude_memory.agents import AGENTS, CLAUDE_CODE_STATE, application_folder, canonical_name
from claude_memory.errors import UsageError
from claude_memory.install.agent_config import HOOK_SECONDS, AgentConfig, ConfigFiles, HookSwitch
from claude_memory.records.text import Json

_CLINE_EXTENSION = application_folder("Code/User/globalStorage/saoudrizwan.claude-dev")


def agent_configs() -> list[AgentConfig]:
    return [
        _claude_code(),
        _codex(),
        _gemini(),
        _copilot(),
        _cursor(),
        _like_opencode("opencode"),
        _pi(),
        _plain("antigravity", "mcp_config.json", ".agents/mcp_config.json"),
        _copilot_chat(),
        _cline(),
        _plain("roo", "settings/mcp_settings.json", ".roo/mcp.json"),
        _like_opencode("kilo"),
        _plain("hermes", "config.yaml", table="mcp_servers"),
        _plain("openclaw", "openclaw.json", table="mcp.servers"),
        _plain("qwen", "settings.json", ".qwen/settings.json"),
        _plain("kiro", "settings/mcp.json", ".kiro/settings/mcp.json"),
    ]


def choose_agents(names: list[str]) -> list[AgentConfig]:
    """The agents with these names or, with no names, those that are installed."""
    agents = {agent.name: agent for agent in agent_configs()}
    wanted = dict.fromkeys(map(canonical_name, names))
    if unknown := [name for name in wanted if name not in agents]:
        raise UsageError(f"--agent takes {', '.join(agents)}, not {unknown[0]!r}")
    installed = (agent for agent in agents.values() if agent.is_installed())
    return [agents[name] for name in wanted] or list(installed)


def _claude_code() -> AgentConfig:
    return AgentConfig(
        agent=AGENTS["claude_code"],
        user_files=ConfigFiles(CLAUDE_CODE_STATE.path(), "settings.json"),
        project_files=ConfigFiles(".mcp.json", ".claude/settings.local.json"),
        table="mcpServers",
        shape=_typed_stdio_server,
        events=(
            "SessionStart",
            "UserPromptSubmit",
            "PostToolUse",
            "PostToolUseFailure",
            "Stop",
            "PreCompact",
            "SessionEnd",
            "Notification",
        ),
        hook_switch=HookSwitch(("disableAllHooks",), off=True),
    )


def _codex() -> AgentConfig:
    return AgentConfig(
        agent=AGENTS["codex"],
        user_files=ConfigFiles("config.toml", "hooks.json"),
        project_files=ConfigFiles(".codex/config.toml", ".codex/hooks.json"),
        table="mcp_servers",
        shape=_stdio_server,
        events=(
            "SessionStart",
            "UserPromptSubmit",
            "PostToolUse",
            "Stop",
            "PreCompact",
            "SessionEnd",
        ),
    )


def _gemini() -> AgentConfig:
    return AgentConfig(
        agent=AGENTS["gemini"],
        user_files=ConfigFiles("settings.json", "settings.json"),
        project_files=ConfigFiles(".gemini/settings.json", ".gemini/settings.json"),
        table="mcpServers",
        shape=_stdio_server,
        # Not PreCompress, which fires before every call to the model.
        events=("SessionStart", "BeforeAgent", "AfterTool", "AfterAgent", "SessionEnd"),
        hook_timeout=HOOK_SECONDS * 1000,
        hook_switch=HookSwitch(("hooksConfig", "enabled"), off=False),
    )


def _copilot() -> AgentConfig:
    return AgentConfig(
        agent=AGENTS["copilot"],
        user_files=ConfigFiles("mcp-config.json"),
        project_files=ConfigFiles(".github/mcp.json"),
        table="mcpServers",
        shape=lambda *parts: {"type": "local", **_stdio_server(*parts), "tools": ["*"]},
    )


def _cursor() -> AgentConfig:
    def shape(program: str, arguments: list[str], env: dict[str, str]) -> Json:
        # Cursor may start a server in the home folder, but it fills this variable in.
        here = ["--project", "${workspaceFolder}"]
        return _typed_stdio_server(program, [*arguments, *here], env)

    return AgentConfig(
        agent=AGENTS["cursor"],
        user_files=ConfigFiles("mcp.json"),
        project_files=ConfigFiles(".cursor/mcp.json"),
        table="mcpServers",
        shape=shape,
    )


def _like_opencode(name: str) -> AgentConfig:
    def shape(program: str, arguments: list[str], env: dict[str, str]) -> Json:
        return {"type": "local", "command": [program, *arguments], "environment": env}

    # It merges this file with the .jsonc beside it, so either will do.
    return AgentConfig(
        agent=AGENTS[name],
        user_files=ConfigFiles(f"{name}.json"),
        project_files=ConfigFiles(f"{name}.json"),
        table="mcp",
        shape=shape,
    )


def _pi() -> AgentConfig:
    # By default pi does not declare the tools, and the model would have to look for them.
    return replace(
        _plain("pi", "mcp.json", ".pi/mcp.json"),
        shape=lambda *parts: {**_stdio_server(*parts), "exposure": "direct"},
    )


def _copilot_chat() -> AgentConfig:
    return replace(
        _plain("copilot_chat", "mcp.json", ".vscode/mcp.json", table="servers"),
        shape=_typed_stdio_server,
    )


def _cline() -> AgentConfig:
    file = "settings/cline_mcp_settings.json"
    return replace(_plain("cline", f"data/{file}"), second_copy=(_CLINE_EXTENSION.path(), file))


def _plain(
    name: str, user_file: str, project_file: str = "", table: str = "mcpServers"
) -> AgentConfig:
    """An agent that takes the usual form of server entry, and none of our hooks."""
    return AgentConfig(
        agent=AGENTS[name],
        user_files=ConfigFiles(user_file),
        project_files=ConfigFiles(project_file),
        table=table,
        shape=_stdio_server,
    )


def _stdio_server(program: str, arguments: list[str], env: dict[str, str]) -> Json:
    return {"command": program, "args": arguments, "env": env}


def _typed_stdio_server(program: str, arguments: list[str], env: dict[str, str]) -> Json:
    return {"type": "stdio", **_stdio_server(program, arguments, env)}
