"""One JSON request to a model's server, and what its failures mean."""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx2
import orjson

from claude_memory.pipeline.llm.backend import (
    BusyError,
    DeclinedError,
    LlmError,
    RefusedError,
    UnusableError,
    account_fault,
    error_for_status,
)
from claude_memory.records.text import Json

MAX_BODY = 2_000_000

_LOOPBACK = re.compile(r"localhost|127\.[\d.]+|::1")
# OpenRouter's moderation answers 403, and Azure's 400.
_FLAGGED = re.compile(rb"flagged_input|was flagged|content_filter")


class RejectedError(UnusableError):
    """The server does not take the request in this form."""

    def __init__(self, problem: str, body: bytes) -> None:
        super().__init__(problem)
        self._body = body

    def mentions(self, parameter: str) -> bool:
        return parameter.encode() in self._body


class Endpoint:
    """The URL of a model's HTTP API, to which JSON is posted."""

    def __init__(self, base_url: str, route: str, headers: dict[str, str]) -> None:
        self._url = _address(base_url, route)
        self._headers = {"content-type": "application/json", **headers}
        self._host = self._url.netloc.decode()

    async def post(self, body: Json) -> Json:
        try:
            response, content = await self._exchange(orjson.dumps(body))
        except (httpx2.ConnectError, httpx2.ProxyError) as error:
            raise BusyError(f"cannot connect to {self._host}") from error
        except httpx2.HTTPError as error:
            raise BusyError(f"the connection to {self._host} broke", tokens=None) from error
        if not response.is_success:
            raise self._failure(response.status_code, response.headers, content)
        with suppress(orjson.JSONDecodeError):
            if isinstance(document := orjson.loads(content), dict):
                if status := _late_failure(document):
                    raise self._failure(status, response.headers, content)
                return document
        raise UnusableError(f"{self._host} did not answer in JSON", tokens=None)

    async def _exchange(self, body: bytes) -> tuple[httpx2.Response, bytes]:
        content = bytearray()
        async with (
            self._client() as client,
            client.stream("POST", self._url, content=body, headers=self._headers) as response,
        ):
            async for piece in response.aiter_bytes():
                content += piece
                if len(content) > MAX_BODY:
                    raise UnusableError(f"{self._host} answered at too great length", tokens=None)
        return response, bytes(content)

    def _client(self) -> httpx2.AsyncClient:
        """Talk that is meant for this machine never goes through a proxy."""
        try:
            remote = not _LOOPBACK.fullmatch(self._url.host)
            return httpx2.AsyncClient(timeout=None, trust_env=remote)
        except (ImportError, OSError, ValueError) as error:
            raise RefusedError("the proxy or certificate variables cannot be used") from error

    def _failure(self, status: int, headers: httpx2.Headers, body: bytes) -> LlmError:
        # First, since this reply quotes the text that was sent, which could say anything.
        if status in (400, 403) and _FLAGGED.search(body):
            return DeclinedError(f"{self._host}'s moderation declined the text")
        if status < 500 and (fault := account_fault(body.decode(errors="replace"), self._host)):
            return fault
        error = error_for_status(status, self._host)
        if status == 402 and "retry-after" in headers:
            error = BusyError(f"{self._host} has no credit free until other requests have ended")
        if status in (400, 422):
            return RejectedError(str(error), body)
        if isinstance(error, BusyError):
            error.retry_after_seconds = _seconds_until(headers.get("retry-after", ""))
        return error


def _late_failure(document: Json) -> int | None:
    """The status of a failure inside a successful response, which is how OpenRouter reports one."""
    match document:
        case {"error": dict(error)} | {"choices": [{"error": dict(error)}, *_]}:
            return error["code"] if isinstance(error.get("code"), int) else 502
    return None


def _address(base_url: str, route: str) -> httpx2.URL:
    with suppress(httpx2.InvalidURL):
        url = httpx2.URL(base_url.strip())
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16:
            path = url.path.rstrip("/").removesuffix(route)
            return url.copy_with(path=(path or "/v1") + route)
    raise RefusedError("model.base_url must be an address such as http://127.0.0.1:11434/v1")


def _seconds_until(retry_after: str) -> float:
    """The header holds seconds or a date. Anything else says nothing."""
    if re.fullmatch(r"\d{1,9}(\.\d+)?", retry_after):
        return float(retry_after)
    try:
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    except ValueError:
        return 0
