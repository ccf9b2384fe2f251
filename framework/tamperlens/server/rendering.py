"""Turns templates into pages."""

from __future__ import annotations

from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse

from tamperlens.services.reports import wording
from tamperlens.store.accounts import fingerprint

SESSION_COOKIE = "tamperlens_session"

_TEMPLATES = wording.environment("tamperlens.server", "templates")


def csrf_token(session: str) -> str:
    """Pages hold this and send it with each change. Another site can neither read nor work it out."""
    return fingerprint(f"csrf {session}")


def wants_page(request: Request) -> bool:
    """Whether a person's browser is asking, and no program."""
    return "text/html" in request.headers.get("accept", "") and not request.scope["path"].startswith("/api/")


def page(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    session = request.state.session
    common = {"account": request.state.account, "csrf": csrf_token(session) if session else "", "url": request.url}
    return HTMLResponse(_TEMPLATES.get_template(template).render(common | values), status)
