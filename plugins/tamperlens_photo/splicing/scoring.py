"""Joins the cues' evidence into one score, one map and the findings that explain them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import cv2
import numpy as np

from tamperlens import Finding, Page, Result
from tamperlens.toolkit.evidence import Evidence, unchecked
from tamperlens_photo.splicing.cues import copy_move, demosaicing, double_quantisation, generative, localiser
from tamperlens_photo.splicing.patches import place

CUES = {
    copy_move.CUE: copy_move.copy_move,
    double_quantisation.CUE: double_quantisation.double_quantisation,
    demosaicing.CUE: demosaicing.demosaicing,
    localiser.CUE: localiser.localise,
    generative.REGION_CUE: generative.generated_region,
    generative.PICTURE_CUE: generative.generated_picture,
    generative.MARK_CUE: generative.generator_mark,
}
MAX_ODDS = 1e9
MAP_SIDE = 1024
# A cue is shown from this share of the threshold up; see "Thresholds" in docs/photos.md.
SHOWN_SHARE = 0.06
# The map's levels for the faintest and the strongest evidence, on a flagged page and on a cleared one.
FLAGGED_LEVELS, CLEARED_LEVELS = (0.55, 1.0), (0.15, 0.45)
# A cue's marks below the first level only give context, such as the source of a copy, and are drawn at the second.
SUSPECTED, CONTEXT_LEVEL = 0.5, 0.35


def gather(page: Page) -> dict[str, list[Evidence]]:
    """Every cue's evidence, by name."""
    return {name: cue(page) for name, cue in CUES.items()}


def odds_of(evidence: Sequence[Evidence]) -> float:
    """A cue's score as odds, which are 0 when it saw nothing or could not work."""
    score = evidence[0].score if evidence else 0.0
    return score / max(1 - score, 1 / MAX_ODDS)


def fuse(page: Page, cues: Mapping[str, Sequence[Evidence]], threshold: float) -> Result:
    """The result, which is suspicious when the cues' summed odds reach `threshold`.

    Odds add because each cue stands for another way of editing: any one suffices, and silence from one clears nothing.
    """
    odds = {name: odds_of(evidence) / threshold for name, evidence in cues.items()}
    total = sum(odds.values())
    flagged = total >= 1
    ranked = sorted((name for name in cues if odds[name]), key=lambda name: -odds[name])
    # A flagged page always shows its strongest cue, and a cleared one shows no more than that.
    strong = [name for name in ranked if odds[name] >= SHOWN_SHARE and cues[name][0].map is not None]
    shown = (strong or ranked[:1]) if flagged else strong[:1]

    findings: list[Finding] = []
    for name in shown:
        if not flagged:
            sentence = "There are faint traces {place}. They do not count: unedited pictures often show as much."
            findings.append(_reworded(page, cues[name][0], sentence).finding(note=True))
        elif name == shown[0] or odds[name] >= 1:
            findings += [item.finding(note=False) for item in cues[name] if item.score]
        else:
            sentence = "There are traces of an edit {place} that are too weak alone, but add to the score."
            findings.append(_reworded(page, cues[name][0], sentence).finding(note=False))
    items = [item for evidence in cues.values() for item in evidence]
    findings += [item.finding() for item in items if not item.score and not item.gave_up]

    shrink = min(1, MAP_SIDE / max(page.width, page.height))
    size = (round(page.width * shrink), round(page.height * shrink))
    levels = FLAGGED_LEVELS if flagged else CLEARED_LEVELS
    views = {name: _drawn(cues[name], odds[name], size, levels) for name in shown}
    fused = np.max([np.zeros(size[::-1], np.float32), *views.values()], 0)
    views, strengths = views if len(views) > 1 else {}, {name: each / (1 + each) for name, each in odds.items()}
    return Result(total / (1 + total), findings, fused, views, unchecked=unchecked(items), strengths=strengths)


def _reworded(page: Page, evidence: Evidence, sentence: str) -> Evidence:
    where = place(page, evidence.box) if evidence.box else "across the picture"
    return replace(evidence, summary=sentence.format(place=where))


def _drawn(evidence: Sequence[Evidence], odds: float, size: tuple[int, int], levels: tuple[float, float]) -> np.ndarray:
    """A cue's marks at the map's `size`, between the two `levels`, and brighter the higher its odds are."""
    maps = [item.map for item in evidence if item.map is not None]
    if not maps:
        return np.zeros(size[::-1], np.float32)
    marks, (faintest, brightest) = np.max(maps, 0), levels
    marked, suspected = (cv2.resize(part.astype(np.float32), size) >= 0.5 for part in (marks > 0, marks >= SUSPECTED))
    strength = odds / (1 + odds) * cv2.resize(cv2.dilate(marks, np.ones((3, 3))), size)
    context = np.float32(min(faintest, CONTEXT_LEVEL)) * marked
    return np.where(suspected, faintest + (brightest - faintest) * strength.clip(0, 1), context)
