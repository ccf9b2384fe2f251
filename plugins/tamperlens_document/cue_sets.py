"""Chooses the cues that suit a page, and runs those that need no family."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from tamperlens import Box, Page
from tamperlens.toolkit.boxes import around, grown, slices
from tamperlens.toolkit.evidence import Evidence, not_checked
from tamperlens_document.cues.compression import ENOUGH_ON_A_SCREEN, missing_jpeg_traces
from tamperlens_document.cues.cut_outs import cut_out
from tamperlens_document.cues.duplicates import copied_on_the_page, repeats_itself
from tamperlens_document.cues.identical_digits import identical_digits
from tamperlens_document.cues.network import learned_edits
from tamperlens_document.cues.odd_numbers import odd_numbers
from tamperlens_document.cues.portraits import pasted_portraits
from tamperlens_document.cues.strength import box_of, strength_of, unsure
from tamperlens_document.cues.wrong_shades import wrong_shades
from tamperlens_document.medium import is_black_and_white, is_screen
from tamperlens_document.regions import regions_of
from tamperlens_document.scoring import THRESHOLD
from tamperlens_document.screens.turning import turned_back, upright

_BLOCK = 8  # pixels on a side of a JPEG block
_LEAST_INK = 0.0005  # share of a layered page that its masks must cover to be holding its text
_WHITE = 255


def has_unique_print(page: Page) -> bool:
    """Whether each letter has the grain of its own printing, so that an exact copy or an odd grain means something."""
    if page.rendered or page.layers or page.repeats_glyphs or page.cached(is_screen):
        return False
    return not (page.cached(is_black_and_white) and page.cached(repeats_itself))


def against_itself(page: Page) -> list[Evidence]:
    """The evidence of the cues that need no family. Call it through `page.cached`."""
    if page.rendered:
        return []
    if page.layers:
        return _on_layers(page)
    found = _on_a_screen(page) if page.cached(is_screen) else _on_paper(page)
    hidden = [each for each in found if each.box and _may_show_through(page, each.box)]
    if any(strength_of(each) >= THRESHOLD for each in hidden):
        reason = "The picture has transparent parts, and an edit beside them cannot be told from their edges."
        found.append(not_checked("network", reason, "the scan or photograph as it was made"))
    return [each for each in found if each not in hidden]


def _on_a_screen(page: Page) -> list[Evidence]:
    # A single row or column of blocks is a rule, whose clipped ringing hides the earlier save.
    newer = [each for each in missing_jpeg_traces(page, ENOUGH_ON_A_SCREEN) if min(box_of(each)[2:]) > _BLOCK]
    return [turned_back(page, each) for cue in (odd_numbers, wrong_shades) for each in cue(upright(page))] + newer


def _on_paper(page: Page) -> list[Evidence]:
    unique = has_unique_print(page)
    found = learned_edits(page) if unique else [unsure(each) for each in learned_edits(page)]
    found += copied_on_the_page(page) if unique else []
    if page.cached(is_black_and_white):
        return found if unique else found + odd_numbers(page)
    found += missing_jpeg_traces(page, ignored=page.cached(regions_of).cells_on_rings(_BLOCK))
    return found + cut_out(page) + pasted_portraits(page)


def _on_layers(page: Page) -> list[Evidence]:
    """Judges the text masks and each stored picture apart. The composite's smoothed paper would look edited."""
    text, found = np.full((page.height, page.width), _WHITE, np.uint8), []
    for layer in page.layers:
        x, y, width, height = layer.placement.box if layer.placement else (0, 0, page.width, page.height)
        if layer.transparent:
            placing = np.array([[width / layer.width, 0, x], [0, height / layer.height, y]])
            size = page.width, page.height
            laid = cv2.warpAffine(layer.gray, placing, size, flags=cv2.INTER_NEAREST, borderValue=(_WHITE,))
            np.minimum(text, laid, out=text)
        else:
            scale = np.tile([width / layer.width, height / layer.height], 2)
            found += [
                replace(each, box=around([box_of(each) * scale + (x, y, 0, 0)])) for each in missing_jpeg_traces(layer)
            ]
    inked = text < _WHITE / 2
    if inked.mean() < _LEAST_INK:
        return found + _on_paper(Page(page.rgb, repeats_glyphs=page.repeats_glyphs))
    mask = Page(cv2.cvtColor(~inked * np.uint8(_WHITE), cv2.COLOR_GRAY2RGB))
    if page.repeats_glyphs:
        return found + odd_numbers(mask) + [unsure(each) for each in learned_edits(mask)]
    return found + odd_numbers(mask) + learned_edits(mask) + identical_digits(mask)


def _may_show_through(page: Page, box: Box) -> bool:
    """Whether a box may hold the white behind a transparent picture, which is clean, sharp and of no JPEG."""
    if not page.transparent or page.cached(is_screen):
        return False
    return bool(page.gray[slices(grown(box, _BLOCK, page.gray.shape))].max() == _WHITE)
