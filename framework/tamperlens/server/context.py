"""What a route may ask for: the office, and an account of some role."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from tamperlens.services.previews.renderer import PreviewRenderer
from tamperlens.store.accounts import Account, Role
from tamperlens.store.database import Store

# Of the 40 threads that answer requests, only these may draw or wait for a sandbox, so that the rest keep answering.
DRAWING_AT_ONCE = 6
DRAWING_WAIT_SECONDS = 120


@dataclass
class Office:
    """`wake` tells a worker that there is work."""

    store: Store
    renderer: PreviewRenderer
    wake: Callable[[], object]
    drawing: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(DRAWING_AT_ONCE))


async def _office(request: Request) -> Office:
    return request.app.state.office


async def _turn_to_draw(request: Request) -> AsyncIterator[None]:
    drawing = request.app.state.office.drawing
    try:
        async with asyncio.timeout(DRAWING_WAIT_SECONDS):
            await drawing.acquire()
    except TimeoutError:
        raise HTTPException(503, "Too many pictures and reports are being drawn. Try again.") from None
    try:
        yield
    finally:
        drawing.release()


def require(account: Account, role: Role) -> Account:
    if not account.may(role):
        raise HTTPException(403, f"This needs the role {role}, and yours is {account.role}.")
    return account


def _at_least(role: Role) -> Callable[[Request], Awaitable[Account]]:
    async def account(request: Request) -> Account:
        return require(request.state.account, role)

    return account


DRAWS = Depends(_turn_to_draw, scope="function")
Here = Annotated[Office, Depends(_office)]
Anyone = Annotated[Account, Depends(_at_least("submitter"))]
Reviewer = Annotated[Account, Depends(_at_least("reviewer"))]
Admin = Annotated[Account, Depends(_at_least("admin"))]
