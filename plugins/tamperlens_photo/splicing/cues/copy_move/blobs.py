"""Blobs, and descriptors of them that survive turning and scaling.

Blobs are the extrema of a difference-of-Gaussians pyramid (Lowe, 2004). Each is described by the circular harmonics
of rings around it. Mirroring only conjugates those, so one comparison can try a blob both ways round.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tamperlens.toolkit.compiling import compiled
from tamperlens_photo.splicing.cues.copy_move.descent import sample
from tamperlens_photo.splicing.cues.copy_move.picture import BLUR, Picture, blur

OCTAVES = 4
LEVELS = 3
# Grey levels of difference between two blurs; fainter blobs are rounding noise.
FAINTEST = 0.06
# Ring radii in units of the blob's sigma, and the samples and harmonics taken on each.
RINGS = np.array([1.2, 2.4, 3.6, 4.8])
SPOKES = 16
HARMONICS = 7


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
    found, rings = [], []
    for octave in range(OCTAVES):
        for level in range(len(levels), len(sigmas)):
            levels.append(blur(levels[-1], np.sqrt(sigmas[level] ** 2 - sigmas[level - 1] ** 2)))
        differences = [levels[level] - levels[level + 1] for level in range(LEVELS + 2)]
        for level in range(1, LEVELS + 1):
            blobs = _extrema(*differences[level - 1 : level + 2])
            blobs[:, 2] = sigmas[level] * 2 ** (blobs[:, 2] / LEVELS)
            rings.append(_rings(levels[level - 1], blobs))
            found.append(blobs * (2**octave, 2**octave, 2**octave, 1))
        levels = [np.ascontiguousarray(level[::2, ::2]) for level in levels[LEVELS:]]
    return _describe(np.concatenate(found), np.concatenate(rings))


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


def _rings(image: np.ndarray, blobs: np.ndarray) -> np.ndarray:
    """Blobs × rings × spokes of grey levels."""
    rings = np.empty((len(blobs), len(RINGS), SPOKES), np.float32)
    angles = np.arange(SPOKES) * (2 * np.pi / SPOKES)
    _fill_rings(image, blobs, np.cos(angles), np.sin(angles), rings)
    return rings


@compiled(fastmath=True)
def _fill_rings(image: np.ndarray, blobs: np.ndarray, across: np.ndarray, down: np.ndarray, rings: np.ndarray) -> None:
    for index in range(len(blobs)):
        x, y, sigma = blobs[index, 0], blobs[index, 1], blobs[index, 2]
        for ring in range(len(RINGS)):
            radius = RINGS[ring] * sigma
            for spoke in range(SPOKES):
                rings[index, ring, spoke] = sample(image, x + radius * across[spoke], y + radius * down[spoke])


def _describe(blobs: np.ndarray, rings: np.ndarray) -> Blobs:
    orders = np.arange(HARMONICS, dtype=np.float32)
    # Low harmonics are strong in any photograph, and so say the least about which blob this is.
    weights = np.sqrt(np.maximum(orders, 0.5)) / SPOKES
    basis = (weights * np.exp(-2j * np.pi / SPOKES * np.outer(np.arange(SPOKES), orders))).astype(np.complex64)
    harmonics = (rings.reshape(-1, SPOKES) @ basis.view(np.float32)).view(np.complex64)
    harmonics = harmonics.reshape(len(rings), len(RINGS), HARMONICS)
    brightness = harmonics[:, :, 0].real.mean(axis=1)
    harmonics[:, :, 0] -= brightness[:, None]
    angle = -np.angle(harmonics[:, 1, 1] + harmonics[:, 2, 1] + harmonics[:, 3, 1])
    phases = np.outer(angle, orders)
    harmonics *= (np.cos(phases) + 1j * np.sin(phases))[:, None]
    # A small ring is too short to hold high harmonics.
    held = orders <= 1.7 * RINGS[:, None]
    even, odd = harmonics.real[:, held], harmonics.imag[:, held & (orders > 0)]
    length = np.sqrt(np.einsum("ij,ij->i", even, even) + np.einsum("ij,ij->i", odd, odd) + 1e-6)[:, None]
    tone = np.column_stack([brightness / weights[0] / SPOKES, np.log(length)])
    return Blobs(blobs[:, :3], blobs[:, 3], tone, angle, even / length, odd / length)
