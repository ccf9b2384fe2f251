"""Liveness, Prometheus figures and the log of requests."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from tamperlens.server.context import Context, require
from tamperlens.store.accounts import webhooks
from tamperlens.store.db.database import Store
from tamperlens.store.jobs import queue_status

log = logging.getLogger(__name__)
router = APIRouter(tags=["monitoring"])

_REQUESTS = Histogram("tamperlens_request_seconds", "Time to answer a request.", ["route", "status"], registry=None)


def observe(request: Request, status: int, seconds: float) -> None:
    """Only the route's name is kept: an address may hold what somebody searched for."""
    route = getattr(request.scope.get("route"), "name", None) or "other"
    _REQUESTS.labels(route, status).observe(seconds)
    if request.method != "GET" or status >= 400:
        said = {"route": route, "status": status, "ms": round(seconds * 1000)}
        log.info("request", extra=said | {"account": request.state.account and request.state.account.name})


@dataclass(eq=False)
class _Queue(Collector):
    store: Store

    def collect(self) -> Iterator[GaugeMetricFamily]:
        queue = queue_status.status(self.store)
        with self.store.read() as connection:
            backlogs = webhooks.backlogs(connection)
        jobs = GaugeMetricFamily("tamperlens_jobs", "Jobs by state.", labels=["state"])
        for state, count in queue.counts.items():
            jobs.add_metric([state], count)
        yield jobs
        for name, meaning, value in (
            ("jobs_per_second", "Jobs ended per second in the last minute.", queue.rate),
            ("workers", "Live workers.", len(queue.workers)),
            ("unserved_steps", "Analyzers that have work waiting and no live worker.", len(queue.unserved)),
            ("messages_waiting", "Messages for webhooks and plugins.", sum(b.waiting for b in backlogs)),
            ("messages_given_up", "Messages whose attempts are spent.", sum(b.given_up for b in backlogs)),
        ):
            yield GaugeMetricFamily(f"tamperlens_{name}", meaning, value)


@router.get("/healthz")
async def liveness() -> dict[str, str]:
    """Needs no token, and asks nothing of the database."""
    return {"status": "ok"}


@router.get("/metrics", response_class=Response)
def metrics(context: Context, request: Request) -> Response:
    """Needs a reviewer's token, since it counts every submitter's files, unless `server.open_metrics` is set."""
    if not context.store.settings.server.open_metrics:
        require(request.state.account, "reviewer")
    registry = CollectorRegistry()
    registry.register(_REQUESTS)
    registry.register(_Queue(context.store))
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
