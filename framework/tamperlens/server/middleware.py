"""Every request passes here before its body is read, so that a new route is closed unless it is listed as public."""

from __future__ import annotations

import asyncio
import hmac
import time
from urllib.parse import urlencode

from fastapi import HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tamperlens.server import errors, monitoring
from tamperlens.server.rendering import SESSION_COOKIE, csrf_token, wants_page
from tamperlens.store.accounts import sessions, users
from tamperlens.store.accounts.users import Account
from tamperlens.store.db.database import Store

PUBLIC_PATHS = frozenset({"/healthz", "/sign-in", "/static/style.css", "/static/icon.svg"})
# For all but uploads. The longest note, with every character escaped, fits.
SMALL_BODY_BYTES = 128 << 10
# A sender that falls silent for this long would otherwise keep its connection and temporary files for ever.
SILENCE_SECONDS = 120
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}


class AccessMiddleware:
    """Identifies the caller, refuses forged and oversized requests, and sets the headers that every answer needs."""

    def __init__(self, app: ASGIApp, store: Store) -> None:
        self.app, self.store = app, store
        self.public = PUBLIC_PATHS | ({"/metrics"} if store.settings.server.open_metrics else set())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request, started, status = Request(scope), time.perf_counter(), 500
        request.state.account, request.state.session, request.state.upload = None, None, False

        async def send_guarded(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                # A browser's cache is out of erasure's reach.
                headers["Cache-Control"] = "no-cache" if scope["path"].startswith("/static/") else "no-store"
            await send(message)

        try:
            try:
                answer = await self._admit(request) or self.app
            except tuple(errors.HANDLERS) as error:
                answer = await errors.respond(request, error)
            return await answer(scope, self._limited(request, receive), send_guarded)
        finally:
            monitoring.observe(request, status, time.perf_counter() - started)

    async def _admit(self, request: Request) -> Response | None:
        """The response that turns a request away, or None to let it in."""
        if request.scope["path"] in self.public:
            return None
        account = request.state.account = await run_in_threadpool(self._identify, request)
        if account is None:
            if wants_page(request):
                here = f"{request.url.path}?{request.url.query}".removesuffix("?")
                return RedirectResponse("/sign-in" + ("" if here == "/" else f"?{urlencode({'next': here})}"), 303)
            words = "Sign in, or send a valid token as `Authorization: Bearer TOKEN`."
            raise HTTPException(401, words, {"WWW-Authenticate": "Bearer"})
        if request.state.session and request.method not in ("GET", "HEAD"):
            sent = request.headers.get("x-csrf-token", "")
            if not hmac.compare_digest(sent.encode(), csrf_token(request.state.session).encode()):
                raise HTTPException(403, "This page is from an earlier sign-in (its X-CSRF-Token is wrong). Reload it.")
        return None

    def _identify(self, request: Request) -> Account | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            with self.store.read() as connection:
                return users.of_token(connection, token.strip())
        if key := request.cookies.get(SESSION_COOKIE):
            request.state.session = key
            with self.store.read() as connection:
                return sessions.account(connection, key)
        return None

    def _limited(self, request: Request, receive: Receive) -> Receive:
        """Wraps `receive` so that it refuses a body which is announced as too long, or which turns out to be."""
        announced, read, whole = int(request.headers.get("content-length", 0)), 0, False

        def check() -> None:
            limit, setting = SMALL_BODY_BYTES, ""
            if request.state.upload:
                limit, setting = self.store.settings.server.upload_bytes, " (server.upload_bytes)"
            if max(announced, read) > limit:
                raise HTTPException(413, f"The request is larger than the limit of {limit:,} bytes{setting}.")

        async def counted() -> Message:
            nonlocal read, whole
            check()
            try:
                async with asyncio.timeout(None if whole else SILENCE_SECONDS):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, f"No more of the request came for {SILENCE_SECONDS} s.") from None
            read, whole = read + len(message.get("body", b"")), not message.get("more_body")
            check()
            return message

        return counted
