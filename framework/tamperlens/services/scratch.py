"""Screens files in a store of their own, for measuring and calibrating. Nothing of them is kept."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from tamperlens.api.records import ExhibitRecord
from tamperlens.config.plans import Request
from tamperlens.config.registry import installed
from tamperlens.sandbox import warm_sandboxes
from tamperlens.screening.judging.evidence import Screening
from tamperlens.screening.judging.rules import CONDITIONS
from tamperlens.screening.loading import load_model
from tamperlens.services import scan
from tamperlens.services.ingest.submission import Submission
from tamperlens.store import audit
from tamperlens.store.db.database import Store
from tamperlens.store.models import model_versions
from tamperlens.store.policy import file_verdicts, versions


@contextmanager
def scratch_store(store: Store) -> Iterator[Store]:
    """An empty store with this one's models, rules and calibration, in which no file is compared with another."""
    with tempfile.TemporaryDirectory(prefix="tamperlens-") as home:
        elsewhere = {"home": Path(home), "database_url": None, "files_url": None, "broker_url": None}
        # A labelled set holds forgeries beside their originals, and matching them would flag both.
        comparing = [name for name, a in installed().analyzers.items() if a.can("compare") or a.can("analyze_case")]
        off = {name: store.settings.choices(name).model_copy(update={"enabled": False}) for name in comparing}
        settings = store.settings.model_copy(update=elsewhere | {"analyzers": store.settings.analyzers | off})
        with Store(settings) as scratch, store.read() as connection:
            active = [load_model(store.models, model) for model in model_versions.active(connection).values()]
            model_versions.add(scratch, active, audit.operator())
            with scratch.write() as writing:
                for kind in versions.KINDS:
                    for active_version in versions.history(connection, kind)[:1]:
                        versions.add(writing, kind, active_version.body, audit.operator())
            yield scratch


def screenings(
    store: Store,
    paths: Sequence[Path],
    jobs: int | None = None,
    on_progress: Callable[[int, int], None] = lambda *_: None,
) -> Iterator[tuple[ExhibitRecord, Screening | None]]:
    """Each file's record, and its evidence if it could be read."""
    with scratch_store(store) as scratch, warm_sandboxes(jobs or scan.cores(), store.settings.memory_limit_mb) as boxes:
        submission = Submission(scratch, "honest", Request(), now=True)
        ids = [admitted.job for batch in submission.take_paths(paths) for admitted in batch]
        with closing(scan.work(scratch, ids, boxes)) as records:
            for done, record in enumerate(records, 1):
                on_progress(min(done, len(ids)), len(ids))
                with scratch.read() as connection:
                    found = file_verdicts.screenings(connection, [record.job], CONDITIONS)
                yield record, found.get(record.job)
