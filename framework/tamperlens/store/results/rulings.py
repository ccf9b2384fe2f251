"""Shows on a file's results what the scale and the rules made of them."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tamperlens.api.records import FindingRecord, ResultRecord
from tamperlens.api.result import Verdict
from tamperlens.screening.judging.verdicts import RULE_SCORE, RULES


def applied(
    results: Sequence[ResultRecord],
    alarms: Collection[tuple[str, str]],
    ruling: Mapping[str, Any],
    verdict: Verdict | None,
) -> list[ResultRecord]:
    """Only the findings that count against the file are left as evidence. A job with no verdict is left as it is."""
    if verdict is None:
        return list(results)
    ruled = {(analyzer, cue): name for analyzer, cue, name in ruling.get("ruled", ())}
    added: Sequence[Mapping[str, Any]] = ruling.get("added", ())
    made_by_rules = [ResultRecord(RULES, True, score=RULE_SCORE)] * any(each["analyzer"] == RULES for each in added)

    def shown(result: ResultRecord) -> ResultRecord:
        if not result.deciding or result.error:
            return result
        new = [_finding(each) for each in added if each["analyzer"] == result.analyzer]
        findings = new + [marked(result, finding, bool(new)) for finding in result.findings]
        if any(analyzer == result.analyzer for analyzer, _ in alarms):
            return replace(result, verdict="suspicious", findings=findings)
        return replace(
            result, verdict="no_traces" if result.verdict == "suspicious" else result.verdict, findings=findings
        )

    def marked(result: ResultRecord, finding: FindingRecord, replaced: bool) -> FindingRecord:
        rule, counts = ruled.get((result.analyzer, finding.cue)), (result.analyzer, finding.cue or "") in alarms
        if rule:
            return replace(finding, note=not counts, rule=rule)
        return replace(finding, note=True) if replaced or (result.verdict == "suspicious" and not counts) else finding

    return [shown(result) for result in (*made_by_rules, *results)]


def _finding(stored: Mapping[str, Any]) -> FindingRecord:
    box, rule = stored["box"] and tuple(stored["box"]), stored["cue"] if stored["analyzer"] == RULES else None
    return FindingRecord(stored["summary"], stored["page"], box, stored["cue"], rule=rule)
