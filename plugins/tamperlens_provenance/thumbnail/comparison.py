"""Where a picture differs from its aligned thumbnail, beyond any change of tone or colour and any slip of a pixel."""

from collections.abc import Iterator

import cv2
import numpy as np

from tamperlens_provenance.thumbnail.miniatures import BLUR, MIN_SIDE, PLAIN_RANGE, edge_likeness, gray_of

# Set on camera originals and honestly handled copies of them.
MIN_DIFFERENCE = 16  # levels
NOISE_MULTIPLE = 4  # and this many times the difference that nine pixels in ten stay under
SAME_EDGES = 0.5  # their correlation in a region whose tones alone have changed
MIN_AREA = 14  # pixels of the thumbnail
# JPEG keeps colour in blocks of 16 pixels, so a coarse thumbnail keeps only the lightness of a small vivid object.
COLOUR_BLOCK_AREA = 16 * 16
SAME_LIGHTNESS = 12  # levels
KNEES = (0, 0.06, 0.12, 0.25, 0.4, 0.6, 0.8, 0.92)  # where a tone curve may bend

_CORNERS = [0, 0, -1, -1], [0, -1, 0, -1]


def changed_regions(then: np.ndarray, now: np.ndarray, shared: np.ndarray) -> Iterator[np.ndarray]:
    """Each region's top left and bottom right corners, as shares of the width and height."""
    shared = shared & _within_fill(now)
    if shared.sum() < MIN_SIDE**2 / 4:
        return
    changed, retoned, lightness = _changed(then, now, shared)
    count, blobs = cv2.connectedComponents(cv2.dilate(changed, np.ones((5, 5), np.uint8)))
    for around in (blobs == number for number in range(1, count)):
        blob = changed & around
        if blob.sum() < MIN_AREA or (blob.sum() <= COLOUR_BLOCK_AREA and lightness[blob > 0].mean() < SAME_LIGHTNESS):
            continue
        # No curve fits every change of tone, but each leaves the edges where they were.
        if not (retoned and edge_likeness(then, now, around) >= SAME_EDGES):
            x, y, width, height = cv2.boundingRect(blob)
            yield np.array([(x, y), (x + width, y + height)]) / changed.shape[::-1]


def _within_fill(rgb: np.ndarray) -> np.ndarray:
    """All but the plain corners with which an editor fills the canvas around a rotated picture."""
    content = np.abs(rgb - np.median(rgb[_CORNERS], axis=0)).max(axis=2) > PLAIN_RANGE
    if content[_CORNERS].sum() > 1 or not content.any():
        return np.ones(rgb.shape[:2], bool)
    outline = cv2.convexHull(cv2.findNonZero(content.astype(np.uint8)))
    return cv2.erode(cv2.fillConvexPoly(np.zeros(rgb.shape[:2], np.uint8), outline, 1), np.ones((5, 5), np.uint8)) > 0


def _changed(then: np.ndarray, now: np.ndarray, shared: np.ndarray) -> tuple[np.ndarray, bool, np.ndarray]:
    """The pixels that differ, whether the whole picture was given other tones, and each pixel's change in lightness."""
    smooth, now = cv2.GaussianBlur(then, (0, 0), BLUR), cv2.GaussianBlur(now, (0, 0), BLUR)
    # Many cameras make a thumbnail by skipping pixels, which turns fine texture into noise and moire.
    grain = cv2.blur(cv2.absdiff(then, smooth).max(axis=2), (5, 5))
    terms = _terms(smooth)
    expected = (terms @ _toning(terms[shared][::3].astype(float), smooth[shared][::3], now[shared][::3])).clip(0, 255)
    around = np.ones((3, 3), np.uint8)
    beyond = np.maximum(now - cv2.dilate(expected, around), cv2.erode(expected, around) - now).max(axis=2)
    noise = np.percentile(beyond[shared], 90)
    changed = shared & (beyond - grain / 2 > np.clip(NOISE_MULTIPLE * noise, MIN_DIFFERENCE, 2 * MIN_DIFFERENCE))
    retoned = np.percentile(np.abs(expected - smooth).max(axis=2)[shared], 90) > MIN_DIFFERENCE
    lightness = np.abs(gray_of(expected) - gray_of(now))
    return cv2.morphologyEx(changed.astype(np.uint8), cv2.MORPH_OPEN, around), bool(retoned), lightness


def _terms(rgb: np.ndarray) -> np.ndarray:
    """What a pixel's new colour may be a sum of: curves of its old one, and its fading towards the corners."""
    colours = rgb / np.float32(255)
    y, x = np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in rgb.shape[:2]), indexing="ij")
    outward = (x**2 + y**2)[..., None]
    return np.dstack([np.ones_like(x), outward * colours, *((colours - knee).clip(0) for knee in KNEES)])


def _toning(terms: np.ndarray, then: np.ndarray, now: np.ndarray) -> np.ndarray:
    """The weights of the terms that most of the pixels agree with."""
    errors = np.abs(now - then.astype(float)).max(axis=1)
    for _ in range(6):
        weighted = terms.T / (1 + (errors / (2 * np.median(errors) + 2)) ** 2) ** 2
        toning = np.linalg.solve(weighted @ terms + 1e-4 * np.eye(terms.shape[1]), weighted @ now)
        errors = np.abs(terms @ toning - now).max(axis=1)
    return toning.astype(np.float32)
