"""One compiled pass from RGB pixels to the counts and sums that the features are made of.

Blocks are transformed a batch at a time in one small buffer, so that the arithmetic runs across blocks in vector
registers and no copy of the picture is ever made. Indices are unsigned, which spares Numba's test for negative ones.
"""

from __future__ import annotations

import numpy as np
from numba import uint64
from numba.extending import register_jitable

from tamperlens.toolkit.compiling import compiled
from tamperlens.toolkit.dct import ZIGZAG

AC_MODES = 25
# A smaller coefficient is zero but for rounding, and has no first digit.
ZERO = 1e-6
# Some modes are exact multiples of 1/8, and so fall on the edges of bins. This settles such ties upwards, whichever
# way the rounding of the transform went.
NUDGE = 1e-9

# Within a decade, the edges of the first digits and of the ten mantissa bins together make 18 cells.
DECADE = np.union1d(np.arange(1.0, 10.0), 10 ** (np.arange(10) / 10))
_EDGES = np.append(np.outer(ZERO * 10.0 ** np.arange(10), DECADE), np.inf) - NUDGE
# A double's exponent and first nine bits of fraction leave at most one edge in doubt, so no logarithm is taken.
_SHIFT = 52 - 9
_FIRST_KEY, _LAST_KEY = (int(key) for key in np.array([ZERO / 2, 2048.0]).view(np.int64) >> _SHIFT)
_BOUNDS = np.searchsorted(_EDGES, (np.arange(_FIRST_KEY, _LAST_KEY + 1) << _SHIFT).view(np.float64), "right")
_IN_DOUBT = 256
_CELLS = (_BOUNDS[:-1] + _IN_DOUBT * np.diff(_BOUNDS)).astype(np.uint16)
_CELL_COUNT = len(_EDGES)

# Samples lie within ±128, so by Parseval's theorem coefficients lie within ±1024.
_LARGEST = 1024
_LEVELS = 2 * _LARGEST + 16
_BATCH = 24
_ROW = 8 * _BATCH
_PLANE = 8 * _ROW
_C1, _C2, _C3, _C4, _C5, _C6, _C7 = (float(np.cos(k * np.pi / 16) / 2) for k in range(1, 8))


