"""Cuts the patches from which tiles are drawn, once, so that training never decodes a whole picture."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from training.photo.handling import log_uniform
from training.photo.sources import read

SIDE = 144
# A larger picture is first shrunk to a longer side in this range, as messengers and the analyzer shrink it.
LONGEST_SIDES = (900, 2048)
# Patches come from this share of a picture that has most detail, a little more than the analyzer looks at.
BUSY_SHARE = 0.7
# About how many patches a source gives, and the bounds on each picture's part of them.
PATCHES_PER_SOURCE, FEWEST_PER_PICTURE, MOST_PER_PICTURE = 9000, 8, 60


# Each picture's N×SIDE×SIDE×3 `uint8` patches.
Source = list[np.ndarray]


def sources_in(rng: Generator, folder: Path, work: Path) -> list[Source]:
    """A source for each subfolder. The patches are kept in `work`, and read from there on the next run."""
    sources = []
    for subfolder in sorted(folder.iterdir()):
        paths, kept = sorted(subfolder.iterdir()), work / f"{folder.name}-{subfolder.name}.npz"
        if not kept.exists():
            count = int(np.clip(PATCHES_PER_SOURCE // len(paths), FEWEST_PER_PICTURE, MOST_PER_PICTURE))
            np.savez(kept, *(patches for path in paths if (patches := cut(rng, read(path), count))))
        with np.load(kept) as pictures:
            sources.append(list(pictures.values()))
    return sources


def cut(rng: Generator, rgb: np.ndarray, count: int) -> list[np.ndarray]:
    """At most `count` patches that do not overlap, from the picture's busier parts."""
    if max(rgb.shape) > LONGEST_SIDES[1]:
        scale = log_uniform(rng, *LONGEST_SIDES) / max(rgb.shape)
        # Some phones shrink with a plain bilinear filter, which leaves the picture crisp and a little aliased.
        kernel = cv2.INTER_LINEAR if scale > 0.3 and rng.random() < 0.4 else cv2.INTER_AREA
        rgb = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=kernel)
    rows, columns = (range(0, length - SIDE + 1, SIDE) for length in rgb.shape[:2])
    patches = sorted((rgb[y : y + SIDE, x : x + SIDE] for y in rows for x in columns), key=_detail, reverse=True)
    busy = round(BUSY_SHARE * len(patches))
    return [patches[index].copy() for index in rng.permutation(busy)[:count]]


def _detail(rgb: np.ndarray) -> float:
    return float(np.abs(np.diff(rgb[::4, ::4, 1].astype(np.int16))).mean())
