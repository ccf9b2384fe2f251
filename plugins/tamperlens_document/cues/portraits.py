"""Finds a portrait whose border is sharper than the scanner drew anything else."""

from __future__ import annotations

import numpy as np

from tamperlens import Page
from tamperlens.toolkit.boxes import slices
from tamperlens.toolkit.evidence import Evidence
from tamperlens_document.cues.strength import evidence_at
from tamperlens_document.regions import Regions, regions_of

SPAN = 4  # pixels over which a scanned edge has risen in full
SOFT_WRITING = 0.72  # on a sharper page a pasted border cannot stand out: it reaches 1 at most
ENOUGH = 0.22  # by which the border's sharpness passes the writing's; a printed border's is about the same
_SEARCH = 16


def _rises(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Along the last axis, the size of the change over one pixel and over SPAN."""
    levels = levels.astype(np.float32)
    return np.abs(np.diff(levels)), np.abs(levels[..., SPAN:] - levels[..., :-SPAN])


def _writing_sharpness(regions: Regions) -> float:
    words = [regions.gray[slices(box)] for box in regions.words[:: len(regions.words) // 40 + 1] if box[2] > 2 * SPAN]
    rises = [[np.quantile(rise, 0.97) for rise in _rises(word)] for word in words]
    return float(np.median([short / max(long, 1) for short, long in rises])) if rises else 1.0


def _border_sharpness(band: np.ndarray, near: int) -> float:
    """Of the upright edge near a column: the share of its rise that one pixel makes."""
    short, long = (rise.mean(0) for rise in _rises(band[:, max(0, near - _SEARCH) : near + _SEARCH]))
    return float(short.max() / long.max()) if long.max() > 10 else 0.0


def pasted_portraits(page: Page) -> list[Evidence]:
    regions, evidence = page.cached(regions_of), []
    if not regions.marks["portrait"] or (writing := _writing_sharpness(regions)) > SOFT_WRITING:
        return []
    for x, y, width, height in regions.marks["portrait"]:
        rows, columns = regions.gray[y : y + height], regions.gray[:, x : x + width].T
        sides = [(rows, x), (rows, x + width), (columns, y), (columns, y + height)]
        border = sorted(_border_sharpness(band, near) for band, near in sides)[1]
        summary = "This {}'s border is sharper than the writing, as if it was laid on after the scan."
        box = regions.on_page((x, y, width, height))
        evidence.append(evidence_at("portrait", box, max(0, border - writing) / ENOUGH, summary))
    return evidence
