"""Finds copies that were turned, scaled or mirrored, by matching blobs.

A copy usually keeps its brightness, so every blob is compared with those nearest to it in brightness: linear work,
which leaves room for the faint and small blobs of small copies. The most prominent blobs are also compared all with
all, whatever their tone, for copies that were lightened or darkened.
"""

from __future__ import annotations

import numpy as np

from tamperlens.toolkit.compiling import compiled
from tamperlens_photo.splicing.cues.copy_move.blobs import Blobs, find_blobs
from tamperlens_photo.splicing.cues.copy_move.picture import SHORTEST_MOVE, Picture, Seed

# How many blobs each one is compared with, in order of brightness.
BAND = 192
# Blobs of each sign that are compared all with all, for each pixel of the picture's side.
PROMINENT_PER_SIDE = 1.2
# Correlation that is forfeited for each squared grey level, and squared log of contrast, between two blobs.
TONE_COSTS = np.array([0.001, 0.5], np.float32)
WEAKEST_MATCH = 0.6
LARGEST_SCALE = 3.2
BANDED_SEEDS = 64
PROMINENT_SEEDS = 24
# Pixels. One large look-alike gives hundreds of matches, and must not take all the seeds.
NEIGHBOURHOOD = 48


def keypoint_seeds(picture: Picture) -> list[Seed]:
    """The matches between blobs that stand out most from their rivals."""
    blobs = find_blobs(picture)
    signs = np.flatnonzero(blobs.strength > 0), np.flatnonzero(blobs.strength < 0)
    count = round(PROMINENT_PER_SIDE * picture.gray.size**0.5)
    prominence = np.abs(blobs.strength) * blobs.places[:, 2] ** 2
    banded = [_match(blobs, sign[np.argsort(blobs.tone[sign, 0])], BAND, TONE_COSTS) for sign in signs]
    prominent = [_match(blobs, sign[np.argsort(-prominence[sign])[:count]], count, 0 * TONE_COSTS) for sign in signs]

    one, other, merit = map(np.concatenate, zip(*banded, strict=True))
    # Weights from a logistic fit on generated copies: true matches are small, and keep their brightness closely.
    merit -= 0.5 * np.log(blobs.places[one, 2]) + 0.25 * np.log(np.abs(blobs.tone[one, 0] - blobs.tone[other, 0]) + 0.3)
    seeds = _seeds(blobs, one, other, merit, BANDED_SEEDS)
    one, other, merit = map(np.concatenate, zip(*prominent, strict=True))
    return seeds + _seeds(blobs, one, other, merit, PROMINENT_SEEDS)


def _seeds(blobs: Blobs, one: np.ndarray, other: np.ndarray, merit: np.ndarray, count: int) -> list[Seed]:
    """The best matches, one for each pair of neighbourhoods, leading from the smaller blob to the larger."""
    best = np.argsort(-merit)[: 8 * count]
    one, other = one[best], other[best]
    one, other = np.where(blobs.places[one, 2] <= blobs.places[other, 2], (one, other), (other, one))
    cells = [(blobs.places[end, :2] // NEIGHBOURHOOD) @ (1, 1024) for end in (one, other)]
    first = np.sort(np.unique(np.minimum(*cells) * 2**20 + np.maximum(*cells), return_index=True)[1])[:count]
    return [
        Seed(round(x), round(y), max(8, round(5 * sigma)), move)
        for (x, y, sigma), move in zip(
            blobs.places[one[first]].tolist(), _moves(blobs, one[first], other[first]), strict=True
        )
    ]


def _moves(blobs: Blobs, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The similarities, mirrored or not, that lay each blob of `one` on its partner in `other`."""
    starts, ends = blobs.places[one], blobs.places[other]
    handed = np.where((blobs.odd[one] * blobs.odd[other]).sum(axis=1) < 0, -1.0, 1.0)
    turn = ends[:, 2] / starts[:, 2] * np.exp(1j * (blobs.angle[other] - handed * blobs.angle[one]))
    linear = np.stack([turn.real, -handed * turn.imag, turn.imag, handed * turn.real], axis=1).reshape(-1, 2, 2)
    shift = ends[:, :2] - np.einsum("nij,nj->ni", linear, starts[:, :2])
    return np.concatenate([linear, shift[:, :, None]], axis=2)


def _match(blobs: Blobs, members: np.ndarray, band: int, costs: np.ndarray) -> tuple[np.ndarray, ...]:
    """Pairs each member with the likest of the next `band`. Merit is high if neither is like any other blob."""
    even, odd, places = (each.take(members, 0) for each in (blobs.even, blobs.odd, blobs.places))
    tone = np.ascontiguousarray((blobs.tone[members] * np.sqrt(costs)).T)
    partners, likeness = np.full(len(members), -1), np.full((len(members), 2), WEAKEST_MATCH, np.float32)
    even_columns, odd_columns = np.ascontiguousarray(even.T), np.ascontiguousarray(odd.T)
    for start in range(0, len(members), 64):
        rows, columns = slice(start, start + 64), slice(start, start + 64 + band)
        kept, negated = even[rows] @ even_columns[:, columns], odd[rows] @ odd_columns[:, columns]
        _pick(places, tone, start, kept, negated, partners, likeness)
    matched = partners >= 0
    best, second = np.log(1.003 - likeness).T
    merit = 0.85 * second + 0.3 * best[partners] - best
    return members[matched], members[partners[matched]], merit[matched]


@compiled(fastmath=True)
def _pick(
    places: np.ndarray,
    tone: np.ndarray,
    start: int,
    kept: np.ndarray,
    negated: np.ndarray,
    partners: np.ndarray,
    likeness: np.ndarray,
) -> None:
    """Notes the best partner, and the two best correlations, from products of the descriptors from `start` on."""
    brightness, contrast = tone[0, start:], tone[1, start:]
    for row in range(len(kept)):
        one, values, flipped = start + row, kept[row], negated[row]
        best, second = likeness[one]
        for column in range(len(values)):
            lighter, harder = brightness[column] - brightness[row], contrast[column] - contrast[row]
            values[column] += abs(flipped[column]) - lighter * lighter - harder * harder
        for column in range(row + 1, len(values)):
            value = values[np.uint64(column)]
            if value > second:
                other = start + column
                small, large = min(places[one, 2], places[other, 2]), max(places[one, 2], places[other, 2])
                apart = (places[one, 0] - places[other, 0]) ** 2 + (places[one, 1] - places[other, 1]) ** 2
                if apart > max(SHORTEST_MOVE, 6 * large) ** 2 and large < LARGEST_SCALE * small:
                    if value > best:
                        partners[one] = other
                    best, second = max(best, value), min(best, value)
        likeness[one, 0], likeness[one, 1] = best, second
