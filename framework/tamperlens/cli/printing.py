"""Prints records as they come: as a table, JSON lines or CSV."""

from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator

import typer

from tamperlens.api.errors import WrongCall
from tamperlens.api.records import ExhibitRecord
from tamperlens.cli.terminal import count, plain, say

_COLOURS = {"suspicious": "red", "no_traces": "green", "inconclusive": "yellow"}
_REASONS_SHOWN = 3


def print_records(records: Iterable[ExhibitRecord], as_json: bool, as_csv: bool) -> Counter[str]:
    """Gives the count of each verdict, and of files that were not fully screened, as `failed`."""
    if as_json and as_csv:
        raise WrongCall("Choose --json or --csv, not both.")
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
        write_csv(counted(), sys.stdout)
    elif as_json:
        for record in counted():
            print(json.dumps(record.to_json()), flush=True)
    else:
        for number, record in enumerate(counted()):
            if not number:
                _echo(f"{'VERDICT':<13}{'SCORE':<7}{'KIND':<10}FILE", bold=True)
            _print_row(record)
    return tally


def summarise(tally: Counter[str]) -> None:
    parts = [f"{tally[name]:,} {name}" for name in (*_COLOURS, "no verdict") if tally[name]]
    say(count(tally["files"], "file") + (f": {', '.join(parts)}." if parts else "."))


def _print_row(record: ExhibitRecord) -> None:
    # Cut, not rounded: 0.497 must not read as the 0.50 from which a file is suspicious.
    score = "" if record.score is None else f"{int(record.score * 100) / 100:.2f}"
    family = f"  [{record.family}]" if record.family else ""
    rest = f"{score:<7}{record.kind or '':<9} {record.file}{family}"
    _echo(f"{record.verdict or record.state:<13}", plain(rest), fg=_COLOURS.get(record.verdict or "", "magenta"))
    findings = record.evidence
    if record.verdict == "inconclusive":
        findings = [f for r in record.results if r.deciding and r.verdict == "inconclusive" for f in r.findings]
    reasons = []
    for finding in findings[:_REASONS_SHOWN]:
        page = f"Page {finding.page}: " if len(record.pages) > 1 else ""
        box = " (at {}, {}; {}×{})".format(*finding.box) if finding.box else ""
        reasons.append(page + finding.summary + box)
    if len(findings) > _REASONS_SHOWN:
        reasons.append(f"... and {len(findings) - _REASONS_SHOWN} more; --json lists them all.")
    for line in (*reasons, *record.failures):
        print(" " * 13 + plain(line), flush=True)


def _echo(styled: str, rest: str = "", **style: str | bool) -> None:
    print((typer.style(styled, **style) if sys.stdout.isatty() else styled) + rest, flush=True)  # type: ignore[arg-type]
