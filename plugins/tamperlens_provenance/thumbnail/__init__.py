"""Compares the picture with its EXIF thumbnail, which many editors copy along unchanged.

Changes of frame and tone are undone first, so that only a change of content is left.
"""

import io
from collections.abc import Iterator

import numpy as np
from PIL import Image

from tamperlens.toolkit import boxes
from tamperlens.toolkit.evidence import Evidence, not_checked
from tamperlens_provenance.scoring import SHOWN
from tamperlens_provenance.thumbnail.alignment import aligned, could_be_a_detail
from tamperlens_provenance.thumbnail.comparison import changed_regions
from tamperlens_provenance.thumbnail.miniatures import MIN_SIDE, PLAIN_RANGE, SIDE, gray_of, reduced

MIN_CONTRAST = 6  # standard deviation in levels, below which a picture cannot be aligned
BAR_LEVEL = 24  # cameras pad a thumbnail of another shape with bars darker than this
WIDEST_CAMERA = 16_384  # pixels, at 200 MP; so a large picture is no tiny part of another
CROPPED = 0.8  # the share of the thumbnail that the picture must cover, or be called a crop
FEW_TONES = 0.05  # the share of mid-tones after thresholding, which leaves them only along edges


def thumbnail_evidence(data: bytes, rgb: np.ndarray) -> Iterator[Evidence]:
    if (thumbnail := _decoded(data)) is None:
        yield not_checked("thumbnail", "The embedded thumbnail is damaged, and could not be compared with the picture.")
        return
    step = max(1, max(rgb.shape[:2]) // (8 * SIDE))
    sample = rgb[::step, ::step]
    whole = reduced(sample, 2 * SIDE)
    left, top, right, bottom = _within_border(whole)
    picture = whole[top:bottom, left:right]
    if min(*thumbnail.shape[:2], *picture.shape[:2]) < MIN_SIDE:
        return
    if min(gray_of(picture).std(), gray_of(thumbnail).std()) < MIN_CONTRAST:
        return
    if _mid_tones(sample[::4, ::4]) < min(FEW_TONES, _mid_tones(thumbnail) / 5):
        yield Evidence(
            "thumbnail", "The embedded thumbnail has tones that the picture lacks: it was made black and white."
        )
    elif fit := aligned(thumbnail, picture):
        if fit.cover < CROPPED and picture.shape == whole.shape:
            yield Evidence("thumbnail", "The embedded thumbnail shows a wider view: the picture was cropped.")
        for corners in changed_regions(*fit.side_by_side(picture)):
            start, end = (corners * (right - left, bottom - top) + (left, top)) / whole.shape[1::-1] * rgb.shape[1::-1]
            box = boxes.grown(boxes.around([[*start, *(end - start)]]), 0, rgb.shape)
            yield Evidence("thumbnail", "The embedded thumbnail shows something else in this region.", SHOWN, box)
    elif could_be_a_detail(thumbnail, picture, max(rgb.shape) / WIDEST_CAMERA):
        yield Evidence(
            "thumbnail", "The embedded thumbnail does not match: the picture was cropped tightly, or replaced."
        )
    else:
        yield Evidence("thumbnail", "The embedded thumbnail shows a different picture.", SHOWN)


def _decoded(data: bytes) -> np.ndarray | None:
    """The thumbnail without its bars, unless it is damaged."""
    try:
        with Image.open(io.BytesIO(data), formats=["JPEG"]) as image:
            image.draft("RGB", (4 * SIDE, 4 * SIDE))
            rgb = reduced(np.asarray(image.convert("RGB")), SIDE)
    except (OSError, ValueError, Image.DecompressionBombError):
        return None
    for _ in range(2):
        lit = np.percentile(gray_of(rgb), 98, axis=1) > BAR_LEVEL
        bar = min(lit.argmax(), lit[::-1].argmax())
        rgb = np.ascontiguousarray(rgb[bar : len(rgb) - bar].swapaxes(0, 1))
    return rgb


def _within_border(rgb: np.ndarray) -> tuple[int, int, int, int]:
    """Left, top, right and bottom of what lies inside plain margins on opposite sides. A plain sky is on one only."""
    spans = []
    for axis in (0, 1):
        varied = np.ptp(gray_of(rgb), axis=axis) > PLAIN_RANGE
        before, after = int(varied.argmax()), int(varied[::-1].argmax())
        spans.append((before + 1, len(varied) - after - 1) if before and after else (0, len(varied)))
    (left, right), (top, bottom) = spans
    return left, top, right, bottom


def _mid_tones(rgb: np.ndarray) -> float:
    gray = gray_of(rgb)
    return float(np.mean((gray >= 32) & (gray < 224)))
