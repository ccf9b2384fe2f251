"""Every error becomes a status and a sentence that names its cause: JSON for programs, a page for people."""

from __future__ import annotations

import logging
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from tamperlens.api.errors import Conflict, Missing, TamperlensError, Unreadable, WrongCall
from tamperlens.filestore.files import StorageFault
from tamperlens.server.rendering import page, wants_page
from tamperlens.server.schemas import Json
from tamperlens.store.accounts.sessions import TooManyAttempts
from tamperlens.store.db.database import Unavailable

log = logging.getLogger(__name__)

_STATUSES = {
    Missing: 404,
    Conflict: 409,
    WrongCall: 422,
    Unreadable: 422,
    TooManyAttempts: 429,
    StorageFault: 503,
    TamperlensError: 500,
}


class Error(BaseModel):
    """`detail` is a sentence that names the cause."""

    detail: str


async def respond(request: Request, error: Exception) -> Response:
    status, words = _explain(error)
    if status >= 500:
        log.error("request failed", extra={"cause": str(getattr(error, "orig", error))})
    if wants_page(request):
        return page(request, "error.html", status, title=HTTPStatus(status).phrase, words=words)
    return Json({"detail": words}, status, getattr(error, "headers", None))


def _explain(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, RequestValidationError):  # Values are left out, as one may be a password.
        faults = (f"{'.'.join(map(str, fault['loc'][1:] or fault['loc']))}: {fault['msg']}" for fault in error.errors())
        return 422, "; ".join(faults)
    if isinstance(error, Unavailable):
        return 503, "The database is out of reach, busy or full. Try again."
    return next(status for kind, status in _STATUSES.items() if isinstance(error, kind)), str(error)


HANDLERS: dict[Any, Any] = dict.fromkeys((HTTPException, RequestValidationError, Unavailable, TamperlensError), respond)
DESCRIBED: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "model": Error,
        "description": "401: no valid token. 403: the role is too low. 404: no such thing, or another's. "
        "409: an idempotency key was reused, or things have changed. 413: too large. 422: a mistaken request.",
    }
}
