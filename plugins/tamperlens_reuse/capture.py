"""Whether two overlaid documents come from one scan or photograph, and not only from one template.

Two born-digital pages of a template agree perfectly wherever their text does. So agreement proves nothing: the pictures
must share what chance put there, either the grain of the paper or the flaws of the letters.
"""

import cv2
import numpy as np

from tamperlens_reuse.alignment import Overlay
from tamperlens_reuse.differences import blurred
from tamperlens_reuse.ink import Inks
from tamperlens_reuse.texture import tiles

TILE = 24
BLANK_BELOW = 0.25  # of the usual ink
INK_REACH = np.ones((17, 17), np.uint8)  # JPEG's ripples round a letter stay within its blocks
MIN_GRAIN_LEVELS = 0.04
MIN_GRAINY_TILES = 20
MIN_GRAINY_SHARE = 0.3
MAX_REPETITION = 0.6  # correlation of a tile with another place of its own picture; a printed pattern has more
REPETITION_TILES = 15

SEPARATE_GRAIN_BELOW, SHARED_GRAIN_FROM = 0.08, 0.2  # Separate scans measure under 0.03.

# The most alike letters of a born-digital page differ by under 0.004, or 0.01 if they are small.
MIN_FLAWS, MIN_SMALL_FLAWS, SMALL_LETTERS = 0.006, 0.02, 12
MAX_LETTERS, MIN_LETTERS = 1200, 30
LETTER_SIDE = 16


def is_shared(overlay: Overlay, inks: Inks) -> bool:
    grain = shared_grain(overlay, inks)
    if grain is not None and not SEPARATE_GRAIN_BELOW < grain < SHARED_GRAIN_FROM:
        return grain >= SHARED_GRAIN_FROM
    if (flaws := letter_flaws(inks)) is None:
        return False
    among, across = flaws
    return among > (MIN_FLAWS if inks.letter_height >= SMALL_LETTERS else MIN_SMALL_FLAWS) and across < among / 4


def is_separate(overlay: Overlay, inks: Inks) -> bool:
    """Whether each picture has a grain of its own."""
    grain = shared_grain(overlay, inks)
    return grain is not None and grain <= SEPARATE_GRAIN_BELOW


def shared_grain(overlay: Overlay, inks: Inks) -> float | None:
    """The usual correlation of the two pictures' grain on blank paper, or None if either shows too little grain."""
    inked = cv2.dilate(np.maximum(*inks.planes), INK_REACH) > BLANK_BELOW * inks.level
    blank = tiles((overlay.shared > 0) & ~inked, TILE).all(2)
    # The mixed derivative ignores a scanner's streaks, ruled lines and the edges of shaded rows.
    grains = [cv2.Sobel(blurred(gray.astype(np.float32), 1.2), -1, 1, 1, scale=0.25) for gray in overlay.grays]
    one, other = (tiles(grain, TILE)[blank] for grain in grains)
    grainy = np.minimum(one.std(1), other.std(1)) > MIN_GRAIN_LEVELS
    if grainy.sum() < max(MIN_GRAINY_TILES, MIN_GRAINY_SHARE * len(grainy)):
        return None
    if _repetition(grains[0], np.argwhere(blank)[grainy]) > MAX_REPETITION:
        return None
    return float(np.median((_unit(one[grainy]) * _unit(other[grainy])).sum(1)))


def letter_flaws(inks: Inks) -> tuple[float, float] | None:
    """How unlike the page's most alike letters are, and how unlike a letter and its counterpart usually are.

    Each is one less a correlation. None if there are too few letters.
    """
    letters = inks.letters[:: 1 + len(inks.letters) // MAX_LETTERS]
    if len(letters) < MIN_LETTERS:
        return None
    planes = [blurred(plane.astype(np.float32), max(0.6, inks.letter_height / 25)) for plane in inks.planes]
    steps = np.linspace(-0.5, 0.5, LETTER_SIDE)
    grid = np.stack(np.meshgrid(steps, steps), 2).reshape(-1, 2)
    centres = letters[:, :2] + (letters[:, 2:] - 1) / 2
    own = grid * (letters[:, None, 2:] + 2)
    for _ in range(2):
        mass = _sampled(planes[0], centres[:, None] + own)[..., None] ** 2
        centres = centres + (mass * own).sum(1) / (mass.sum(1) + 1e-6)
    places = centres[:, None] + grid * inks.letter_height * [0.7, 1.1]
    one, other = (_unit(_sampled(plane, places)) for plane in planes)
    among = one @ one.T
    np.fill_diagonal(among, -1)
    return float(np.quantile(1 - among.max(1), 0.15)), float(np.median(1 - (one * other).sum(1)))


def _repetition(grain: np.ndarray, cells: np.ndarray) -> float:
    peaks = []
    for row, column in cells[:: 1 + len(cells) // REPETITION_TILES] * TILE:
        top, left = max(0, row - 2 * TILE), max(0, column - 2 * TILE)
        around = grain[top : row + 3 * TILE, left : column + 3 * TILE]
        likeness = cv2.matchTemplate(around, grain[row : row + TILE, column : column + TILE], cv2.TM_CCOEFF_NORMED)
        peaks.append(cv2.circle(likeness, (int(column - left), int(row - top)), 4, 0, -1).max())
    return float(np.median(peaks))


def _sampled(plane: np.ndarray, places: np.ndarray) -> np.ndarray:
    return cv2.remap(plane, places.astype(np.float32), None, cv2.INTER_CUBIC)  # type: ignore[call-overload]


def _unit(rows: np.ndarray) -> np.ndarray:
    centred = rows - rows.mean(1, keepdims=True)
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6)
