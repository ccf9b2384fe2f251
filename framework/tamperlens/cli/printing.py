"""Prints records as they come: as a table, JSON lines or CSV."""

from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from itertools import groupby
from typing import TYPE_CHECKING

import typer

from tamperlens.api.errors import WrongCall
from tamperlens.api.rarity import rarity_sentence
from tamperlens.api.records import ExhibitRecord, FactRecord
from tamperlens.cli.terminal import count, open_store, plain, say

if TYPE_CHECKING:
    from tamperlens.store.cases.summaries import CaseSummary

_COLOURS = {"suspicious": "red", "no_traces": "green", "inconclusive": "yellow"}
_REASONS_SHOWN = 3


def print_records(records: Iterable[ExhibitRecord], as_json: bool, as_csv: bool) -> Counter[str]:
    """Gives the count of each verdict, and of files that were not fully screened, as `failed`."""
    check_one_format(as_json, as_csv)
    tally: Counter[str] = Counter()

    def counted() -> Iterator[ExhibitRecord]:
        for record in records:
            tally["files"] += 1
            tally[record.verdict or "no verdict"] += 1
            tally["failed"] += record.state != "done"
            yield record

    if as_csv:
        from tamperlens.services.exports import write_csv

        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
        with open_store() as store:
            write_csv(counted(), sys.stdout, store)
    elif as_json:
        for record in counted():
            print(json.dumps(record.to_json()), flush=True)
    else:
        for number, record in enumerate(counted()):
            if not number:
                _echo(f"{'VERDICT':<13}{'SCORE':<7}{'KIND':<10}FILE", bold=True)
            _print_row(record)
    return tally


def print_cases(cases: Iterable[CaseSummary], as_json: bool, as_csv: bool) -> None:
    from tamperlens.services import exports

    check_one_format(as_json, as_csv)
    if as_csv:
        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
        exports.write_cases_csv(cases, sys.stdout)
    elif as_json:
        for case in cases:
            times = {name: exports.timestamp(getattr(case, name)) for name in ("created_at", "finished_at")}
            print(json.dumps(asdict(case) | times))
    else:
        _echo(f"{'VERDICT':<13}{'STATE':<11}{'FILES':>7}  CASE", bold=True)
        for case in cases:
            counts = ", ".join(f"{number:,} {name}" for name, number in case.counts.items() if number)
            rest = f"{case.state:<11}{case.files:>7,}  {case.reference}  ({counts})"
            _echo(f"{case.verdict or '':<13}", plain(rest), fg=_COLOURS.get(case.verdict or "", "magenta"))
            for line in _case_lines(case):
                print(" " * 13 + plain(line))


def print_case_findings(cases: Iterable[CaseSummary], write: Callable[[str], None]) -> None:
    """What the files of each case show together, for the cases where they show anything."""
    for case in cases:
        if lines := _case_lines(case):
            write(plain(f"{case.verdict or case.state:<13}Case {case.reference}"))
            for line in lines:
                write(" " * 13 + plain(line))


def print_facts(facts: Iterable[FactRecord], as_json: bool, as_csv: bool) -> None:
    from tamperlens.services import exports

    check_one_format(as_json, as_csv)
    if as_csv:
        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
        exports.write_facts_csv(facts, sys.stdout)
    elif as_json:
        sys.stdout.writelines(json.dumps(vars(fact)) + "\n" for fact in facts)
    else:
        for _, of_file in groupby(facts, key=lambda fact: fact.exhibit):
            for number, fact in enumerate(of_file):
                if not number:
                    _echo(plain(fact.file), plain(f"  in case {fact.case}"), bold=True)
                pieces = fact.value.values() if isinstance(fact.value, dict) else [fact.value]
                value = "  ".join(str(piece) for piece in pieces if piece is not None)
                print(plain(f"  {fact.name:<17}{f'p. {fact.page}' if fact.page else '':<7}{value}"))


def _case_lines(case: CaseSummary) -> list[str]:
    evidence = [finding.summary for finding in case.findings if not finding.note]
    notes = [f"Note: {finding.summary}" for finding in case.findings if finding.note]
    unchecked = [f"Not checked: {sentence}" for sentence in case.unchecked]
    return [line for lines in (evidence, notes, unchecked) for line in _first_few(lines, "`cases --json`")]


def check_one_format(as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise WrongCall("Choose --json or --csv, not both.")


def summarise(tally: Counter[str]) -> None:
    parts = [f"{tally[name]:,} {name}" for name in (*_COLOURS, "no verdict") if tally[name]]
    say(count(tally["files"], "file") + (f": {', '.join(parts)}." if parts else "."))


def _print_row(record: ExhibitRecord) -> None:
    # Cut, not rounded: 0.497 must not read as the 0.50 from which a file is suspicious.
    score = "" if record.score is None else f"{int(record.score * 100) / 100:.2f}"
    family = f"  [{record.family}]" if record.family else ""
    rest = f"{score:<7}{record.kind or '':<9} {record.file}{family}"
    _echo(f"{record.verdict or record.state:<13}", plain(rest), fg=_COLOURS.get(record.verdict or "", "magenta"))
    paged = len(record.pages) > 1
    evidence = list(dict.fromkeys(f"Page {f.page}: " * paged + f.summary for f in record.evidence))
    if record.verdict == "suspicious" and not record.results:
        evidence = ["One of its attachments is suspicious."]
    evidence = [*_first_few(evidence), *filter(None, [rarity_sentence(record.rarity if evidence else None)])]
    evidence += [f"Rule: {name}" for name in record.rules]
    related = [f"Related ({other.relation}): {other.file}, in case {other.case}" for other in record.related]
    unchecked = [f"Not checked: {sentence}" for sentence in record.unchecked]
    for line in (*evidence, *_first_few(related), *_first_few(unchecked), *record.failures):
        print(" " * 13 + plain(line), flush=True)


def _first_few(lines: list[str], fuller: str = "--json") -> list[str]:
    more = len(lines) - _REASONS_SHOWN
    return lines if more <= 0 else [*lines[:_REASONS_SHOWN], f"... and {more:,} more; {fuller} lists them all."]


def _echo(styled: str, rest: str = "", **style: str | bool) -> None:
    print((typer.style(styled, **style) if sys.stdout.isatty() else styled) + rest, flush=True)  # type: ignore[arg-type]
