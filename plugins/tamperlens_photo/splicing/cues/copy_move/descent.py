"""The Gauss-Newton steps of the alignment.

These are plain loops over arrays that the caller allocates: Numba takes seconds to compile NumPy's `median`, `solve`
or an assignment to a slice, and the first photograph after an install would wait for that.
"""

from __future__ import annotations

import math

import numpy as np
from numba.extending import register_jitable

from tamperlens.toolkit.compiling import compiled

STEPS, STEPS_BEFORE_GIVING_UP = 8, 3
# The unknowns: an affine move's three terms along x and three along y, a gain and a brightness.
UNKNOWNS = 8
SHIFT_X, SHIFT_Y, GAIN, BRIGHTNESS = 2, 5, 6, 7
# A point's weight halves when its squared error is this many times the median.
CAUCHY_WIDTH = 6.0
# Squared grey levels that rounding leaves at each point of a perfect fit.
ROUNDING = 0.003


def descend(here: np.ndarray, there: np.ndarray, points: np.ndarray, move: np.ndarray, hopeless: float) -> float:
    """Improves `move` in place, with gain and brightness and under Cauchy weights, and returns its misfit."""
    slopes, scratch = np.ones((UNKNOWNS + 1, len(points))), np.empty((3, len(points)))
    return _descend(here, there, points, move, hopeless, slopes, scratch, np.empty((UNKNOWNS, UNKNOWNS + 1)))


@register_jitable(fastmath=True)
def sample(image: np.ndarray, x: float, y: float) -> float:
    """Bilinear interpolation; the border continues outwards."""
    x, y = min(max(x, 0.0), image.shape[1] - 1.001), min(max(y, 0.0), image.shape[0] - 1.001)
    left, top = int(x), int(y)
    upper = image[top, left] + (x - left) * (image[top, left + 1] - image[top, left])
    lower = image[top + 1, left] + (x - left) * (image[top + 1, left + 1] - image[top + 1, left])
    return upper + (y - top) * (lower - upper)


@compiled(fastmath=True)
def _descend(
    here: np.ndarray,
    there: np.ndarray,
    points: np.ndarray,
    move: np.ndarray,
    hopeless: float,
    slopes: np.ndarray,
    scratch: np.ndarray,
    system: np.ndarray,
) -> float:
    """`slopes` has a row for each unknown and one for the errors, so that one product gives the whole `system`."""
    count, wanted, weights, errors = len(points), scratch[0], scratch[1], slopes[UNKNOWNS]
    mid_x = mid_y = level = gain = brightness = misfit = 0.0
    for index in range(count):
        wanted[index] = here[points[index, 1], points[index, 0]]
        mid_x, mid_y = mid_x + points[index, 0] / count, mid_y + points[index, 1] / count
        level += wanted[index] / count
    for index in range(count):
        x, y = points[index, 0], points[index, 1]
        for axis in range(2):
            slope = (here[y + axis, x + 1 - axis] - here[y - axis, x - 1 + axis]) / 2
            slopes[3 * axis, index], slopes[3 * axis + 1, index] = slope * (x - mid_x), slope * (y - mid_y)
            slopes[3 * axis + 2, index] = slope
        slopes[GAIN, index] = wanted[index] - level
    for turn in range(STEPS):
        for index in range(count):
            x, y = points[index, 0], points[index, 1]
            u, v = move[0, 0] * x + move[0, 1] * y + move[0, 2], move[1, 0] * x + move[1, 1] * y + move[1, 2]
            errors[index] = sample(there, u, v) - wanted[index] - gain * slopes[GAIN, index] - brightness
        width, left = CAUCHY_WIDTH * _median_square(errors, scratch[2]) + 1e-3, ROUNDING * count
        for index in range(count):
            square = errors[index] * errors[index]
            weights[index] = width / (width + square)
            left += weights[index] * square
        _fill(system, slopes, weights)
        xx, yy, xy = system[SHIFT_X, SHIFT_X], system[SHIFT_Y, SHIFT_Y], system[SHIFT_X, SHIFT_Y]
        contrast = min(max(1 + gain, 0.01), 1.0)
        misfit = left / (((xx + yy) / 2 - math.hypot((xx - yy) / 2, xy)) * contrast * contrast + 1e-6)
        if turn >= STEPS_BEFORE_GIVING_UP and misfit > hopeless:
            break
        _solve(system)
        gain, brightness = gain + system[GAIN, UNKNOWNS], brightness + system[BRIGHTNESS, UNKNOWNS]
        for row in range(2):
            of_x, of_y = move[row, 0], move[row, 1]
            across = of_x * system[0, UNKNOWNS] + of_y * system[3, UNKNOWNS]
            down = of_x * system[1, UNKNOWNS] + of_y * system[4, UNKNOWNS]
            shift = of_x * system[SHIFT_X, UNKNOWNS] + of_y * system[SHIFT_Y, UNKNOWNS]
            move[row, 0], move[row, 1] = of_x - across, of_y - down
            move[row, 2] -= shift - across * mid_x - down * mid_y
    return misfit


@register_jitable(fastmath=True)
def _median_square(errors: np.ndarray, squares: np.ndarray) -> float:
    """The median square of every third error. Counting the smaller ones has no branches, and so beats sorting."""
    count = (len(errors) + 2) // 3
    for index in range(count):
        squares[index] = errors[3 * index] * errors[3 * index]
    median = 0.0
    for index in range(count):
        smaller = 0
        for other in range(count):
            smaller += squares[other] < squares[index]
        median = max(median, squares[index] * (2 * smaller <= count))
    return median


@register_jitable(fastmath=True)
def _fill(system: np.ndarray, slopes: np.ndarray, weights: np.ndarray) -> None:
    """Writes the upper triangle of the damped normal equations, with their right-hand side as the last column."""
    for row in range(UNKNOWNS):
        for column in range(row, UNKNOWNS + 1):
            one, other, total = slopes[row], slopes[column], 0.0
            for index in range(len(weights)):
                total += weights[index] * one[index] * other[index]
            system[row, column] = total
        system[row, row] = system[row, row] * 1.001 + 0.01


@register_jitable(fastmath=True)
def _solve(system: np.ndarray) -> None:
    """Turns the last column of a symmetric, positive definite system into its solution, by Gaussian elimination."""
    for pivot in range(UNKNOWNS):
        for row in range(pivot + 1, UNKNOWNS):
            factor = system[pivot, row] / system[pivot, pivot]
            for column in range(row, UNKNOWNS + 1):
                system[row, column] -= factor * system[pivot, column]
    for row in range(UNKNOWNS - 1, -1, -1):
        for column in range(row + 1, UNKNOWNS):
            system[row, UNKNOWNS] -= system[row, column] * system[column, UNKNOWNS]
        system[row, UNKNOWNS] /= system[row, row]
