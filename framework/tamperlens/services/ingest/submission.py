"""Streams files into the store, a batch to a transaction, so that memory stays flat and a repeat resumes."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from tamperlens.api.errors import Unreadable, WrongCall
from tamperlens.config.hashing import digest
from tamperlens.config.plans import INTERACTIVE, Plan, Request
from tamperlens.formats import zip as zip_format
from tamperlens.services.ingest import manifest, sources
from tamperlens.services.ingest.sources import Source
from tamperlens.store import audit, deposits, intake
from tamperlens.store.database import Store
from tamperlens.store.deposits import Deposit
from tamperlens.store.intake import Admitted, Item
from tamperlens.store.schema import storable

BATCH = 250
# Reading from a share is mostly waiting.
_READING_THREADS = 8


def default_reference(paths: Sequence[str | Path]) -> str:
    """The path that was given, or the folder that several share, so that repeating a command finds its case."""
    shared = os.path.commonpath([Path(path).absolute() for path in paths])
    room = intake.REFERENCE_LENGTH // 6  # An undecodable byte is stored as six characters.
    return shared if len(storable(shared)) <= intake.REFERENCE_LENGTH else digest(shared)[:8] + shared[-room:]


@dataclass
class Submission:
    """How files are to be taken in.

    Attributes:
        reference: Their case, unless a manifest or `case_per_folder` names another.
        now: They are for `scan`: only this machine's analyzers are owed, and a file seen before is screened again.
        party: The person or firm behind their cases, unless a manifest names another.
        case_per_folder: Each subfolder of a path is a case of that subfolder's name.
    """

    store: Store
    reference: str
    request: Request = field(default_factory=Request)
    priority: int = INTERACTIVE
    now: bool = False
    party: str | None = None
    case_per_folder: bool = False
    _plans: dict[str | None, Plan] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        intake.check_reference(self.reference)
        intake.check_party(self.party)
        self._plan(self.request.family)

    def take_paths(self, paths: Sequence[str | Path]) -> Iterator[list[Admitted]]:
        """Takes in files, folders, archives and manifests, yielding each batch once it is committed."""
        self._check_manifests(path for path in map(Path, paths) if sources.is_manifest(path))
        settings = self.store.settings
        return self.take(sources.find(paths, settings.limits, settings.home, self.case_per_folder))

    def take(self, found: Iterable[Source]) -> Iterator[list[Admitted]]:
        """Takes in these files. Each batch is read and stored while the database takes the one before it."""
        remaining = iter(found)
        started: deque[_Batch] = deque()
        threads = ThreadPoolExecutor(_READING_THREADS)
        try:
            while True:
                started.append(batch := _Batch(Deposit(self.store)))
                for source in islice(remaining, BATCH):
                    batch.read(source, threads, self.store.settings.limits.file_bytes)
                batch.stored = threads.submit(batch.store)
                if len(started) > 1:
                    yield self._admit(started[0])
                    started.popleft().deposit.close()
                if not batch.sources:
                    break
        finally:
            threads.shutdown(cancel_futures=True)
            for batch in started:
                batch.deposit.close()
        deposits.remove_abandoned(self.store)

    def _check_manifests(self, manifests: Iterable[Path]) -> None:
        """Reports a mistake in any row before the first file is taken."""
        parties: dict[str, str | None] = {}
        for path in manifests:
            for row in manifest.rows(path):
                reference, party = row.reference or self.reference, row.party or self.party
                try:
                    intake.check_reference(reference)
                    self._plan(row.family)
                    if party and (row.reference or not self.case_per_folder):
                        known = parties.get(reference) or self._stored_party(reference)
                        parties[reference] = intake.agreed_party(reference, known, party)
                except WrongCall as error:
                    raise WrongCall(f"{path}, line {row.line}: {error}") from None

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

    def _admit(self, batch: _Batch) -> list[Admitted]:
        contents = batch.stored.result()
        references = [source.reference or self.reference for source in batch.sources]
        plans = [self._plan(source.family) for source in batch.sources]
        parties: dict[str, str | None] = {}
        for reference, source in zip(references, batch.sources, strict=True):
            parties[reference] = intake.agreed_party(reference, parties.get(reference), source.party or self.party)
        repeats: Literal["skip", "screen"] = "screen" if self.now else "skip"
        with batch.deposit.transaction() as connection:
            case_ids = intake.local_cases(connection, parties)
            items = [
                Item(case_ids[reference], source.name, plan, *content)
                for reference, source, plan, content in zip(references, batch.sources, plans, contents, strict=True)
            ]
            return intake.admit(self.store, connection, items, audit.operator(), self.priority, repeats)


class _Content(NamedTuple):
    sha256: str | None = None
    size: int | None = None
    error: str | None = None


@dataclass
class _Batch:
    """Files that are admitted in one transaction. `stored` gives their contents once all are safely stored."""

    deposit: Deposit
    sources: list[Source] = field(default_factory=list)
    stored: Future[list[_Content]] = field(init=False)
    _contents: list[_Content | Future[_Content]] = field(default_factory=list)

    def read(self, source: Source, threads: ThreadPoolExecutor, limit: int) -> None:
        self.sources.append(source)
        self._contents.append(self._put(source, limit) if source.fleeting else threads.submit(self._put, source, limit))

    def store(self) -> list[_Content]:
        contents = [content.result() if isinstance(content, Future) else content for content in self._contents]
        self.deposit.flush()
        return contents

    def _put(self, source: Source, limit: int) -> _Content:
        if source.open is None:
            return _Content(error=source.error)
        try:
            with source.open() as stream:
                return _Content(*self.deposit.put(stream, limit))
        except Unreadable as error:
            return _Content(error=str(error))
        except zip_format.DAMAGE as error:
            return _Content(error=zip_format.damaged(error))
        except OSError as error:
            return _Content(error=sources.cause(error))
