"""A case's verdict, as a function of its files' and of what the case analyzers found."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tamperlens.api.result import SUSPICIOUS_FROM, Verdict
from tamperlens.screening.judging import rules as institution
from tamperlens.screening.judging.rules import Rule
from tamperlens.screening.judging.scale import MAX_RARITY
from tamperlens.screening.judging.verdicts import RULE_SCORE, Outcome, request

_BY_CHANCE = (
    "{flagged:,} of the {files:,} files {verb} suspicious, which chance can explain in a case of this size. "
    "Look at {them}, and ask the sender for the originals."
)


class Found(NamedTuple):
    """A deciding case analyzer's finding. `facts` are those of each file of its own case that it cites."""

    id: int
    analyzer: str
    cue: str | None
    score: float
    facts: Sequence[Mapping[str, Sequence[str]]] = ()


@dataclass(frozen=True)
class CaseJudgement:
    """`ruled` has the rule that changed a finding, by the finding's id."""

    verdict: Verdict
    score: float | None
    unchecked: list[str]
    ruled: dict[int, Rule]


def judge_case(
    files: Sequence[Outcome], findings: Sequence[Found], unchecked: Sequence[str], rules: Sequence[Rule] = ()
) -> CaseJudgement:
    """A file with no verdict keeps its case from being cleared, and so does a suspicious one."""
    ruled = {found.id: rule for found in findings if (rule := _rule_for(found, rules))}
    scores = [_ruled_score(found.score, ruled.get(found.id)) for found in findings]
    unchecked = [*unchecked, *dict.fromkeys(request(rule) for rule in ruled.values() if rule.then == "ask")]
    score = max((each for each in (_score_of_files(files), *filter(None, scores)) if each is not None), default=None)
    if score is not None and score >= SUSPICIOUS_FROM:
        return CaseJudgement("suspicious", score, unchecked, ruled)
    if flagged := sum(file.verdict == "suspicious" for file in files):
        words = {"verb": "is", "them": "it"} if flagged == 1 else {"verb": "are", "them": "them"}
        unchecked.append(_BY_CHANCE.format(flagged=flagged, files=len(files), **words))
    cleared = {file.verdict for file in files} == {"no_traces"} and not unchecked
    return CaseJudgement("no_traces" if cleared else "inconclusive", score, unchecked, ruled)


def _score_of_files(files: Sequence[Outcome]) -> float | None:
    """As `scale.rarest_of`, so that a large case is no likelier to be flagged by chance than one file.

    A proof, and a score that is not on the common scale, count in full.
    """
    scored = [(file.score, file.rarity) for file in files if file.score is not None]
    in_full = [score for score, rarity in scored if rarity is None or rarity >= MAX_RARITY]
    ranked = sorted((score for score, _ in scored), reverse=True)
    # The odds of the score at each rank, times rank / count.
    shared = (score * rank / (score * rank + (1 - score) * len(ranked)) for rank, score in enumerate(ranked, 1))
    return max([*in_full, *shared], default=None)


def _rule_for(found: Found, rules: Sequence[Rule]) -> Rule | None:
    fitting = [rule for rule in rules if rule.names_a_finding and any(map(rule.fits_file, found.facts or [{}]))]
    rule = institution.first_for(fitting, found.analyzer, found.cue)
    return rule if rule and (rule.then == "ask" or (rule.then == "alarm") != bool(found.score)) else None


def _ruled_score(score: float, rule: Rule | None) -> float:
    return score if rule is None else RULE_SCORE * (rule.then == "alarm")
