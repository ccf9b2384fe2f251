"""Dispatches through Celery, over Redis."""

from tamperlens import Dispatcher, hookimpl


@hookimpl(trylast=True)
def tamperlens_dispatcher(broker_url: str) -> Dispatcher | None:
    if not broker_url.startswith(("redis://", "rediss://", "redis+socket://")):
        return None
    from tamperlens_workers.celery import CeleryDispatcher

    return CeleryDispatcher(broker_url)
