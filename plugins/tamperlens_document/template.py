"""What a family's pages have in common: enough to know one of them, and to see that part of it is cut off."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tamperlens.toolkit.vision.alignment import carried
from tamperlens_document.landmarks import Landmarks, align

CHANCE = 12  # landmarks; pages of unrelated issuers seldom share any, and then about 8 to 11
MOST_REFERENCES = 10  # with 6, invoices set in many fonts were strangers to their own family
_MOST_COMPARED = 24
_PARTS = 2
_CLOSE = 0.6  # of the best reference's shared landmarks, from which another may be the page's layout
_OVERHANG = 4  # pixels by which a point may lie beyond the edge
_SHEET = (np.array(list(np.ndindex(40, 40))) + 0.5) / 40


@dataclass(frozen=True)
class Fit:
    """How many of a template's landmarks a page has, and the shares of them and of its sheet that are cut away."""

    shared: int
    cut_off: float
    trimmed: float


def fit_of(references: Sequence[Landmarks], page: Landmarks) -> Fit:
    """The page's fit to the reference that fits it best.

    A family may have several layouts, such as a first and a second page.
    """
    fits = []
    for reference in references:
        found, placings = align(reference, page, _PARTS)
        if placings:
            # A sheet of one size lies in one place, and a lesser part may be a corner of a frame taken for another.
            trimmed = _beyond(_SHEET * reference.size, placings[:1], page)
            fits.append(Fit(int(found.sum()), _beyond(reference.points, placings, page), trimmed))
    most = max((fit.shared for fit in fits), default=0)
    close = [fit for fit in fits if fit.shared > _CLOSE * most] or [Fit(0, 0, 0)]
    return Fit(most, min(fit.cut_off for fit in close), min(fit.trimmed for fit in close))


def _beyond(points: np.ndarray, placings: Sequence[np.ndarray], page: Landmarks) -> float:
    """The share of the points that every placing lays outside the page."""
    placed = np.array([carried(points, placing) for placing in placings])
    return float(((placed < -_OVERHANG) | (placed > page.size + _OVERHANG)).any(2).all(0).mean())


def learn_template(pages: Sequence[Landmarks]) -> tuple[list[Landmarks], list[Fit]]:
    """A few reference pages, reduced to print that others share, and each page's fit to references made without it."""
    compared = np.unique(np.linspace(0, len(pages) - 1, _MOST_COMPARED).round().astype(int)).tolist()
    seen = {}
    for one in compared:
        found = np.array([align(pages[one], pages[other], _PARTS)[0] & (other != one) for other in compared])
        seen[one] = found & (found.sum(1, keepdims=True) >= CHANCE)

    def references(without: int | None) -> list[Landmarks]:
        others = np.array(compared) != without
        found = {one: hits[others] for one, hits in seen.items() if one != without}
        # One page's own entries, a name or an amount, stay out of the model: a landmark must be on two more.
        common = {one: hits.sum(0) >= 2 for one, hits in found.items()}
        serves = {one: np.log1p(hits[:, common[one]].sum(1)) for one, hits in found.items()}
        served, chosen = np.zeros(others.sum()), []
        for _ in range(min(MOST_REFERENCES, len(serves))):
            chosen.append(max(serves, key=lambda one: np.maximum(served, serves[one]).sum() + 1e-3 * serves[one].sum()))
            served = np.maximum(served, serves.pop(chosen[-1]))
        return [pages[one].only(common[one]) for one in chosen]

    whole = references(None)
    return whole, [fit_of(references(at) if at in seen else whole, page) for at, page in enumerate(pages)]
