"""Finds the 3×3 matrix that carries one picture onto another: roughly from paired points, then from the pixels."""

from __future__ import annotations

import cv2
import numpy as np

FEWEST_AGREEING = 8  # pairs; unrelated pictures give up to this many by chance


def consensus(
    source: np.ndarray, target: np.ndarray, tolerance: float, *, perspective: bool = True
) -> tuple[np.ndarray, np.ndarray] | None:
    """The matrix that carries most of N×2 points to within `tolerance` of their targets, and which those are.

    Without `perspective` it only turns, scales and shifts. None if too few points agree.
    """
    if len(source) < FEWEST_AGREEING:
        return None
    if perspective:
        matrix, agrees = cv2.findHomography(source, target, cv2.USAC_DEFAULT, tolerance)
    else:
        matrix, agrees = cv2.estimateAffinePartial2D(source, target, ransacReprojThreshold=tolerance, maxIters=1000)
    if matrix is None or agrees.sum() < FEWEST_AGREEING:
        return None
    return np.vstack([matrix, (0, 0, 1)])[:3], agrees.ravel() > 0


def refined(
    one: np.ndarray, other: np.ndarray, matrix: np.ndarray, steps: int, *, perspective: bool = False
) -> tuple[float, np.ndarray] | None:
    """Two grey pictures' correlation, and a rough matrix between them made exact. None if it does not converge.

    This is Evangelidis and Psarakis's enhanced correlation coefficient. Without `perspective` the matrix is affine.
    """
    rows, motion = (3, cv2.MOTION_HOMOGRAPHY) if perspective else (2, cv2.MOTION_AFFINE)
    matrix, until = matrix.astype(np.float32), (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, steps, 1e-4)
    try:
        correlation, matrix[:rows] = cv2.findTransformECC(one, other, matrix[:rows], motion, until)
    except cv2.error:
        return None
    return correlation, matrix


def carried(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Where a matrix puts N×2 points."""
    return cv2.perspectiveTransform(np.asarray(points, np.float64)[None], matrix)[0]


def corners(size: tuple[int, ...]) -> np.ndarray:
    """The 4×2 corners of a picture of this width and height."""
    return np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]) * size
