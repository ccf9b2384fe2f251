"""Screens files now, in this process's own pool, through the same queue and steps as any worker."""

from __future__ import annotations

import logging
import os
import re
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from importlib import import_module
from itertools import islice, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tamperlens.api.errors import TamperlensError
from tamperlens.config import settings as configuration
from tamperlens.config.plans import Request
from tamperlens.sandbox import Sandbox, warm_sandboxes

if TYPE_CHECKING:
    from tamperlens.api.records import ExhibitRecord
    from tamperlens.store.db.database import Store

# Results come in the order of the files; work runs at most this far ahead of the first that is unfinished.
_AHEAD = 256
_POLL_SECONDS = 0.25
_STEM_LENGTH = 50

log = logging.getLogger(__name__)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def scan(
    paths: str | Path | Iterable[str | Path],
    *,
    analyzer: str | Sequence[str] = (),
    family: str | None = None,
    kind: str | None = None,
    case: str | None = None,
    party: str | None = None,
    declared: Mapping[str, Any] | None = None,
    password: str | None = None,
    case_per_folder: bool = False,
    maps: str | Path | None = None,
    jobs: int | None = None,
    home: str | Path | None = None,
    on_taken: Callable[[int], None] = lambda count: None,
) -> Generator[ExhibitRecord]:
    """Screens files, folders, archives and manifests, stores the results, and yields them in the files' order.

    A file that cannot be read is yielded with its `error`, and the rest go on. Once the last has come,
    `tamperlens.case` gives each case's own findings.

    Args:
        analyzer: Run only this analyzer, or these, whatever routing would say, and let them decide.
        family: The enrolled family that the pages claim to belong to.
        kind: Take every page for this kind.
        case: The case's reference; by default the path.
        party: The person or firm behind the case.
        declared: What the claim or application says: `person`, `date`, `place` and `total`.
        password: Opens locked PDFs.
        case_per_folder: Make each subfolder a case of its name.
        maps: A folder in which to write each page's map.
        jobs: How many files to screen at once; by default one for each core.
        home: The data folder, instead of `TAMPERLENS_HOME`.
        on_taken: Told how many files there are so far, as they are stored.

    Raises:
        WrongCall: An analyzer, family, kind or setting is mistaken.
    """
    named = [paths] if isinstance(paths, str | Path) else list(paths)
    if not named:
        return
    settings = configuration.load(home)
    with warm_sandboxes(jobs or cores(), settings.memory_limit_mb) as sandboxes:
        # The first child starts up while this process loads the store.
        sandboxes[0].start(_warm_up)
        from tamperlens.services.ingest.submission import Submission, default_reference
        from tamperlens.store.db.database import Store

        with Store(settings) as store:
            request = Request([analyzer] if isinstance(analyzer, str) else analyzer, family, kind)
            submission = Submission(
                store,
                case or default_reference(named),
                request,
                now=True,
                party=party,
                case_per_folder=case_per_folder,
                declared=declared or {},
                password=password,
            )
            ids: list[int] = []
            for batch in submission.take_paths(named):
                ids += [admitted.job for admitted in batch]
                on_taken(len(ids))
            deque(work(store, submission.reopened, sandboxes), 0)  # Other files that naming the party affects.
            with closing(work(store, ids, sandboxes)) as records:
                yield from with_maps(store, records, Path(maps)) if maps else records


def with_maps(store: Store, records: Iterable[ExhibitRecord], folder: Path) -> Iterator[ExhibitRecord]:
    """Writes each page's map, and yields the records with the maps' paths.

    A page with evidence on it is also written as a picture with its marks, whose name ends in `-marked.png`.
    """
    from tamperlens.screening import heatmaps
    from tamperlens.services.previews import evidence
    from tamperlens.services.previews.renderer import PreviewRenderer
    from tamperlens.store.results import arrays

    folder.mkdir(parents=True, exist_ok=True)
    with PreviewRenderer(store) as renderer:
        for record in records:
            stem = re.sub(r"[^\w .-]", "_", Path(record.file).stem)[:_STEM_LENGTH]
            paths = [folder / f"{stem}-{str(record.sha256)[:12]}-{page.page}.png" for page in record.pages]
            suspected = {finding.page for finding in record.evidence}
            for page, path in zip(record.pages, paths, strict=True):
                with store.read() as connection:
                    path.write_bytes(heatmaps.png(arrays.page_map(connection, record, page)))
                if page.page in suspected:
                    try:
                        path.with_stem(f"{path.stem}-marked").write_bytes(evidence.marked_png(renderer, record, page))
                    except TamperlensError as error:  # One picture that cannot be drawn must not end the listing.
                        log.warning("The marked picture of %r could not be drawn. %s", record.file, error)
            yield replace(record, maps=list(map(str, paths)))


def _warm_up() -> None:
    import_module("tamperlens.screening.steps").installed()


def work(store: Store, ids: Sequence[int], sandboxes: Sequence[Sandbox]) -> Generator[ExhibitRecord]:
    """Runs these jobs, and yields their records in this order. A container's attachments come just before it.

    Their cases are judged before the last record comes, unless those have other files that are still queued.
    """
    from tamperlens.queue import serving
    from tamperlens.queue.worker import Worker
    from tamperlens.store.jobs import job_tracking
    from tamperlens.store.results import reading

    pending, window, settled = deque(ids), list(ids[:_AHEAD]), threading.Event()
    unpacked: set[int] = set()
    cases: set[int] = set()
    judging: list[int] = []
    worker = Worker(store, len(sandboxes), among=lambda: judging + window, sandboxes=sandboxes, on_settled=settled.set)
    with serving.embedded(worker) as wake:
        while pending:
            settled.clear()
            window = list(islice(pending, _AHEAD))
            # Another worker may hold some of these jobs, so the database says which have ended.
            with store.read() as connection:
                states = job_tracking.states(connection, window)
                ended = list(takewhile(lambda job: states.get(job) not in ("queued", "running"), window))  # noqa: B023
                # A file is queued again when an earlier copy of it is indexed after it was compared.
                replacing = {job: [newer] for job, newer in job_tracking.successors(connection, ended).items()}
                for job, inside in job_tracking.attachment_jobs(connection, list(set(ended) - unpacked)).items():
                    replacing.setdefault(job, [*inside, job])
                    unpacked.add(job)
                cases.update(job_tracking.cases_of(connection, ended))
                found = job_tracking.case_steps(connection, worker.step_names)
                judging = [job for job, case in found.items() if case in cases][:_AHEAD]
            for _ in range(min(worker.free_slots, list(states.values()).count("queued") + len(judging))):
                wake()
            if judging and not replacing and len(ended) == len(pending):
                ended.pop()
            if not ended:
                settled.wait(_POLL_SECONDS)
                continue
            for _ in ended:
                pending.popleft()
            if replacing:
                pending.extendleft(reversed([new for job in ended for new in replacing.get(job, [job])]))
                continue
            try:
                yield from reading.of_jobs(store, ended)
            except GeneratorExit:
                if pending:
                    raise
                return
