"""The cue for the seams and texture of pasted regions, which a network finds (see weights/localiser.md)."""

from __future__ import annotations

import math

import cv2
import numpy as np

from tamperlens import Page
from tamperlens.toolkit.evidence import Evidence, not_checked
from tamperlens.toolkit.networks import at_working_size
from tamperlens_photo.splicing import networks, weights
from tamperlens_photo.splicing.cues.double_quantisation import contradictions
from tamperlens_photo.splicing.patches import find_patches

CUE = "localiser"
# The network answers once for each CELL×CELL pixels.
CELL = 4
# Shrinking sharpens every outline: with a floor of 100, 3 of 371 unedited thumbnails passed the threshold.
FEWEST_SEAM_CELLS = 150
# The mean logit along the strongest seams that scores 0.5.
SUSPICIOUS_LOGIT = 2.35
# The network is shy of a region's interior, so marks reach below even odds.
MARKED_LOGIT = -0.5
# Logits per nat of compression evidence, which steers the marks and never the score.
HISTORY_WEIGHT = 6.0


def localise(page: Page) -> list[Evidence]:
    """Looks for the seams and the foreign texture of pasted or painted-over regions."""
    if networks.has_few_shades(page):
        reason = "The picture has too few shades for a pasted part to be told from its own edges."
        # A picture that lies on a page and has so few shades is a logo or a drawing.
        return [Evidence(CUE, reason) if page.part else not_checked(CUE, reason, "the photo as the camera saved it")]
    maps = networks.logits(weights.LOCALISER, page.cached(at_working_size), CELL)
    region, seam = networks.without_cut_edges(page, maps)
    # The more seam a picture's size could hold, the more is asked for, or large pictures would raise more alarms.
    count = max(FEWEST_SEAM_CELLS, 2 * math.isqrt(seam.size))
    odds = math.exp(np.partition(seam.ravel(), -count)[-count:].mean() - SUSPICIOUS_LOGIT)
    # Whatever the history says, the seams that gave the score stay marked.
    marked = seam > SUSPICIOUS_LOGIT - 1
    if (nats := page.cached(contradictions)) is not None:
        region += HISTORY_WEIGHT * cv2.resize(cv2.GaussianBlur(nats, (0, 0), 1.5), region.shape[::-1]).clip(-1, 1)
    patches = find_patches(marked | (region > MARKED_LOGIT), np.exp(np.minimum(seam, SUSPICIOUS_LOGIT)))
    sentence = "A region {place} has the edges and texture of something pasted in or painted over."
    found = patches.evidence(page, odds, CUE, sentence)
    if page.transparent and not page.part:
        reason = "The picture has transparent parts, and what lies along their edges could not be checked."
        found.append(not_checked(CUE, reason, "the photo as the camera saved it"))
    return found