def tally(rows: np.ndarray, columns: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Measures the whole 8×8 blocks of H × 3W interleaved RGB samples, `columns` of them in each row.

    Returns, for Y, Cb and Cr and with modes in zig-zag order:
        cells: 3 × 25 × 18 counts of the non-zero AC coefficients in each cell of `DECADE`.
        deviations: 3 × 25 sample standard deviations of the AC modes.
        entropies: 3 × 64 entropies of the rounded coefficients, in bits.
    """
    words, counters = np.zeros(3 * _ROW, np.int64), np.empty((2, _PLANE), np.uint16)
    cells, levels = np.zeros((3, AC_MODES * _CELL_COUNT), np.uint32), np.zeros((3, 64 * _LEVELS), np.uint32)
    moments, entropies, blocks = np.zeros((3, 2 * _PLANE)), np.zeros((3, 64)), len(rows) // 8 * columns
    samples, planes = words.view(np.uint8).reshape(8, -1), np.zeros(3 * _PLANE)
    _scan(rows, columns, words, samples, planes, planes.view(np.int64), counters, cells, levels, moments)
    _fill_entropies(levels, blocks, entropies)
    decades = cells.reshape(3, AC_MODES, -1)[..., 1:].reshape(3, AC_MODES, -1, len(DECADE))
    sums = moments.reshape(3, 2, 64, _BATCH).sum(3)[..., _PLACES[1 : AC_MODES + 1] // _BATCH]
    variances = np.maximum(sums[:, 1] - sums[:, 0] ** 2 / blocks, 0) / max(blocks - 1, 1)
    return decades.sum(2, float), np.sqrt(variances), entropies


@compiled(nogil=True)
def _scan(
    rows: np.ndarray,
    columns: int,
    words: np.ndarray,
    samples: np.ndarray,
    planes: np.ndarray,
    bits: np.ndarray,
    counters: np.ndarray,
    cells: np.ndarray,
    levels: np.ndarray,
    moments: np.ndarray,
) -> None:
    """Adds to `cells`, `levels` and `moments`. `samples` is a view of the buffer `words`, and `bits` of `planes`.

    The caller allocates everything, because Numba takes long to compile NumPy's constructors.
    """
    rounded, keys = counters[0], counters[1]
    for top in range(0, len(rows) - 7, 8):
        for first in range(0, columns, _BATCH):
            blocks = min(_BATCH, columns - first)
            if blocks < _BATCH:
                for index in range(len(words)):
                    words[index] = 0
            for row in range(8):
                source, target = rows[top + row, 24 * first :], samples[row]
                for index in range(24 * blocks):
                    target[index] = source[index]
            _to_ycbcr(words, planes)
            for channel in range(3):
                modes = planes[channel * _PLANE :]
                _transform(modes)
                _index(modes, bits[channel * _PLANE :], rounded, keys)
                _accumulate(modes, moments[channel])
                _count(modes, rounded, keys, blocks, cells[channel], levels[channel])


@register_jitable(fastmath=True)
def _to_ycbcr(words: np.ndarray, planes: np.ndarray) -> None:
    """Fills 3 channels × 8 columns × 8 rows × `_BATCH` blocks. A block's row is three little-endian words, and
    shifting its bytes out of those is several times faster than gathering them from memory."""
    for line in range(_ROW):
        row = words[3 * line], words[3 * line + 1], words[3 * line + 2]
        _two_pixels(row[0], planes, line)
        _two_pixels(row[0] >> 48 & 0xFFFF | row[1] << 16, planes, line + 2 * _ROW)
        _two_pixels(row[1] >> 32 & 0xFFFF_FFFF | row[2] << 32, planes, line + 4 * _ROW)
        _two_pixels(row[2] >> 16, planes, line + 6 * _ROW)


@compiled(inline="always")
def _two_pixels(word: int, planes: np.ndarray, place: int) -> None:
    for pixel in range(2):
        bits, at = word >> 24 * pixel, place + pixel * _ROW
        red, green, blue = float(bits & 255), float(bits >> 8 & 255), float(bits >> 16 & 255)
        planes[uint64(at)] = 0.299 * red + 0.587 * green + 0.114 * blue - 128
        planes[uint64(at + _PLANE)] = -0.168736 * red - 0.331264 * green + 0.5 * blue
        planes[uint64(at + 2 * _PLANE)] = 0.5 * red - 0.418688 * green - 0.081312 * blue


@compiled(inline="always")
def _dct(values: np.ndarray, start: int, step: int) -> None:
    """The orthonormal DCT of eight evenly spaced values, in place."""
    x0, x1 = values[uint64(start)], values[uint64(start + step)]
    x2, x3 = values[uint64(start + 2 * step)], values[uint64(start + 3 * step)]
    x4, x5 = values[uint64(start + 4 * step)], values[uint64(start + 5 * step)]
    x6, x7 = values[uint64(start + 6 * step)], values[uint64(start + 7 * step)]
    s0, s1, s2, s3 = x0 + x7, x1 + x6, x2 + x5, x3 + x4
    d0, d1, d2, d3 = x0 - x7, x1 - x6, x2 - x5, x3 - x4
    values[uint64(start)] = _C4 * (s0 + s3 + s1 + s2)
    values[uint64(start + step)] = _C1 * d0 + _C3 * d1 + _C5 * d2 + _C7 * d3
    values[uint64(start + 2 * step)] = _C2 * (s0 - s3) + _C6 * (s1 - s2)
    values[uint64(start + 3 * step)] = _C3 * d0 - _C7 * d1 - _C1 * d2 - _C5 * d3
    values[uint64(start + 4 * step)] = _C4 * (s0 + s3 - s1 - s2)
    values[uint64(start + 5 * step)] = _C5 * d0 - _C1 * d1 + _C7 * d2 + _C3 * d3
    values[uint64(start + 6 * step)] = _C6 * (s0 - s3) - _C2 * (s1 - s2)
    values[uint64(start + 7 * step)] = _C7 * d0 - _C5 * d1 + _C3 * d2 - _C1 * d3


@register_jitable(fastmath=True)
def _transform(plane: np.ndarray) -> None:
    """Turns a channel into 8 horizontal × 8 vertical frequencies × `_BATCH` blocks."""
    for line in range(_ROW):
        _dct(plane, line, _ROW)
    for column in range(8):
        for block in range(_BATCH):
            _dct(plane, column * _ROW + block, _BATCH)


# Where each zig-zag mode starts in the output of `_transform`.
_PLACES = (ZIGZAG % 8 * 8 + ZIGZAG // 8) * _BATCH
_AC_END = int(_PLACES[: AC_MODES + 1].max()) + _BATCH


@register_jitable
def _index(modes: np.ndarray, bits: np.ndarray, rounded: np.ndarray, keys: np.ndarray) -> None:
    """Works out each coefficient's counters here, in vector registers, which `_count` cannot use."""
    for index in range(_PLANE):
        rounded[index] = np.int32(modes[index] + (_LARGEST + 0.5 + NUDGE))
    for index in range(_AC_END):
        keys[index] = max(((bits[index] & 0x7FFF_FFFF_FFFF_FFFF) >> _SHIFT) - _FIRST_KEY, 0)


@register_jitable(fastmath=True)
def _accumulate(modes: np.ndarray, moments: np.ndarray) -> None:
    for index in range(_AC_END):
        value = modes[index]
        moments[index] += value
        moments[index + _PLANE] += value * value


@register_jitable
def _count(
    modes: np.ndarray, rounded: np.ndarray, keys: np.ndarray, blocks: int, cells: np.ndarray, levels: np.ndarray
) -> None:
    """Modes change fastest, because neighbouring blocks often hit the same counter and would wait for each other."""
    for block in range(blocks):
        for group in range(4):
            for mode in range(16):
                place = 16 * group + mode
                levels[uint64(place * _LEVELS + rounded[uint64(place * _BATCH + block)])] += 1
        for mode in range(AC_MODES):
            place = _PLACES[mode + 1] + block
            cell = np.int64(_CELLS[keys[uint64(place)]])
            if cell >= _IN_DOUBT:
                cell += (abs(modes[uint64(place)]) >= _EDGES[uint64(cell - _IN_DOUBT)]) - _IN_DOUBT
            cells[uint64(mode * _CELL_COUNT + cell)] += 1


@compiled()
def _fill_entropies(levels: np.ndarray, total: int, entropies: np.ndarray) -> None:
    """Walks outwards from the level of zero, near which most modes have all their counts."""
    for channel in range(3):
        for mode in range(64):
            zero, left = _PLACES[mode] // _BATCH * _LEVELS + _LARGEST, total
            for step in range(2 * _LARGEST + 1):
                count = levels[channel, zero + step // 2 if step % 2 == 0 else zero - 1 - step // 2]
                if count:
                    entropies[channel, mode] -= count / total * np.log2(count / total)
                    left -= count
                    if not left:
                        break
