"""Fits the weights with which the copy-move cue tells a copy from a look-alike.

Each unedited photograph gets a generated copy, and perhaps lettering. Every recurring region that the cue's own
search then finds is an example: a true one if it is that copy, and a false one if it is anything else.
"""

from __future__ import annotations

import argparse
import json
import string
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont
from sklearn.linear_model import LogisticRegression

from tamperlens import Page
from tamperlens_photo.splicing.cues.copy_move import picture_of, weighing
from tamperlens_photo.splicing.cues.copy_move.picture import moved
from tamperlens_photo.splicing.cues.copy_move.regions import PATTERN_OVERLAP
from tamperlens_photo.splicing.cues.copy_move.search import recurring_regions
from tamperlens_photo.splicing.cues.copy_move.traits import Traits, further_instances, traits_of
from training.photo.handling import grain, log_uniform, save
from training.photo.sources import photographs, read

LONGEST_SIDE = 640
RADII = (8, 55)
# The intercept is set so that this share of the pictures reaches even odds by a false region.
# The lettered pictures are harder than most, and the analyzer asks for odds of 2, so its own rate is lower.
FALSE_ALARMS = 0.02
# A region is a true example if at least this share of it lies on the copy or its source, and a false one if none does.
TRUE_SHARE = 0.5
# From this many further instances on, a fixed penalty dismisses a region as a pattern.
PATTERN_INSTANCES = 4

# A region's traits, its number of further instances, whether it is the copy, and the number of its picture.
Example = tuple[Traits, int, bool, int]


