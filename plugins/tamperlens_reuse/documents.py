"""Decides whether two overlaid documents are one sheet, and where they differ.

Pixels show where the ink differs. OCR then reads those places, since another print of a template says something else
there, and another scan of the same sheet does not.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import cv2
import numpy as np

from tamperlens import Box
from tamperlens.toolkit import boxes, ocr
from tamperlens.toolkit.text.numbers import has_amount
from tamperlens_reuse import capture, ink, page_text
from tamperlens_reuse.alignment import Overlay
from tamperlens_reuse.differences import Change, Judgement
from tamperlens_reuse.ink import Inks

MAX_PIXELS = 1_800_000
RIGID_SLACK, BENT_SLACK = 0.3, 0.8
MAX_DIFFERING_INK = 0.3  # as a share of all the ink
MAX_FAINT_PLACES = 24  # Among more, the faint ones are noise, and only the strong ones are read.
STRONG_FROM, STRONG_AREA = 0.5, 0.02  # the surplus of ink, and its area in squares of the letter height
FLOURISH_HEIGHT, RULE_HEIGHT = 2.8, 0.4  # letter heights; a ring or a tick is higher, and an underlining lower
ONE_SIDED_SHARE = 0.9
BESIDE_MARKUP_SHARE, MARKUP_REACH = 0.05, 3  # of the pixels around a difference, and in letter heights
DISPLACEMENT, DISPLACED_LIKENESS = 3, 0.88  # letter heights, and a correlation
BOTH_INKED = 0.6  # of the usual ink
SURROUND_FROM, TILTED_FROM = 4, 0.5  # differing words beyond the shared ink, and degrees from which one is enough
WORD_GAP, WORD_REACH = 0.8, 7  # letter heights
STEADY_FROM, LEGIBLE_FROM = 0.8, 0.4  # OCR's confidence

MAX_CHANGES = 10  # More are another filling-in of one scanned form.
MAX_UNEXPLAINED = 1

_ALIKE = str.maketrans("oil|sb", "011158")


@dataclass(frozen=True)
class _Place:
    """Where the ink differs.

    Attributes:
        box: The word around the difference.
        strong: Blur and noise do not explain it.
        same: Both pictures read alike.
        texts: What they read, if both do so beyond doubt and differ.
        legible: Either shows some writing.
    """

    box: Box
    strong: bool
    same: bool
    texts: tuple[str, str] | None
    legible: bool


def compare(overlay: Overlay, *, born_digital: bool, dated: bool) -> Judgement | None:
    """None unless they show one sheet.

    Args:
        born_digital: Both are known never to have been on paper.
        dated: Both bear a date.
    """
    if (inks := ink.inks_of(overlay)) is None:
        return None
    whole, surplus = overlay, _surplus(overlay, inks)
    found = ink.words_in(surplus != 0, inks)
    may_be_one_capture = overlay.rigid and not born_digital
    if may_be_one_capture and (part := _without_surround(overlay, inks, found)):
        overlay, inks = part
        surplus = _surplus(overlay, inks)
        found = ink.words_in(surplus != 0, inks)
    if np.count_nonzero(surplus) > MAX_DIFFERING_INK * np.count_nonzero(inks.planes[0] > inks.level / 2):
        return None
    places = _read(overlay, inks, surplus, found)
    if may_be_one_capture and capture.is_shared(overlay, inks):
        changed = (Change(place.box, place.texts) for place in places if place.strong or place.texts)
        changes = list(islice(changed, MAX_CHANGES + 1))
        return Judgement(whole, changes, one_capture=True) if len(changes) <= MAX_CHANGES else None
    changes, unexplained = [], 0
    for place in places:
        if place.texts:
            # Next month's statement has another date, and another invoice another number.
            amounts = all(has_amount(text) and not page_text.has_date(text) for text in place.texts)
            if not (amounts and dated and overlay.affine and len(changes) < page_text.MAX_CHANGED_AMOUNTS):
                return None
            changes.append(Change(place.box, place.texts))
        unexplained += place.strong and place.legible and not place.same and not place.texts
        if unexplained > MAX_UNEXPLAINED:
            return None
    if changes and (unexplained or len(found) > MAX_CHANGES or capture.is_separate(overlay, inks)):
        return None
    return Judgement(whole, changes, exact=not unexplained)


def _surplus(overlay: Overlay, inks: Inks) -> np.ndarray:
    """The first picture's surplus of ink where it counts, and 0 elsewhere."""
    surplus = ink.surplus(inks, RIGID_SLACK if overlay.rigid else BENT_SLACK)
    differing = np.abs(surplus) > ink.DIFFERENT_FROM
    if differing.any():
        covered = ink.markup(overlay, inks)
        differing &= ~covered
        near = cv2.dilate(covered.view(np.uint8), np.ones((2 * round(MARKUP_REACH * inks.letter_height) + 1,) * 2)) > 0
        for box in ink.words_in(differing, inks) if covered.any() else ():
            # A stamp has parts that are too dark to show their colour.
            beside = covered[boxes.slices(boxes.grown(box, round(inks.letter_height), covered.shape))]
            here = boxes.slices(box)
            if beside.mean() > BESIDE_MARKUP_SHARE and _is_one_sided(surplus[here] * differing[here]):
                differing[here] &= ~near[here]
    return surplus * differing


