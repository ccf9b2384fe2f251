"""Erases cases and enrolled pages, with all that was made from them. What another case still needs stays.

Files are removed before their rows' transaction commits. An erasure that is cut short therefore leaves rows by which
to repeat it, and never a file that nothing names.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, exists, func, select

from tamperlens.api.errors import Missing
from tamperlens.filestore.files import StorageFault
from tamperlens.store import audit
from tamperlens.store.db import sqlite_locks
from tamperlens.store.db.database import Store, chunks, serialise
from tamperlens.store.files import ownership, pending_writes, references
from tamperlens.store.jobs import case_state
from tamperlens.store.jobs.case_jobs import OF_A_CASE
from tamperlens.store.links import fingerprints
from tamperlens.store.results import case_findings
from tamperlens.store.schema.cases import attachments, cases, exhibits
from tamperlens.store.schema.common import now
from tamperlens.store.schema.jobs import jobs
from tamperlens.store.schema.models import enrolled, models
from tamperlens.store.schema.results import previews, results
from tamperlens.store.schema.reviews import reviews

_SECONDS_PER_DAY = 86_400
_EXHIBITS = select(*exhibits.c["id", "case_id", "sha256"])


def older_than(days: float) -> ColumnElement[bool]:
    """Selects the cases that got their last file more than so many days ago."""
    cutoff = now() - days * _SECONDS_PER_DAY
    return (cases.c.created_at < cutoff) & ~exists().where(
        exhibits.c.case_id == cases.c.id, exhibits.c.created_at >= cutoff
    )


def count_cases(connection: Connection, which: ColumnElement[bool]) -> int:
    return connection.execute(select(func.count()).select_from(cases).where(which)).scalar_one()


def erase_cases(store: Store, actor: str, which: ColumnElement[bool]) -> int:
    """Erases the chosen cases, even while they are being screened, and says how many there were."""
    count, first = 0, 0
    with erasing(store):
        while True:
            with store.write() as connection:
                serialise(connection)
                query = select(cases.c.id, cases.c.public_id).where(which, cases.c.id >= first).order_by(cases.c.id)
                chosen = dict(connection.execute(query.limit(references.FILES_PER_TRANSACTION)).all())
                if not chosen:
                    return count
                first = min(chosen)
                count += _erase_part_of_cases(store, connection, actor, chosen)


def erase_enrolled_pages(store: Store, actor: str, family: str) -> int:
    """Erases the pages of all a family's versions, and their pixels in its models, which go on without them."""
    with erasing(store), store.write() as connection:
        serialise(connection)
        versions = connection.scalars(select(models.c.personal).where(models.c.family == family)).all()
        if not family or not versions:
            raise Missing(f"No family is called {family!r}.")
        connection.execute(models.update().where(models.c.family == family).values(personal=None))
        references.remove_unneeded(connection, store.models, {*filter(None, versions)})
        pages = {*connection.scalars(enrolled.delete().where(enrolled.c.family == family).returning(enrolled.c.sha256))}
        remove_files(store, connection, pages)
        audit.record(connection, actor, "family.erased", family, files=len(pages))
    return len(pages)


@contextmanager
def erasing(store: Store) -> Iterator[None]:
    """Surrounds every erasure, so that none reports success while a copy remains.

    Raises:
        StorageFault: The file storage is not this database's, or a reader keeps the erased rows in SQLite's files.
    """
    ownership.check_sole_user(store)
    pending_writes.remove_abandoned(store)
    yield
    if store.shared:
        return
    # SQLite overwrites deleted rows, but their old pages stay until its write-ahead log is emptied.
    with store.read() as connection:
        readers = sqlite_locks.empty_log(connection)
    if readers:
        raise StorageFault(
            f"The erasure is unfinished: {readers} is reading the database, which keeps the erased names in its "
            "files. When that has ended, run `tamperlens erase --strays`, or any other erasure."
        )


@contextmanager
def replacing(store: Store, connection: Connection, actor: str, exhibit_ids: Collection[int]) -> Iterator[None]:
    """Removes exhibits, with their attachments, for which the block admits whole files in their place.

    One that was found suspicious or has a decision stays, so that nobody who can supply a file can undo those.
    """
    groups = [_with_attachments(connection, exhibit_id) for exhibit_id in sorted(exhibit_ids)]
    ids = [exhibit_id for group in groups if not _has_weight(connection, group) for exhibit_id in group]
    removed = connection.execute(_EXHIBITS.where(exhibits.c.id.in_(ids))).all() if ids else []
    if not removed:
        yield
        return
    _delete_exhibits(connection, removed)
    yield
    hashes = defaultdict(list)
    for exhibit in removed:
        hashes[exhibit.case_id].append(exhibit.sha256)
    audit.record_files(connection, actor, "exhibit.replaced", hashes)
    case_state.count_jobs(connection, changed=list(hashes))
    remove_files(store, connection, {exhibit.sha256 for exhibit in removed if exhibit.sha256})