def pasted(rgb: np.ndarray, mask: np.ndarray, move: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The picture with the masked part copied by a 2×3 affine move, and the mask of the copy."""
    size = mask.shape[::-1]
    copy = cv2.warpAffine(mask.astype(np.uint8), move, size).astype(bool)
    return np.where(copy[..., None], cv2.warpAffine(rgb, move, size, flags=cv2.INTER_CUBIC), rgb), copy


def turn(degrees: float) -> np.ndarray:
    """The matrix that turns clockwise."""
    return cv2.getRotationMatrix2D((0, 0), -degrees, 1)[:, :2]


def forge(rng: Generator, rgb: np.ndarray, linear: np.ndarray, radii: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Copies a polygon to a place that it does not overlap. Returns the picture, and the mask of both ends."""
    while True:
        radius = log_uniform(rng, *radii)
        end, *starts = np.rint(rng.uniform(radius, np.array(rgb.shape[1::-1]) - radius, (rng.choice((2, 7)), 2)))
        # People copy blank ground to hide a thing, and otherwise something that stands out.
        start = max(starts, key=lambda point: cv2.getRectSubPix(rgb, (int(radius),) * 2, point.tolist()).std())
        corners = [start + turn(45 * step) @ (radius * rng.uniform(0.7, 1.3), 0) for step in range(8)]
        mask = cv2.fillPoly(np.zeros(rgb.shape[:2], np.uint8), [np.array(corners, np.int32)], (1,)).astype(bool)
        forged, copy = pasted(rgb, mask, np.column_stack([linear, end - linear @ start]))
        if not (mask & copy).any():
            return forged, mask | copy


def examples(rng: Generator, paths: Sequence[Path]) -> Iterator[Example]:
    """The examples of one forgery from each photograph that is large enough."""
    for number, path in enumerate(paths):
        rgb = _part(rng, read(path))
        if min(rgb.shape[:2]) < 4 * RADII[1]:
            continue
        rgb, truth = forge(rng, rgb, _random_move(rng), RADII)
        if rng.random() < 0.15:
            rgb, truth = _lettered(rng, rgb), np.pad(truth, ((0, len(rgb) // 4), (0, 0)))
        picture = picture_of(_handled(rng, rgb))
        assert picture is not None
        for region in recurring_regions(picture):
            ends = np.concatenate([region.points, moved(region.move, region.points)])
            x, y = np.clip(ends, 0, np.subtract(truth.shape[::-1], 1)).astype(int).T
            share = truth[y, x].mean()
            if region.overlap <= PATTERN_OVERLAP and (share == 0 or share > TRUE_SHARE):
                yield traits_of(picture, region), further_instances(picture, region), bool(share), number


def fit(found: Sequence[Example], false_alarms: float = FALSE_ALARMS) -> dict[str, float]:
    """The weights of `weighing.terms`, by logistic regression on what the cue's fixed rules do not dismiss."""
    open_cases = [
        (traits, true) for traits, instances, true, _ in found if instances < PATTERN_INSTANCES and traits.artwork < 0.5
    ]
    terms = [weighing.terms(traits) for traits, _ in open_cases]
    model = LogisticRegression(C=3, max_iter=2000)
    model.fit([list(row.values()) for row in terms], [true for _, true in open_cases])
    weights = dict(zip(terms[0], model.coef_[0].tolist(), strict=True))
    pictures = len({number for *_, number in found})
    for intercept in np.arange(model.intercept_[0] + 3, -100, -0.05):
        weights["intercept"] = float(intercept)
        alarms = {
            number
            for traits, instances, true, number in found
            if not true and weighing.weigh(traits, weights) > weighing.PATTERN_PENALTIES[instances]
        }
        if len(alarms) <= false_alarms * pictures:
            break
    return {name: round(weight, 3) for name, weight in weights.items()}


def _part(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    """A crop of the photograph, which is often shrunk first."""
    if rng.random() < 0.6:
        scale = min(0.9, LONGEST_SIDE / max(rgb.shape) * rng.uniform(0.8, 1.2))
        rgb = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=rng.choice((cv2.INTER_AREA, cv2.INTER_CUBIC)))
    y, x = rng.integers(np.maximum(np.subtract(rgb.shape[:2], LONGEST_SIDE), 1))
    return rgb[y : y + LONGEST_SIDE, x : x + LONGEST_SIDE]


def _random_move(rng: Generator) -> np.ndarray:
    scaled, stretched = np.eye(2) * log_uniform(rng, 0.6, 1.7), np.eye(2) + rng.uniform(-0.2, 0.2, (2, 2))
    moves = (np.eye(2), np.diag([-1.0, 1.0]), turn(rng.normal(0, 40)), scaled, stretched)
    return moves[rng.choice(len(moves), p=(0.45, 0.1, 0.17, 0.17, 0.11))]


def _lettered(rng: Generator, rgb: np.ndarray) -> np.ndarray:
    """The picture above a plain or shaded bar with a caption, whose letters repeat exactly and honestly."""
    tones = rng.integers(256, size=(1, 1, 3)) + rng.normal(0, 30, (2, rng.integers(1, 3), 1)) * rng.integers(2)
    bar = cv2.resize(tones.clip(0, 255).astype(np.float32), (rgb.shape[1], len(rgb) // 4)).astype(np.uint8)
    written, font = Image.fromarray(bar), ImageFont.load_default(int(log_uniform(rng, 14, 70)))
    text = "\n".join("".join(rng.choice(list(string.ascii_letters[::3] + "0028 "), 30)) for _ in range(2))
    ImageDraw.Draw(written).multiline_text((5, 3), text, tuple(rng.integers(256, size=3).tolist()), font)
    return np.vstack([rgb, np.asarray(written)])


def _handled(rng: Generator, rgb: np.ndarray) -> Page:
    kind = rng.choice(("none", "jpeg", "noise", "blur", "exported"), p=(0.36, 0.46, 0.06, 0.06, 0.06))
    if kind == "jpeg":
        return Page(rgb).resaved(int(rng.triangular(50, 92, 100)))
    if kind == "noise":
        return Page(grain(rng, rgb))
    return Page(cv2.blur(rgb, (3, 3)) if kind == "blur" else save(rng, rgb, 50) if kind == "exported" else rgb)


def chosen_photographs(rng: Generator, sources: Path, count: int) -> list[Path]:
    """Up to `count` photographs, drawn by the size of their files, since large ones hold more look-alikes."""
    paths = photographs(sources)
    sizes = np.minimum([path.stat().st_size for path in paths], 300_000) ** 2.0
    return [paths[index] for index in rng.choice(len(paths), min(count, len(paths)), False, sizes / sizes.sum())]


def main() -> None:
    """Writes the fitted weights as JSON."""
    parser = argparse.ArgumentParser(prog="python -m training.photo.copy_move", description=__doc__)
    parser.add_argument("sources", type=Path, help="a folder with unedited photographs in photos/")
    parser.add_argument("output", type=Path, help="the JSON file to write")
    parser.add_argument("--photos", type=int, default=2000, help="how many photographs to use")
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    found = list(examples(rng, chosen_photographs(rng, arguments.sources, arguments.photos)))
    arguments.output.write_text(json.dumps(fit(found), indent=2) + "\n")


if __name__ == "__main__":
    main()
