"""Decides whether two overlaid photographs are one capture, and where they differ."""

import cv2
import numpy as np

from tamperlens import Box
from tamperlens.toolkit import boxes
from tamperlens_reuse.alignment import Overlay
from tamperlens_reuse.differences import Change, blurred, correlation, equally_sharp, regions, toned_like
from tamperlens_reuse.texture import tiles

MAX_PIXELS = 700_000
SMOOTHING = 0.8  # pixels
WINDOW = 7, 7
LIGHT_WINDOW = 101, 101  # Changes of brightness that are smoother than this are a vignette or a filter.
# A window differs where its squared difference exceeds the noise's, plus a share of its own variance.
NOISE_LEVELS, VARIANCE_SHARE = 11, 0.3
COLOUR_LEVELS = 40
COLOUR_REDUCTION = 6
EDGE_OF_CHANGE = 0.4  # of the threshold, down to which a change is followed
MIN_CHANGE_PIXELS = 60
GAP = 15, 15

TILE = 16
MIN_TEXTURE_LEVELS = 3
ARTWORK_FLATNESS = 0.6
MIN_SCENERY_TILES = 12
MIN_TILE_CORRELATION = 0.8
COPY_FROM_SHARE, ALTERED_FROM_SHARE = 0.8, 0.5  # of the tiles that show scenery, which must agree

SAME_SHAPES_FROM = 0.92
RETONED_LEVELS = 20
SURROUND_SHARE = 0.25
SLIVER = 10  # pixels
PAINT_LEVELS = 22  # within which a marker's pixels are of one colour
PAINT_SHARE = 0.35  # of a change's pixels; the others are its soft edges
FILL_LEVELS = 2
BACKGROUND_SHARE = 0.1  # of the unchanged pixels nearby, from which a colour belongs to the scene
PAINT_CHROMA, BLACK_BELOW, WHITE_ABOVE = 110, 35, 235


def look_alike(overlay: Overlay) -> bool:
    return _agreement(*_planes(overlay), overlay) >= COPY_FROM_SHARE


def compare(overlay: Overlay, *, same_view: bool) -> list[Change] | None:
    """None unless they are one capture. Otherwise the changes, leaving out markup, captions and black boxes.

    Args:
        same_view: Their edges coincide, so that neither has a surround.
    """
    one, other = _planes(overlay)
    agreement = _agreement(one, other, overlay)
    if agreement < ALTERED_FROM_SHARE:
        return None
    excess = np.minimum(_excess(one, other, overlay.shared), _excess(other, one, overlay.shared))
    colour_excess = _colour_excess(overlay)
    excess = np.maximum(excess, colour_excess) * overlay.shared
    _, labels = cv2.connectedComponents((excess > EDGE_OF_CHANGE).view(np.uint8))
    changed = (np.bincount(labels[excess > 1], minlength=labels.max() + 1) >= MIN_CHANGE_PIXELS)[labels].view(np.uint8)
    found = regions(changed, GAP, MIN_CHANGE_PIXELS)
    retoned = _retoned(overlay) if found else []
    changes = [
        Change(box)
        for box in found
        if (colour_excess[boxes.slices(box)].max() > 1 or not _is_only_toned(one, other, box))
        and all(np.count_nonzero(misfit[boxes.slices(box)]) >= MIN_CHANGE_PIXELS / 2 for misfit in retoned)
        and (same_view or not _is_surround(overlay, box))
        and not _is_markup(overlay, box, excess)
    ]
    if changes:
        # Where the camera has turned, what differs has moved in the scene.
        return changes if overlay.affine else None
    return [] if found or agreement >= COPY_FROM_SHARE else None


def _planes(overlay: Overlay) -> tuple[np.ndarray, np.ndarray]:
    one, other = equally_sharp(*overlay.grays, overlay.shared)
    return blurred(one, SMOOTHING), blurred(other, SMOOTHING)


def _agreement(one: np.ndarray, other: np.ndarray, overlay: Overlay) -> float:
    """The share of the tiles with scenery that are alike. An app's bars and buttons, alike or not, do not count."""
    a, b = (tiles(plane, TILE).astype(np.float32) for plane in (one, other))
    a, b = a - a.mean(2, keepdims=True), b - b.mean(2, keepdims=True)
    spreads = a.std(2), b.std(2)
    scenery = tiles(overlay.shared, TILE).all(2) & (np.minimum(*spreads) > MIN_TEXTURE_LEVELS)
    for gray in overlay.grays:
        scenery &= tiles(gray == np.roll(gray, (1, 1), (0, 1)), TILE).mean(2) < ARTWORK_FLATNESS
    if scenery.sum() < MIN_SCENERY_TILES:
        return 0.0
    return float(((a * b).mean(2) > MIN_TILE_CORRELATION * spreads[0] * spreads[1])[scenery].mean())


