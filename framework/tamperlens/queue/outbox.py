"""Tells webhooks and plugins that a case has finished: at least once, and from whichever worker gets there first."""

from __future__ import annotations

import json
import logging
import time
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from sqlalchemy import ColumnElement, Row, select

from tamperlens.api.errors import TamperlensError
from tamperlens.config.registry import installed
from tamperlens.store import reading
from tamperlens.store.database import Store
from tamperlens.store.deliveries import listening_plugins
from tamperlens.store.review_schema import outbox, webhooks
from tamperlens.store.schema import cases, now

if TYPE_CHECKING:
    import httpx

log = logging.getLogger(__name__)

# The pauses between attempts add up to three days, which outlasts a receiver that is down for a weekend.
RETRY_SECONDS = (2, 10, 60, 300, 1800, 3600, 4 * 3600, 18 * 3600, 24 * 3600, 24 * 3600)
ANSWER_SECONDS = 10
# If its worker dies, a message is due again after this long.
_CLAIM_SECONDS = 90
# While a receiver does not answer, its other messages wait, so that its timeouts hold up nobody else's.
_REST_SECONDS = 30
# A worker that is stopping delivers for no longer than this.
_ROUND_SECONDS = 20

_DUE = outbox.c.due_at <= now()


class _Unanswered(TamperlensError):
    """The receiver could not be reached, or took too long."""


def deliver_due(store: Store) -> None:
    """Sends what is due, the oldest first. A plugin's messages wait for a worker that has the plugin."""
    mine = _DUE & (outbox.c.plugin.is_(None) | outbox.c.plugin.in_(listening_plugins()))
    deadline = time.monotonic() + _ROUND_SECONDS
    while time.monotonic() < deadline and (message := _claim(store, mine)):
        try:
            _deliver(store, message)
        except (Exception, SystemExit) as error:
            _postpone(store, message, error)
        else:
            with store.write() as connection:
                connection.execute(outbox.delete().where(outbox.c.id == message.id))


def _claim(store: Store, mine: ColumnElement[bool]) -> Row[Any] | None:
    oldest = select(outbox.c.id).where(mine).order_by(outbox.c.due_at).limit(1)
    with store.read() as connection:  # Nearly always there is nothing, and looking takes no lock.
        if connection.scalar(oldest) is None:
            return None
    with store.write() as connection:
        claim = outbox.update().where(outbox.c.id == connection.scalar(oldest.with_for_update(skip_locked=True)))
        claim = claim.values(due_at=now() + _CLAIM_SECONDS, attempts=outbox.c.attempts + 1)
        return connection.execute(claim.returning(outbox)).first()


def _deliver(store: Store, message: Row[Any]) -> None:
    with store.read() as connection:
        case = connection.execute(select(cases).where(cases.c.id == message.case_id)).first()
        if case is None or case.finished_at is None:  # It was erased, or reopened and will be announced again.
            return
        webhook = connection.execute(select(webhooks).where(webhooks.c.id == message.webhook_id)).first()
        record = message.plugin and reading.case_record(connection, case.id)
    if webhook:
        _post(webhook, message.id, case)
    elif record:
        manager = installed().manager
        others = [plugin for name, plugin in manager.list_name_plugin() if name != message.plugin]
        manager.subset_hook_caller("tamperlens_case_finished", others)(case=record)


@cache
def _client() -> httpx.Client:
    import httpx

    # It logs each URL, and a webhook's may hold a secret.
    logging.getLogger("httpx").setLevel(logging.WARNING)
    return httpx.Client(timeout=ANSWER_SECONDS, headers={"content-type": "application/json"})


def _post(webhook: Row[Any], message_id: str, case: Row[Any]) -> None:
    """Signs as the Standard Webhooks specification says, so that receivers can use its libraries."""
    import httpx
    from standardwebhooks import Webhook

    data = {"id": case.public_id, "reference": case.reference, "state": "done", "verdict": case.verdict}
    finished, sent = datetime.fromtimestamp(case.finished_at, UTC), datetime.now(UTC)
    body = json.dumps(
        {"type": "case.finished", "timestamp": finished.isoformat(), "data": data | {"metadata": case.metadata}}
    )
    headers = {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(sent.timestamp())),
        "webhook-signature": Webhook(webhook.secret).sign(message_id, sent, body),
    }
    try:
        # Streamed, so that the answer's body is never read. A redirect is a failure, and is not followed.
        with _client().stream("POST", webhook.url, content=body, headers=headers) as answer:
            if not answer.is_success:
                raise TamperlensError(f"The receiver answered {answer.status_code}.")
    except httpx.TransportError as error:
        raise _Unanswered(f"The receiver did not answer: {str(error) or type(error).__name__}.") from error


def _postpone(store: Store, message: Row[Any], error: BaseException) -> None:
    cause = str(error) if isinstance(error, TamperlensError) else f"{type(error).__name__}: {str(error)[:500]}"
    due = now() + RETRY_SECONDS[message.attempts - 1] if message.attempts <= len(RETRY_SECONDS) else None
    said = {"listener": message.webhook_id or message.plugin, "attempt": message.attempts, "cause": cause}
    log.warning("delivery given up" if due is None else "delivery failed", extra=said)
    with store.write() as connection:
        if isinstance(error, _Unanswered):
            waiting = select(outbox.c.id).where(outbox.c.webhook_id == message.webhook_id, _DUE)
            rest = outbox.update().where(outbox.c.id.in_(waiting.with_for_update(skip_locked=True)))
            connection.execute(rest.values(due_at=now() + _REST_SECONDS))
        connection.execute(outbox.update().where(outbox.c.id == message.id).values(due_at=due, error=cause))
