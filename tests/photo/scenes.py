"""Unedited pictures for the splicing tests, and the edits made to them."""

from functools import cache

import cv2
import numpy as np
from skimage import data

from tamperlens import Page

BOX = (200, 120, 130, 110)
REGION = np.s_[120:230, 200:330]


@cache
def photo(name="coffee"):
    """One of scikit-image's photographs, resampled so that no trace of its own saves is left."""
    rgb = cv2.resize(getattr(data, name)(), (480, 320), interpolation=cv2.INTER_AREA)
    return (rgb * 0.9 + 12).astype(np.uint8)


def pasted(host, donor):
    edited = host.copy()
    edited[REGION] = donor[REGION]
    return edited


def saved(rgb, *qualities):
    page = Page(rgb)
    for quality in qualities:
        page = page.resaved(quality)
    return page


def from_sensor(rgb, seed=0):
    """The picture as a noisy Bayer sensor records it."""
    raw = rgb[..., 1].astype(float)
    raw[::2, ::2], raw[1::2, 1::2] = rgb[::2, ::2, 0], rgb[1::2, 1::2, 2]
    raw += np.random.default_rng(seed).normal(0, 2, raw.shape)
    return cv2.cvtColor(raw.clip(0, 255).astype(np.uint8), cv2.COLOR_BayerRGGB2RGB)


def score(found):
    """A cue's score, from its list of evidence."""
    return found[0].score if found else 0


def marks(found):
    """All that a cue's evidence marks."""
    return np.max([evidence.map for evidence in found], 0)


def overlap(levels, region=REGION, shape=(320, 480)):
    """The pixel F1 of a map against a region."""
    marked, truth = cv2.resize(levels, shape[::-1]) >= 0.5, np.zeros(shape, bool)
    truth[region] = True
    return 2 * (marked & truth).sum() / (marked.sum() + truth.sum())
