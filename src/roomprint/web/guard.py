"""Keeps other websites away from the local page, and the page away from them."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
NAME_HEADER = "X-File-Name"
"""Every upload carries it. No form can, and another site's script would need a permission it never gets."""
RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self';"
        " media-src blob: data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] == "http" and not _is_own(scope["method"], Headers(scope=scope)):
            app = PlainTextResponse("roomprint answers its own page only.", 403)
        await app(scope, receive, send_with_headers)


def _is_own(method: str, headers: Headers) -> bool:
    """The host's name is checked because another site can point its own name at this address."""
    host = headers.get("Host", "")
    name, _, port = host.partition(":")
    return (
        name in (HOST, "localhost")
        and (port or "80").isdigit()
        and headers.get("Origin") in (None, f"http://{host}")
        and (method in ("GET", "HEAD") or NAME_HEADER in headers)
    )
