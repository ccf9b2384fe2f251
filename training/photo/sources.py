"""The unedited photographs and object outlines from which examples are cut."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from training.photo.handling import log_uniform, resize

# A photograph is drawn in proportion to its side, but a large one at most this many pixels' worth: scenes matter more.
MAX_WEIGHT_SIDE = 900
# Shrinking further than this shows nothing new, and costs time.
MAX_SHRINK = 4.0
MIN_OUTLINE_AREA = 1000
# How much less often a photograph is drawn if it would have to be enlarged by more than MAX_GROWTH.
MAX_GROWTH, TOO_SMALL_SHARE = 1.15, 0.05


@dataclass(frozen=True)
class Square:
    """A part of a photograph: its middle (y, x) and its side."""

    photo: np.ndarray
    middle: np.ndarray
    span: float

    def window(self) -> tuple[slice, slice]:
        """Its rows and columns, moved and shrunk as far as needed to lie within the photograph."""
        span = int(min(self.span, *self.photo.shape[:2]))
        y, x = np.clip(self.middle - span / 2, 0, np.subtract(self.photo.shape[:2], span)).astype(int)
        return np.s_[y : y + span, x : x + span]

    def detail(self) -> float:
        """How busy it is, in grey levels between neighbours of a coarse grid."""
        pixels = self.photo[self.window()]
        step = max(1, len(pixels) // 32)
        return float(np.abs(np.diff(pixels[::step, ::step, 1].astype(np.int16))).mean())

    def view(self, rng: Generator, side: int) -> np.ndarray:
        """Its pixels at this size, perhaps mirrored or turned."""
        view = resize(rng, self.photo[self.window()], side)
        return cv2.transpose(view) if rng.random() < 0.15 else cv2.flip(view, 1) if rng.random() < 0.5 else view


@dataclass(frozen=True)
class Cutout:
    """An object's mask, tight to its box, and the photograph with the box's corner on it, if that may be used."""

    mask: np.ndarray
    photo: np.ndarray | None
    corner: tuple[int, int]


class Sources:
    """A folder with `photos/` (PNG or JPEG, at any depth) and `objects/<stem>.png`, one grey level per object.

    An object map without a photograph of the same stem lends only its shapes.
    """

    def __init__(self, folder: Path) -> None:
        paths, maps = photographs(folder), sorted((folder / "objects").glob("*.png"))
        with ThreadPoolExecutor() as threads:
            self.photos = list(threads.map(read, paths))
            photos = {path.stem: photo for path, photo in zip(paths, self.photos, strict=True)}
            found = threads.map(lambda path: _cutouts(read(path, cv2.IMREAD_GRAYSCALE), photos.get(path.stem)), maps)
            self.outlines = [cutout for cutouts in found for cutout in cutouts]
        self.objects = [cutout for cutout in self.outlines if cutout.photo is not None]
        if not self.objects:
            raise ValueError(f"{folder} needs photos/, and an object map in objects/ for at least one of them.")
        self._sides = np.array([min(photo.shape[:2]) for photo in self.photos])

    def square(self, rng: Generator, side: int) -> Square:
        """A part of a random photograph, to be shown `side` pixels large."""
        # Most of a photograph is sky or blur, which teaches little, so the busiest of a few squares is taken.
        return max((self._any_square(rng, side) for _ in range(rng.integers(1, 4))), key=Square.detail)

    def scene(self, rng: Generator, side: int) -> Square:
        """A square to edit, or to leave alone."""
        # Pasted objects must not be the only well-framed ones, or the network learns to suspect whatever stands out.
        return self._object_square(rng, side, 6)[0] if rng.random() < 0.35 else self.square(rng, side)

    def object_view(self, rng: Generator, side: int) -> tuple[np.ndarray, np.ndarray]:
        """A picture of an outlined object, and the object's mask (0 or 255) on it."""
        square, cutout = self._object_square(rng, side, 3)
        (top, left), (height, width) = cutout.corner, cutout.mask.shape
        mask: np.ndarray = np.zeros(square.photo.shape[:2], np.uint8)
        mask[top : top + height, left : left + width] = cutout.mask
        view = resize(rng, square.photo[square.window()], side)
        mask = cv2.resize(mask[square.window()], (side, side), interpolation=cv2.INTER_NEAREST_EXACT)
        return (cv2.flip(view, 1), cv2.flip(mask, 1)) if rng.random() < 0.5 else (view, mask)

    def _object_square(self, rng: Generator, side: int, widest: float) -> tuple[Square, Cutout]:
        for index in rng.integers(len(self.objects), size=6):
            cutout = self.objects[index]
            assert cutout.photo is not None
            if min(cutout.photo.shape[:2]) * MAX_GROWTH >= side:
                break
        assert cutout.photo is not None
        span = max(side, max(cutout.mask.shape) * log_uniform(rng, 0.4, widest))
        # A square smaller than its object lies off centre, so that the outline shows.
        reach = np.maximum(0.2 * span, np.subtract(cutout.mask.shape, span / 2) / 2)
        middle = np.add(cutout.corner, np.divide(cutout.mask.shape, 2)) + reach * rng.uniform(-1, 1, 2)
        return Square(cutout.photo, middle, span), cutout

    def _any_square(self, rng: Generator, side: int) -> Square:
        shares = np.minimum(self._sides, MAX_WEIGHT_SIDE) * np.where(
            self._sides * MAX_GROWTH < side, TOO_SMALL_SHARE, 1
        )
        photo = self.photos[rng.choice(len(self.photos), p=shares / shares.sum())]
        most = np.clip(min(photo.shape[:2]) / side, 1, MAX_SHRINK)
        span = side if rng.random() < 0.4 else side * most ** rng.random() ** 0.7
        return Square(photo, span / 2 + rng.random(2) * np.subtract(photo.shape[:2], span), span)


def photographs(folder: Path) -> list[Path]:
    """The files in a folder's `photos/`."""
    return sorted(path for path in (folder / "photos").rglob("*") if path.suffix.lower() in {".png", ".jpg"})


def read(path: Path, flags: int = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION) -> np.ndarray:
    """A picture's pixels, as they are stored."""
    picture = cv2.imread(str(path), flags)
    if picture is None:
        raise ValueError(f"{path} is not a readable picture.")
    return picture


def _cutouts(labels: np.ndarray, photo: np.ndarray | None) -> list[Cutout]:
    cutouts = []
    for label in np.flatnonzero(np.bincount(labels.ravel())[1:] >= MIN_OUTLINE_AREA) + 1:
        # Only the largest piece is kept, since a segmentation model leaves specks.
        whole = cv2.medianBlur((labels == label).astype(np.uint8), 3)
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(whole)
        largest = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
        x, y, width, height, _ = stats[largest].tolist()
        cutouts.append(Cutout((pieces[y : y + height, x : x + width] == largest) * np.uint8(255), photo, (y, x)))
    return cutouts
