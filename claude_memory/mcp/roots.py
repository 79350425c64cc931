"""Finds an HTTP client's project from its roots, when it sends no header to name one.

Before protocol 2026-07-28 the server asks in the middle of a request. Since then it answers that
input is required, and the client repeats the request with its roots.
"""

import logging
from typing import Any
from urllib.parse import unquote, urlsplit

import mcp_types as types
from mcp import MCPError
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.shared.message import ServerMessageMetadata
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from claude_memory.client.wire import FOLDER_HEADER
from claude_memory.files.folder_access import in_folder
from claude_memory.log import Event, log
from claude_memory.projects.locate import is_gone

Context = ServerRequestContext[Any, Any]

TIMEOUT_SECONDS = 3


async def ask_for_roots(ctx: Context, call_next: CallNext) -> HandlerResult:
    """Middleware, for clients of 2026-07-28."""
    if _may_ask(ctx) and _is_modern(ctx) and _input_responses(ctx) is None:
        return types.InputRequiredResult(input_requests={"roots": types.ListRootsRequest()})
    return await call_next(ctx)


async def folder_from_roots(ctx: Context) -> str | None:
    """The first root that is a folder on this machine."""
    if not _may_ask(ctx):
        return None
    try:
        roots = (await _listed_roots(ctx)).roots
    except (MCPError, ValidationError) as error:
        cause = f"an MCP client did not list its roots ({type(error).__name__})"
        log(Event.OPERATION_FAILED, logging.WARNING, cause=cause)
        return None
    paths = (unquote(urlsplit(str(root.uri)).path, errors="surrogateescape") for root in roots)
    for path in paths:
        if not await in_folder(path, is_gone, path):
            return path
    return None


async def _listed_roots(ctx: Context) -> types.ListRootsResult:
    if _is_modern(ctx):
        return types.ListRootsResult.model_validate((_input_responses(ctx) or {}).get("roots"))
    return await ctx.session.send_request(
        types.ListRootsRequest(),
        types.ListRootsResult,
        TIMEOUT_SECONDS,
        ServerMessageMetadata(related_request_id=ctx.request_id),
    )


def _may_ask(ctx: Context) -> bool:
    capabilities = ctx.session.client_capabilities
    return (
        ctx.method == "tools/call"
        and capabilities is not None
        and capabilities.roots is not None
        and not (ctx.request and ctx.request.headers.get(FOLDER_HEADER))
    )


def _is_modern(ctx: Context) -> bool:
    return ctx.protocol_version in MODERN_PROTOCOL_VERSIONS


def _input_responses(ctx: Context) -> dict[str, object] | None:
    given = (ctx.params or {}).get("inputResponses")
    return given if isinstance(given, dict) else None
