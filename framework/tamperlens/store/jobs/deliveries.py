"""The outbox: the messages that webhooks and plugins have yet to get. `queue.outbox` sends them."""

from __future__ import annotations

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select

from tamperlens.config.registry import installed
from tamperlens.store.db.database import Store
from tamperlens.store.schema.accounts import webhooks
from tamperlens.store.schema.cases import cases
from tamperlens.store.schema.common import now
from tamperlens.store.schema.jobs import outbox

# The lock keeps a webhook's removal from breaking the foreign key, and with it the case's own transaction.
_WEBHOOKS = select(webhooks.c.id, webhooks.c.owner).with_for_update(read=True, key_share=True)
_DUE = outbox.c.due_at <= now()


@dataclass(frozen=True)
class Message:
    """News of a `decision` or else of a finished case, for a plugin, or for a webhook with its `url` and `secret`."""

    id: str
    case_id: int
    attempts: int
    plugin: str | None
    webhook_id: str | None
    decision: dict[str, Any] | None
    url: str | None
    secret: str | None


def announce(connection: Connection, case_ids: Sequence[int]) -> None:
    """Records, in the transaction that finishes these cases, what is to be sent."""
    hooks, plugins = connection.execute(_WEBHOOKS).all(), listening_plugins()
    if not hooks and not plugins:
        return
    rows = []
    for case in connection.execute(select(cases.c.id, cases.c.owner).where(cases.c.id.in_(case_ids))).all():
        listeners = [(hook.id, None) for hook in hooks if hook.owner in (None, case.owner)]
        for webhook_id, plugin in [*listeners, *((None, name) for name in plugins)]:
            rows.append({"id": uuid.uuid4().hex, "case_id": case.id, "webhook_id": webhook_id, "plugin": plugin})
    if rows:
        connection.execute(outbox.insert(), rows)


def claim(store: Store, seconds: float) -> Message | None:
    """Takes the oldest message that is due and that this process can deliver. It is due again after `seconds`."""
    deliverable = outbox.c.plugin.is_(None) | outbox.c.plugin.in_(listening_plugins())
    oldest = select(outbox.c.id).where(_DUE, deliverable).order_by(outbox.c.due_at).limit(1)
    with store.read() as connection:  # Nearly always there is nothing, and looking takes no lock.
        if connection.scalar(oldest) is None:
            return None
    with store.write() as connection:
        chosen = outbox.c.id == connection.scalar(oldest.with_for_update(skip_locked=True))
        connection.execute(outbox.update().where(chosen).values(due_at=now() + seconds, attempts=outbox.c.attempts + 1))
        own = outbox.c["id", "case_id", "attempts", "plugin", "webhook_id", "decision"]
        query = select(*own, *webhooks.c["url", "secret"])
        row = connection.execute(query.outerjoin_from(outbox, webhooks).where(chosen)).first()
    return Message(*row) if row else None


def remove(store: Store, message: Message) -> None:
    with store.write() as connection:
        connection.execute(outbox.delete().where(outbox.c.id == message.id))


def postpone(store: Store, message: Message, cause: str, seconds: float | None) -> None:
    """Makes a message that failed due again after `seconds`, or gives it up if that is None."""
    due_at = None if seconds is None else now() + seconds
    with store.write() as connection:
        connection.execute(outbox.update().where(outbox.c.id == message.id).values(due_at=due_at, error=cause))


def pause_webhook(store: Store, webhook_id: str, seconds: float) -> None:
    """Puts off all of a webhook's messages that are due."""
    due = select(outbox.c.id).where(outbox.c.webhook_id == webhook_id, _DUE).with_for_update(skip_locked=True)
    with store.write() as connection:
        connection.execute(outbox.update().where(outbox.c.id.in_(due)).values(due_at=now() + seconds))


def listening_plugins() -> list[str]:
    return [hook.plugin_name for hook in installed().manager.hook.tamperlens_case_finished.get_hookimpls()]
