"""Turns templates into pages."""

from __future__ import annotations

import re
from functools import partial
from typing import Any
from urllib.parse import quote

from fastapi import Request
from fastapi.responses import HTMLResponse

from tamperlens.services.reports import templating
from tamperlens.store.accounts.users import hash_secret

SESSION_COOKIE = "tamperlens_session"

_TEMPLATES = templating.environment("tamperlens.server", "templates")
_TEMPLATES.filters["path_segment"] = partial(quote, safe="")
_TEMPLATES.filters["box_fragment"] = lambda box: "#box-{}_{}_{}_{}".format(*box) if box else ""


def csrf_token(session: str) -> str:
    """Pages hold this and send it with each change. Another site can neither read nor work it out."""
    return hash_secret(f"csrf {session}")


def wants_page(request: Request) -> bool:
    """Whether a person's browser is asking, and not a program."""
    return "text/html" in request.headers.get("accept", "") and not request.scope["path"].startswith("/api/")


def as_download(name: str) -> str:
    """The Content-Disposition of a file to be saved under this name. `curl -J` reads only the ASCII form."""
    name = templating.legible(name)
    plain = re.sub(r"[^\w .()-]", "_", name, flags=re.ASCII)
    return f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"


def page(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    session = request.state.session
    common = {"account": request.state.account, "csrf": csrf_token(session) if session else "", "url": request.url}
    return HTMLResponse(_TEMPLATES.get_template(template).render(common | values), status)
