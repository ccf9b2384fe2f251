"""Checks the audit trail's chain, the cases and decisions against the trail, and every stored file against its hash."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, exists, select

from tamperlens.filestore.files import Files, StorageFault
from tamperlens.store.audit import GENESIS, seal
from tamperlens.store.db.database import Store, pages
from tamperlens.store.files import orphans, ownership, references
from tamperlens.store.reviews import decisions
from tamperlens.store.schema.audit import audit
from tamperlens.store.schema.cases import cases, exhibits
from tamperlens.store.schema.jobs import jobs
from tamperlens.store.schema.reviews import case_reviews
from tamperlens.store.schema.reviews import reviews as reviews_table

_DECIDED = ("exhibit.decided", "case.decided")

_Item = tuple[str, str, str]
"""A case's public id, what it holds (a file or a decision), and the hash or seal of that."""


@dataclass
class Verification:
    """One run of the checks. Read `faults` to its end, and then the counts and the trail's last hash, `head`.

    Attributes:
        anchor: A head that was noted earlier and kept elsewhere. Only that shows a trail cut short or rewritten whole.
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
        for batch in pages(self.store, select(cases.c.id, cases.c.public_id), cases.c.id):
            # A write that lands between two reads looks like a fault, but not twice.
            if first := self._differences(batch):
                yield from sorted(first & self._differences(batch))
        for files in self.store.collections:
            for column, what in references.NAMING_COLUMNS[files.name].items():
                yield from self._files(files, column, what)
        yield from self._orphans()

    def _chain(self) -> Iterator[str]:
        number, anchored = 0, self.anchor in (None, GENESIS)
        for batch in pages(self.store, select(audit), audit.c.id):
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
        for batch in pages(self.store, query, audit.c.subject):
            yield from (f"Case {case.subject} is gone, and the audit trail records no erasure." for case in batch)

    def _differences(self, batch: Sequence[Row[Any]]) -> set[str]:
        """Where these cases differ from what the audit trail records of them."""
        public_ids = {case.id: case.public_id for case in batch}
        recorded: set[_Item] = set()
        replaced: set[_Item] = set()
        erased = set()
        actions = audit.c.action.in_(["case.submitted", "exhibit.replaced", *_DECIDED, "case.erased"])
        with self.store.read() as connection:
            held = _held(connection, public_ids)
            for entry in connection.execute(select(audit).where(audit.c.subject.in_(public_ids.values()), actions)):
                if entry.action == "case.erased":
                    erased.add(entry.subject)
                elif entry.action in _DECIDED:
                    recorded.add((entry.subject, "a decision", entry.detail.get("seal")))
                else:
                    files = {(entry.subject, "a file", sha256) for sha256 in entry.detail.get("files", ()) if sha256}
                    (recorded if entry.action == "case.submitted" else replaced).update(files)
            unfinished = connection.scalars(select(cases.c.public_id).where(cases.c.public_id.in_(erased))).all()
        lacking = {item for item in recorded - replaced - held if item[0] not in erased}
        return (
            {"Case {} holds {} that the audit trail does not ({}).".format(*item) for item in held - recorded}
            | {"Case {} lacks {} that the audit trail records ({}).".format(*item) for item in lacking}
            | {f"The erasure of case {case} is unfinished. Erase it again." for case in unfinished}
        )

    def _files(self, files: Files, column: ColumnElement[str], what: str) -> Iterator[str]:
        for batch in pages(self.store, select(column).where(column.is_not(None)).distinct(), column):
            for (sha256,) in batch:
                try:
                    with files.local(sha256):
                        self.files += 1
                except StorageFault as error:
                    if references.is_lost(self.store, files, sha256):
                        yield f"The {what} {sha256}: {error}"

    def _orphans(self) -> Iterator[str]:
        try:
            for place in orphans.find(self.store):
                yield f"The stray file {place} belongs to no case or model. `tamperlens erase --strays` removes it."
        except ownership.NotOwner as error:
            yield str(error)


def _held(connection: Connection, names: dict[int, str]) -> set[_Item]:
    """The hash of each file and the seal of each decision that these cases hold."""
    chosen = exhibits.c.case_id.in_(names)
    files = select(exhibits.c.case_id, exhibits.c.sha256).where(chosen, exhibits.c.sha256.is_not(None))
    held = {(names[case], "a file", sha256) for case, sha256 in connection.execute(files)}
    said = reviews_table.c
    query = select(exhibits.c.case_id, said.salt, exhibits.c.public_id, *said["reviewer", "decision", "note"])
    decided = connection.execute(query.join_from(reviews_table, jobs).join(exhibits).where(chosen)).all()
    said = case_reviews.c
    query = select(said.case_id, said.salt, cases.c.public_id, *said["reviewer", "decision", "note"])
    decided = [*decided, *connection.execute(query.join_from(case_reviews, cases).where(said.case_id.in_(names)))]
    return held | {(names[case], "a decision", decisions.seal(*review)) for case, *review in decided}
