"""Authentication and security headers for the loopback port.

Browsers send a host's cookies to all of its ports, so any local server could collect ours. The
cookie therefore opens only the page's own files. Data needs the token as a bearer header.
"""

import hmac
import re
from collections.abc import Callable

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE_SECONDS = 365 * 24 * 3600

_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_NO_TOKEN = (
    "This needs the token. Run `claude-memory ui` and open the address that it prints,\n"
    "or send the token as the header `Authorization: Bearer TOKEN`.\n"
)


class Guard:
    """ASGI middleware that refuses unauthorised requests, and adds security headers to replies."""

    def __init__(
        self, app: ASGIApp, token: Callable[[], str], note_use: Callable[[], None]
    ) -> None:
        self._app = app
        self._token = token
        self._note_use = note_use

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "http":
            app = self._refusal(HTTPConnection(scope)) or self._app
            await app(scope, receive, send_guarded)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        host = _LOOPBACK.fullmatch(request.headers.get("host", ""))
        if host is None:
            return PlainTextResponse("The Host must be 127.0.0.1 or localhost.\n", 421)
        if not all(_is_own(origin, host[1]) for origin in request.headers.getlist("origin")):
            return PlainTextResponse("Pages from other origins are refused.\n", 403)
        if request.scope["path"] == "/health":
            return None
        if not _is_admitted(request, self._token()):
            return PlainTextResponse(_NO_TOKEN, 401, {"WWW-Authenticate": "Bearer"})
        self._note_use()
        return None


def admit_to_files(request: HTTPConnection, response: Response, token: str) -> None:
    response.set_cookie(_cookie_name(request), _files_key(token), COOKIE_SECONDS, httponly=True)


def _is_own(origin: str, port: str | None) -> bool:
    """`port` is the Host's, which a tunnel makes different from the socket's."""
    scheme, _, host = origin.partition("://")
    match = _LOOPBACK.fullmatch(host)
    return scheme == "http" and match is not None and match[1] == port


def _is_admitted(request: HTTPConnection, token: str) -> bool:
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return _same(bearer.strip(), token)
    path: str = request.scope["path"]
    if path == "/" and "token" in request.query_params:
        return _same(request.query_params["token"], token)
    is_file = path == "/" or path.startswith("/static/")
    return is_file and _same(request.cookies.get(_cookie_name(request), ""), _files_key(token))


def _cookie_name(request: HTTPConnection) -> str:
    """Each profile has a port and a token of its own."""
    return f"claude-memory-{request.headers['host'].rpartition(':')[2]}"


def _files_key(token: str) -> str:
    return hmac.new(token.encode(), b"files", "sha256").hexdigest()


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
