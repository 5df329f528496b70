"""Who may talk to the server, and how much they may say."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from byname.errors import BynameError

MAX_BODY = 10_000_000
SHORTEST_TOKEN = 16

_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


@dataclass(frozen=True)
class Access:
    token: str | None = field(default=None, repr=False)
    names: frozenset[str] = frozenset()
    """Host names that are served beside loopback's."""

    @staticmethod
    def of(host: str, token: str | None, names: Iterable[str] = ()) -> "Access":
        """The rules for a server bound to `host`. Whatever lets other machines in needs a token."""
        foreign = {name.lower() for name in (host, *names) if not _is_loopback(name)}
        if foreign and not token:
            raise BynameError(f"serving on {min(foreign) or 'every address'} needs a token: set BYNAME_TOKEN")
        if token and (len(token) < SHORTEST_TOKEN or not token.isascii()):
            raise BynameError(f"the token must be at least {SHORTEST_TOKEN} ASCII characters")
        return Access(token or None, frozenset(foreign))

    def refusal(self, path: str, headers: Headers) -> tuple[int, str] | None:
        """The status and reason with which to turn a request away."""
        host = headers.get("host", "")
        if not self._serves(host):
            return 403, "this Host is not served; see --allow-host"
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return 403, "requests from other sites are refused"
        sent = headers.get("authorization", "").encode()
        if (
            self.token
            and path.startswith("/api")
            and not secrets.compare_digest(sent, f"Bearer {self.token}".encode())
        ):
            return 401, "send the token as Authorization: Bearer TOKEN"
        return None

    def _serves(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        # Another site can point a name of its own at this server, but cannot pose as a bare address.
        is_address = bool(self.names) and _address(name) is not None
        return "@" not in host and (_is_loopback(name) or name in self.names or is_address)


def _address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return name.lower() == "localhost" if address is None else address.is_loopback


class Guard:
    """ASGI middleware that applies an `Access`, and reads no more than MAX_BODY of a request."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        headers = Headers(scope=scope)
        refusal = self.access.refusal(scope["path"], headers)
        body = None if refusal else await _body(headers, receive)
        if body is None:
            status, reason = refusal or (413, f"a request may hold at most {MAX_BODY:,} bytes")
            challenge = {"www-authenticate": "Bearer"} if status == 401 else {}
            await JSONResponse({"detail": reason}, status, _HEADERS | challenge)(scope, receive, send)
            return
        waiting: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await self.app(scope, replay, send_guarded)


async def _body(headers: Headers, receive: Receive) -> bytes | None:
    """None if it is too long, whether or not its length was declared, or if it is cut off."""
    declared = headers.get("content-length", "0")
    if not declared.isdecimal() or int(declared[:20]) > MAX_BODY:
        return None
    body = bytearray()
    while True:
        message = await receive()
        body += message.get("body", b"")
        if len(body) > MAX_BODY or message["type"] == "http.disconnect":
            return None
        if not message.get("more_body"):
            return bytes(body)
