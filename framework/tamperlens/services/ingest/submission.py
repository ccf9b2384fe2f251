"""Streams files into the store, a batch to a transaction, so that memory stays flat and a repeat resumes."""

from __future__ import annotations

import logging
import os
from collections import defaultdict, deque
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from tamperlens.api.declared import Declared
from tamperlens.api.errors import Unreadable, WrongCall
from tamperlens.config.hashing import digest
from tamperlens.config.plans import INTERACTIVE, Plan, Request
from tamperlens.formats import zip as zip_format
from tamperlens.services.ingest import manifest, sources
from tamperlens.services.ingest.sources import Source
from tamperlens.store import audit, erasure
from tamperlens.store.cases import amendments, intake, origins, passwords
from tamperlens.store.cases.intake import Admitted, Item
from tamperlens.store.db.database import Connection, Store
from tamperlens.store.files import pending_writes
from tamperlens.store.files.pending_writes import PendingWrite
from tamperlens.store.schema.common import storable

log = logging.getLogger(__name__)

BATCH = 250
# Reading from a share is mostly waiting.
_READING_THREADS = 8


def default_reference(paths: Sequence[str | Path]) -> str:
    """The path that was given, or the folder that several share, so that repeating a command finds its case."""
    shared = os.path.commonpath([os.path.abspath(path) for path in paths])  # noqa: PTH100
    room = intake.REFERENCE_LENGTH // 6  # An undecodable byte is stored as six characters.
    return shared if len(storable(shared)) <= intake.REFERENCE_LENGTH else digest(shared)[:8] + shared[-room:]


class ReadFile(NamedTuple):
    """A source with the hash and size of its bytes, or the `error` for which they could not be read."""

    source: Source
    sha256: str | None = None
    size: int | None = None
    error: str | None = None


