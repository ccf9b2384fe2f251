"""Tries and applies rules, and sets the rate of false alarms."""

from __future__ import annotations

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace

from tamperlens.api.errors import WrongCall
from tamperlens.config.registry import installed
from tamperlens.screening.judging import rules, scale, verdicts
from tamperlens.screening.judging.evidence import Screening, medium_of
from tamperlens.screening.judging.policy import Calibration, Policy
from tamperlens.store.db.database import Store
from tamperlens.store.jobs import rejudging
from tamperlens.store.jobs.rejudging import Change
from tamperlens.store.policy import versions

_MEDIA = ("photo", "document", "pdf")
_LOWEST_RARITY = 2  # What half of all honest files show is never an alarm.


def in_force(store: Store) -> Policy:
    with store.read() as connection:
        return versions.in_force(connection)


def try_rules(store: Store, text: str) -> Iterator[Change]:
    """The stored verdicts that these rules would change, in place of those in force."""
    return rejudging.would_change(store, replace(in_force(store), rules=rules.parse(text)))


def apply_rules(store: Store, text: str, actor: str) -> tuple[int, list[Change]]:
    """Puts these rules in force, also for the stored files and cases. Gives their version, and what they changed."""
    rules.parse(text)
    return _apply(store, "rules", text.removeprefix("\ufeff"), actor)


def try_calibration(store: Store, calibration: Calibration | None) -> Iterator[Change]:
    return rejudging.would_change(store, replace(in_force(store), calibration=calibration))


def apply_calibration(store: Store, calibration: Calibration | None, actor: str) -> tuple[int, list[Change]]:
    """As `apply_rules`. None goes back to the thresholds that Tamperlens comes with."""
    return _apply(store, "calibration", json.dumps(asdict(calibration), sort_keys=True) if calibration else "", actor)


def calibrate(policy: Policy, honest: Iterable[Screening], false_alarms: float) -> Calibration:
    """The thresholds at which this share of such files would be suspicious, under the policy's rules.

    Only files that the installed analyzers' versions screened in full are counted.
    """
    if not 0 < false_alarms < 1:
        raise WrongCall("The false-alarm rate is a share between 0 and 1, such as 0.01.")
    current = Calibration(false_alarms, {}, {name: each.version for name, each in installed().analyzers.items()})
    uncalibrated, scores, met = replace(policy, calibration=None), defaultdict(list), dict[str, str]()
    for screening in honest:
        if screening.routes and current.holds_for(screening) and all(step.pages for step in screening.steps):
            scores[medium_of(screening.routes[0])].append(verdicts.judge(screening, uncalibrated).score or 0.0)
            met |= {step.name: str(step.version) for step in screening.steps}
    files = {medium: len(found) for medium, found in scores.items()}
    if (sum(files.values()) + 1) * false_alarms < 1:
        raise WrongCall(
            f"A false-alarm rate of {false_alarms:g} needs at least {math.ceil(1 / false_alarms) - 1:,} honest files "
            f"that today's analyzers have screened, and there are {sum(files.values()):,}."
        )
    thresholds = {medium: _threshold(scores[medium], false_alarms) for medium in sorted({*_MEDIA, *files})}
    return Calibration(false_alarms, thresholds, met, files)


def lapsed_analyzers(policy: Policy) -> list[str]:
    """Those whose version has changed since the calibration, which no longer holds for the files that they screen."""
    then = policy.calibration.versions if policy.calibration else {}
    return [name for name, each in installed().analyzers.items() if then.get(name, each.version) != each.version]


def _threshold(scores: list[float], false_alarms: float) -> float:
    """Just above the k-th highest of n honest scores, which a new honest file passes k times in n + 1.

    Where the files are too few for that, the common scale gives the threshold, unless one of them scores higher.
    """
    ranked, allowed = sorted(scores, reverse=True), int(false_alarms * (len(scores) + 1))
    lowest = scale.score_of(_LOWEST_RARITY if allowed else max(1 / false_alarms, _LOWEST_RARITY))
    passed = ranked[min(max(allowed, 1), len(ranked)) - 1] if ranked else 0.0
    return max(lowest, 1 / (1 + math.exp(-scale.log_odds(passed) - 1e-3)))


def _apply(store: Store, kind: versions.Kind, body: str, actor: str) -> tuple[int, list[Change]]:
    with store.write() as connection:
        version = versions.add(connection, kind, body, actor)
    return version, list(rejudging.apply(store))
