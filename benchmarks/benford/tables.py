"""The photo paper's tables on a labelled set: `python -m benchmarks.benford.tables FOLDER [--cameras FOLDER]`.

FOLDER holds authentic/ and forged/. Each figure is the mean of ten seeded runs, in per cent, with features
standardised on the training part alone. With `--cameras`, the analyzer itself is also tried on those originals.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedShuffleSplit
from sklearn.svm import SVC

from tamperlens import Unreadable, read
from tamperlens.services.header_baseline import header_classifier, header_features
from tamperlens_photo.benford.analyzer import page_features
from tamperlens_photo.benford.classifier import DEGREES, PENALTY, Classifier, scaling
from tamperlens_photo.benford.features import GROUPS, columns_of

RUNS = 10
SPLITS = {"70:30": 0.3, "5/6:1/6": 1 / 6, "80:20": 0.2}
CHANNELS = ("Y",), ("Cb",), ("Cr",), ("Cb", "Cr"), ("Y", "Cb", "Cr")
# The paper's accuracy on CASIA v1 and v2 (its tables 4 and 5), for the linear, quadratic and cubic kernel.
PAPER = {
    "70:30": ("99.71, 99.56", "99.94, 99.84", "99.88, 99.79"),
    "5/6:1/6": ("99.72, 99.56", "99.89, 99.76", "99.75, 99.79"),
    "80:20": ("99.76, 99.56", "99.85, 99.77", "99.79, 99.78"),
    "10-fold": ("", "", ""),
}
# Its accuracy on CASIA v1 (table 2), in the order of CHANNELS.
PAPER_ABLATION = {
    "MAD": (96.70, 84.76, 88.44, 90.95, 98.15),
    "Mantissa": (98.60, 98.54, 99.16, 98.93, 99.76),
    "STD": (85.27, 90.71, 90.09, 91.22, 93.27),
    "Entropy": (95.58, 91.37, 93.37, 95.33, 98.43),
}
RESAVE_QUALITY = 75

Split = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Photos:
    """One row for each photo."""

    features: np.ndarray
    resaved: np.ndarray
    headers: np.ndarray
    pixels: np.ndarray
    forged: np.ndarray

    @classmethod
    def under(cls, *folders: Path) -> Photos:
        """Reads the folders, of which only the first is unedited."""
        rows = [(*row, bool(label)) for label, folder in enumerate(folders) for row in _measure(folder)]
        return cls(*map(np.array, zip(*rows, strict=True)))


def _measure(folder: Path) -> Iterator[tuple[object, ...]]:
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        try:
            for page in read(path):
                if (features := page_features(page)) is not None:
                    yield features, page_features(page.resaved(RESAVE_QUALITY)), header_features(page), page.gray.size
        except Unreadable as error:
            print(f"{path}: {error}", file=sys.stderr)


def _rates(flagged: np.ndarray, forged: np.ndarray) -> list[float]:
    return [(flagged == forged).mean(), flagged[forged].mean(), 1 - flagged[~forged].mean()]


def _svm(features: np.ndarray, forged: np.ndarray, splits: Iterable[Split], degrees: Iterable[int]) -> np.ndarray:
    """Accuracy, TPR and TNR for each degree. The kernels share one Gram matrix for each split."""
    runs = []
    for fit, test in splits:
        mean, divisor = scaling(features[fit])
        points = ((features - mean) / divisor).astype(np.float32)
        known = points[fit]
        gram, across = 1.0 + known @ known.T, 1.0 + points[test] @ known.T
        svm = SVC(C=PENALTY, kernel="precomputed", class_weight="balanced")
        runs.append([_rates(svm.fit(gram**d, forged[fit]).predict(across**d), forged[test]) for d in degrees])
    return np.mean(runs, axis=0)


def _cells(shares: Iterable[float]) -> str:
    return " | ".join(f"{100 * share:.2f}" for share in shares)


def _kernels(photos: Photos, splits: dict[str, list[Split]]) -> None:
    print("| Split | Kernel | Accuracy | TPR | TNR | The paper's accuracy on v1, v2 |\n|---|---|---|---|---|---|")
    for name, runs in splits.items():
        rates = _svm(photos.features, photos.forged, runs, DEGREES.values())
        for kernel, row, paper in zip(DEGREES, rates, PAPER[name], strict=True):
            print(f"| {name} | {kernel} | {_cells(row)} | {paper} |", flush=True)
    headers, forged = photos.headers, photos.forged
    baseline = [
        _rates(header_classifier().fit(headers[fit], forged[fit]).predict(headers[test]), forged[test])
        for fit, test in splits["70:30"]
    ]
    print(f"| 70:30 | headers alone | {_cells(np.mean(baseline, axis=0))} | |")
    print(f"| 70:30 | quadratic, all re-saved | {_cells(_svm(photos.resaved, forged, splits['70:30'], [2])[0])} | |")


def _ablation(photos: Photos, runs: list[Split]) -> None:
    print(
        "\n| Feature | Channels | Size | Accuracy | TPR | TNR | The paper's accuracy |\n|---|---|---|---|---|---|---|"
    )
    for group in GROUPS:
        for channels, paper in zip(CHANNELS, PAPER_ABLATION[group], strict=True):
            columns = columns_of(group, channels)
            rates = _svm(photos.features[:, columns], photos.forged, runs, [1])[0]
            print(f"| {group} | {''.join(channels)} | {len(columns)} | {_cells(rates)} | {paper:.2f} |", flush=True)


def _abstention(photos: Photos, cameras: Photos, runs: list[Split]) -> None:
    """The analyzer's own classifier, which may abstain."""
    shares = []
    for fit, test in runs:
        classifier = Classifier.fit(photos.features[fit], photos.forged[fit], photos.pixels[fit], "quadratic")
        unedited = test[~photos.forged[test]]
        trials = [
            (photos.features[test], photos.pixels[test], photos.forged[test]),
            (photos.resaved[unedited], photos.pixels[unedited], False),
            (cameras.features, cameras.pixels, False),
        ]
        shares.append([_errors(classifier, *trial) for trial in trials])
    print("\n| Tried on | Wrong, never abstaining | Wrong, by features only | Wrong | Abstained | Right |")
    print("|---|---|---|---|---|---|")
    names = "Its own test split", "Its unedited half, re-saved", "Camera originals"
    for name, row in zip(names, np.mean(shares, axis=0), strict=True):
        print(f"| {name} | {_cells(row)} |")


def _errors(classifier: Classifier, features: np.ndarray, pixels: np.ndarray, forged: np.ndarray | bool) -> list[float]:
    margins, familiar = map(np.array, zip(*map(classifier.judge, features), strict=True))
    judged = familiar & np.array([classifier.knows_size(size) for size in pixels])
    wrong = (margins >= 0) != forged
    return [share.mean() for share in (wrong, wrong & familiar, wrong & judged, ~judged, ~wrong & judged)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cameras", type=Path, help="a folder of JPEGs as cameras wrote them")
    arguments = parser.parse_args()
    photos = Photos.under(arguments.folder / "authentic", arguments.folder / "forged")
    splitters = {name: StratifiedShuffleSplit(RUNS, test_size=share, random_state=0) for name, share in SPLITS.items()}
    splitters["10-fold"] = RepeatedStratifiedKFold(n_splits=10, n_repeats=RUNS, random_state=0)
    splits = {name: list(splitter.split(photos.features, photos.forged)) for name, splitter in splitters.items()}
    _kernels(photos, splits)
    _ablation(photos, splits["70:30"])
    if arguments.cameras:
        _abstention(photos, Photos.under(arguments.cameras), splits["70:30"])


if __name__ == "__main__":
    main()
