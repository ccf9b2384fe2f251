"""Creates the ASGI application, and serves it."""

from __future__ import annotations

import resource
import signal
import socket
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from importlib import metadata

import uvicorn
from fastapi import APIRouter, Depends, FastAPI
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.concurrency import run_in_threadpool

from tamperlens.api.errors import TamperlensError
from tamperlens.queue import serving
from tamperlens.queue.worker import Worker
from tamperlens.server import errors, monitoring
from tamperlens.server.api import administration, cases, exhibits, facts, families, insights, rules, webhooks
from tamperlens.server.context import AppContext
from tamperlens.server.middleware import AccessMiddleware
from tamperlens.server.pages import case, exhibit, lists, management, navigation, policy, sign_in
from tamperlens.services.previews.renderer import PreviewRenderer
from tamperlens.store.db.database import Store

# With two, thumbnails still come while a report is typeset.
_PREVIEW_SANDBOXES = 2
_SHUTDOWN_SECONDS = 30


def create_app(store: Store, jobs: int = 0) -> FastAPI:
    """The ASGI application. While it runs, it also works the queue, `jobs` files at a time."""
    context = AppContext(store, PreviewRenderer(store, _PREVIEW_SANDBOXES))
    worker = Worker(store, jobs) if jobs else None

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with ExitStack() as stack:
            stack.enter_context(context.renderer)
            if worker:
                context.wake_worker = stack.enter_context(serving.embedded(worker))
            yield
            await run_in_threadpool(stack.close)

    app = FastAPI(
        title="Tamperlens",
        summary="Screens photographs, scans, PDFs and screenshots for tampering.",
        version=metadata.version("tamperlens"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        exception_handlers=errors.HANDLERS,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.context = context
    app.webhooks.include_router(webhooks.router)
    # The middleware checks the token. This only tells the OpenAPI description of it.
    api = APIRouter(prefix="/api/v1", dependencies=[Depends(HTTPBearer(auto_error=False))], responses=errors.DESCRIBED)
    for router in (
        cases.upload_router,
        cases.router,
        exhibits.router,
        facts.router,
        families.upload_router,
        families.router,
        rules.router,
        insights.router,
        administration.router,
    ):
        api.include_router(router)
    # `navigation` comes after `exhibit`, because its `/{direction}` would take that one's other paths.
    pages = lists, case, exhibit, navigation, policy, management, sign_in
    for router in (api, monitoring.router, *(module.router for module in pages)):
        app.include_router(router)
    app.mount("/static", StaticFiles(packages=[("tamperlens.server", "static")]))
    app.add_middleware(AccessMiddleware, store=store)
    return app


def listen(host: str, port: int) -> socket.socket:
    try:
        listening = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise TamperlensError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    # Connections inherit this. asyncio does not set it for such a socket, and each answer would wait 40 ms for an ACK.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


def serve(app: FastAPI, listening: socket.socket) -> None:
    """Answers until SIGINT or SIGTERM, and then lets the requests and files in hand finish."""
    # Each file of an upload is an open temporary file, and the usual soft limit is 1,024.
    with suppress(ValueError):  # macOS refuses "unlimited".
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    # Uvicorn's access log would keep searches for people's names beyond erasure's reach, so the middleware logs.
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    server = uvicorn.Server(config)
    # Uvicorn raises the signal again once it has stopped, which by default would skip Python's cleaning up.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    server.run([listening])
