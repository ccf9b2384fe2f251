"""Finds the lines of text in a picture, by differentiable binarisation (Liao et al., 2020)."""

import math
from dataclasses import replace

import numpy as np

from tamperlens.toolkit.ocr import networks
from tamperlens.toolkit.ocr.strips import Strip

WORKING_PIXELS = 600_000  # A4 at 80 dpi, where ten-point print is still found whole
FINE_WORKING_PIXELS = 1_700_000
SMALL_CORE_PIXELS = 4.0  # where the typical line's core is thinner, the print is too small for the working size
# A long slip has few characters to a line. It is tried at a smaller size, which will do if its lines have thick cores.
SLIP_ELONGATION, SLIP_WORKING_PIXELS, LARGE_CORE_PIXELS = 1.5, 260_000, 6.0
MAX_SIDE = 4096
STRIDE = 32
FAINTEST_MARK = 14  # grey levels
BLANK_MARGIN = 12  # working pixels that stay around what is marked, so that lines and columns stay apart
TEXT_FROM = 0.3
MIN_LINE_SCORE = 0.5
MIN_CORE_PIXELS = 2
GROWTH = 1.5  # the network marks each line's core, which is grown by this × area / perimeter
TIGHTNESS = 0.68  # of the grown height; print that fills its strip gives the recogniser enough steps for each character
MIN_ELONGATION = 5  # a shorter line does not show its own slope
MAX_SLANT_DEGREES = 12  # of one line against the page, before it is taken to run its own way


def find_lines(rgb: np.ndarray) -> list[Strip]:
    """The lines of an H×W×3 picture. Their angles are right or off by a half turn, which only reading can tell."""
    pixels = rgb.shape[0] * rgb.shape[1]
    if max(rgb.shape[:2]) > SLIP_ELONGATION * min(rgb.shape[:2]):
        lines, core_pixels = _find_at(rgb, min(SLIP_WORKING_PIXELS, 4 * pixels))
        if lines and core_pixels >= LARGE_CORE_PIXELS:
            return _aligned(lines)
    lines, core_pixels = _find_at(rgb, min(WORKING_PIXELS, 4 * pixels))
    if core_pixels < SMALL_CORE_PIXELS and pixels > WORKING_PIXELS:
        lines, _ = _find_at(rgb, min(FINE_WORKING_PIXELS, 2 * pixels))
    return _aligned(lines)


def _find_at(rgb: np.ndarray, working_pixels: int) -> tuple[list[Strip], float]:
    """The lines found at one size, and the median thickness of their cores in working pixels."""
    import cv2

    height, width = rgb.shape[:2]
    scale = min(math.sqrt(working_pixels / (height * width)), MAX_SIDE / max(height, width))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    while rgb.shape[1] >= 2 * size[0] and rgb.shape[0] >= 2 * size[1]:  # Exact halving is several times as quick.
        rgb = cv2.resize(rgb, (rgb.shape[1] // 2, rgb.shape[0] // 2))
    small = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    text = _text_map(small)
    cores = (text > TEXT_FROM).astype(np.uint8)

    lines, thicknesses = [], []
    for outline in cv2.findContours(cores, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, across, down = cv2.boundingRect(outline)
        window = text[top : top + down, left : left + across]
        if min(across, down) < MIN_CORE_PIXELS or window[window > TEXT_FROM].mean() < MIN_LINE_SCORE:
            continue
        x, y, length, thickness, angle = _fit(outline)
        margin = GROWTH * length * thickness / (length + thickness)
        x, y = (x + 0.5) * width / size[0], (y + 0.5) * height / size[1]
        lines.append(Strip(x, y, (length + margin) / scale, TIGHTNESS * (thickness + margin) / scale, angle))
        thicknesses.append(thickness)
    return lines, float(np.median(thicknesses)) if thicknesses else math.inf


def _text_map(rgb: np.ndarray) -> np.ndarray:
    """The probability that each pixel lies in a line's core. The network is spared the blank rows and columns."""
    import cv2

    text = np.zeros(rgb.shape[:2], np.float32)
    rows, columns = _marked_rows(rgb), _marked_rows(cv2.transpose(rgb))
    if rows.size and columns.size:
        packed = rgb[rows].take(columns, 1)
        packed = cv2.copyMakeBorder(packed, 0, -len(rows) % STRIDE, 0, -len(columns) % STRIDE, cv2.BORDER_REPLICATE)
        text[np.ix_(rows, columns)] = networks.run("detector", packed[None])[0, 0, : len(rows), : len(columns)]
    return text


def _marked_rows(rgb: np.ndarray) -> np.ndarray:
    """The rows in and near which the picture changes downwards. An upright rule or the sheet's edge marks none."""
    import cv2

    steps = cv2.morphologyEx(rgb, cv2.MORPH_GRADIENT, np.ones((3, 1), np.uint8)).reshape(len(rgb), -1)
    marked = (steps.max(1, keepdims=True) >= FAINTEST_MARK).view(np.uint8)
    return np.flatnonzero(cv2.dilate(marked, np.ones((2 * BLANK_MARGIN + 1, 1), np.uint8)))


def _fit(outline: np.ndarray) -> tuple[float, float, float, float, float]:
    """The centre, length, thickness and angle of the rectangle along an outline's principal axis."""
    import cv2

    moments = cv2.moments(outline)
    angle = math.atan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    axes = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
    points = outline[:, 0] @ axes.T
    low, high = points.min(axis=0), points.max(axis=0)
    (x, y), (length, thickness) = (low + high) / 2 @ axes, high - low + 1
    return float(x), float(y), float(length), float(thickness), math.degrees(angle)


def _aligned(lines: list[Strip]) -> list[Strip]:
    """Gives short lines the slope of the long lines near them, and all lines the same sense."""
    long = [line for line in lines if line.length > MIN_ELONGATION * line.height]
    doubled = sum(line.length * np.exp(2j * math.radians(line.angle)) for line in long or lines)
    page_angle = math.degrees(np.angle(doubled)) / 2

    def slant(line: Strip) -> float:
        return (line.angle - page_angle + 90) % 180 - 90

    guides = np.array([(it.x, it.y, it.length, slant(it)) for it in long if abs(slant(it)) < MAX_SLANT_DEGREES])
    aligned = []
    for line in lines:
        if line.length > MIN_ELONGATION * line.height:
            aligned.append(replace(line, angle=page_angle + slant(line)))
            continue
        local = 0.0
        if len(guides):
            distances = np.hypot(guides[:, 0] - line.x, guides[:, 1] - line.y)
            local = float(np.average(guides[:, 3], weights=(guides[:, 2] / (distances + 4 * line.height)) ** 2))
        if abs(slant(line)) > 45:  # a lone character is taller than it is wide
            line = replace(line, length=line.height / TIGHTNESS, height=line.length * TIGHTNESS)
        aligned.append(replace(line, angle=page_angle + local))
    return aligned
