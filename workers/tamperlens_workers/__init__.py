"""Dispatches through Celery, over Redis."""

from tamperlens import Dispatcher, hookimpl

SCHEMES = ("redis://", "rediss://", "redis+socket://")


@hookimpl(trylast=True)
def tamperlens_dispatcher(broker_url: str) -> Dispatcher | None:
    if not broker_url.startswith(SCHEMES):
        return None
    from tamperlens_workers.celery import CeleryDispatcher

    return CeleryDispatcher(broker_url)
