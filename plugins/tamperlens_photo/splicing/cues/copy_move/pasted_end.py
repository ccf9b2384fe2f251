"""Tells the pasted copy from its source: only the copy lost its JPEG history, or breaks off at its edge."""

from __future__ import annotations

import cv2
import numpy as np

from tamperlens import Page
from tamperlens_photo.splicing.cues.copy_move.picture import Picture
from tamperlens_photo.splicing.cues.copy_move.regions import Region, pulled, square
from tamperlens_photo.splicing.cues.copy_move.report import Footprint, Sign
from tamperlens_photo.splicing.cues.double_quantisation import contradictions

# From each of these on, the end that it names was the pasted one about nine times in ten, on CASIA v1.
CLEAR_NATS, CLEAR_ERRORS = 0.15, 3.0


def pasted_end(
    page: Page, picture: Picture, region: Region, ends: tuple[Footprint, Footprint]
) -> tuple[int | None, Sign | None]:
    """0 if the region looks pasted, 1 if its counterpart does, or None if they are too alike; and what shows it."""
    if abs(balance := _history_balance(page, picture, ends)) >= CLEAR_NATS:
        return int(balance < 0), "history"
    if abs(balance := seam_balance(picture, region)) >= CLEAR_ERRORS:
        return int(balance < 0), "seam"
    return None, None


def _history_balance(page: Page, picture: Picture, ends: tuple[Footprint, Footprint]) -> float:
    """How much more the first end's blocks contradict the picture's earlier JPEG save than the second's, on average."""
    nats = page.cached(contradictions)
    if nats is None or not all(mask.any() for _, mask in ends):
        return 0.0
    spread = cv2.resize(nats, picture.gray.shape[::-1])
    here, there = (spread[window][mask].mean() for window, mask in ends)
    return float(here - there)


def seam_balance(picture: Picture, region: Region) -> float:
    """How much rougher the region's outline is than its counterpart's, in standard errors; negative if smoother."""
    comparison, mask = region.comparison, region.mask.view(np.uint8)
    here, there = (
        np.abs(cv2.Laplacian(gray, -1))
        for gray in (picture.gray[comparison.window], pulled(picture.gray, comparison.window, region.move))
    )
    here, there = cv2.blur(here, (3, 3)), cv2.blur(there, (3, 3))
    rougher = (here - there) / (here + there + 4)
    inner, outer, beyond = cv2.erode(mask, square(3)), cv2.dilate(mask, square(5)), cv2.dilate(mask, square(13))
    outline, around = (outer > inner) & comparison.inside, (beyond > outer) & comparison.inside
    if not (outline.any() and around.any() and inner.any()):
        return 0.0
    # Either place may simply lie in busier surroundings, or be the sharper of the two throughout.
    expected = (rougher[around].mean() + rougher[inner > 0].mean()) / 2
    return float((rougher[outline].mean() - expected) / (rougher[outline].std() + 1e-3) * (outline.sum() / 9) ** 0.5)
