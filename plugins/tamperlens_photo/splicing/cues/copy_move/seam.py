"""Tells the pasted copy from its source: only the copy breaks off against its surroundings."""

from __future__ import annotations

import cv2
import numpy as np

from tamperlens_photo.splicing.cues.copy_move.picture import Picture
from tamperlens_photo.splicing.cues.copy_move.regions import Region, pulled, square

# Standard errors. From here on the rougher end was the pasted one about nine times in ten, on CASIA v1.
CLEAR = 3.0


def pasted_end(picture: Picture, region: Region) -> int | None:
    """0 if the region looks pasted, 1 if its counterpart does, and None if their outlines are too alike to say."""
    balance = seam_balance(picture, region)
    return None if abs(balance) < CLEAR else int(balance < 0)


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
