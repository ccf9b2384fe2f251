"""The evidence of a generator's texture and of its marks, which the analyzers of photos and of documents share."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from tamperlens.toolkit.evidence import Evidence
from tamperlens.toolkit.vision.generated import marks
from tamperlens.toolkit.vision.generated.texture import texture_logit
from tamperlens.toolkit.wording import quoted

if TYPE_CHECKING:
    from tamperlens.api.page import Page

PICTURE_CUE, MARK_CUE = "generated-picture", "generator-mark"
# From the network's logit to the log odds of the score. It rises early, so that weak signs rank a picture, and reaches
# 0 where hardly any honest picture does.
TEXTURE_CURVE = ((-12, -7.5), (-1, -4.3), (1, -2.4), (2.4, 0), (9, 5.5))
# The network saw few documents, and takes a printed pattern, such as an identity card's, for drawn.
DOCUMENT_CURVE = (*TEXTURE_CURVE[:3], (4, 0), (9, 4))
MARK_SCORE = 0.98
# The share of a picture, by detail, that is judged: nearly all of it, and a document's print. Crisp cloth, a desk or
# rendered type can each look drawn, but a generator draws all of a picture.
WHOLE, PRINT = 0.8, 0.25
_WORTH_A_SECOND_LOOK = 0.4  # a logit that few honest documents reach


def generated_picture(page: Page) -> Evidence:
    """How much of a generator's fine texture the whole picture has."""
    return _texture_evidence(page.cached(_whole_logit), TEXTURE_CURVE)


def generated_document(page: Page) -> Evidence:
    """The same for a picture of a document, whose print must have that texture too."""
    logit = page.cached(_whole_logit)
    if logit > _WORTH_A_SECOND_LOOK:
        logit = min(logit, texture_logit(page.rgb, PRINT))
    return _texture_evidence(logit, DOCUMENT_CURVE)


def _whole_logit(page: Page) -> float:
    """Both cues ask for it where a page may be a photo or a document. Call it through `page.cached`."""
    return texture_logit(page.rgb, WHOLE)


def _texture_evidence(logit: float, curve: tuple[tuple[float, float], ...]) -> Evidence:
    log_odds = np.interp(logit, *np.transpose(curve))
    summary = (
        "The whole picture has the fine texture that image generators leave. It seems to have been generated, or "
        "redrawn by an AI editor."
    )
    return Evidence(PICTURE_CUE, summary, 1 / (1 + math.exp(-log_odds)))


def generator_mark(page: Page) -> list[Evidence]:
    """The sparkle or the label that a generator put in a corner, if there is one."""
    fit, box = marks.sparkle(page.gray)
    if fit >= marks.SPARKLE_FROM:
        summary = "The lower right corner has the sparkle with which Google's Gemini marks the pictures that it makes."
        return [Evidence(MARK_CUE, summary, MARK_SCORE, box)]
    if found := marks.label(page.rgb):
        summary = f"A label in the corner says that AI made or changed this picture: {quoted(found[0])}."
        return [Evidence(MARK_CUE, summary, MARK_SCORE, found[1])]
    return []
