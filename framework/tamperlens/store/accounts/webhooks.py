"""The URLs that are told of finished cases and decisions, and the messages that still wait for each."""

from __future__ import annotations

import base64
import secrets
from dataclasses import dataclass

import httpx
from sqlalchemy import Connection, func, select

from tamperlens.api.errors import Missing, WrongCall
from tamperlens.store import audit
from tamperlens.store.accounts import users
from tamperlens.store.db.database import Store, serialise
from tamperlens.store.schema.accounts import webhooks
from tamperlens.store.schema.common import now
from tamperlens.store.schema.jobs import outbox


@dataclass(frozen=True)
class Webhook:
    """With a `submitter`, it hears only of that one's cases. Without `decisions`, it hears only that cases finish."""

    id: str
    url: str
    submitter: str | None
    decisions: bool


@dataclass(frozen=True)
class Backlog:
    """The messages not yet delivered to a `listener`: a webhook's id with its `url`, or a plugin's name."""

    listener: str
    waiting: int
    given_up: int
    error: str | None
    url: str | None

    @property
    def origin(self) -> str | None:
        """The URL's scheme and host. The rest may hold a secret, and is for admins only."""
        return self.url and str(httpx.URL(self.url).copy_with(userinfo=b"", raw_path=b"/", fragment=None))


def add(store: Store, url: str, submitter: str | None, actor: str, decisions: bool = True) -> tuple[str, str]:
    """Gives the new webhook's id and its signing secret."""
    try:
        parts = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise WrongCall(f"The webhook's URL is mistaken: {error}") from None
    if parts.scheme not in ("http", "https") or not parts.host or not 0 <= (parts.port or 0) < 65536:
        raise WrongCall("A webhook needs a URL such as https://claims.example.org/tamperlens.")
    id, secret = secrets.token_hex(4), "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    with store.write() as connection:
        audit.record(connection, actor, "webhook.added", id, host=parts.host, submitter=submitter)
        owner = submitter and users.owner_of(connection, submitter)
        connection.execute(webhooks.insert().values(id=id, url=url, secret=secret, owner=owner, decisions=decisions))
    return id, secret


def remove(store: Store, id: str, actor: str) -> None:
    """Removes a webhook, and the messages that wait for it."""
    with store.write() as connection:
        serialise(connection)
        if not connection.execute(webhooks.delete().where(webhooks.c.id == id)).rowcount:
            raise Missing(f"No webhook has the id {id!r}.")
        audit.record(connection, actor, "webhook.removed", id)


def retry(store: Store, actor: str) -> int:
    """Makes every message that has failed due now, with all its attempts again."""
    with store.write() as connection:
        serialise(connection)
        failed = outbox.update().where(outbox.c.error.is_not(None))
        count = connection.execute(failed.values(due_at=now(), attempts=0)).rowcount
        audit.record(connection, actor, "webhook.retried", "outbox", messages=count)
    return count


def listing(connection: Connection) -> list[Webhook]:
    rows = connection.execute(select(webhooks).order_by(webhooks.c.created_at))
    return [Webhook(row.id, row.url, row.owner, row.decisions) for row in rows]


def backlogs(connection: Connection) -> list[Backlog]:
    listener, waiting = func.coalesce(outbox.c.webhook_id, outbox.c.plugin), func.count(outbox.c.due_at)
    query = select(listener, waiting, func.count() - waiting, func.max(outbox.c.error), webhooks.c.url)
    query = query.outerjoin_from(outbox, webhooks).group_by(listener, webhooks.c.url)
    return [Backlog(*row) for row in connection.execute(query)]
