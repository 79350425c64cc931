"""The MCP server, on the official SDK. It keeps no state: each request names its project."""

import logging
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any, TypeAlias
from urllib.parse import unquote

import mcp_types as types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError
from starlette.types import ASGIApp

from claude_memory import __version__
from claude_memory.client.wire import (
    AGENT_HEADER,
    FOLDER_HEADER,
    PAUSED_HEADER,
    REQUEST_HEADER,
    SESSION_HEADER,
)
from claude_memory.delivery.channels import TOOLS_ONLY
from claude_memory.errors import UserError
from claude_memory.log import Event, describe_error, log
from claude_memory.mcp.prompts import get_prompt, list_prompts
from claude_memory.mcp.results import bounded, shortened
from claude_memory.mcp.tools import ALL_PROJECTS, TOOLS, McpTool
from claude_memory.records.ids import derive_id
from claude_memory.records.text import storable
from claude_memory.service.context import Caller, Memory
from claude_memory.service.dispatch import perform

Context: TypeAlias = ServerRequestContext[Any, Any]
FolderFinder: TypeAlias = Callable[[Context], Awaitable[str | None]]

GREETINGS = ("initialize", "server/discover")
NO_PROJECT = (
    f"Only global facts are in reach. Name the project's folder in the {FOLDER_HEADER} header, "
    "or offer it as a root."
)

_BY_NAME = {tool.name: tool for tool in TOOLS}


def build_server(memory: Memory, folder_of: FolderFinder | None = None) -> Server[Any]:
    """`folder_of` is asked for the project of a tool call that has no header for it."""

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        allowed = memory.settings.search.all_projects
        listed = (tool for tool in TOOLS if tool.is_listed(memory.settings))
        tools = [tool.with_all_projects() if allowed else tool for tool in listed]
        return types.ListToolsResult(tools=[_listed(tool) for tool in tools])

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        tool = _tool_named(params.name)
        try:
            folder = _header(context, FOLDER_HEADER) or (folder_of and await folder_of(context))
            text, failed = await _call(memory, _caller(context, folder), tool, params), False
        except Exception as error:
            text, failed = shortened(storable(describe_error(error))), True
            if not isinstance(error, UserError):
                log(Event.OPERATION_FAILED, logging.ERROR, cause=text)
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

    async def add_instructions(ctx: Context, call_next: CallNext) -> HandlerResult:
        result = await call_next(ctx)
        if ctx.method in GREETINGS and isinstance(result, dict):
            return result | {"instructions": await _instructions(memory, ctx)}
        return result

    server: Server[Any] = Server(
        "claude-memory",
        version=__version__,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )
    server.middleware[:] = [add_instructions]
    return server


@asynccontextmanager
async def stateless_app(memory: Memory) -> AsyncIterator[ASGIApp]:
    server = build_server(memory)
    app = server.streamable_http_app(stateless_http=True, json_response=True)
    async with server.session_manager.run():
        yield app


def _tool_named(name: str) -> McpTool:
    if tool := _BY_NAME.get(name.replace(".", "_", 1)):
        return tool
    reason = f"{name} is not a tool: use {', '.join(_BY_NAME)}"
    raise MCPError(types.INVALID_PARAMS, shortened(storable(reason)))


async def _call(
    memory: Memory, caller: Caller, tool: McpTool, params: types.CallToolRequestParams
) -> str:
    arguments = dict(params.arguments or {})
    if tool.spans_projects:
        caller = _widened(memory, caller, arguments.pop(ALL_PROJECTS, None))
    result = dict(await perform(memory, caller, tool.operation, arguments))
    if caller.folder is None and not caller.all_projects:
        result["note"] = NO_PROJECT
    return bounded(result, tool.for_more)


def _widened(memory: Memory, caller: Caller, all_projects: object) -> Caller:
    if not isinstance(all_projects, bool | None):
        raise UserError(f"{ALL_PROJECTS} must be true or false")
    if all_projects and not memory.settings.search.all_projects:
        raise UserError(
            "Other projects are closed to agents. The user can allow it by setting "
            f"all_projects = true under [search] in {memory.settings.config_file}"
        )
    return replace(caller, all_projects=bool(all_projects))


async def _instructions(memory: Memory, context: Context) -> str:
    from claude_memory.delivery.session_start import instructions_for

    params = context.params or {}
    client = params.get("clientInfo") or (params.get("_meta") or {}).get(
        "io.modelcontextprotocol/clientInfo", {}
    )
    agent = _header(context, AGENT_HEADER) or client.get("name")
    try:
        caller = _caller(context, _header(context, FOLDER_HEADER))
        # pi drops the instructions. Our extension asks for them again, under another name.
        is_probe = client.get("name") in ("doctor", "pi") or agent in TOOLS_ONLY
        return await instructions_for(memory, caller, agent, is_probe=is_probe)
    except UserError as error:
        return storable(f"The memory cannot be read: {error}")


def _caller(context: Context, folder: str | None) -> Caller:
    if folder and not os.path.isabs(folder := os.path.expanduser(folder)):
        raise UserError(f"{FOLDER_HEADER} must be an absolute path")
    key = _header(context, REQUEST_HEADER) or os.urandom(16).hex()
    return Caller(
        folder=folder or None,
        is_agent=True,
        request_id=derive_id(key, context.params),
        session_id=_header(context, SESSION_HEADER),
        started_paused=bool(_header(context, PAUSED_HEADER)),
    )


def _header(context: Context, name: str) -> str | None:
    value = context.request.headers.get(name) if context.request else None
    return (
        unquote(value.encode("latin-1").decode(errors="replace"), errors="surrogateescape")
        if value
        else None
    )


def _listed(tool: McpTool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.schema,
        annotations=types.ToolAnnotations(
            read_only_hint=not tool.writes,
            destructive_hint=tool.destroys if tool.writes else None,
            open_world_hint=False,
        ),
    )
