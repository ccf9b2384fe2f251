"""Screens a labelled folder as a user's files would be, in a store of its own, and measures the outcome."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from tamperlens import formats
from tamperlens.api.errors import Unreadable, WrongCall
from tamperlens.api.limits import Limits
from tamperlens.api.records import ExhibitRecord
from tamperlens.config.plans import Request
from tamperlens.config.registry import installed
from tamperlens.sandbox import doing, warm_sandboxes
from tamperlens.screening import heatmaps
from tamperlens.services import header_baseline, models, scan
from tamperlens.services.evaluation import figures
from tamperlens.services.evaluation.figures import Figure
from tamperlens.services.examples import on_disk
from tamperlens.services.ingest.sources import Source, opener
from tamperlens.services.ingest.submission import Submission
from tamperlens.services.scratch import scratch_store
from tamperlens.store import audit
from tamperlens.store.db.database import Store
from tamperlens.store.results import arrays

_EDIT = re.compile(r"-([a-z]+)$")


@dataclass(frozen=True)
class Detection:
    """`pixel_f1` is the mean over the forgeries that have a mask. One that was not flagged counts as 0."""

    auc: Figure | None
    caught: Figure | None
    pixel_f1: Figure | None


@dataclass(frozen=True)
class Evaluation:
    """An abstention counts as a score of 0. Files that could not be screened are in `refused`, and in no figure."""

    overall: Detection
    false_alarms: Figure | None
    inconclusive: Figure | None
    header_auc: Figure | None
    by_edit: dict[str, Detection]
    roc: list[tuple[float, float]]
    enrolled_pages: int
    refused: dict[str, str]


@dataclass(frozen=True)
class _Outcome:
    forged: bool
    edit: str | None
    score: float
    verdict: str | None
    f1: float | None
    header: np.ndarray | None


def evaluate(
    store: Store,
    folder: Path,
    request: Request,
    *,
    enrol: bool = True,
    resave: int | None = None,
    jobs: int | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Evaluation:
    """Measures on a folder of `authentic/`, `forged/` and `masks/`, with the store's active models.

    Args:
        enrol: First learn a family from the folder's `enrol/`, if it has one. Routing must then match it unaided.
        resave: First save every file's first page as a JPEG of this quality.
    """
    halves = [folder / name for name in ("authentic", "forged") if (folder / name).is_dir()]
    if not halves:
        raise WrongCall(f"{folder} has neither an authentic/ nor a forged/ folder.")
    limits, enrolled_pages, outcomes = store.settings.limits, 0, []
    refused: dict[str, str] = {}
    with ExitStack() as stack:
        scratch = stack.enter_context(scratch_store(store))
        submission = Submission(scratch, "evaluation", request, now=True)
        if enrol and (folder / "enrol").is_dir():
            enrolled_pages = models.enrol_paths(scratch, "evaluated", [folder / "enrol"], audit.operator(), True).pages
        files = stack.enter_context(on_disk(halves, limits, refused))
        sandboxes = stack.enter_context(warm_sandboxes(jobs or scan.cores(), store.settings.memory_limit_mb))
        prepared = sandboxes[0].run(
            _prepare, files, limits, resave, scratch.settings.home, time_limit=store.settings.time_limit
        )
        found = (Source(name, opener(path)) for name, (path, _) in prepared.items())
        ids = [admitted.job for batch in submission.take(found) for admitted in batch]
        for done, record in enumerate(scan.work(scratch, ids, sandboxes), 1):
            on_progress(done, len(ids))
            if record.state == "done":
                outcomes.append(_outcome(scratch, folder, record, prepared.get(record.file, (None, None))[1]))
            else:
                refused[record.file] = " ".join(record.failures)
    return _summarise(outcomes, enrolled_pages, refused)


def _prepare(
    files: Mapping[str, Path], limits: Limits, resave: int | None, folder: Path
) -> dict[str, tuple[Path, np.ndarray | None]]:
    """In the sandbox: the path to screen for each file, and its header's features."""
    prepared: dict[str, tuple[Path, np.ndarray | None]] = {}
    for number, (name, path) in enumerate(files.items()):
        doing(None, None)
        try:
            page = next(formats.read(path, limits, installed().formats))
        except Unreadable:
            prepared[name] = path, None
            continue
        if resave and (jpeg := (page := page.resaved(resave)).jpeg):
            path = folder / str(number)
            path.write_bytes(jpeg.data)
        prepared[name] = path, header_baseline.header_features(page)
    return prepared


def _outcome(store: Store, folder: Path, record: ExhibitRecord, header: np.ndarray | None) -> _Outcome:
    path = Path(record.file)
    forged, mask, f1 = path.is_relative_to(folder / "forged"), folder / "masks" / f"{path.stem}.png", None
    if forged and mask.is_file():
        with store.read() as connection:
            marked = arrays.page_map(connection, record, record.pages[0]) >= heatmaps.MARKED
        edited = cv2.resize(next(formats.read(mask)).gray, marked.shape[::-1], interpolation=cv2.INTER_NEAREST)
        f1 = figures.pixel_f1(marked, edited >= heatmaps.MARKED) if record.verdict == "suspicious" else 0.0
    edit = _EDIT.search(path.stem) if forged else None
    return _Outcome(forged, edit[1] if edit else None, record.score or 0.0, record.verdict, f1, header)


def _summarise(outcomes: list[_Outcome], enrolled_pages: int, refused: dict[str, str]) -> Evaluation:
    honest, forgeries = [o for o in outcomes if not o.forged], [o for o in outcomes if o.forged]

    def scores(chosen: list[_Outcome]) -> np.ndarray:
        return np.array([o.score for o in chosen])

    def share(chosen: list[_Outcome], verdict: str) -> Figure | None:
        return figures.rate(np.array([o.verdict == verdict for o in chosen]))

    def detection(chosen: list[_Outcome]) -> Detection:
        f1 = figures.mean(np.array([o.f1 for o in chosen if o.f1 is not None]))
        return Detection(figures.auc(scores(honest), scores(chosen)), share(chosen, "suspicious"), f1)

    read = [o for o in outcomes if o.header is not None]
    labels = np.array([o.forged for o in read], bool)
    by_header = header_baseline.header_scores(np.array([o.header for o in read]), labels)
    edits = sorted(edit for edit, count in Counter(o.edit for o in forgeries).items() if edit and count > 1)
    return Evaluation(
        overall=detection(forgeries),
        false_alarms=share(honest, "suspicious"),
        inconclusive=share(outcomes, "inconclusive"),
        header_auc=None if by_header is None else figures.auc(by_header[~labels], by_header[labels]),
        by_edit={edit: detection([o for o in forgeries if o.edit == edit]) for edit in edits},
        roc=figures.roc(scores(honest), scores(forgeries)),
        enrolled_pages=enrolled_pages,
        refused=refused,
    )
