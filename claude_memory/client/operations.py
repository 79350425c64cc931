"""Calls an operation in the running service.

The reply is JSON lines: `progress` every two seconds or sooner, then one `result` or `error`.
"""

import json
from collections.abc import Callable
from contextlib import closing
from typing import Any, cast

from claude_memory.client.wire import MAX_REQUEST_BYTES, NoServiceError, post, too_large
from claude_memory.contracts.operation import CallerFields, Operation, Result
from claude_memory.errors import UsageError, UserError

TIMEOUT_SECONDS = 10


def call_service(
    operation: Operation[Result],
    arguments: dict[str, Any] | None = None,
    caller: CallerFields | None = None,
    report: Callable[[int, int], None] = lambda done, total: None,
    timeout: float = TIMEOUT_SECONDS,
) -> Result:
    """Call an operation and return its result. Raises NoServiceError or UserError."""
    body = json.dumps({"arguments": arguments or {}, "caller": caller or {}}).encode()
    if len(body) > MAX_REQUEST_BYTES:
        raise UserError(too_large(len(body)))
    with closing(post(f"/operations/{operation}", body, {}, timeout)) as reply:
        while reply.status == 200 and (line := reply.line()).endswith(b"\n"):
            event = json.loads(line)
            if "result" in event:
                return cast(Result, event["result"])
            if "error" in event:
                raise (UsageError if event["usage"] else UserError)(event["error"])
            if event["progress"]:
                report(*event["progress"])
    raise NoServiceError("the service stopped before it had answered")
