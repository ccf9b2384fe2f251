"""A file's verdict, as a function of its stored evidence and the policy."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from tamperlens.api.result import SUSPICIOUS_FROM, Verdict
from tamperlens.screening.judging import rules as institution
from tamperlens.screening.judging.evidence import Screening, Signal, medium_of, signals
from tamperlens.screening.judging.gaps import gaps
from tamperlens.screening.judging.policy import Calibration, Policy
from tamperlens.screening.judging.rules import Rule
from tamperlens.screening.judging.scale import MAX_RARITY, score_of

RULES = "rules"
"""Stands as the analyzer of a finding that a rule made by itself."""
RULE_SCORE = 0.75

_RARE = "The traces here are weak by themselves, but honest files of this kind seldom show as much."
_BY_CHANCE = (
    "Page {page} shows traces that would be an alarm in a short file, but that an honest file of {pages:,} pages "
    "sometimes has. Look at the notes on that page, and ask the sender for the original file."
)


@dataclass(frozen=True)
class Judgement:
    """A file's verdict and its reasons.

    Attributes:
        rarity: None if the score is not from the common scale, but a plugin's or a rule's.
        alarms: The analyzer and cue of the findings that count against the file. All others are notes.
        ruled: The analyzer and cue of the findings that a rule changed, and that rule's name.
        added: Findings, each with its `analyzer`, for an alarm that no analyzer raised by itself.
        asked: The sentences of `unchecked` that come from the policy.
        rules: The names of all the rules that had a say.
    """

    score: float | None
    rarity: int | None = None
    unchecked: Sequence[str] = ()
    alarms: Sequence[tuple[str, str | None]] = ()
    ruled: Sequence[tuple[str, str | None, str]] = ()
    added: Sequence[dict[str, Any]] = ()
    asked: Sequence[str] = ()
    rules: Sequence[str] = ()
    calibrated: bool = False

    @property
    def verdict(self) -> Verdict:
        if self.score is not None and self.score >= SUSPICIOUS_FROM:
            return "suspicious"
        return "inconclusive" if self.unchecked or self.score is None else "no_traces"

    @property
    def ruling(self) -> dict[str, Any] | None:
        """What a record needs beside the results, as JSON. None if the policy had no say."""
        parts = {"ruled": list(map(list, self.ruled)), "added": self.added, "asked": self.asked, "rules": self.rules}
        ruling: dict[str, Any] = {name: list(part) for name, part in parts.items() if part}
        return ruling | {"calibrated": True} if self.calibrated else ruling or None


class Outcome(NamedTuple):
    """What a container or a case needs to know of a file."""

    name: str
    verdict: Verdict | None
    score: float | None
    rarity: int | None


def judge(screening: Screening, policy: Policy) -> Judgement:
    unchecked, _ = gaps(screening)
    described = {name: [route[name] for route in screening.routes if route[name]] for name in ("kind", "family")}
    fitting = [rule for rule in policy.rules if rule.fits_file({**screening.facts, **described})]
    accusing, ruled = _under_rules(screening, fitting)
    found = [signal for signal in signals(screening) if _counts(signal, fitting)]
    pages = len({route["page"] for route in screening.routes})
    score, rarity, source = _weigh(found, pages, screening, policy)
    of_file = [rule for rule in fitting if not rule.names_a_finding and rule.then != "note"]
    applied = list({rule.name: rule for rule in (*ruled.values(), *of_file)}.values())
    added = [_rule_finding(rule) for rule in of_file if rule.then == "alarm"]
    asked = [request(rule) for rule in applied if rule.then == "ask"]
    if score >= SUSPICIOUS_FROM and source and not any(analyzer == source[0].analyzer for analyzer, _ in accusing):
        added += map(_rare_finding, source)
    if any(rule.then == "alarm" for rule in applied) and score < RULE_SCORE:
        score, rarity = RULE_SCORE, None
    if score < SUSPICIOUS_FROM and pages > 1:
        alone, _, source = _weigh(found, 1, screening, policy)
        if alone >= SUSPICIOUS_FROM and source[0].strength >= SUSPICIOUS_FROM:
            asked.append(_BY_CHANCE.format(page=source[0].page, pages=pages))
    scored = score or any(picture["score"] is not None for step in screening.steps for picture in step.pages or ())
    alarms = [*accusing, *((finding["analyzer"], finding["cue"]) for finding in added)]
    return Judgement(
        score=score if scored else None,
        rarity=rarity if scored else None,
        unchecked=unchecked + asked,
        alarms=list(dict.fromkeys(alarms)) if score >= SUSPICIOUS_FROM else [],
        ruled=[(analyzer, cue, rule.name) for (analyzer, cue), rule in ruled.items()],
        added=added,
        asked=asked,
        rules=[rule.name for rule in applied],
        calibrated=_calibration(screening, policy) is not None,
    )


def request(rule: Rule) -> str:
    return f"The rule “{rule.name}” applies. Ask the sender for a file that meets it, such as the original."


def attachment_gaps(attachments: Iterable[Outcome]) -> list[str]:
    return [
        f"The attachment {file.name} could not be fully checked. Its own page says what to ask the sender for."
        if file.verdict
        else f"The attachment {file.name} has no verdict. Ask the sender for it again, in a form that can be read."
        for file in attachments
        if file.verdict in (None, "inconclusive")
    ]


def with_attachments(own: Judgement, attachments: Sequence[Outcome]) -> Judgement:
    """A container is as suspicious as its worst attachment."""
    everything = Outcome("", own.verdict, own.score, own.rarity), *attachments
    worst = max(everything, key=lambda each: -1 if each.score is None else each.score)
    unchecked = [*own.unchecked, *attachment_gaps(attachments)]
    return replace(own, score=worst.score, rarity=worst.rarity, unchecked=unchecked)


def _under_rules(
    screening: Screening, rules: Sequence[Rule]
) -> tuple[list[tuple[str, str | None]], dict[tuple[str, str | None], Rule]]:
    """The cues whose findings accuse once these rules have had their say, and the rule of each that one changed."""
    accusing, ruled = [], {}
    for step in screening.steps:
        flagged = any((picture["score"] or 0) >= SUSPICIOUS_FROM for picture in step.pages or ())
        accuses = {finding["cue"] for finding in step.findings if flagged and not finding["note"]}
        silent = [None] * (flagged and not accuses)  # A plugin may give a score and no finding.
        for cue in dict.fromkeys([*(finding["cue"] for finding in step.findings), *silent]):
            rule, was_alarm = institution.first_for(rules, step.name, cue), cue in accuses or cue in silent
            if rule and (was_alarm or rule.then != "note"):
                ruled[step.name, cue] = rule
            if rule.then == "alarm" if rule else was_alarm:
                accusing.append((step.name, cue))
    return accusing, ruled


def _counts(signal: Signal, rules: Sequence[Rule]) -> bool:
    rule = institution.first_for(rules, signal.analyzer, signal.cue)
    return rule is None or rule.then == "alarm"


def _weigh(
    found: Sequence[Signal], pages: int, screening: Screening, policy: Policy
) -> tuple[float, int | None, Sequence[Signal]]:
    """The score and rarity of these signals, and those that the score rests on."""
    if proofs := [signal for signal in found if signal.proof]:
        return score_of(MAX_RARITY), int(MAX_RARITY), proofs[:1]
    measured = [signal for signal in found if policy.scale.covers(signal)]
    exact, place = policy.scale.rarity(measured, pages)
    score, source = score_of(exact), place.signals if place else []
    rarity: int | None = int(exact)
    other = max((s for s in found if not policy.scale.covers(s)), key=lambda signal: signal.strength, default=None)
    if other and other.strength > score:
        score, rarity, source = other.strength, None, [other]
    if calibration := _calibration(screening, policy):
        score = calibration.adjusted(score, medium_of(screening.routes[0]))
    return score, rarity, source


def _calibration(screening: Screening, policy: Policy) -> Calibration | None:
    holds = policy.calibration and screening.routes and policy.calibration.holds_for(screening)
    return policy.calibration if holds else None


def _rare_finding(signal: Signal) -> dict[str, Any]:
    box = list(signal.boxes[0]) if signal.boxes else None
    summary = _RARE if box else _RARE.replace("here", "on this page")
    return {"analyzer": signal.analyzer, "cue": signal.cue, "summary": summary, "page": signal.page, "box": box}


def _rule_finding(rule: Rule) -> dict[str, Any]:
    summary = f"The rule “{rule.name}” makes this file suspicious."
    return {"analyzer": RULES, "cue": rule.name, "summary": summary, "page": 1, "box": None}
