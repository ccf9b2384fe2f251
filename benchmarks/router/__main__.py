"""Trains the network that routes pages: `python -m benchmarks.router PHOTOS SCANS`."""

import argparse
from pathlib import Path

import numpy as np
import onnxruntime
from sklearn.linear_model import LogisticRegression

from benchmarks.router import examples
from benchmarks.router.backbone import network
from tamperlens import read
from tamperlens.routing.kinds import NETWORK

EXAMPLES = 4000  # of each kind
GENERATED_PAGES = 200
REGULARISATION = 0.003


def pictures(folder: Path) -> list[np.ndarray]:
    return [examples.shrunk(next(read(path)).rgb) for path in sorted(folder.rglob("*")) if path.is_file()]


def features(photos: list[np.ndarray], pages: list[np.ndarray]) -> np.ndarray:
    """Photographs in the even rows, and documents in the odd."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session, rng = onnxruntime.InferenceSession(network(), options), np.random.default_rng(0)
    pairs = ((examples.photo(rng, photos), examples.document(rng, pages, photos)) for _ in range(EXAMPLES))
    return np.concatenate([session.run(None, {"miniature": small[None]})[0] for pair in pairs for small in pair])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of openly licensed photographs")
    parser.add_argument("scans", type=Path, help="a folder of openly licensed scans")
    folders = parser.parse_args()
    rows = features(pictures(folders.photos), pictures(folders.scans) + examples.generated(GENERATED_PAGES))
    mean, deviation = rows.mean(axis=0), rows.std(axis=0) + 0.01
    fit = LogisticRegression(C=REGULARISATION, max_iter=1000).fit((rows - mean) / deviation, np.arange(len(rows)) % 2)
    weights = fit.coef_ / deviation
    NETWORK.write_bytes(network((weights, fit.intercept_ - weights @ mean)))


if __name__ == "__main__":
    main()
