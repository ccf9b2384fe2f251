"""What webhooks may be told of a case, and news of decisions. `queue.messages` describes the fields."""

from __future__ import annotations

import uuid
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from tamperlens.store.results import case_findings
from tamperlens.store.schema.accounts import webhooks
from tamperlens.store.schema.cases import cases
from tamperlens.store.schema.jobs import jobs, outbox
from tamperlens.store.schema.policy import alarms


def announce(connection: Connection, case_id: int, review: str, decision: str, at: float, subject: Any) -> None:
    """The `subject` is kept as it is now, since its result may change before the message is delivered."""
    owner = select(cases.c.owner).where(cases.c.id == case_id).scalar_subquery()
    listening = select(webhooks.c.id).where(webhooks.c.decisions, func.coalesce(webhooks.c.owner, owner) == owner)
    news = {"review": review, "decision": decision, "at": at, "subject": subject}
    # The lock keeps a webhook's removal from breaking the foreign key.
    for id in connection.scalars(listening.with_for_update(of=webhooks, read=True, key_share=True)).all():
        connection.execute(outbox.insert().values(id=uuid.uuid4().hex, case_id=case_id, webhook_id=id, decision=news))


def findings(connection: Connection, case_id: int) -> list[dict[str, Any]]:
    """A case's own findings, without what they say, and with only the places that its submitter may read."""
    owner = connection.scalar(select(cases.c.owner).where(cases.c.id == case_id))
    return [
        {"analyzer": finding.analyzer, "cue": finding.cue, "note": finding.note}
        | {"places": [{"exhibit": place.exhibit, "page": place.page, "box": place.box} for place in finding.places]}
        for finding in case_findings.read(connection, [case_id], reader=owner)[case_id]
    ]


def cues(connection: Connection, which: ColumnElement[bool]) -> list[dict[str, Any]]:
    """The cues that make the chosen files suspicious, each with its count of `files`."""
    named = alarms.c["analyzer", "cue"]
    query = select(*named, func.count()).join(jobs).where(jobs.c.is_current, which).group_by(*named).order_by(*named)
    return [{"analyzer": row.analyzer, "cue": row.cue or None, "files": row[-1]} for row in connection.execute(query)]
