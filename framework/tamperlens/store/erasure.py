"""Erases cases and enrolled pages, with all that was made from them. What another case still needs stays.

Files are removed before their rows' transaction commits. An erasure that is cut short therefore leaves rows by which
to repeat it, and never a file that nothing names.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable

from sqlalchemy import ColumnElement, Connection, exists, func, select

from tamperlens.store import audit, holdings
from tamperlens.store.database import Store, serialise
from tamperlens.store.review_schema import Missing, previews
from tamperlens.store.schema import cases, enrolled, exhibits, jobs, models, now, results

# Exhibits to a transaction, so that workers and uploads are never held up for long.
_AT_ONCE = 100


def older_than(days: float) -> ColumnElement[bool]:
    """Selects the cases that got their last file more than so many days ago."""
    cutoff = now() - days * 86400
    return (cases.c.created_at < cutoff) & ~exists().where(
        exhibits.c.case_id == cases.c.id, exhibits.c.created_at >= cutoff
    )


def count_cases(connection: Connection, which: ColumnElement[bool]) -> int:
    return connection.execute(select(func.count()).select_from(cases).where(which)).scalar_one()


def erase_cases(store: Store, actor: str, which: ColumnElement[bool]) -> int:
    """Erases the chosen cases, even while they are being screened, and says how many there were."""
    count, first = 0, 0
    while True:
        with store.write() as connection:
            serialise(connection)
            query = select(cases.c.id, cases.c.public_id).where(which, cases.c.id >= first).order_by(cases.c.id)
            chosen = dict(connection.execute(query.limit(_AT_ONCE)).all())
            if not chosen:
                break
            first = min(chosen)
            files = _erase_exhibits(store, connection, chosen)
            empty = cases.c.id.in_(chosen) & ~exists().where(exhibits.c.case_id == cases.c.id)
            gone = connection.scalars(cases.delete().where(empty).returning(cases.c.id)).all()
            told = [(chosen[id], {"files": files[id]}) for id in sorted({*files, *gone})]
            audit.record_many(connection, actor, "case.erased", told)
            count += len(gone)
    _empty_log(store)
    return count


def erase_enrolled_pages(store: Store, actor: str, family: str) -> int:
    """Erases the pages of all a family's versions, and their pixels in its models, which go on without them."""
    with store.write() as connection:
        serialise(connection)
        versions = connection.scalars(select(models.c.personal).where(models.c.family == family)).all()
        if not family or not versions:
            raise Missing(f"No family is called {family!r}.")
        connection.execute(models.update().where(models.c.family == family).values(personal=None))
        still_used = set(connection.scalars(select(models.c.personal).union(select(models.c.hash))))
        for personal in {*versions} - still_used - {None}:
            store.models.remove(personal)
        pages = {*connection.scalars(enrolled.delete().where(enrolled.c.family == family).returning(enrolled.c.sha256))}
        _remove_unnamed(store, connection, pages)
        audit.record(connection, actor, "family.erased", family, files=len(pages))
    _empty_log(store)
    return len(pages)


def discard(store: Store, hashes: Iterable[str]) -> None:
    """Removes the files of a request that failed, which no erasure would ever find."""
    with store.write() as connection:
        serialise(connection)
        _remove_unnamed(store, connection, set(hashes))


def named(connection: Connection, hashes: set[str]) -> set[str]:
    """Those of these files that a case or a family holds."""
    held, learnt = (select(table.c.sha256).where(table.c.sha256.in_(hashes)) for table in (exhibits, enrolled))
    return set(connection.scalars(held.union(learnt)))


def _erase_exhibits(store: Store, connection: Connection, case_ids: Collection[int]) -> Counter[int]:
    query = select(*exhibits.c["id", "case_id", "sha256"]).where(exhibits.c.case_id.in_(case_ids))
    batch = connection.execute(query.limit(_AT_ONCE)).all()
    ids = [exhibit.id for exhibit in batch]
    # Once these are locked, no worker is storing a result for them, and none can begin to.
    held = select(jobs.c.case_id, jobs.c.finished_at).where(jobs.c.exhibit_id.in_(ids)).order_by(jobs.c.id)
    unfinished = Counter(job.case_id for job in connection.execute(held.with_for_update()) if job.finished_at is None)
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
    _remove_unnamed(store, connection, hashes)
    return Counter(exhibit.case_id for exhibit in batch)


def _remove_unnamed(store: Store, connection: Connection, hashes: set[str]) -> None:
    connection.execute(previews.delete().where(previews.c.sha256.in_(hashes)))
    holdings.remove_unneeded(connection, store.exhibits, hashes)


def _empty_log(store: Store) -> None:
    """SQLite overwrites deleted rows, but its write-ahead log still holds their old pages."""
    if not store.shared:
        with store.read() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
