"""Blobs, and descriptors of them that survive turning and scaling.

Blobs are the extrema of a difference-of-Gaussians pyramid (Lowe, 2004). Each is described by the circular harmonics
of rings around it. Mirroring only conjugates those, so one comparison can try a blob both ways round.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from tamperlens.toolkit.compiling import compiled
from tamperlens_photo.splicing.cues.copy_move.picture import BLUR, Picture, blur

OCTAVES = 4
LEVELS = 3
# Only the finest levels of a large picture have more blobs than this, and there the strongest will do.
MOST_PER_LEVEL = 5500
# Grey levels of difference between two blurs; fainter blobs are rounding noise.
FAINTEST = 0.06
# Ring radii in units of the blob's sigma, and the samples and harmonics taken on each.
RINGS = np.array([1.2, 2.4, 3.6, 4.8])
SPOKES = 16
HARMONICS = 7
MOST_REMAPPED = 4096  # blobs at once, which then stay in the processor's cache

_ORDERS = np.arange(HARMONICS)
# A small ring is too short to hold high harmonics.
_HELD = np.count_nonzero(1.7 * RINGS[:, None] >= _ORDERS, axis=1)
_TURNS = np.exp(2j * np.pi / SPOKES * np.arange(SPOKES))
# From a blob's x, y and sigma to the x and y of all its samples.
_SAMPLES = np.stack(
    [np.full(RINGS.size * SPOKES, 1), np.full(RINGS.size * SPOKES, 1j), np.outer(RINGS, _TURNS).ravel()]
)
_SAMPLES = _SAMPLES.astype(np.complex64).view(np.float32)
# Low harmonics are strong in any photograph, and so say the least about which blob this is.
_WEIGHTS = np.sqrt(np.maximum(_ORDERS, 0.5)) / SPOKES
_BASIS = (_WEIGHTS * _TURNS.conj()[:, None] ** _ORDERS).astype(np.complex64).view(np.float32)


@dataclass(frozen=True)
class Blobs:
    """One row for each blob.

    Attributes:
        places: Its x, y and sigma.
        strength: How far it stands out; negative if it is dark.
        tone: The mean grey level around it, and the logarithm of the contrast there.
        angle: The direction in which it grows lighter.
        even: The part of its unit descriptor that a mirror keeps.
        odd: The part that a mirror negates.
    """

    places: np.ndarray
    strength: np.ndarray
    tone: np.ndarray
    angle: np.ndarray
    even: np.ndarray
    odd: np.ndarray


def find_blobs(picture: Picture) -> Blobs:
    """Every blob of the picture, described."""
    sigmas = BLUR * 2 ** ((np.arange(LEVELS + 3) - 1) / LEVELS)
    levels = [picture.smooth(sigma / BLUR) for sigma in sigmas[: LEVELS + 2]]
    found, harmonics = [], []
    for octave in range(OCTAVES):
        for level in range(len(levels), len(sigmas)):
            levels.append(blur(levels[-1], np.sqrt(sigmas[level] ** 2 - sigmas[level - 1] ** 2)))
        differences = [levels[level] - levels[level + 1] for level in range(LEVELS + 2)]
        for level in range(1, LEVELS + 1):
            blobs = _extrema(*differences[level - 1 : level + 2])
            if len(blobs) > MOST_PER_LEVEL:
                blobs = blobs[np.sort(np.argpartition(-np.abs(blobs[:, 3]), MOST_PER_LEVEL)[:MOST_PER_LEVEL])]
            blobs[:, 2] = sigmas[level] * 2 ** (blobs[:, 2] / LEVELS)
            harmonics += _harmonics(levels[level - 1], blobs)
            found.append(blobs * (2**octave, 2**octave, 2**octave, 1))
        levels = [np.ascontiguousarray(level[::2, ::2]) for level in levels[LEVELS:]]
    return _describe(np.concatenate(found), harmonics)


def _extrema(below: np.ndarray, level: np.ndarray, above: np.ndarray) -> np.ndarray:
    """Rows of x, y, offset in levels and value, for the points of `level` that outdo their neighbours."""
    found = np.empty((level.size // 25 + 1, 4))
    return found[: _fill_extrema(below, level, above, found, np.zeros(level.shape[1], bool))]


@compiled(fastmath=True)
def _fill_extrema(below: np.ndarray, level: np.ndarray, above: np.ndarray, found: np.ndarray, peaks: np.ndarray) -> int:
    height, width = level.shape
    total = 0
    for y in range(4, height - 4):
        up, row, down, finer, coarser = level[y - 1], level[y], level[y + 1], below[y], above[y]
        for x in range(width - 2):
            high = max(max(max(up[x + 1], down[x + 1]), max(row[x], row[x + 2])), max(finer[x + 1], coarser[x + 1]))
            low = min(min(min(up[x + 1], down[x + 1]), min(row[x], row[x + 2])), min(finer[x + 1], coarser[x + 1]))
            peaks[x + 1] = ((row[x + 1] > high) | (row[x + 1] < low)) & (abs(row[x + 1]) > FAINTEST)
        for x in range(4, width - 4):
            if not peaks[x] or total == len(found):
                continue
            value = row[x]
            sign = 1 if value > up[x] else -1
            corners = max(sign * up[x - 1], sign * up[x + 1], sign * down[x - 1], sign * down[x + 1], 0)
            xx, yy = row[x - 1] + row[x + 1] - 2 * value, up[x] + down[x] - 2 * value
            xy = (down[x + 1] - down[x - 1] - up[x + 1] + up[x - 1]) / 4
            determinant = xx * yy - xy * xy
            # Lowe's test for points along an edge, which cannot be placed.
            if corners > sign * value or determinant * 20 <= (xx + yy) ** 2:
                continue
            dx, dy = (row[x + 1] - row[x - 1]) / 2, (down[x] - up[x]) / 2
            found[total, 0] = x - min(max((yy * dx - xy * dy) / determinant, -1), 1)
            found[total, 1] = y - min(max((xx * dy - xy * dx) / determinant, -1), 1)
            found[total, 2] = (finer[x] - coarser[x]) / (2 * ((finer[x] - value) + (coarser[x] - value)))
            found[total, 3] = value
            total += 1
    return total


def _harmonics(image: np.ndarray, blobs: np.ndarray) -> list[np.ndarray]:
    """Blobs × rings × harmonics of the grey levels around them, some blobs at a time."""
    parts = []
    for start in range(0, len(blobs), MOST_REMAPPED):
        places = blobs[start : start + MOST_REMAPPED, :3].astype(np.float32)
        samples = (places @ _SAMPLES).reshape(len(places), -1, 2)
        rings = cv2.remap(image, samples, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
        parts.append((rings.reshape(-1, SPOKES) @ _BASIS).view(np.complex64).reshape(len(places), len(RINGS), -1))
    return parts


def _describe(blobs: np.ndarray, harmonics: list[np.ndarray]) -> Blobs:
    widths = 4, _HELD.sum(), _HELD.sum() - len(RINGS)
    traits, even, odd = (np.empty((len(blobs), width), np.float32) for width in widths)
    start = 0
    for part in harmonics:
        _fill_descriptors(part, _HELD, traits[start:], even[start:], odd[start:])
        start += len(part)
    tone = np.column_stack([traits[:, 0] / (_WEIGHTS[0] * SPOKES), np.log(traits[:, 1])]).astype(np.float32)
    return Blobs(blobs[:, :3], blobs[:, 3], tone, -np.arctan2(traits[:, 3], traits[:, 2]), even, odd)


@compiled(fastmath=True)
def _fill_descriptors(
    harmonics: np.ndarray, held: np.ndarray, traits: np.ndarray, even: np.ndarray, odd: np.ndarray
) -> None:
    """Turns each blob to where it grows lighter. Its `traits` are its brightness, its contrast and that direction."""
    for index in range(len(harmonics)):
        rings = harmonics[index]
        brightness = (rings[0, 0] + rings[1, 0] + rings[2, 0] + rings[3, 0]).real / 4
        lighter = rings[1, 1] + rings[2, 1] + rings[3, 1]
        turn = lighter.conjugate() * (1 / (lighter.real**2 + lighter.imag**2 + 1e-20) ** 0.5)
        column, squares = 0, 1e-6
        for ring in range(len(held)):
            level, phase = rings[ring, 0].real - brightness, turn
            even[index, column + ring] = level
            squares += level * level
            for order in range(1, held[ring]):
                turned = rings[ring, order] * phase
                even[index, column + ring + 1], odd[index, column] = turned.real, turned.imag
                squares += turned.real**2 + turned.imag**2
                column, phase = column + 1, phase * turn
        scale = np.float32(squares**-0.5)
        for column in range(even.shape[1]):
            even[index, column] *= scale
        for column in range(odd.shape[1]):
            odd[index, column] *= scale
        traits[index, 0], traits[index, 1], traits[index, 2], traits[index, 3] = (
            brightness,
            1 / scale,
            lighter.real,
            lighter.imag,
        )
