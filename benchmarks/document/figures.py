"""What the document benchmarks share: the outcome of screening one page, and the table made of many."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from tamperlens import Page, Result, read
from tamperlens.services.evaluation.figures import auc, pixel_f1

UNEDITED = "unedited"


@dataclass(frozen=True)
class Outcome:
    kind: str
    score: float
    f1: float | None

    @classmethod
    def of(cls, result: Result, kind: str = UNEDITED, edited: np.ndarray | None = None) -> Outcome:
        f1 = None
        if edited is not None and edited.any() and result.map is not None:
            f1 = pixel_f1(cv2.resize(result.map, edited.shape[::-1]) >= 0.5, edited)
        return cls(kind, result.score or 0.0, f1)


def pages_in(folder: Path) -> Iterator[tuple[Path, Page]]:
    for path in sorted(folder.iterdir()):
        yield path, next(iter(read(path)))


def kind_of_edit(path: Path) -> str:
    return path.stem.rpartition("-")[2]


def report(title: str, outcomes: Sequence[Outcome], by_kind: bool = False) -> None:
    """Prints a row for all edits, and if asked one for each kind."""
    honest = np.array([outcome.score for outcome in outcomes if outcome.kind == UNEDITED])
    edits = [outcome for outcome in outcomes if outcome.kind != UNEDITED]
    print(f"{title:42} false alarms {(honest >= 0.5).sum():2}/{len(honest):<3} {_figures(honest, edits)}", flush=True)
    for kind in sorted({edit.kind for edit in edits}) if by_kind else ():
        print(f"  {kind:60} {_figures(honest, [edit for edit in edits if edit.kind == kind])}")


def _figures(honest: np.ndarray, edits: Sequence[Outcome]) -> str:
    scores, f1 = np.array([edit.score for edit in edits]), [edit.f1 for edit in edits if edit.f1 is not None]
    if (area := auc(honest, scores)) is None:
        return ""
    caught = f"caught {(scores >= 0.5).sum():2}/{len(scores):<3}"
    return f"{caught} AUC {area.value:.2f} ({area.low:.2f}–{area.high:.2f})" + (f"  F1 {np.mean(f1):.2f}" if f1 else "")