def _with_attachments(connection: Connection, exhibit_id: int) -> list[int]:
    inside = connection.scalars(select(attachments.c.exhibit_id).where(attachments.c.container_id == exhibit_id)).all()
    return [exhibit_id, *(deeper for child in inside for deeper in _with_attachments(connection, child))]


def _has_weight(connection: Connection, exhibit_ids: Sequence[int]) -> bool:
    """Whether any screening of these exhibits was suspicious or has a decision. It locks their jobs."""
    decided = exists().where(reviews.c.job_id == jobs.c.id).label("decided")
    query = select(jobs.c.verdict, decided).where(jobs.c.exhibit_id.in_(exhibit_ids)).order_by(jobs.c.id)
    return any(
        job.decided or job.verdict == "suspicious" for job in connection.execute(query.with_for_update(of=jobs)).all()
    )


def _erase_part_of_cases(store: Store, connection: Connection, actor: str, public_ids: dict[int, str]) -> int:
    """Erases one transaction's worth of exhibits, and the cases that this leaves empty. Counts those cases."""
    query = _EXHIBITS.where(exhibits.c.case_id.in_(public_ids)).limit(references.FILES_PER_TRANSACTION)
    batch = connection.execute(query).all()
    _delete_exhibits(connection, batch)
    remove_files(store, connection, {exhibit.sha256 for exhibit in batch if exhibit.sha256})
    empty = cases.c.id.in_(public_ids) & ~exists().where(exhibits.c.case_id == cases.c.id)
    gone = connection.scalars(cases.delete().where(empty).returning(cases.c.id)).all()
    counts = Counter(exhibit.case_id for exhibit in batch)
    entries = [(public_ids[case_id], {"files": counts[case_id]}) for case_id in sorted({*counts, *gone})]
    audit.record_many(connection, actor, "case.erased", entries)
    return len(gone)


def _delete_exhibits(connection: Connection, batch: Sequence[Row[Any]]) -> None:
    """Deletes the rows of these exhibits, and the results that no other case of the same owner uses."""
    ids = [exhibit.id for exhibit in batch]
    # Once these are locked, no worker is storing a result for them, and none can begin to.
    own_cases = {exhibit.case_id for exhibit in batch}
    of_cases = select(jobs.c.id).where(OF_A_CASE, jobs.c.case_id.in_(own_cases)).correlate(None)
    of_files = select(jobs.c.id).where(jobs.c.exhibit_id.in_(ids)).correlate(None)
    held = select(*jobs.c["case_id", "exhibit_id", "finished_at"]).where(jobs.c.id.in_(of_files.union_all(of_cases)))
    locked = connection.execute(held.order_by(jobs.c.id).with_for_update()).all()
    unfinished = Counter(job.case_id for job in locked if job.exhibit_id and job.finished_at is None)
    # Nor, once these are, is another case's step storing a finding that cites them.
    connection.execute(select(exhibits.c.id).where(exhibits.c.id.in_(ids)).order_by(exhibits.c.id).with_for_update())
    accused = case_findings.erase_citing(connection, ids) - own_cases
    fingerprints.erase(connection, ids)
    connection.execute(exhibits.delete().where(exhibits.c.id.in_(ids)))
    hashes = {exhibit.sha256 for exhibit in batch if exhibit.sha256}
    same_owner = (
        exhibits.c.sha256 == results.c.sha256,
        cases.c.id == exhibits.c.case_id,
        cases.c.owner == results.c.owner,
    )
    connection.execute(results.delete().where(results.c.sha256.in_(hashes), ~exists().where(*same_owner)))
    for case_id, count in sorted(unfinished.items()):
        connection.execute(cases.update().where(cases.c.id == case_id).values(open_jobs=cases.c.open_jobs - count))
    case_state.count_jobs(connection, opened=accused, ended=accused, go_on=False)  # Gives them their new verdicts.


def remove_files(store: Store, connection: Connection, hashes: set[str]) -> None:
    """Removes these originals' previews, and the originals that nothing needs any longer."""
    for some in chunks(hashes):
        connection.execute(previews.delete().where(previews.c.sha256.in_(some)))
    references.remove_unneeded(connection, store.exhibits, hashes)
