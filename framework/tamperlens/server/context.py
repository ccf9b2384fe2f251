"""The dependencies that routes ask for: the application's shared objects, and an account of some role."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from anyio import from_thread
from fastapi import Depends, HTTPException, Request

from tamperlens.queue import dispatch
from tamperlens.services.previews.renderer import PreviewRenderer
from tamperlens.store.accounts.users import Account, Role
from tamperlens.store.db.database import Store

# Of the 40 threads that answer requests, only these may draw or wait for a sandbox, so that the rest keep answering.
DRAWING_AT_ONCE = 6
DRAWING_WAIT_SECONDS = 120


@dataclass
class AppContext:
    """What all requests share.

    Attributes:
        wake_worker: Wakes the worker in this process, if there is one.
        drawing: Limits the requests that draw pictures or reports at once.
    """

    store: Store
    renderer: PreviewRenderer
    wake_worker: Callable[[], object] = lambda: None
    drawing: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(DRAWING_AT_ONCE))

    def dispatch(self, job_ids: Sequence[int], priority: int) -> None:
        """Tells the workers of new jobs, once they are committed."""
        self.wake_worker()
        dispatch.send(self.store.settings, job_ids, priority)


async def _context(request: Request) -> AppContext:
    return request.app.state.context


async def _wait_to_draw(request: Request) -> AsyncIterator[None]:
    drawing = request.app.state.context.drawing
    try:
        async with asyncio.timeout(DRAWING_WAIT_SECONDS):
            await drawing.acquire()
    except TimeoutError:
        raise HTTPException(503, "Too many pictures and reports are being drawn. Try again.") from None
    try:
        yield
    finally:
        drawing.release()


def disconnected(request: Request) -> bool:
    """Whether the client has gone, as a browser does when its user cancels. For routes that run in a thread."""
    return from_thread.run(request.is_disconnected)


def require(account: Account, role: Role) -> Account:
    if not account.may(role):
        raise HTTPException(403, f"This needs the role {role}, and yours is {account.role}.")
    return account


def _at_least(role: Role) -> Callable[[Request], Awaitable[Account]]:
    async def account(request: Request) -> Account:
        return require(request.state.account, role)

    return account


LIMIT_DRAWING = Depends(_wait_to_draw, scope="function")
Context = Annotated[AppContext, Depends(_context)]
Anyone = Annotated[Account, Depends(_at_least("submitter"))]
Reviewer = Annotated[Account, Depends(_at_least("reviewer"))]
Admin = Annotated[Account, Depends(_at_least("admin"))]
