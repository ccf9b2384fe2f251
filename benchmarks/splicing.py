"""Error rates of `splicing`: `python -m benchmarks.splicing sets|handling FOLDER…`.

`sets` takes labelled sets. It prints their figures, also after one more save, then each cue's worth, then what happens
to each set under a threshold chosen on the others. `handling` takes folders of unedited photographs, and counts false
alarms on them as they are and after honest handling.
"""

import argparse
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from benchmarks.splicing_sets import HANDLING, pages
from tamperlens import Page
from tamperlens.services import header_baseline
from tamperlens.services.evaluation import figures
from tamperlens_photo.splicing.analyzer import DEFAULT_THRESHOLD
from tamperlens_photo.splicing.scoring import CUES, fuse, gather, odds_of

RESAVE_QUALITY = 85
LEFT_OUT_FALSE_ALARMS = 0.02


@dataclass(frozen=True)
class Outcome:
    """One file's summed odds and pixel F1, by the cue that was left out (None for no cue)."""

    odds: dict[str | None, float]
    f1: dict[str | None, float]
    marked: bool
    header: np.ndarray


def measure(page: Page, mask: np.ndarray | None) -> Outcome:
    cues = gather(page)
    odds, f1 = {}, {}
    for without in (None, *CUES):
        kept = {name: evidence for name, evidence in cues.items() if name != without}
        odds[without] = sum(map(odds_of, kept.values()))
        if mask is not None:
            marks = cv2.resize(fuse(page, kept, DEFAULT_THRESHOLD).map, mask.shape[::-1])
            f1[without] = figures.pixel_f1(marks >= 0.5, mask)
    return Outcome(
        odds, f1, fuse(page, cues, DEFAULT_THRESHOLD).map.max() >= 0.5, header_baseline.header_features(page)
    )


def odds(outcomes: list[Outcome], without: str | None = None) -> np.ndarray:
    return np.array([outcome.odds[without] for outcome in outcomes])


def f1s(outcomes: list[Outcome], without: str | None = None) -> np.ndarray:
    return np.array([outcome.f1[without] for outcome in outcomes if outcome.f1])


def show(figure: figures.Figure | None) -> str:
    return f"{figure.value:.3f} ({figure.low:.2f}–{figure.high:.2f})" if figure else "–"


def flagged(outcomes: list[Outcome], threshold: float = DEFAULT_THRESHOLD) -> str:
    return f"{np.sum(odds(outcomes) >= threshold)} of {len(outcomes)}"


def summary(honest: list[Outcome], forged: list[Outcome]) -> str:
    labels = np.arange(len(honest) + len(forged)) >= len(honest)
    by_header = header_baseline.header_scores(np.array([outcome.header for outcome in honest + forged]), labels)
    baseline = None if by_header is None else figures.auc(by_header[~labels], by_header[labels])
    return (
        f"AUC {show(figures.auc(odds(honest), odds(forged)))}, F1 {show(figures.mean(f1s(forged)))}, "
        f"caught {flagged(forged)}, false alarms {flagged(honest)}, headers alone {show(baseline)}"
    )


def sets(folders: list[Path], resaved: int) -> None:
    results = {}
    for folder in folders:
        halves = [folder / "authentic", folder / "forged"]
        honest, forged = results[folder.name] = [[measure(*one) for one in pages(half)] for half in halves]
        print(f"{folder.name}: {summary(honest, forged)}", flush=True)
        for cue in CUES:
            auc = figures.auc(odds(honest, cue), odds(forged, cue))
            print(f"  without {cue}: AUC {auc.value:.3f}, F1 {f1s(forged, cue).mean():.3f}")
        again = [
            [measure(page.resaved(RESAVE_QUALITY), mask) for page, mask in pages(half, resaved)] for half in halves
        ]
        print(f"  saved again at {RESAVE_QUALITY}: {summary(*again)}", flush=True)
    for name, (honest, forged) in results.items():
        # Each of the other sets has an equal say, whatever its size.
        others = [odds(halves[0]) for other, halves in results.items() if other != name]
        if others:
            weights = np.concatenate([np.full(len(values), 1 / len(values)) for values in others])
            bar = np.quantile(np.concatenate(others), 1 - LEFT_OUT_FALSE_ALARMS, weights=weights, method="inverted_cdf")
            print(f"{name} left out: threshold {bar:.2f}, caught {flagged(forged, bar)}, false {flagged(honest, bar)}")


def handling(folders: list[Path], most: int) -> None:
    for folder in folders:
        results = defaultdict(list)
        for page, _ in pages(folder, most):
            results["as they are"].append(measure(page, None))
            for name, handle in HANDLING.items():
                results[name].append(measure(handle(page.rgb), None))
        for name, outcomes in results.items():
            marked = sum(outcome.marked for outcome in outcomes)
            print(f"{folder}, {name}: false alarms {flagged(outcomes)}, any mark on {marked}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["sets", "handling"])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--most", type=int, default=100, help="files per folder that are saved again or handled")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    {"sets": sets, "handling": handling}[arguments.task](arguments.folders, arguments.most)
