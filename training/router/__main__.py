"""Trains the network that routes pages: `python -m training.router PHOTOS SCANS FONTS`."""

import argparse
from pathlib import Path

import numpy as np

from tamperlens.routing.kinds import NETWORK
from training.router import examples, head
from training.router.backbone import network

EXAMPLES = 6000  # of each kind
DRAWN = 700  # cards, and as many app screens


def features(sources: examples.Sources, count: int) -> np.ndarray:
    """Photographs in the even rows, and documents in the odd."""
    rng = np.random.default_rng(0)
    return head.features_of(make(rng, sources) for _ in range(count) for make in (examples.photo, examples.document))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of openly licensed photographs")
    parser.add_argument("scans", type=Path, help="a folder of openly licensed scans")
    parser.add_argument("fonts", type=Path, help="a folder of fonts")
    folders = parser.parse_args()
    rows = features(examples.Sources.gather(folders.photos, folders.scans, folders.fonts, DRAWN), EXAMPLES)
    NETWORK.write_bytes(network(head.fit(rows, np.arange(len(rows)) % 2)))


if __name__ == "__main__":
    main()
