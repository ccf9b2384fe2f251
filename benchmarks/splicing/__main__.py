"""Error rates of `splicing`: `python -m benchmarks.splicing sets|honest|handling|generated FOLDER…`.

`sets` takes labelled sets. It prints their figures, also after one more save, then each cue's worth, then what happens
to each set under a threshold chosen on the others. `honest` counts false alarms on folders of unedited photographs,
and `handling` does so after honest handling too. `generated` takes a folder of unedited photographs and then
folders of generated or inpainted ones, and ranks each against the first, also after all were shrunk and saved alike.
"""

import argparse
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from harness.photo_sets import HANDLING, pages, shrunk
from tamperlens import Page
from tamperlens.services import header_baseline
from tamperlens.services.evaluation import figures
from tamperlens_photo.splicing.analyzer import DEFAULT_THRESHOLD
from tamperlens_photo.splicing.scoring import CUES, fuse, gather, odds_of

RESAVE_QUALITY, ALIKE_SIDE = 85, 640
LEFT_OUT_FALSE_ALARMS = 0.02


@dataclass(frozen=True)
class Outcome:
    """One file's summed odds and pixel F1, by the cue that was left out (None for no cue)."""

    odds: dict[str | None, float]
    f1: dict[str | None, float]
    header: np.ndarray


def measure(page: Page, mask: np.ndarray | None) -> Outcome:
    cues = gather(page)
    odds, f1 = {}, {}
    for without in (None, *CUES):
        kept = {name: evidence for name, evidence in cues.items() if name != without}
        odds[without] = sum(map(odds_of, kept.values()))
        if mask is not None:
            result = fuse(page, kept, DEFAULT_THRESHOLD)
            f1[without] = figures.pixel_f1(cv2.resize(result.map, mask.shape[::-1]) >= 0.5, mask)
    return Outcome(odds, f1, header_baseline.header_features(page))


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


def unedited(folders: list[Path], most: int) -> None:
    for folder in folders:
        print(f"{folder}: false alarms {flagged([measure(page, None) for page, _ in pages(folder, most)])}", flush=True)


def handling(folders: list[Path], most: int) -> None:
    for folder in folders:
        results = defaultdict(list)
        for page, _ in pages(folder, most):
            results["as they are"].append(measure(page, None))
            for name, handle in HANDLING.items():
                results[name].append(measure(handle(page.rgb), None))
        for name, outcomes in results.items():
            print(f"{folder}, {name}: false alarms {flagged(outcomes)}", flush=True)


def generated(folders: list[Path], most: int) -> None:
    for name, handle in (("as they are", lambda page: page), ("saved alike", saved_alike)):
        honest, *others = [[measure(handle(page), None) for page, _ in pages(folder, most)] for folder in folders]
        for folder, forged in zip(folders[1:], others, strict=True):
            print(f"{folder}, {name}: {summary(honest, forged)}", flush=True)


def saved_alike(page: Page) -> Page:
    return Page(shrunk(page.rgb, ALIKE_SIDE)).resaved(RESAVE_QUALITY)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    tasks = {"sets": sets, "honest": unedited, "handling": handling, "generated": generated}
    parser.add_argument("task", choices=tasks)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--most", type=int, default=100, help="files per folder that are saved again or handled")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    tasks[arguments.task](arguments.folders, arguments.most)
