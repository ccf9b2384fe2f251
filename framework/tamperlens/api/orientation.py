"""The eight ways in which a stored picture can lie, numbered as in EXIF."""

from typing import NamedTuple

import numpy as np


class Turn(NamedTuple):
    """What makes a stored picture upright, in this order."""

    transpose: bool
    mirror_x: bool
    mirror_y: bool


TURNS = {
    1: Turn(False, False, False),
    2: Turn(False, True, False),
    3: Turn(False, True, True),
    4: Turn(False, False, True),
    5: Turn(True, False, False),
    6: Turn(True, True, False),
    7: Turn(True, True, True),
    8: Turn(True, False, True),
}


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Stored pixels as a person sees them."""
    if orientation == 1:
        return pixels
    import cv2

    turn = TURNS[orientation]
    turned = cv2.transpose(pixels) if turn.transpose else pixels.copy()
    if turn.mirror_x or turn.mirror_y:
        cv2.flip(turned, -1 if turn.mirror_x and turn.mirror_y else int(turn.mirror_x), turned)
    return turned
