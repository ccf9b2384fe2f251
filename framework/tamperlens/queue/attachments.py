"""Makes an exhibit of each file that a sandbox found inside an e-mail or a portfolio."""

from __future__ import annotations

import io
from collections.abc import Sequence

from tamperlens.api.hooks import Attachment
from tamperlens.screening.outcomes import Failed
from tamperlens.store.cases import intake
from tamperlens.store.db.database import Store
from tamperlens.store.files.pending_writes import Deposit
from tamperlens.store.jobs import leases
from tamperlens.store.jobs.job_state import Job
from tamperlens.store.links import containers

ACTOR = "unpacking"


def admit(store: Store, job: Job, attachments: Sequence[Attachment]) -> list[int] | Failed:
    """Stores the attachments in the container's case, and gives the ids of their new jobs. It may be repeated."""
    with store.read() as connection:
        container = containers.describe(connection, job.exhibit_id)
    if container is None:
        return []
    depth, deepest = (container.depth or 0) + 1, store.settings.limits.archive_depth
    if depth > deepest:
        return Failed(
            f"It lies inside more than {deepest} other files (limits.archive_depth).", "never", unreadable=True
        )
    with Deposit(store) as deposit:
        items = []
        for attachment in attachments:
            sha256, size = (None, None) if attachment.error else deposit.put(io.BytesIO(attachment.data))
            name = f"{container.name}/{attachment.name}"
            items.append(intake.Item(job.case_id, name, job.plan, sha256, size, attachment.error))
        with deposit.transaction() as connection:
            if not leases.still_held(connection, [job]):
                return []
            admitted = intake.admit(store, connection, items, ACTOR, job.priority, "screen")
            containers.attach(connection, job.exhibit_id, [item.job for item in admitted], depth)
    job.has_attachments = True
    return [item.job for item in admitted if item.new and not item.error]
