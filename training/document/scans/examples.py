"""An endless supply of small scanned pieces, most of them edited, to train on."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from tamperlens import Page
from tamperlens_document.regions import regions_of
from training.document.scans.clean_ups import cleaned_up, underlined
from training.document.scans.hard_negatives import hard_negatives
from training.document.synthetic.artwork import Sheet, Typeface, pick, typefaces_in
from training.document.synthetic.edits import PASTED_PARTS, Forger
from training.document.synthetic.scanning import Equipment, saved_as_jpeg, scanned

SIDE = 256
_SCAN = SIDE + 16, SIDE + 16
_KINDS = ["retype"] * 4 + ["imitate", "splice", "erase"] * 3 + ["copy", "retouch"] * 2 + ["relight"]
_WORD_HEIGHTS = np.log([11, 44])  # pixels: small print at 100 dpi, and a till's at 400
_SHEETS_KEPT, _PAIRS_PER_SHEET = 40, 90


def examples(rng: Generator, material: Path) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Pieces of SIDE×SIDE×3, each with a mask from 0 to 1 of its edits.

    `material` holds the folders fonts/, photos/ and scans/. The scans must be unedited.
    """
    faces, scans = typefaces_in(material / "fonts"), sorted((material / "scans").iterdir())
    photos = [_pixels(path) for path in sorted((material / "photos").iterdir())]
    drawn: deque[Sheet] = deque(maxlen=_SHEETS_KEPT)
    real: deque[Sheet] = deque(maxlen=_SHEETS_KEPT)
    while True:
        drawn.append(hard_negatives(rng, faces, photos))
        real.append(with_its_words(Page(_pixels(pick(rng, scans))), pick(rng, faces)))
        for _ in range(min(_PAIRS_PER_SHEET, 10 * len(drawn))):
            height, way = np.exp(rng.uniform(*_WORD_HEIGHTS)), rng.random()
            if way < 0.3:
                first = pick(rng, real)
                pair = _cut_from([first, pick(rng, [first, pick(rng, real)])], height, rng)
            else:
                first = pick(rng, real if way < 0.48 else drawn)
                pair = _printed_from([first, pick(rng, [first, pick(rng, drawn)])], height, rng)
            for sheet, donor in (pair, pair[::-1]) * 2:
                yield _edited(Forger(sheet, donor, rng, faces))
            if way > 0.8:
                digital = _resampled(first, _placing(first, height, rng, upright=True))
                yield _saved(digital.rgb, np.zeros(_SCAN, np.float32), rng)


def with_its_words(page: Page, typeface: Typeface) -> Sheet:
    """A real scan as a sheet that can be edited."""
    regions = regions_of(page)
    words = [regions.on_page(box) for box in regions.words]
    return Sheet(page.rgb, {"word": words} | {kind: [] for kind in PASTED_PARTS}, typeface)


def _pixels(path: Path) -> np.ndarray:
    return np.asarray(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))


def _placing(sheet: Sheet, height: float, rng: Generator, upright: bool = False) -> np.ndarray:
    """Shows a word, a stamp or any other place, with words about this high."""
    words, marks = sheet.boxes["word"], [box for kind in PASTED_PARTS for box in sheet.boxes[kind]]
    scale = min(1.3, height / (np.median([box[3] for box in words[::5]]) if words else height))
    size, way = np.array(sheet.rgb.shape[1::-1]), rng.random()
    centre = rng.uniform(0, size)
    if boxes := marks if way < 0.25 and marks else words if way < 0.7 else None:
        box = np.array(pick(rng, boxes))
        centre = box[:2] + box[2:] / 2 + rng.normal(0, 40 / scale, 2)
    reach = np.minimum(_SCAN[0] / 2 / scale, size / 2)
    centre = centre.clip(reach, size - reach)
    placing = cv2.getRotationMatrix2D((0, 0), 0 if upright else rng.normal(0, pick(rng, [0.2, 0.5, 1, 3])), scale)
    placing[:, 2] = np.divide(_SCAN, 2) - placing[:, :2] @ centre
    return placing


def _resampled(sheet: Sheet, placing: np.ndarray) -> Sheet:
    fine = cv2.warpAffine(sheet.rgb, placing * 2, (2 * _SCAN[0], 2 * _SCAN[1]), borderValue=(255, 255, 255))
    return Sheet(cv2.resize(fine, _SCAN), sheet.boxes_placed(placing, _SCAN), sheet.typeface)


