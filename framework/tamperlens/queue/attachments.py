"""Makes an exhibit of each file that a sandbox found inside an e-mail or a portfolio."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Mapping, Sequence

from tamperlens.api.hooks import Attachment
from tamperlens.config.settings import Settings
from tamperlens.formats.bounds import ASK_IN_PARTS
from tamperlens.formats.zip import ASK_UNPACKED, most_unpacked_bytes
from tamperlens.screening.outcomes import Failed
from tamperlens.store.cases import intake
from tamperlens.store.db.database import Store, serialise
from tamperlens.store.files.pending_writes import PendingWrite
from tamperlens.store.jobs import leases
from tamperlens.store.jobs.job_state import Job
from tamperlens.store.links import containers
from tamperlens.store.links.containers import Container

ACTOR = "unpacking"
# A mailbox on this machine may hold more files than an upload, but real files are not smaller than this.
_BYTES_FOR_EACH_FILE = 4096


def admit(store: Store, job: Job, attachments: Sequence[Attachment]) -> list[int] | Failed:
    """Stores the attachments in the container's case, and gives the ids of their new jobs. It may be repeated."""
    files = {(each.name, None if each.error else hashlib.sha256(each.data).hexdigest()): each for each in attachments}
    with store.read() as connection:
        container = containers.describe(connection, job.exhibit_id)
    if container and (refusal := _refusal(container, files, store.settings)):
        return refusal
    with PendingWrite(store) as pending:
        for attachment in files.values():
            if not attachment.error:
                pending.put(io.BytesIO(attachment.data))
        with pending.transaction() as connection:
            serialise(connection)  # Another worker may be unpacking an archive from the same e-mail.
            container = containers.describe(connection, job.exhibit_id)
            if container is None or not leases.still_held(connection, [job]):
                return []
            if refusal := _refusal(container, files, store.settings):
                return refusal
            items = [_item(job, container, attachment, sha256) for (_, sha256), attachment in files.items()]
            admitted = intake.admit(store, connection, items, ACTOR, job.priority, "screen")
            containers.attach(connection, job.exhibit_id, [item.job for item in admitted], container.depth + 1)
    job.has_attachments = True
    return [item.job for item in admitted if item.new and not item.error]


def _item(job: Job, container: Container, attachment: Attachment, sha256: str | None) -> intake.Item:
    name, size = f"{container.name}/{attachment.name}", len(attachment.data) if sha256 else None
    given = {"password": container.password, "known_as": container.file_key(name, sha256)}
    return intake.Item(job.case_id, name, job.plan, sha256, size, attachment.error, **given)


def _refusal(
    container: Container, files: Mapping[tuple[str, str | None], Attachment], settings: Settings
) -> Failed | None:
    """The limits hold for all that comes out of one submitted file, however it is nested."""
    limits = settings.limits
    new = [file for (name, sha256), file in files.items() if not container.has(f"{container.name}/{name}", sha256)]
    most_files, most_bytes = intake.MOST_FILES, most_unpacked_bytes(container.outermost_size, limits)
    if container.uploaded:
        most_bytes = min(most_bytes, settings.server.upload_bytes)
    else:
        most_files = max(most_files, container.outermost_size // _BYTES_FOR_EACH_FILE)
    most_files = min(most_files, 1 + limits.archive_files)
    if container.depth >= limits.archive_depth:
        cause = f"It lies inside more than {limits.archive_depth} other files (limits.archive_depth). {ASK_UNPACKED}"
    elif new and 1 + container.files + len(new) > most_files:
        cause = f"The submitted file unpacks to more than the limit of {most_files:,} files. {ASK_IN_PARTS}"
    elif new and container.size + sum(len(attachment.data) for attachment in new) > most_bytes:
        cause = f"The submitted file unpacks to more than the limit of {most_bytes:,} bytes. {ASK_IN_PARTS}"
    else:
        return None
    return Failed(cause, "never", unreadable=True)
