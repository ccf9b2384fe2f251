"""Checks the audit trail's chain, the cases and decisions against the trail, and every stored file against its hash."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, exists, select

from tamperlens.store import reviews
from tamperlens.store.audit import GENESIS, seal
from tamperlens.store.database import Store
from tamperlens.store.files import Files, StorageFault
from tamperlens.store.review_schema import reviews as reviews_table
from tamperlens.store.schema import audit, cases, enrolled, exhibits, jobs, models

_AT_ONCE = 500


@dataclass
class Verification:
    """`faults` does the work, in flat memory, and leaves the counts and the chain's `head` behind.

    A chain cannot show that its end was cut off or rewritten whole. An `anchor`, a head noted earlier and kept
    elsewhere, can.
    """

    store: Store
    anchor: str | None = None
    entries: int = 0
    files: int = 0
    head: str = GENESIS

    def faults(self) -> Iterator[str]:
        """A sentence for each thing that is wrong."""
        yield from self._chain()
        yield from self._vanished_cases()
        for batch in self._batches(select(cases.c.id, cases.c.public_id), cases.c.id):
            # A write that lands between two reads looks like a fault, but not twice.
            if first := self._differences(batch):
                yield from sorted(first & self._differences(batch))
        yield from self._files(self.store.exhibits, exhibits.c.sha256, "exhibit")
        yield from self._files(self.store.exhibits, enrolled.c.sha256, "enrolled page")
        yield from self._files(self.store.models, models.c.hash, "model")
        yield from self._files(self.store.models, models.c.personal, "model's personal file")

    def _batches(self, query: Select[Any], key: ColumnElement[Any]) -> Iterator[Sequence[Row[Any]]]:
        """Pages through a query whose first column is `key`."""
        page = query = query.order_by(key).limit(_AT_ONCE)
        while True:
            with self.store.read() as connection:
                rows = connection.execute(page).all()
            if not rows:
                return
            yield rows
            page = query.where(key > rows[-1][0])

    def _chain(self) -> Iterator[str]:
        number, anchored = 0, self.anchor in (None, GENESIS)
        for batch in self._batches(select(audit), audit.c.id):
            for entry in batch:
                if entry.id != number + 1:
                    yield f"The audit trail lacks the entries from {number + 1} to {entry.id - 1}."
                elif seal(self.head, entry._mapping) != entry.hash:
                    yield f"Audit entry {entry.id} does not match its hash: it or the one before it was changed."
                number, self.head, self.entries = entry.id, entry.hash, self.entries + 1
                anchored |= entry.hash == self.anchor
        if not anchored:
            yield f"No audit entry has the hash {self.anchor}: the trail was cut short or rewritten."

    def _vanished_cases(self) -> Iterator[str]:
        later = audit.alias()
        erased = exists().where(later.c.subject == audit.c.subject, later.c.action == "case.erased")
        present = exists().where(cases.c.public_id == audit.c.subject)
        query = select(audit.c.subject).where(audit.c.action == "case.submitted", ~erased, ~present).distinct()
        for batch in self._batches(query, audit.c.subject):
            yield from (f"Case {case.subject} is gone, and the audit trail records no erasure." for case in batch)

    def _differences(self, batch: Sequence[Row[Any]]) -> set[str]:
        names = {case.id: case.public_id for case in batch}
        with self.store.read() as connection:
            held = _held(connection, names)
            told: set[tuple[str, str, str]] = set()
            erased = set()
            actions = audit.c.action.in_(["case.submitted", "exhibit.decided", "case.erased"])
            for entry in connection.execute(select(audit).where(audit.c.subject.in_(names.values()), actions)):
                if entry.action == "case.erased":
                    erased.add(entry.subject)
                elif entry.action == "exhibit.decided":
                    told.add((entry.subject, "a decision", entry.detail.get("seal")))
                else:
                    told.update((entry.subject, "a file", sha256) for sha256 in entry.detail.get("files", ()) if sha256)
            unfinished = connection.scalars(select(cases.c.public_id).where(cases.c.public_id.in_(erased))).all()
        return (
            {f"Case {case} holds {what} that the audit trail does not ({hash})." for case, what, hash in held - told}
            | {
                f"Case {c} lacks {what} that the audit trail records ({h})."
                for c, what, h in told - held
                if c not in erased
            }
            | {f"The erasure of case {case} is unfinished. Erase it again." for case in unfinished}
        )

    def _files(self, files: Files, column: ColumnElement[str], what: str) -> Iterator[str]:
        for batch in self._batches(select(column).where(column.is_not(None)).distinct(), column):
            for (sha256,) in batch:
                try:
                    with files.local(sha256):
                        self.files += 1
                except StorageFault as error:
                    with self.store.read() as connection:  # It may have been erased a moment ago.
                        named = connection.scalar(select(exists().where(column == sha256)))
                    if named:
                        yield f"The {what} {sha256}: {error}"


def _held(connection: Connection, names: dict[int, str]) -> set[tuple[str, str, str]]:
    """The hash of each file and the seal of each decision that these cases hold."""
    chosen = exhibits.c.case_id.in_(names)
    files = select(exhibits.c.case_id, exhibits.c.sha256).where(chosen, exhibits.c.sha256.is_not(None))
    held = {(names[case], "a file", sha256) for case, sha256 in connection.execute(files)}
    said = reviews_table.c
    query = select(exhibits.c.case_id, said.salt, exhibits.c.public_id, *said["reviewer", "decision", "note"])
    decided = connection.execute(query.join_from(reviews_table, jobs).join(exhibits).where(chosen))
    return held | {(names[case], "a decision", reviews.seal(*review)) for case, *review in decided}
