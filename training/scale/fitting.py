"""Turns honest files' evidence into the curves of `tamperlens.screening.judging.scale`."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from tamperlens.screening.judging.evidence import Screening, Signal, medium_of, signals
from tamperlens.screening.judging.scale import ALARM_RARITY, Scale, log_odds

PAGES_PER_FILE = 2  # More would let a few long files speak for all issuers.
FEWEST_FILES = 2  # One honest file may be an accident, or no honest file at all.
_RANK_STEP = 1.3


def fit(honest: Iterable[Screening]) -> tuple[Scale, dict[str, int]]:
    """The scale, and the number of files of each medium."""
    files: dict[str, list[list[list[Signal]]]] = defaultdict(list)
    analyzers: dict[str, set[str]] = defaultdict(set)
    for screening in honest:
        found = [signal for signal in signals(screening) if signal.medium and not signal.proof]
        main = [route for route in screening.routes if route["part"] == 0][:PAGES_PER_FILE]
        for medium in {medium_of(route) for route in main}:
            numbers = [route["page"] for route in main if medium_of(route) == medium]
            files[medium].append([[s for s in found if (s.page, s.medium) == (n, medium)] for n in numbers])
            analyzers[medium] |= {step.name for step in screening.steps if step.pages}
    cues = {medium: _cue_curves(files[medium], analyzers[medium]) for medium in sorted(files)}
    first, alarm = Scale(cues, {}), math.log(ALARM_RARITY)
    pages = {
        medium: curve([[_rarest(first, page) - alarm for page in file] for file in files[medium]], -alarm)
        for medium in cues
    }
    return Scale(cues, pages), {medium: len(files[medium]) for medium in cues}


def curve(files: Sequence[Sequence[float]], lowest: float) -> list[list[float]]:
    """Points of a value and the log of its rarity, from the values of each file's pages. `lowest` is for nothing seen.

    A value under 0 is never made rare enough for an alarm: honest files may raise a threshold, and not lower it.
    """
    alarm = math.log(ALARM_RARITY)
    pages = sorted(((value, 1 / len(file), n) for n, file in enumerate(files) for value in file), reverse=True)
    points: list[list[float]] = []
    weight, seen, next_weight = 0.0, set(), 0.0
    for at, (value, share, file) in enumerate(pages):
        weight += share
        seen.add(file)
        is_last_of_value = at + 1 == len(pages) or pages[at + 1][0] < value - 1e-3
        log_rarity = math.log(len(files) / weight)
        if value > lowest and is_last_of_value and len(seen) >= FEWEST_FILES and weight >= next_weight:
            next_weight = weight * _RANK_STEP
            if value >= 0 or log_rarity < alarm:
                points.insert(0, [round(value, 4), round(max(log_rarity, 0.0), 4)])
    if not points or points[-1][0] < 0:
        points.append([0.0, round(alarm + 1e-4, 4)])
    return points


def _cue_curves(files: list[list[list[Signal]]], analyzers: set[str]) -> dict[str, dict[str, list[list[float]]]]:
    def strongest(page: list[Signal], analyzer: str, cue: str | None) -> float:
        return log_odds(max((s.strength for s in page if (s.analyzer, s.cue) == (analyzer, cue)), default=0.0))

    curves: dict[str, dict[str, list[list[float]]]] = {analyzer: {} for analyzer in sorted(analyzers)}
    for analyzer, cue in sorted({(s.analyzer, str(s.cue)) for file in files for page in file for s in page}):
        values = [[strongest(page, analyzer, cue) for page in file] for file in files]
        curves[analyzer][cue] = curve(values, log_odds(0.0))
    return curves


def _rarest(scale: Scale, page: list[Signal]) -> float:
    return scale.rarest_place(page).log_rarity if page else 0.0
