"""What an institution has said about verdicts: its rules, and its rate of false alarms."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tamperlens.screening.judging.evidence import Screening
from tamperlens.screening.judging.rules import Rule
from tamperlens.screening.judging.scale import Scale, log_odds, shipped


@dataclass(frozen=True)
class Calibration:
    """Moves the alarm.

    Attributes:
        thresholds: By medium, the uncalibrated score from which a file is suspicious.
        versions: Of each deciding analyzer that the honest files met.
    """

    false_alarms: float
    thresholds: Mapping[str, float]
    versions: Mapping[str, str]
    files: Mapping[str, int] = field(default_factory=dict)

    def holds_for(self, screening: Screening) -> bool:
        """Another version of an analyzer gives other scores."""
        return all(step.version in (None, self.versions.get(step.name, step.version)) for step in screening.steps)

    def adjusted(self, score: float, medium: str) -> float:
        if not score or medium not in self.thresholds:
            return score
        return 1 / (1 + math.exp(log_odds(self.thresholds[medium]) - log_odds(score)))


@dataclass(frozen=True)
class Policy:
    rules: Sequence[Rule] = ()
    calibration: Calibration | None = None
    scale: Scale = field(default_factory=shipped)

    @property
    def conditions(self) -> set[str]:
        return {name for rule in self.rules for name in rule.when}
