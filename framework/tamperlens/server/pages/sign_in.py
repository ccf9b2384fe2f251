"""Signing in to the pages, and out."""

import hmac
import re
import secrets
from typing import Annotated

from fastapi import APIRouter, Body, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from tamperlens.server.context import Anyone, Context
from tamperlens.server.rendering import SESSION_COOKIE, page
from tamperlens.store.accounts import sessions, users
from tamperlens.store.reviews import open_exhibits

router = APIRouter(include_in_schema=False)

# There is no session yet, so the form must repeat a cookie, which another site cannot read.
_FORM_COOKIE = "tamperlens_sign_in"
# Browsers take `//host` and `/\host` for other sites.
_OWN_PATH = re.compile(r"/(?!/)[\w/?&=%.+~*-]*", re.ASCII)

Field = Annotated[str, Form(max_length=2000)]
Password = Annotated[str, Body(max_length=2000)]


def _set_cookie(request: Request, response: Response, name: str, value: str) -> Response:
    response.set_cookie(name, value, secure=request.url.scheme == "https", httponly=True, samesite="lax")
    return response


def _form(request: Request, next: str, status: int = 200, fault: str = "", name: str = "") -> Response:
    proof = request.cookies.get(_FORM_COOKIE, "")
    proof = proof if proof.isascii() and proof.isalnum() else secrets.token_hex()
    form = page(request, "sign_in.html", status, proof=proof, next=next, fault=fault, name=name)
    return _set_cookie(request, form, _FORM_COOKIE, proof)


def _address(request: Request) -> str:
    return request.client.host if request.client else "unknown"


@router.get("/sign-in")
def sign_in_form(context: Context, request: Request, next: str = "/") -> Response:
    with context.store.read() as connection:
        ended = (key := request.cookies.get(SESSION_COOKIE)) and sessions.account(connection, key) is None
    return _form(request, next, fault="Your sign-in has ended. Sign in to go on where you were." if ended else "")


@router.post("/sign-in")
def sign_in(
    context: Context, request: Request, secret: Field = "", name: Field = "", proof: Field = "", next: Field = "/"
) -> Response:
    if not proof or not hmac.compare_digest(proof.encode(), request.cookies.get(_FORM_COOKIE, "").encode()):
        return _form(request, next, 403, "The form had expired. Try again.")
    try:
        key = sessions.sign_in(context.store, name.strip(), secret, _address(request))
    except sessions.TooManyAttempts as error:
        return _form(request, next, 429, str(error), name)
    if key is None:
        return _form(request, next, 401, "The name, password or token is wrong.", name)
    return _set_cookie(request, RedirectResponse(next if _OWN_PATH.fullmatch(next) else "/", 303), SESSION_COOKIE, key)


@router.get("/session", status_code=204)
async def check_session(account: Anyone) -> None:
    """Open pages ask this now and then, to notice that the server has stopped or that the sign-in has ended."""


@router.post("/sign-out", status_code=204)
def sign_out(context: Context, request: Request, response: Response) -> None:
    open_exhibits.release(context.store, request.state.account.name)
    sessions.sign_out(context.store, request.state.session or "")
    response.delete_cookie(SESSION_COOKIE)


@router.post("/password", status_code=204)
def change_own_password(context: Context, account: Anyone, request: Request, old: Password, new: Password) -> None:
    """Checking the old one counts as signing in, so a session left open is no way to guess it."""
    if sessions.sign_in(context.store, account.name, old, _address(request)) is None:
        raise HTTPException(403, "The present password is wrong.")
    users.change_user(context.store, account.name, account.name, password=new)
