"""The common scale: how rare a file's evidence is among honest files of the same medium.

A rarity of N means that about one honest file in N shows as much. `python -m training.scale` fits the curves.
"""

from __future__ import annotations

import json
import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tamperlens.screening.judging.evidence import Signal

REFERENCE = Path(__file__).with_name("reference.json")

ALARM_RARITY = 200
"""From this rarity a file is suspicious, unless a calibration says otherwise."""
MAX_RARITY = 1e9
TAIL_SLOPE = 3
"""Past the honest files, doubling a strength's odds is taken to make it eight times as rare."""

_SAME_PLACE = 0.4  # of the smaller box
_SAME_SIZE = 12  # the ratio of areas from which one box is only a detail of the other

Curve = Sequence[Sequence[float]]
"""Points of a value and the log of its rarity, both rising. At the value 0, an analyzer raises its own alarm."""


def log_odds(score: float) -> float:
    score = min(max(score, 1e-12), 1 - 1e-12)
    return math.log(score / (1 - score))


def score_of(rarity: float) -> float:
    """From 0 to 1: 0 for what every file shows, and 0.5 at `ALARM_RARITY`."""
    return (rarity - 1) / (rarity + ALARM_RARITY - 2)


def along(curve: Curve, value: float, slope: float) -> float:
    """The log of a value's rarity. Outside the curve it changes at this slope, and it never falls below 0."""
    at = bisect_right(curve, value, key=lambda point: point[0])
    if 0 < at < len(curve):
        (x0, y0), (x1, y1) = curve[at - 1], curve[at]
        return y0 + (y1 - y0) * (value - x0) / (x1 - x0)
    x, y = curve[-1 if at else 0]
    return min(max(y + slope * (value - x), 0.0), math.log(MAX_RARITY))


def rarest_of(rarities: Iterable[float], chances: int) -> float:
    """The rarity of a whole of so many parts, of which these show something (Simes, 1986).

    One part's counts for less the more parts there are, and that of all the parts together for as much as one's.
    """
    ranked = sorted(rarities, reverse=True)
    return max([1.0, *(rarity * rank / max(chances, len(ranked)) for rank, rarity in enumerate(ranked, 1))])


@dataclass(frozen=True)
class Place:
    """The signals of different analyzers that doubt one place, the rarest first, and the log of their joint rarity."""

    signals: Sequence[Signal]
    log_rarity: float


@dataclass(frozen=True)
class Scale:
    """The reference distributions.

    Attributes:
        cues: By medium, analyzer and cue, the curve over the log odds of a strength.
        pages: By medium, the curve over `Place.log_rarity` less the log of `ALARM_RARITY`, for a page's rarest place.
            It corrects for the many cues that each page meets.
    """

    cues: Mapping[str, Mapping[str, Mapping[str, Curve]]]
    pages: Mapping[str, Curve]

    def covers(self, signal: Signal) -> bool:
        """Whether honest files were measured with this analyzer. Any other's score is taken as it is."""
        return signal.analyzer in self.cues.get(signal.medium or "", ())

    def rarest_place(self, signals: Iterable[Signal]) -> Place:
        """Of the signals of one page, which the scale covers."""
        ranked = sorted(((self._log_rarity(signal), signal) for signal in signals), key=lambda pair: -pair[0])
        places = []
        for at, (_, first) in enumerate(ranked):
            agreeing = {first.analyzer: ranked[at]}
            for pair in ranked[at + 1 :]:
                if pair[0] and pair[1].analyzer not in agreeing and _meet(first, pair[1]):
                    agreeing[pair[1].analyzer] = pair
            joint = _joint([log_rarity for log_rarity, _ in agreeing.values()])
            places += [Place([first], ranked[at][0]), Place([signal for _, signal in agreeing.values()], joint)]
        return max(places, key=lambda place: place.log_rarity)

    def rarity(self, signals: Sequence[Signal], pages: int) -> tuple[float, Place | None]:
        """A file's rarity, and the place that it owes most to."""
        groups: dict[int | None, list[Signal]] = defaultdict(list)
        for signal in signals:
            groups[None if signal.whole_file else signal.page].append(signal)
        places = {page: self.rarest_place(group) for page, group in groups.items()}
        rarities = {page: self._page_rarity(place) for page, place in places.items()}
        of_file = rarities.pop(None, 1.0)
        of_pages = rarest_of(rarities.values(), pages)
        rarest = max(rarities, key=rarities.__getitem__) if rarities and of_pages >= of_file else None
        return max(of_file, of_pages), places.get(rarest)

    def _log_rarity(self, signal: Signal) -> float:
        curve = self.cues[str(signal.medium)][signal.analyzer].get(str(signal.cue), _UNSEEN)
        return along(curve, log_odds(signal.strength), TAIL_SLOPE)

    def _page_rarity(self, place: Place) -> float:
        curve = self.pages.get(str(place.signals[0].medium), _UNSEEN)
        return math.exp(along(curve, place.log_rarity - math.log(ALARM_RARITY), 1)) if place.log_rarity else 1.0


# What no honest file showed is as rare as its analyzer takes it to be.
_UNSEEN: Curve = [(0.0, math.log(ALARM_RARITY) + 1e-9)]


@cache
def shipped() -> Scale:
    stored = json.loads(REFERENCE.read_bytes())
    return Scale(stored["cues"], stored["pages"])


def _joint(log_rarities: Sequence[float]) -> float:
    """Fisher's method: how rarely so many independent cues give as small a product of their chances."""
    total = sum(log_rarities)
    return total - math.log(sum(total**k / math.factorial(k) for k in range(len(log_rarities))))


def _meet(one: Signal, other: Signal) -> bool:
    """Two analyzers that share a cue saw one thing, and two weak signs of unknown place may lie far apart."""
    if one.cue == other.cue:
        return False
    if one.boxes or other.boxes:
        return any(_same_place(a, b) for a in one.boxes for b in other.boxes)
    return one.everywhere or other.everywhere


def _same_place(a: Sequence[int], b: Sequence[int]) -> bool:
    width, height = (min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]) for i in (0, 1))
    small, large = sorted(box[2] * box[3] for box in (a, b))
    return width > 0 and height > 0 and width * height > _SAME_PLACE * small and large < _SAME_SIZE * small