@dataclass
class Submission:
    """How files are to be taken in.

    Attributes:
        reference: Their case, unless a manifest or `case_per_folder` names another.
        now: They are for `scan`: only this machine's analyzers are owed, and a file seen before is screened again.
        party: The person or firm behind their cases, unless a manifest names another.
        case_per_folder: Each subfolder of a path is a case of that subfolder's name.
        declared: What the claim or application of their cases says, unless a manifest says otherwise.
        password: Opens those that are locked PDFs, unless a manifest gives another.
        reopened: Gains the jobs of other files that must be compared again, since a case was given its party.
    """

    store: Store
    reference: str
    request: Request = field(default_factory=Request)
    priority: int = INTERACTIVE
    now: bool = False
    party: str | None = None
    case_per_folder: bool = False
    declared: Mapping[str, Any] = field(default_factory=dict)
    password: str | None = field(default=None, repr=False)
    reopened: list[int] = field(default_factory=list, init=False)
    _plans: dict[str | None, Plan] = field(default_factory=dict, init=False)
    _listed: dict[str, dict[str, str]] = field(default_factory=dict, init=False)  # declared in manifests, by case
    _refused: set[int] = field(default_factory=set, init=False)
    _actor: str = field(default_factory=audit.operator, init=False)

    def __post_init__(self) -> None:
        intake.check_reference(self.reference)
        amendments.check_party(self.party)
        passwords.check(self.password)
        Declared.parse(self.declared)
        self._plan(self.request.family)

    def take_paths(self, paths: Sequence[str | Path]) -> Iterator[list[Admitted]]:
        """Takes in files, folders, archives and manifests, yielding each batch once it is committed."""
        self._check_manifests(path for path in map(Path, paths) if sources.is_manifest(path))
        settings = self.store.settings
        return self.take(sources.find(paths, settings.limits, settings.home, self.case_per_folder))

    def take(self, found: Iterable[Source]) -> Iterator[list[Admitted]]:
        """Takes in these files, yielding each batch once it is committed."""
        with closing(self.read(found)) as batches:
            for pending, files in batches:
                with pending.transaction() as connection:
                    admitted = self.admit(connection, files)
                yield admitted

    def read(self, found: Iterable[Source]) -> Generator[tuple[PendingWrite, list[ReadFile]]]:
        """Stores files in batches. The next is stored while the caller admits the one before it."""
        self._refused.clear()
        remaining = iter(found)
        started: deque[_Batch] = deque()
        threads = ThreadPoolExecutor(_READING_THREADS)
        try:
            while True:
                started.append(batch := _Batch(PendingWrite(self.store), self.store.settings.limits.file_bytes))
                for source in islice(remaining, BATCH):
                    batch.files.append(batch.put(source) if source.fleeting else threads.submit(batch.put, source))
                batch.stored = threads.submit(batch.store)
                if len(started) > 1:
                    yield started[0].pending, started[0].stored.result()
                    started.popleft().pending.close()
                if not batch.files:
                    break
        finally:
            threads.shutdown(cancel_futures=True)
            for batch in started:
                batch.pending.close()
        pending_writes.remove_abandoned(self.store)

    def admit(self, connection: Connection, files: Sequence[ReadFile], replaced: Iterable[int] = ()) -> list[Admitted]:
        """Opens the cases and jobs of stored files. An earlier failure to read one of them leaves its case.

        Args:
            replaced: The ids of other exhibits that these files take the place of.
        """
        references = [file.source.reference or self.reference for file in files]
        parties: dict[str, str | None] = {}
        declared: dict[str, dict[str, Any]] = defaultdict(dict)
        for reference, (source, *_) in zip(references, files, strict=True):
            parties[reference] = amendments.agreed_party(reference, parties.get(reference), source.party or self.party)
            declared[reference] |= source.declared
        case_ids = intake.local_cases(connection, parties)
        items = [self._item(case_ids[reference], file) for reference, file in zip(references, files, strict=True)]
        # A failure of this very submission stays: an archive may hold a good and a locked file under one name.
        outdated = {*replaced, *(_failures_made_good(connection, items) - self._refused)}
        repeats: Literal["skip", "screen"] = "screen" if self.now else "skip"
        with erasure.replacing(self.store, connection, self._actor, outdated):
            admitted = intake.admit(self.store, connection, items, self._actor, self.priority, repeats)
        for reference, case_id in sorted(case_ids.items(), key=lambda case: case[1]):
            facts = {**self.declared, **self._listed.get(reference, {}), **declared[reference]}
            self.reopened += amendments.with_files(connection, case_id, self._actor, parties[reference], facts)
        self._refused.update(each.exhibit for each in admitted if each.error)
        return admitted

    def _item(self, case_id: int, file: ReadFile) -> Item:
        source, sha256, size, error = file
        plan, password = self._plan(source.family), source.password or self.password
        return Item(case_id, source.name, plan, sha256, size, error, source.location, password)

    def _check_manifests(self, manifests: Iterable[Path]) -> None:
        """Reports a mistake in any row before the first file is taken."""
        parties: dict[str, str | None] = {}
        for path in manifests:
            for row in manifest.rows(path, log.warning):
                reference, party = row.reference or self.reference, row.party or self.party
                try:
                    intake.check_reference(reference)
                    self._plan(row.family)
                    passwords.check(row.password)
                    if row.reference or not self.case_per_folder:
                        self._note_declared(reference, row.declared)
                        if party:
                            known = parties.get(reference) or self._stored_party(reference)
                            parties[reference] = amendments.agreed_party(reference, known, party)
                except WrongCall as error:
                    raise WrongCall(f"{path}, line {row.line}: {error}") from None

    def _note_declared(self, reference: str, declared: Mapping[str, str]) -> None:
        for name, value in declared.items():
            if (earlier := self._listed.setdefault(reference, {}).setdefault(name, value)) != value:
                said = f"the case {reference} has the declared {name} {earlier} in an earlier row, and {value} here."
                raise WrongCall(f"{said} {manifest.OTHER_MEANING}")

    def _stored_party(self, reference: str) -> str | None:
        with self.store.read() as connection:
            case = intake.find_local_cases(connection, [reference]).get(reference)
        return case.party if case else None

    def _plan(self, family: str | None) -> Plan:
        family = family or self.request.family
        if family not in self._plans:
            with self.store.read() as connection:
                intake.check_family(connection, family)
            self._plans[family] = Plan.make(self.store.settings, self.request._replace(family=family), closed=self.now)
        return self._plans[family]


def _failures_made_good(connection: Connection, items: Sequence[Item]) -> set[int]:
    return {
        exhibit_id
        for case_id in origins.cases_with_failures(connection, {item.case_id for item in items})
        for exhibit_id in origins.failures_at(
            connection,
            case_id,
            ((i.name, i.location) for i in items if i.case_id == case_id and i.sha256 and i.location),
        )
    }


@dataclass
class _Batch:
    """Files that are admitted in one transaction. `stored` gives them once all are safely stored."""

    pending: PendingWrite
    most_bytes: int
    files: list[ReadFile | Future[ReadFile]] = field(default_factory=list)
    stored: Future[list[ReadFile]] = field(init=False)

    def put(self, source: Source) -> ReadFile:
        if source.open is None:
            return ReadFile(source, error=source.error)
        try:
            with source.open() as stream:
                return ReadFile(source, *self.pending.put(stream, self.most_bytes))
        except Unreadable as error:
            return ReadFile(source, error=str(error))
        except zip_format.DAMAGE as error:
            return ReadFile(source, error=zip_format.damaged(error))
        except OSError as error:
            return ReadFile(source, error=sources.cause(error))

    def store(self) -> list[ReadFile]:
        files = [file.result() if isinstance(file, Future) else file for file in self.files]
        self.pending.flush()
        return files
