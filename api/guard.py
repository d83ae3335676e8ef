"""What every request passes before a route sees it: Host and Origin, load, its token, and the size of its body."""

import asyncio
import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from redisnav.config.settings import Settings
from redisnav.errors import RedisnavError, Unauthenticated
from redisnav.records import ANONYMOUS, OWNER, Caller

from .error_responses import error_response, response_for
from .oauth_scopes import challenge, sign_in_scopes
from .tokens import TokenVerifier

MAX_BODY_BYTES = 256 * 1024
_BODY_SECONDS = 10
_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
_FORWARDING_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")
_NO_TOKEN_NEEDED = ("/.well-known/", "/explorer/", "/health/", "/metrics", "/openapi.json")


class RequestGuard:
    """It leaves the verified caller and the body in the request's state."""

    def __init__(self, app: ASGIApp, settings: Settings, on_loopback: bool = False) -> None:
        self._app = app
        self._settings = settings
        self._verifier = TokenVerifier(settings.auth)
        named = [*settings.server.allowed_hosts, urlsplit(settings.server.public_url or "").netloc]
        self._hosts = _LOOPBACK | {_hostname(host) for host in named if host}
        self._serves_owner = on_loopback and not settings.auth.is_configured and self._hosts == _LOOPBACK
        self._in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request = Request(scope, receive)
        is_public = scope["method"] in ("GET", "HEAD") and (
            scope["path"] == "/" or scope["path"].startswith(_NO_TOKEN_NEEDED)
        )
        if refusal := self._refusal(request, is_public):
            await refusal(scope, receive, send)
            return
        self._in_flight += 1
        try:
            with suppress(ClientDisconnect):
                app = await self._admit(request, is_public)
                await app(scope, _replay(scope.get("state", {}).get("body", b""), receive), send)
        finally:
            self._in_flight -= 1

    def _refusal(self, request: Request, is_public: bool) -> Response | None:
        """From the headers alone."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        # DNS rebinding needs a name, so a bare address is safe. Probes and sidecars use one.
        if _hostname(host) not in self._hosts and not _is_address(_hostname(host)):
            return error_response(421, "unknown_host", "Add this host's name to server.allowed_hosts.")
        if origin and (site := origin.partition("://")[2]) != host and _hostname(site) not in self._hosts:
            return error_response(403, "forbidden", "Requests from this Origin are refused. See server.allowed_hosts.")
        if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return _too_large()
        if self._in_flight >= self._settings.server.max_in_flight and not is_public:
            return error_response(503, "busy", "The server is busy. Try again in a moment.")
        return None

    async def _admit(self, request: Request, is_public: bool) -> ASGIApp:
        try:
            request.state.caller = ANONYMOUS if is_public else await self._identify(request)
            body = bytearray()
            async with asyncio.timeout(_BODY_SECONDS):
                async for part in request.stream():
                    if len(body := body + part) > MAX_BODY_BYTES:
                        return _too_large()
        except TimeoutError:
            return error_response(408, "too_slow", f"The body did not arrive within {_BODY_SECONDS} seconds.")
        except Unauthenticated as error:
            scopes = sign_in_scopes(self._settings.auth) if self._settings.auth.issuer else ()
            return response_for(error, challenge(request, self._settings, scopes))
        except RedisnavError as error:
            return response_for(error)
        request.state.body = bytes(body)
        return self._app

    async def _identify(self, request: Request) -> Caller:
        if self._serves_owner and _is_direct(request):
            return OWNER
        header = request.headers.get("authorization")
        if not self._settings.auth.is_configured or (header is None and self._settings.server.allow_anonymous):
            return ANONYMOUS
        scheme, _, token = (header or "").partition(" ")
        if scheme.lower() != "bearer" or not (token := token.strip()):
            raise Unauthenticated("This server needs a token: send the header `Authorization: Bearer TOKEN`.")
        return self._verifier.static_caller(token) or await asyncio.to_thread(self._verifier.verify_jwt, token)


def _is_direct(request: Request) -> bool:
    """Whether nothing shows that a proxy or a tunnel has passed the request on, perhaps from another machine."""
    is_forwarded = any(name.startswith(_FORWARDING_HEADERS) for name in request.headers)
    return not is_forwarded and _hostname(request.headers.get("host", "")) in _LOOPBACK


def _replay(body: bytes, receive: Receive) -> Receive:
    """Gives the body again, and after it whatever comes next, which is the disconnect."""
    waiting: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]

    async def replayed() -> Message:
        return waiting.pop() if waiting else await receive()

    return replayed


def _too_large() -> Response:
    message = f"The body is over the limit of {MAX_BODY_BYTES:,} bytes."
    return error_response(413, "too_large", message, {"Connection": "close"})


def _hostname(authority: str) -> str:
    try:
        parts = urlsplit(f"//{authority}")
    except ValueError:
        return ""
    return (parts.hostname or "") if parts.netloc == authority and "@" not in authority else ""


def _is_address(host: str) -> bool:
    try:
        return bool(ipaddress.ip_address(host))
    except ValueError:
        return False
