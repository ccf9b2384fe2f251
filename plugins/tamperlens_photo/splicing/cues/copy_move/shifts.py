"""Finds copies that were only shifted, by hashing the pattern of light and dark around every pixel.

Pixels with equal hashes vote for the offset between them. The hash ignores contrast, so that the faint grain of a
sky counts as much as gravel does, and the work per pixel is bounded, however repetitive the picture is.
"""

from __future__ import annotations

import numpy as np

from tamperlens.toolkit.compiling import compiled
from tamperlens_photo.splicing.cues.copy_move.picture import SHORTEST_MOVE, Picture, Seed

# A hash that is more common than this belongs to a pattern or a plain edge, and its pixels do not vote.
MOST_ALIKE = 8
# Chance alone gives offsets of up to about five votes in photographs.
FEWEST_VOTES = 6
# Of the offsets with the most votes, those whose voters lie closest together are kept: a pattern's are scattered.
OFFSETS_COUNTED = 48
OFFSETS_KEPT = 10
SEED_RADIUS = 8


def shift_seeds(picture: Picture) -> list[Seed]:
    """The likeliest shifts in a fine band of detail, which holds grain, and in a coarser one, which survives JPEG."""
    bits = int(np.clip(np.log2(picture.gray.size) + 2, 18, 22))
    seeds = []
    for sharp, soft, spacing in (picture.gray, picture.smooth(), 2), (picture.smooth(), picture.smooth(2), 3):
        hashes = _hashes(sharp > soft, spacing, bits)
        seeds += _elect(*_votes(hashes, bits), hashes.shape[1], 2 * spacing)
    return seeds


def _hashes(light: np.ndarray, spacing: int, bits: int) -> np.ndarray:
    """The first `bits` of the 5×5 samples of `light` that lie right of and below each pixel."""
    height, width = (side - 4 * spacing for side in light.shape)
    rows = np.zeros((light.shape[0], width), np.uint8)
    for step in range(5):
        rows += rows + light[:, step * spacing :][:, :width]
    hashes = np.zeros((height, width), np.int32)
    for step in range(5):
        hashes <<= 5
        hashes |= rows[step * spacing :][:height]
    return hashes >> (25 - bits)


def _votes(hashes: np.ndarray, bits: int) -> tuple[np.ndarray, np.ndarray]:
    """For pairs of pixels with one hash, the first one's flat index and the offset as `dy * 2w + dx + w`."""
    pixels = np.empty(hashes.size, np.int32)
    pixels = pixels[: _list_voters(hashes, np.zeros(1 << bits, np.uint8), pixels)]
    ranked = np.sort(hashes.take(pixels).astype(np.int64) << 32 | pixels)
    ys, xs = np.divmod(ranked.astype(np.int32), hashes.shape[1])
    voters, offsets = votes = np.empty((2, len(pixels) * MOST_ALIKE // 2), np.int32)
    total = _pair_voters(ranked >> 32, xs, ys, hashes.shape[1], votes)
    return voters[:total], offsets[:total]


@compiled()
def _list_voters(hashes: np.ndarray, counts: np.ndarray, pixels: np.ndarray) -> int:
    """Lists in `pixels` the flat indices of those whose hash is shared, but by few. Returns their number."""
    height, width = hashes.shape
    total = shared = 0
    for y in range(1, height):
        for x in range(1, width):
            code = hashes[y, x]
            pixels[total] = y * width + x
            differs = (code != hashes[y, x - 1]) & (code != hashes[y - 1, x])
            counts[code] += differs & (counts[code] <= MOST_ALIKE)
            total += differs
    for index in range(total):
        count = counts[hashes.flat[pixels[index]]]
        pixels[shared] = pixels[index]
        shared += (count > 1) & (count <= MOST_ALIKE)
    return shared


@compiled()
def _pair_voters(codes: np.ndarray, xs: np.ndarray, ys: np.ndarray, width: int, votes: np.ndarray) -> int:
    """Fills `votes` from voters that are sorted by their hashes, and returns the number of votes."""
    total = first = 0
    for index in range(len(codes)):
        first = first if codes[index] == codes[first] else index
        for earlier in range(first, index):
            dx, dy = xs[index] - xs[earlier], ys[index] - ys[earlier]
            votes[0, total], votes[1, total] = ys[earlier] * width + xs[earlier], dy * 2 * width + dx + width
            total += dx * dx + dy * dy >= SHORTEST_MOVE * SHORTEST_MOVE
    return total


def _elect(voters: np.ndarray, offsets: np.ndarray, width: int, margin: int) -> list[Seed]:
    """A seed for each winning offset, where its voters are densest. A hash's centre is `margin` off its pixel."""
    ranked = np.sort(offsets.astype(np.int64) << 32 | voters)
    starts = np.flatnonzero(np.diff(ranked >> 32, prepend=-1, append=-1))
    tally = np.diff(starts)
    popular = np.flatnonzero(tally >= FEWEST_VOTES)
    found = []
    for index in popular[np.argsort(-tally[popular], kind="stable")[:OFFSETS_COUNTED]]:
        ballots = ranked[starts[index] : starts[index + 1]]
        x, y, density = _densest(ballots & 0xFFFFFFFF, width)
        dy, dx = divmod(int(ballots[0] >> 32), 2 * width)
        move = np.array([[1.0, 0.0, dx - width], [0.0, 1.0, dy]])
        found.append((density, Seed(x + margin, y + margin, SEED_RADIUS, move)))
    return [seed for _, seed in sorted(found, key=lambda entry: -entry[0])[:OFFSETS_KEPT]]


def _densest(voters: np.ndarray, width: int) -> tuple[int, int, int]:
    """The x and y of the voter with the most others near it, and about how many those are."""
    stride = len(voters) // 128 + 1
    ys, xs = np.divmod(voters[::stride].astype(np.int32), width)
    near = ((xs[:, None] - xs) ** 2 + (ys[:, None] - ys) ** 2 <= (2 * SEED_RADIUS) ** 2).sum(1)
    best = near.argmax()
    return int(xs[best]), int(ys[best]), int(near[best]) * stride
