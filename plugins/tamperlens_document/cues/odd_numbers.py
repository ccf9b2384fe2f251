"""Finds a number whose digits were not drawn as the rest of the page's were.

A renderer draws every copy of a digit alike, and on its line. Digits that were typed or pasted in later differ in
shape, in the smoothing of their edges, in colour or in position. Boosted trees weigh those differences.
"""

from __future__ import annotations

import numpy as np

from tamperlens import Page
from tamperlens.toolkit.boxes import around, grown, scaled
from tamperlens.toolkit.evidence import Evidence, not_checked
from tamperlens_document.cues.strength import MOST_EVIDENCE, evidence_at
from tamperlens_document.screens import models
from tamperlens_document.screens.glyphs import MOST_GLYPHS
from tamperlens_document.screens.numbers import MOST_NUMBERS, is_amount, numbers_of
from tamperlens_document.screens.traits import BLACK_AND_WHITE, Traits, glyphs_and_coding, traits_of

ENOUGH = 1.3  # log-odds
NO_AMOUNT = 1.7  # more are needed for a number without a separator: most honest oddities are references and dates
IN_BLACK_AND_WHITE = 0.7  # and these more on a scan
DOUBLING = 2.0  # log-odds that double the strength
USUAL_RANK = 4  # of the number whose log-odds show what is usual on the page, from 0
_MARGIN = 3

# What to say, and the parts of the names of the traits that call for it.
_REASONS = {
    "its digits are shaped unlike the page's other copies of them": ("distance", "over_", "width", "weight", "repeats"),
    "its edges are smoothed in another way": ("sharp", "fringe", "ringing"),
    "its ink or its background has another shade": ("depth", "tint", "ground"),
    "its digits are of another size, or out of line": ("top", "bottom", "shift", "offset", "height"),
    "its spacing or its alignment is broken": ("gap", "pitch", "astray", "right"),
}


def odd_numbers(page: Page) -> list[Evidence]:
    numbers, evidence = page.cached(numbers_of), []
    if len(numbers.classes) == MOST_GLYPHS or len(numbers.members) == MOST_NUMBERS:
        reason = "The picture has so much text that the numbers in its lower part were not compared."
        evidence.append(not_checked("odd-number", reason, "the original PDF, or a picture of each page"))
    if not numbers.members:
        return evidence
    glyphs, coding = glyphs_and_coding(page)
    traits = traits_of(glyphs, numbers, coding)
    log_odds = models.edit_log_odds(traits.values, models.shipped_weights())
    strengths = strengths_of(log_odds, coding)
    for row in np.argsort(-strengths)[:MOST_EVIDENCE]:
        digits = numbers.members[row]
        strength = strengths[row] / (1 if is_amount(glyphs, digits) else 2 ** (NO_AMOUNT / DOUBLING))
        box = grown(around(glyphs.boxes[digits]), _MARGIN, glyphs.mask.shape)
        reason = _reason(traits, row) if log_odds[row] > 0 else "it differs slightly from the page's other numbers"
        summary = f"This number seems to have been changed: {reason}."
        evidence.append(evidence_at("odd-number", scaled(box, glyphs.scale), float(strength), summary))
    return evidence


def strengths_of(log_odds: np.ndarray, coding: float) -> np.ndarray:
    """The numbers' strengths. A page with many odd ones, such as a filled form, needs an odder one for an alarm."""
    usual = np.sort(log_odds)[-1 - USUAL_RANK] if len(log_odds) > USUAL_RANK else 0
    enough = ENOUGH + IN_BLACK_AND_WHITE * (coding == BLACK_AND_WHITE)
    return np.exp2((log_odds - enough - max(0, usual)) / DOUBLING)


def _reason(traits: Traits, row: int) -> str:
    """The reason whose traits, if they were as the page's other numbers have them, would lower the log-odds most."""
    usual = np.ma.median(np.ma.masked_invalid(traits.values), axis=0).filled(np.nan)
    concerned = np.array(
        [[any(part in name for part in parts) for name in traits.names] for parts in _REASONS.values()]
    )
    log_odds = models.edit_log_odds(np.where(concerned, usual, traits.values[row]), models.shipped_weights())
    return list(_REASONS)[log_odds.argmin()]