def _cut_from(scans: Sequence[Sheet], height: float, rng: Generator) -> list[Sheet]:
    """Pieces of real scans: as the scanner saved them, or reduced, cleaned up and saved anew."""
    untouched, quality, pieces = rng.random() < 0.4, Equipment.any(rng).quality, []
    handling = rng.integers(2**32)
    for scan in scans:
        placing = _placing(scan, height, rng, upright=True)
        if untouched:
            corner = ((np.divide(_SCAN, 2) - placing[:, 2]) / placing[0, 0] - SIDE / 2).clip(0) // 16 * 16
            placing = np.column_stack([np.eye(2), -corner])
            rgb = cv2.warpAffine(scan.rgb, placing, _SCAN, borderValue=(255, 255, 255))
            pieces.append(Sheet(rgb, scan.boxes_placed(placing, _SCAN), scan.typeface))
        else:
            pieces.append(_finished(_resampled(scan, placing), quality, np.random.default_rng(handling)))
    return pieces


def _printed_from(artworks: Sequence[Sheet], height: float, rng: Generator) -> list[Sheet]:
    """Two simulated scans, from one office or from two."""
    kit, handling = Equipment.any(rng), rng.integers(2**32)
    other = pick(rng, [kit, _drifted(kit, rng), replace(Equipment.any(rng), grey=kit.grey)])
    pieces = []
    for artwork, each in zip(artworks, (kit, other), strict=True):
        placing, lossless = _placing(artwork, height, rng), replace(each, quality=0)
        if each.white - each.black < 0.1 and rng.random() < 0.5:
            # Archives keep black-and-white scans reduced to grey, which makes honest print look typed.
            fine = scanned(artwork, lossless, rng, placing * 2, (2 * _SCAN[0], 2 * _SCAN[1]))
            piece = Sheet(cv2.resize(fine.rgb, _SCAN), artwork.boxes_placed(placing, _SCAN), artwork.typeface)
        else:
            piece = scanned(artwork, lossless, rng, placing, _SCAN)
        pieces.append(_finished(piece, each.quality, np.random.default_rng(handling)))
    return pieces


def _drifted(kit: Equipment, rng: Generator) -> Equipment:
    """The same office on another day."""
    paper = tuple(np.array(kit.paper) * (rng.normal(1, 0.012) + rng.normal(0, 0.004, 3)))
    return replace(kit, paper=paper, density=kit.density * rng.uniform(0.8, 1.1), blur=kit.blur * rng.uniform(0.8, 1.3))


def _finished(piece: Sheet, quality: int, rng: Generator) -> Sheet:
    rgb = cleaned_up(piece.rgb, rng)
    return replace(piece, rgb=saved_as_jpeg(rgb, quality) if quality else rgb)


def _edited(forger: Forger) -> tuple[np.ndarray, np.ndarray]:
    rng = forger.rng
    parts = [kind for kind in PASTED_PARTS if forger.can(kind)]
    if parts and rng.random() < 0.22:
        forger.make(pick(rng, parts))
    elif forger.can("retype"):
        for _ in range(min(pick(rng, [0, 1, 1, 2, 2, 3, 4]), 1 + len(forger.sheet.boxes["word"]) // 5)):
            forger.make(pick(rng, _KINDS))
    return _saved(forger.rgb, forger.mask.astype(np.float32), rng)


def _saved(rgb: np.ndarray, mask: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    if rng.random() < 0.03:
        rgb = underlined(rgb, rng)
    if rng.random() < 0.08:
        scale = rng.uniform(0.95, 1.3)
        rgb, mask = (cv2.resize(plane, None, fx=scale, fy=scale) for plane in (rgb, mask))
    x, y = rng.integers(len(rgb) - SIDE + 1, size=2)
    if rng.random() < 0.75:  # most edits are saved on the grid of the scanner's own JPEG
        x, y = x // 16 * 16, y // 16 * 16
    rgb, mask = rgb[y : y + SIDE, x : x + SIDE], mask[y : y + SIDE, x : x + SIDE]
    if rng.random() < 0.68:
        rgb = saved_as_jpeg(rgb, int(pick(rng, [rng.integers(60, 98), rng.integers(75, 96), rng.integers(85, 96)])))
    return np.ascontiguousarray(rgb), mask
