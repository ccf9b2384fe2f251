"""Streams files into the store, a batch to a transaction, so that memory stays flat and a repeat resumes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal

from tamperlens.api.errors import Unreadable, WrongCall
from tamperlens.config.hashing import digest
from tamperlens.config.plans import INTERACTIVE, Plan, Request
from tamperlens.services.ingest import archives, manifest, sources
from tamperlens.services.ingest.sources import Source
from tamperlens.store import audit, intake
from tamperlens.store.database import Store
from tamperlens.store.intake import Admitted, Item
from tamperlens.store.schema import storable

BATCH = 250
# Storing is mostly waiting for the disk to confirm, or for S3.
_THREADS = 8

_Stored = tuple[str | None, int | None, str | None]


def default_reference(paths: Sequence[str | Path]) -> str:
    """The path that was given, or the folder that several share, so that repeating a command finds its case."""
    shared = os.path.commonpath([Path(path).absolute() for path in paths])
    room = intake.REFERENCE_LENGTH // 6  # An undecodable byte is stored as six characters.
    return shared if len(storable(shared)) <= intake.REFERENCE_LENGTH else digest(shared)[:8] + shared[-room:]


@dataclass
class Submission:
    """How files are to be taken in.

    Attributes:
        reference: Their case, unless a manifest names another.
        now: They are for `scan`: only this machine's analyzers are owed, and a file seen before is screened again.
    """

    store: Store
    reference: str
    request: Request = field(default_factory=Request)
    priority: int = INTERACTIVE
    now: bool = False
    _plans: dict[str | None, Plan] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        intake.check_reference(self.reference)
        self._plan(self.request.family)

    def take_paths(self, paths: Sequence[str | Path]) -> Iterator[list[Admitted]]:
        """Takes in files, folders, archives and manifests, yielding each batch once it is committed."""
        # A mistake in a manifest's last row is reported before its first file is taken.
        for path in map(Path, paths):
            if sources.is_manifest(path):
                for row in manifest.rows(path):
                    try:
                        intake.check_reference(row.reference or self.reference)
                        self._plan(row.family)
                    except WrongCall as error:
                        raise WrongCall(f"{path}, line {row.line}: {error}") from None
        return self.take(sources.find(paths, self.store.settings.limits, self.store.settings.home))

    def take(self, found: Iterable[Source]) -> Iterator[list[Admitted]]:
        with ThreadPoolExecutor(_THREADS) as threads:
            started = ((s, self._keep(s) if s.fleeting else threads.submit(self._keep, s)) for s in found)
            try:
                following = list(islice(started, BATCH))
                while batch := following:
                    following = list(islice(started, BATCH))  # These are stored while the database takes the others.
                    yield self._admit([(s, kept.result() if isinstance(kept, Future) else kept) for s, kept in batch])
            finally:
                threads.shutdown(cancel_futures=True)

    def _plan(self, family: str | None) -> Plan:
        family = family or self.request.family
        if family not in self._plans:
            with self.store.read() as connection:
                intake.check_family(connection, family)
            self._plans[family] = Plan.make(self.store.settings, self.request._replace(family=family), closed=self.now)
        return self._plans[family]

    def _keep(self, source: Source) -> _Stored:
        if source.open is None:
            return None, None, source.error
        try:
            with source.open() as stream:
                return *self.store.exhibits.put(stream, self.store.settings.limits.file_bytes), None
        except Unreadable as error:
            return None, None, str(error)
        except archives.DAMAGE as error:
            return None, None, archives.damaged(error)
        except OSError as error:
            return None, None, sources.cause(error)

    def _admit(self, batch: Sequence[tuple[Source, _Stored]]) -> list[Admitted]:
        plans = [self._plan(source.family) for source, _ in batch]
        repeats: Literal["skip", "screen"] = "screen" if self.now else "skip"
        with self.store.write() as connection:
            case_ids = intake.local_cases(connection, (source.reference or self.reference for source, _ in batch))
            items = [
                Item(case_ids[source.reference or self.reference], source.name, plan, *stored)
                for (source, stored), plan in zip(batch, plans, strict=True)
            ]
            return intake.admit(self.store, connection, items, audit.operator(), self.priority, repeats)
