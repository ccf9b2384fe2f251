"""Tells webhooks and plugins of finished cases and decisions: at least once, from whichever worker is first."""

from __future__ import annotations

import json
import logging
import time
from datetime import UTC, datetime
from functools import cache, partial
from typing import TYPE_CHECKING

from tamperlens.api.errors import TamperlensError
from tamperlens.api.records import CaseRecord
from tamperlens.config.registry import installed
from tamperlens.queue import messages
from tamperlens.store.cases import case_list
from tamperlens.store.db.database import Connection, Store
from tamperlens.store.jobs import deliveries
from tamperlens.store.jobs.deliveries import Message
from tamperlens.store.results import reading
from tamperlens.store.reviews import announcements

if TYPE_CHECKING:
    import httpx

log = logging.getLogger(__name__)

# The pauses between attempts add up to three days, which outlasts a receiver that is down for a weekend.
RETRY_SECONDS = (2, 10, 60, 300, 1800, 3600, 4 * 3600, 18 * 3600, 24 * 3600, 24 * 3600)
ANSWER_SECONDS = 10
# If its worker dies, a message is due again after this long.
_CLAIM_SECONDS = 90
# While a receiver does not answer, its other messages wait, so that its timeouts hold up nobody else's.
_PAUSE_SECONDS = 30
# A worker that is stopping delivers for no longer than this.
_ROUND_SECONDS = 20


class _Unanswered(TamperlensError):
    """The receiver could not be reached, or took too long."""


def deliver_due(store: Store) -> None:
    """Sends what is due, the oldest first. A plugin's messages wait for a worker that has the plugin."""
    deadline = time.monotonic() + _ROUND_SECONDS
    while time.monotonic() < deadline and (message := deliveries.claim(store, _CLAIM_SECONDS)):
        try:
            _deliver(store, message)
        except (Exception, SystemExit) as error:
            _postpone(store, message, error)
        else:
            deliveries.remove(store, message)


def _deliver(store: Store, message: Message) -> None:
    with store.read() as connection:
        case = case_list.get(connection, message.case_id)
        # It was erased, or reopened and will be announced again.
        if case is None or (case.finished_at is None and not message.decision):
            return
        if message.plugin:
            send = partial(_call, message, reading.case_record(connection, case.id, reader=case.owner))
        else:
            send = partial(_post, message, json.dumps(_news(connection, case, message), default=vars))
    send()


def _call(message: Message, case: CaseRecord) -> None:
    manager = installed().manager
    others = [plugin for name, plugin in manager.list_name_plugin() if name != message.plugin]
    manager.subset_hook_caller("tamperlens_case_finished", others)(case=case)


def _news(
    connection: Connection, case: case_list.Case, message: Message
) -> messages.FinishedMessage | messages.DecidedMessage:
    now = case.public_id, case.reference, case.state, case.verdict, case.score, case.metadata
    if said := message.decision:
        data = messages.DecidedCase(*now, said["decision"], said["review"], messages.DecidedOn(**said["subject"]))
        return messages.DecidedMessage(
            "exhibit.decided" if data.subject.exhibit else "case.decided", _instant(said["at"]), data
        )
    findings = [messages.BareFinding(**finding) for finding in announcements.findings(connection, case.id)]
    cues = [messages.AlarmCue(**cue) for cue in announcements.cues(connection, reading.with_case_id(case.id))]
    return messages.FinishedMessage(
        "case.finished", _instant(case.finished_at or 0), messages.FinishedCase(*now, findings, cues)
    )


def _instant(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


@cache
def _client() -> httpx.Client:
    import httpx

    # It logs each URL, and a webhook's may hold a secret.
    logging.getLogger("httpx").setLevel(logging.WARNING)
    return httpx.Client(timeout=ANSWER_SECONDS, headers={"content-type": "application/json"})


def _post(message: Message, body: str) -> None:
    """Signs as the Standard Webhooks specification says, so that receivers can use its libraries."""
    import httpx
    from standardwebhooks import Webhook

    sent = datetime.now(UTC)
    headers = {
        "webhook-id": message.id,
        "webhook-timestamp": str(int(sent.timestamp())),
        "webhook-signature": Webhook(str(message.secret)).sign(message.id, sent, body),
    }
    try:
        # Streamed, so that the answer's body is never read. A redirect is a failure, and is not followed.
        with _client().stream("POST", str(message.url), content=body, headers=headers) as answer:
            if not answer.is_success:
                raise TamperlensError(f"The receiver answered {answer.status_code}.")
    except httpx.TransportError as error:
        raise _Unanswered(f"The receiver did not answer: {str(error) or type(error).__name__}.") from error


def _postpone(store: Store, message: Message, error: BaseException) -> None:
    cause = str(error) if isinstance(error, TamperlensError) else f"{type(error).__name__}: {str(error)[:500]}"
    seconds = RETRY_SECONDS[message.attempts - 1] if message.attempts <= len(RETRY_SECONDS) else None
    fields = {"listener": message.webhook_id or message.plugin, "attempt": message.attempts, "cause": cause}
    log.warning("delivery given up" if seconds is None else "delivery failed", extra=fields)
    if isinstance(error, _Unanswered) and message.webhook_id:
        deliveries.pause_webhook(store, message.webhook_id, _PAUSE_SECONDS)
    deliveries.postpone(store, message, cause, seconds)
