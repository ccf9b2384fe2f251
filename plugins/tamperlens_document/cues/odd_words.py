"""The paper's one-class test with the word as its unit: each word against its line, its page and its family."""

from __future__ import annotations

import cv2
import numpy as np
from scipy.spatial import cKDTree

from tamperlens import Page
from tamperlens.toolkit.evidence import Evidence
from tamperlens_document.cues.strength import MOST_EVIDENCE, evidence_at
from tamperlens_document.ink import square
from tamperlens_document.regions import Regions, regions_of

# For each trait: how a word is described when it is low and when it is high, and the least spread that is believed.
TRAITS = (
    ("paler", "darker", 0.03),
    ("softer", "sharper", 0.025),
    ("thinner", "bolder", 0.04),
    ("on darker paper", "on lighter paper", 0.004),
    ("on smoother paper", "on rougher paper", 0.08),
    ("more even in colour", "less even in colour", 0.08),
    ("more even in tone", "more mottled", 0.08),
    ("set higher", "set lower", 0.08),
)
# Honest words are often bold, coloured or set apart. They are seldom sharper than the lens allows.
_WEIGHTS = np.array([[0.4, 0.4], [0.8, 1], [0.4, 0.2], [0.5, 0.7], [1, 0.3], [1, 0.2], [0.8, 0.2], [0.2, 0.2]])
NEIGHBOURS = 6
FEWEST_WORDS = 12
ENOUGH = 20.0  # weighted deviations; a heading or a piece of a logo on an honest page reaches 15


def _measures(regions: Regions) -> np.ndarray:
    """Words × TRAITS, mostly as logarithms so that differences are ratios."""
    ink, count = regions.ink, len(regions.words) + 1
    near = cv2.dilate(regions.word_labels.astype(np.uint16), square(7))
    at = np.flatnonzero(near > 0)
    word, on_ink = near.ravel()[at].astype(np.intp), regions.word_labels.ravel()[at] > 0
    starts = np.flatnonzero(np.diff(word, prepend=0))

    def total(values: np.ndarray) -> np.ndarray:
        """Each word's sum. Its pixels lie in runs, which are much quicker to add up first."""
        return np.bincount(word[starts], np.add.reduceat(values, starts, dtype=np.float32), count)[1:]

    def mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return total(values * weights) / np.maximum(total(weights), 1e-6)

    def sampled(plane: np.ndarray) -> np.ndarray:
        return plane.ravel()[at].astype(np.float32)

    gray, paper = sampled(regions.gray), sampled(ink.paper)
    depth, clear = np.maximum(paper - gray, 0), sampled(cv2.dilate(ink.mask, square(5))) == 0
    slope = np.sqrt(sum(sampled(change) ** 2 for change in cv2.spatialGradient(regions.gray))) / 8
    curve = np.abs(sampled(cv2.Laplacian(regions.gray, cv2.CV_16S)))
    tone = mean(depth, depth**2 * on_ink) + 1
    steepness = mean(slope, slope**2) + 1
    red, _, blue = regions.rgb.reshape(-1, 3).take(at, 0).T.astype(np.float32)
    tint, reach = red - blue, ~clear
    fringe = mean(np.abs(tint - np.append(0, mean(tint, reach))[word]), reach)
    ridge = on_ink & (gray <= sampled(cv2.erode(regions.gray, np.ones((1, 3), np.uint8))))
    ys, xs = np.divmod(at, regions.gray.shape[1])
    traits = [
        tone / (mean(paper, reach) + 1),
        steepness / tone,
        (mean(depth, reach) + 1) / (mean(slope, reach) + 1),
        mean(gray, clear) + 1,
        mean(curve, clear) + 1,
        fringe + 0.5,
        mean(np.abs(depth - np.append(0, mean(depth, ridge))[word]), ridge) / tone + 0.01,
    ]
    across = mean(ys * np.cos(ink.angle) - xs * np.sin(ink.angle), on_ink) / ink.height
    return np.column_stack([*np.log(traits), across])


def deviations_of(page: Page) -> np.ndarray:
    """Words × TRAITS: how each differs from the words nearest to it, those of its line first."""
    regions = page.cached(regions_of)
    if not FEWEST_WORDS <= len(regions.words) < 2**16:
        return np.zeros((0, len(TRAITS)))
    measures, angle = _measures(regions), regions.ink.angle
    along = (regions.words[:, :2] + regions.words[:, 2:] / 2) @ [np.cos(angle), np.sin(angle)] / regions.ink.height
    places = np.column_stack([along, 5 * measures[:, -1]])
    distances, nearest = cKDTree(places).query(places, NEIGHBOURS + 1)
    apart = measures[:, None] - measures[nearest[:, 1:]]
    deviations = np.median(apart, axis=1)
    baseline = np.abs(apart[..., -1]).argmin(1)
    offset = apart[np.arange(len(apart)), baseline, -1]
    deviations[:, -1] = np.where(np.abs(offset) < 0.6, offset, 0)
    # A letter or two measure less surely than a word.
    tall, long = regions.words[:, [2, 3] if regions.ink.sideways else [3, 2]].T / regions.ink.height
    sure = np.sqrt(np.minimum(1, long / 2))
    # Torn edges, creases and parts of logos pass for words, but differ in size or depth, or stand on no paper.
    ink, paper = (measures[:, trait] - np.median(measures[:, trait]) for trait in (0, 3))
    plausible = (tall > 0.55) & (tall < 1.9 + long * abs(np.sin(2 * angle)) / 2) & (ink > -0.8) & (paper > -0.25)
    plausible &= distances[:, 3] < 30  # a word far from others, such as a page number, has no line to be held to
    return (deviations * sure[:, None] * plausible[:, None]).astype(np.float32)


def spread_of(deviations: np.ndarray) -> np.ndarray:
    """For each trait, a standard deviation that a few odd words do not move."""
    least = np.array([trait[2] for trait in TRAITS])
    return np.maximum(np.quantile(np.abs(deviations), 0.9, axis=0) / 1.645, least) if len(deviations) else least


def odd_words(page: Page, family_spread: np.ndarray | None) -> list[Evidence]:
    regions, deviations = page.cached(regions_of), page.cached(deviations_of)
    spread = spread_of(deviations)
    if family_spread is not None:
        spread = np.maximum(spread, (spread + family_spread) / 2)
    high = (deviations > 0).astype(int)
    oddness = np.minimum(np.abs(deviations) / spread, 10) * _WEIGHTS[np.arange(len(TRAITS)), high]
    strengths = np.linalg.norm(oddness, axis=1) / ENOUGH
    evidence = []
    for word in np.argsort(-strengths)[:MOST_EVIDENCE]:
        x, y, width, height = regions.words[word].tolist()
        box = regions.on_page((x - 3, y - 3, width + 6, height + 6))
        if regions.name_of(box) == "word" and not regions.is_on_a_mark(box):
            ways = " and ".join(str(TRAITS[t][high[word, t]]) for t in np.argsort(-oddness[word])[:2])
            summary = f"This {{}}'s ink is {ways} than the rest of its line."
            evidence.append(evidence_at("odd-word", box, float(strengths[word]), summary))
    return evidence
