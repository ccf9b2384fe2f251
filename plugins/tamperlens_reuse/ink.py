"""The ink of two overlaid documents, where it differs, and what markup covers."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from tamperlens import Box
from tamperlens_reuse.alignment import Overlay
from tamperlens_reuse.differences import blurred, equally_sharp, regions, toned_like

PAPER_REDUCTION = 4
PAPER_WINDOW = np.ones((7, 7), np.uint8)  # on the reduced picture; wider than any stroke
MIN_INK = 25  # of 255
INK_FLOOR = 0.6  # of the page's usual ink, below which a difference is not measured against the local ink
MAX_GAIN = 1.5
# Ink differs where one picture has this share of the local ink more than the other has nearby.
DIFFERENT_FROM = 0.3
MIN_DIFFERENCE_AREA = 0.012  # in squares of the letter height
DEFAULT_LETTER_HEIGHT = 12

MARKUP_REDUCTION = 2
ADDED_CHROMA = 35  # levels by which one picture is more colourful than the other
COLOURED_INK_CHROMA = 20
SAME_HUE_COSINE = 0.85
DARK_SHARE = 0.4  # of the paper's brightness
SOLID_FROM = 0.6  # letter heights; no letter's stroke is so thick


@dataclass(frozen=True)
class Inks:
    """Two `uint8` planes of how much darker than the paper each pixel is, made equally sharp and strong.

    Attributes:
        level: The usual darkness of a stroke's middle.
        letters: N×4, the boxes of the first picture's marks that are about a letter's size.
    """

    planes: tuple[np.ndarray, np.ndarray]
    level: float
    letter_height: float
    letters: np.ndarray


def inks_of(overlay: Overlay) -> Inks | None:
    """None if there is no ink."""
    grays = overlay.grays
    if overlay.affine:
        # A change of tone may have bleached stains and faint print, so the other picture gets the same change.
        first, second = grays
        pairs = (toned_like(first, second, overlay.shared), second), (first, toned_like(second, first, overlay.shared))
        grays = min(pairs, key=lambda pair: _unlikeness(pair, overlay.shared))
    one, other = equally_sharp(_ink(grays[0], overlay.shared), _ink(grays[1], overlay.shared), overlay.shared)
    levels = [_level(plane) for plane in (one, other)]
    if min(levels) < MIN_INK:
        return None
    other = cv2.convertScaleAbs(other, alpha=levels[0] / levels[1])
    marks = cv2.connectedComponentsWithStats((one > levels[0] / 2).view(np.uint8))[2][1:]
    marks = marks[(marks[:, 3] >= 4) & (marks[:, 3] < one.shape[0] / 4)]
    height = float(np.quantile(marks[:, 3], 0.7)) if len(marks) else DEFAULT_LETTER_HEIGHT
    letters = marks[(marks[:, 3] > 0.6 * height) & (marks[:, 2:4].max(1) < 1.6 * height), :4]
    return Inks((one, other), levels[0], height, letters)


def surplus(inks: Inks, slack: float) -> np.ndarray:
    """How much more ink the first picture has than the second, or less if negative, as a share of the local ink.

    Args:
        slack: From 0 to 1, the pixels by which strokes may be displaced or thicker.
    """
    one, other = (blurred(plane, max(0.6, inks.letter_height / 25)) for plane in inks.planes)
    around = np.ones((round(inks.letter_height) | 1, round(2 * inks.letter_height) | 1), np.uint8)
    floor = INK_FLOOR * inks.level
    peaks = [np.maximum(cv2.dilate(plane, around), np.float32(floor)) for plane in (one, other)]
    gain = np.clip(peaks[0] / peaks[1], 1 / MAX_GAIN, MAX_GAIN)
    a, b = one / peaks[0], other * gain / peaks[0]
    near = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3, 3) if inks.letter_height < 24 else (5, 5))
    wide_a, wide_b = (cv2.addWeighted(plane, 1 - slack, cv2.dilate(plane, near), slack, 0) for plane in (a, b))
    return np.maximum(a - wide_b, 0) - np.maximum(b - wide_a, 0)


def words_in(mask: np.ndarray, inks: Inks) -> list[Box]:
    """The boxes of a mask's patches, about a word to each, the largest first."""
    height = inks.letter_height
    gap = max(1, round(1.2 * height)), max(1, round(0.3 * height))
    return regions(mask.view(np.uint8), gap, max(2, MIN_DIFFERENCE_AREA * height**2))