def _is_one_sided(surplus: np.ndarray) -> bool:
    return bool(abs(surplus.sum()) > ONE_SIDED_SHARE * np.abs(surplus).sum())


def _without_surround(overlay: Overlay, inks: Inks, found: list[Box]) -> tuple[Overlay, Inks] | None:
    """The part with ink on both, if the rest is a surround: the fill of a tilted crop, or the app around it."""
    inked = cv2.findNonZero((np.minimum(*inks.planes) > inks.level * BOTH_INKED).view(np.uint8)) if found else None
    if inked is None:
        return None
    hull = cv2.convexHull(inked)
    rim = round(inks.letter_height)
    outside = sum(cv2.pointPolygonTest(hull, (x + w / 2, y + h / 2), True) < rim / 2 for x, y, w, h in found)
    turn = np.degrees(np.arctan2(overlay.transform[1, 0], overlay.transform[0, 0]))
    if outside < (1 if abs((turn + 45) % 90 - 45) > TILTED_FROM else SURROUND_FROM):
        return None
    within = cv2.polylines(cv2.fillConvexPoly(np.zeros_like(overlay.shared), hull, 1), [hull], True, 0, 2 * rim)
    part = replace(overlay, shared=overlay.shared & within)
    inks_within = ink.inks_of(part) if part.shared.any() else None
    return (part, inks_within) if inks_within and capture.is_shared(part, inks_within) else None


def _read(overlay: Overlay, inks: Inks, surplus: np.ndarray, found: list[Box]) -> Iterator[_Place]:
    height = inks.letter_height
    for rank, box in enumerate(found):
        here = surplus[boxes.slices(box)]
        if _is_one_sided(here) and (box[3] > FLOURISH_HEIGHT * height or box[3] < RULE_HEIGHT * height < box[2] / 4):
            continue
        strong = np.count_nonzero(np.abs(here) > STRONG_FROM) >= max(3, STRONG_AREA * height**2)
        word = _word_around(box, inks) if strong or rank < MAX_FAINT_PLACES else None
        if word is None or (not overlay.rigid and _is_displaced(word, inks)):
            continue
        strip = ocr.Strip(word[0] + word[2] / 2, word[1] + word[3] / 2, word[2], word[3])
        one, other = (ocr.read_again(picture, strip) for picture in overlay.pictures)
        said = [{_plain(reading.text) for reading in readings} for readings in (one, other)]
        sureness = [min(reading.confidence or 0 for reading in readings) for readings in (one, other)]
        same = bool(said[0] & said[1])
        steady = all(len(texts) == 1 and "" not in texts for texts in said) and min(sureness) >= STEADY_FROM
        legible = any(len(_plain(it.text)) > 1 and (it.confidence or 0) >= LEGIBLE_FROM for it in one + other)
        yield _Place(word, bool(strong), same, (one[0].text, other[0].text) if steady and not same else None, legible)


def _is_displaced(word: Box, inks: Inks) -> bool:
    """Whether the word is on both pictures, a little apart. Far from other ink, the paper's curl cannot be followed."""
    shape, height = inks.planes[0].shape, round(inks.letter_height)
    here, around = boxes.grown(word, 2, shape), boxes.grown(word, DISPLACEMENT * height, shape)
    for one, other in (inks.planes, inks.planes[::-1]):
        if one[boxes.slices(here)].max() > inks.level / 2:
            likeness = cv2.matchTemplate(other[boxes.slices(around)], one[boxes.slices(here)], cv2.TM_CCOEFF_NORMED)
            _, best, _, (x, y) = cv2.minMaxLoc(likeness)
            if best > DISPLACED_LIKENESS and np.hypot(around[0] + x - here[0], around[1] + y - here[1]) > height / 2:
                return True
    return False


def _plain(text: str) -> str:
    """A reading's letters and digits, with those that OCR confuses made the same."""
    return "".join(filter(str.isalnum, text.lower().translate(_ALIKE)))


def _word_around(box: Box, inks: Inks) -> Box:
    """The box, widened to the letters of either picture that run on from it along the line."""
    height = inks.letter_height
    left, top = max(0, round(box[0] - WORD_REACH * height)), max(0, round(box[1] - 2 * height))
    around = slice(top, round(box[1] + box[3] + 2 * height)), slice(left, round(box[0] + box[2] + WORD_REACH * height))
    inked = np.maximum(inks.planes[0][around], inks.planes[1][around]) > inks.level * 0.4
    marks = cv2.connectedComponentsWithStats(inked.view(np.uint8))[2][1:, :4] + [left, top, 0, 0]
    middle = box[1] + box[3] / 2
    on_line = np.abs(marks[:, 1] + marks[:, 3] / 2 - middle) < np.maximum(0.75 * height, box[3] / 2)
    is_rule = (marks[:, 3] > max(FLOURISH_HEIGHT * height, 1.2 * box[3])) | (marks[:, 2] > 12 * marks[:, 3])
    letters = marks[on_line & ~is_rule]
    word = box
    for letter in letters[np.argsort(np.abs(letters[:, 0] + letters[:, 2] / 2 - box[0] - box[2] / 2))]:
        if max(letter[0] - word[0] - word[2], word[0] - letter[0] - letter[2]) < WORD_GAP * height:
            word = boxes.around([word, letter])
    return word
