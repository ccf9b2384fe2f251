"""Rectangles of text at any angle, and cutting them out of a picture."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from tamperlens.api.result import Box


@dataclass(frozen=True, slots=True)
class Strip:
    """A rectangle round some text, in pixels.

    Attributes:
        x, y: Its centre.
        length: Its extent in the direction of reading.
        height: Its extent across that direction.
        angle: The direction of reading, in degrees clockwise from left-to-right.
    """

    x: float
    y: float
    length: float
    height: float
    angle: float = 0.0

    @property
    def direction(self) -> tuple[float, float]:
        return math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))

    @property
    def box(self) -> Box:
        """The upright box that holds it, without what lies above or left of the picture."""
        cos, sin = map(abs, self.direction)
        reach_x, reach_y = (self.length * cos + self.height * sin) / 2, (self.length * sin + self.height * cos) / 2
        left, top = max(0, round(self.x - reach_x)), max(0, round(self.y - reach_y))
        return left, top, max(1, round(self.x + reach_x) - left), max(1, round(self.y + reach_y) - top)

    def part(self, start: float, end: float) -> Strip:
        """The piece between two shares of the length, 0 being where reading starts."""
        (cos, sin), shift = self.direction, ((start + end) / 2 - 0.5) * self.length
        return replace(self, x=self.x + shift * cos, y=self.y + shift * sin, length=(end - start) * self.length)

    def grown(self, along: float, across: float) -> Strip:
        """With margins on each side, as shares of the height."""
        return replace(self, length=self.length + 2 * along * self.height, height=self.height * (1 + 2 * across))


def cut_out(rgb: np.ndarray, strip: Strip, width: int, height: int) -> np.ndarray:
    """The strip's pixels, turned to read left to right and resized to `height`×`width`×3."""
    import cv2

    # Warping does not average, so large print is warped at a multiple of the size and then reduced.
    factor = min(4, max(1, round(strip.height / height)))
    size = width * factor, height * factor
    (cos, sin), along, across = strip.direction, strip.length / size[0], strip.height / size[1]
    linear = np.array([[cos * along, -sin * across], [sin * along, cos * across]])
    offset = np.array([strip.x, strip.y]) - 0.5 - linear @ (np.array(size) - 1) / 2
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    pixels = cv2.warpAffine(rgb, np.column_stack([linear, offset]), size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
    return np.broadcast_to(np.atleast_3d(pixels), (height, width, 3))