def markup(overlay: Overlay, inks: Inks) -> np.ndarray:
    """A mask of highlighter, coloured pen and stamps on either picture, and of what is solidly dark, such as a desk."""
    height, width = overlay.shared.shape
    size = width // MARKUP_REDUCTION, height // MARKUP_REDUCTION
    pictures = [cv2.resize(picture, size, interpolation=cv2.INTER_AREA) for picture in overlay.pictures]
    shared = cv2.resize(overlay.shared, size, interpolation=cv2.INTER_NEAREST) > 0
    written = cv2.resize(np.minimum(*inks.planes), size) > inks.level / 2
    papers = [np.median(picture[::4, ::4][shared[::4, ::4]], axis=0) for picture in pictures]
    tints = [_tint(picture, paper) for picture, paper in zip(pictures, papers, strict=True)]
    chromas = [cv2.magnitude(*cv2.split(tint)) for tint in tints]
    solid = np.ones((max(3, round(SOLID_FROM * inks.letter_height / MARKUP_REDUCTION)),) * 2, np.uint8)
    mask = np.zeros(size[::-1], bool)
    for picture, paper, tint, chroma, other in zip(pictures, papers, tints, chromas, chromas[::-1], strict=True):
        coloured = chroma > other + ADDED_CHROMA
        pen = np.median(tint[written], axis=0) if written.any() else np.zeros(2)
        if np.hypot(*pen) > COLOURED_INK_CHROMA:  # More of the page's own blue ink is writing.
            coloured &= tint @ pen < SAME_HUE_COSINE * chroma * np.hypot(*pen)
        dark = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) < DARK_SHARE * paper.mean()
        mask |= coloured | (cv2.morphologyEx(dark.view(np.uint8), cv2.MORPH_OPEN, solid) > 0)
    grown = cv2.dilate(mask.view(np.uint8), np.ones((5, 5), np.uint8))
    return cv2.resize(grown, (width, height), interpolation=cv2.INTER_NEAREST) > 0


def _tint(picture: np.ndarray, paper: np.ndarray) -> np.ndarray:
    """H×W×2: red against green, and yellow against blue, with the paper's own colour taken out."""
    balance = (paper.mean() + 16) / (paper + 16)
    return cv2.transform(picture.astype(np.float32), np.array([[1, -1, 0], [0.58, 0.58, -1.16]]) * balance)


def _ink(gray: np.ndarray, shared: np.ndarray) -> np.ndarray:
    size = gray.shape[::-1]
    small = cv2.resize(gray, None, fx=1 / PAPER_REDUCTION, fy=1 / PAPER_REDUCTION, interpolation=cv2.INTER_AREA)
    inside = cv2.resize(shared, small.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0
    if inside.any() and np.sum((small.astype(float) - cv2.medianBlur(small, 9))[inside] ** 3) > 0:
        gray, small = 255 - gray, 255 - small  # Light text on a dark screen.
    paper = cv2.resize(cv2.blur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, PAPER_WINDOW), (3, 3)), size)
    return cv2.divide(cv2.subtract(paper, gray), np.maximum(paper, 96), scale=255) * shared


def _unlikeness(grays: tuple[np.ndarray, ...], shared: np.ndarray) -> float:
    spread = min(cv2.meanStdDev(gray, mask=shared)[1].item() for gray in grays)
    return cv2.norm(grays[0], grays[1], cv2.NORM_L2, shared) / (spread + 1e-6)


def _level(ink: np.ndarray) -> float:
    threshold = max(MIN_INK / 2, cv2.threshold(ink, 0, 1, cv2.THRESH_OTSU)[0])
    strokes = ink[ink > threshold]
    return float(np.quantile(strokes[:: 1 + len(strokes) // 20_000], 0.8)) if len(strokes) else 0.0