def _excess(one: np.ndarray, other: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """How far the other picture, toned like this one, differs from it. Above 1 is more than disguise explains."""
    a, b = one.astype(np.float32), toned_like(other, one, shared).astype(np.float32)
    difference = (a - b) * shared
    difference -= cv2.blur(np.clip(difference, -2 * NOISE_LEVELS, 2 * NOISE_LEVELS), LIGHT_WINDOW)
    variance = np.minimum(*(cv2.sqrBoxFilter(plane, -1, WINDOW) - cv2.blur(plane, WINDOW) ** 2 for plane in (a, b)))
    return cv2.sqrBoxFilter(difference, -1, WINDOW) / (NOISE_LEVELS**2 + 2 * VARIANCE_SHARE * variance)


def _colour_excess(overlay: Overlay) -> np.ndarray:
    """The same for colours, which no one curve over the whole picture turns into the other's."""
    height, width = overlay.shared.shape
    size = width // COLOUR_REDUCTION, height // COLOUR_REDUCTION
    small = [blurred(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), 1) for picture in overlay.pictures]
    inside = cv2.erode(cv2.resize(overlay.shared, size, interpolation=cv2.INTER_NEAREST), np.ones((7, 7))).ravel() > 0
    misfits = []
    for source, target in (small, small[::-1]):
        colours, wanted = source.reshape(-1, 3) / np.float32(255), target.reshape(-1, 3).astype(np.float32)
        terms = np.hstack([np.ones_like(colours[:, :1]), colours, colours**2, colours * np.roll(colours, 1, 1)])
        fitted = inside
        for _ in range(2):
            weights = np.linalg.lstsq(terms[fitted][::3], wanted[fitted][::3])[0]
            error = terms @ weights - wanted
            misfit = np.abs(error - error.mean(1, keepdims=True)).max(1)
            fitted = inside & (misfit < COLOUR_LEVELS / 2)
        misfits.append(misfit * inside)
    # A picture that was made grey cannot give the other's colours, so the better direction as a whole is taken.
    best = min(misfits, key=lambda misfit: np.quantile(misfit, 0.8))
    return cv2.resize((best.reshape(size[::-1]) / COLOUR_LEVELS) ** 2, (width, height))


def _retoned(overlay: Overlay) -> list[np.ndarray]:
    """For each picture, a mask of where it still differs once each of its colours is toned like the other's."""
    planes = [cv2.split(blurred(picture, 2 * SMOOTHING)) for picture in overlay.pictures]
    return [
        np.max([cv2.absdiff(toned_like(a, b, overlay.shared), b) for a, b in zip(one, other, strict=True)], axis=0)
        > RETONED_LEVELS
        for one, other in (planes, planes[::-1])
    ]


def _is_only_toned(one: np.ndarray, other: np.ndarray, box: Box) -> bool:
    """Whether both show the same shapes there. A filter may brighten one colour more than another."""
    a, b = (plane[boxes.slices(box)].astype(np.float32) for plane in (one, other))
    return correlation(a - blurred(a, WINDOW[0]), b - blurred(b, WINDOW[0])) > SAME_SHAPES_FROM


def _is_surround(overlay: Overlay, box: Box) -> bool:
    """Whether it is at the edge, where one picture alone is plain: a tilted crop's fill, or an app's background."""
    near = boxes.grown(box, GAP[0], overlay.shared.shape)
    here = boxes.slices(near)
    if overlay.shared[here].all() and near[2:] == (box[2] + 2 * GAP[0], box[3] + 2 * GAP[0]):
        return False
    if min(box[2:]) < SLIVER:
        return True
    one, other = (gray[here].astype(np.int16) for gray in overlay.grays)
    apart = np.abs(one - other) > NOISE_LEVELS
    for gray in (one, other):
        plain = apart & (np.abs(gray - np.bincount(gray[apart], minlength=1).argmax()) <= 2 * FILL_LEVELS)
        if plain.sum() > SURROUND_SHARE * apart.sum():
            return True
    return False


def _is_markup(overlay: Overlay, box: Box, excess: np.ndarray) -> bool:
    """Whether one picture has black, white or a marker's colour where they differ most, and not just its background."""
    here = boxes.slices(boxes.grown(box, GAP[0], excess.shape))
    one, other = (picture[here].astype(np.int16) for picture in overlay.pictures)
    changed, around = excess[here] > 1, (excess[here] < EDGE_OF_CHANGE) & (overlay.shared[here] > 0)
    distance = np.abs(one - other).max(2)
    core = changed & (distance >= np.median(distance[changed]))
    for pixels in (one, other):
        usual = np.median(pixels[core], axis=0)
        off = np.abs(pixels - usual).max(2)
        colourless = usual.max() < BLACK_BELOW or usual.min() > WHITE_ABOVE
        if colourless and np.median(off[core]) <= FILL_LEVELS:
            return True
        painted = off < PAINT_LEVELS
        stands_out = painted[around].sum() <= BACKGROUND_SHARE * around.sum()
        if painted[core].mean() > PAINT_SHARE and stands_out and (colourless or np.ptp(usual) > PAINT_CHROMA):
            return True
    return False
