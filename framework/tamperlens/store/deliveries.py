"""The messages that webhooks and plugins have yet to get."""

from __future__ import annotations

import uuid
from collections.abc import Sequence

from sqlalchemy import Connection, select

from tamperlens.config.registry import installed
from tamperlens.store.review_schema import outbox, webhooks
from tamperlens.store.schema import cases

# The lock keeps a webhook's removal from breaking the foreign key, and with it the case's own transaction.
_WEBHOOKS = select(webhooks.c.id, webhooks.c.owner).with_for_update(read=True, key_share=True)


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


def listening_plugins() -> list[str]:
    return [hook.plugin_name for hook in installed().manager.hook.tamperlens_case_finished.get_hookimpls()]
