"""`scan`, and the commands that read what is stored."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from tamperlens.api.errors import WrongCall
from tamperlens.cli import terminal
from tamperlens.cli.submit import CasePerFolder, Declare, Party, Password, PasswordFile, declared_facts, given_password
from tamperlens.cli.terminal import Analyzers, Case, Family, Jobs, Json, Kind, Paths, count, say

if TYPE_CHECKING:
    from tamperlens.api.records import ExhibitRecord

app = typer.Typer()

Csv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
Maps = Annotated[
    Path | None, typer.Option(metavar="DIR", file_okay=False, help="Write each page's map there, and marked pictures.")
]


@app.command()
def scan(
    paths: Paths,
    analyzer: Analyzers = None,
    family: Family = None,
    kind: Kind = None,
    case: Case = None,
    case_per_folder: CasePerFolder = False,
    party: Party = None,
    declare: Declare = None,
    password: Password = None,
    password_file: PasswordFile = None,
    maps: Maps = None,
    jobs: Jobs = None,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Screen files now, store the results and print them."""
    from tamperlens.cli import printing
    from tamperlens.services import scan

    terminal.must_exist(paths)
    declared, password = declared_facts(declare), given_password(password, password_file)
    job_of_case: dict[str, int] = {}
    with terminal.progress("Screening") as update:
        records = scan.scan(
            paths,
            analyzer=analyzer or (),
            family=family,
            kind=kind,
            case=case,
            case_per_folder=case_per_folder,
            party=party,
            declared=declared,
            password=password,
            maps=maps,
            jobs=jobs,
            on_taken=lambda total: update(total=total),
        )

        def advancing() -> Iterator[ExhibitRecord]:
            for done, record in enumerate(records, 1):
                update(completed=done)
                job_of_case[record.case] = record.job
                yield record

        try:
            with closing(records):
                tally = printing.print_records(advancing(), as_json, as_csv)
        except KeyboardInterrupt:
            say("Interrupted. What was stored stays queued: repeat the command, or run `tamperlens worker`.")
            raise
    if not tally["files"]:
        raise WrongCall(f"There is no file to screen in {paths[0]}.")
    terminal.warn_of_broken_plugins()
    from tamperlens.store.cases import summaries

    with terminal.open_store() as store:
        terminal.warn_of_lapsed_calibration(store)
        judged = summaries.case_summaries(store, job_of_case.values())
        printing.print_case_findings(judged, say if as_json or as_csv else print)
    printing.summarise(tally)
    raise typer.Exit(1 if tally["failed"] else 0)


@app.command()
def results(
    case: Case = None,
    verdict: Annotated[Literal["suspicious", "no_traces", "inconclusive"] | None, typer.Option()] = None,
    review: Annotated[
        Literal["none", "confirmed", "dismissed", "referred"] | None, typer.Option(help="The standing decision.")
    ] = None,
    cue: Annotated[
        str | None, typer.Option(metavar="NAME", help="A check whose finding counts against the file.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Screened since then: 2027-01-31, 2027-01-31T18:00, 12h or 7d.")
    ] = None,
    history: Annotated[bool, typer.Option("--history", help="Include earlier screenings of each file.")] = False,
    maps: Maps = None,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Print stored results, the most suspicious first."""
    from tamperlens.cli import printing
    from tamperlens.store.cases import worklist
    from tamperlens.store.jobs import queue_status
    from tamperlens.store.results import reading

    moment = None if since is None else _moment(since)
    filters = worklist.Filters.model_validate({"verdict": verdict, "review": review, "cue": cue, "since": moment})
    with terminal.open_store() as store:
        where = reading.in_case(store, case)
        with store.read() as connection:
            chosen = worklist.conditions(connection, filters, None)
        records = reading.ranked(store, *where, *chosen, history=history)
        if maps:
            from tamperlens.services.scan import with_maps

            records = with_maps(store, records, maps)
        printing.summarise(printing.print_records(records, as_json, as_csv))
        with store.read() as connection:
            for cause, times in queue_status.failures(connection, *where, *chosen):
                say(f"{times:>7,} failed: {cause}")
            counts = queue_status.counts(connection, *where)
        if waiting := counts["queued"] + counts["running"]:
            say(f"Not listed, since still queued or running: {count(waiting, 'file')}.")


@app.command()
def cases(as_json: Json = False, as_csv: Csv = False) -> None:
    """List the cases with their verdicts and counts, the suspicious ones first."""
    from tamperlens.cli import printing
    from tamperlens.store.cases import summaries

    with terminal.open_store() as store:
        printing.print_cases(summaries.case_summaries(store), as_json, as_csv)


@app.command()
def facts(case: Case = None, as_json: Json = False, as_csv: Csv = False) -> None:
    """Print what the screened files say: types, people, dates, amounts and transactions."""
    from tamperlens.cli import printing
    from tamperlens.services import exports

    printing.print_facts(exports.facts(case=case), as_json, as_csv)


@app.command()
def features(
    analyzer: str,
    output: Annotated[Path, typer.Option(metavar="FILE", help="A .npz, .npy or .csv file.")],
    case: Case = None,
) -> None:
    """Export an analyzer's stored features."""
    from tamperlens.services import exports

    found = exports.features(analyzer, case=case)
    if not len(found.values):
        raise WrongCall(f"No features of {analyzer!r} are stored.")
    found.save(output)
    say(f"Wrote {count(len(found.values), 'row')} of {count(found.values.shape[1], 'feature')} to {output}.")


def _moment(text: str) -> datetime:
    """A time in ISO 8601, which is local unless it names a zone, or so many hours or days ago."""
    if ago := re.fullmatch(r"(\d{1,5})([hd])", text):
        return datetime.now(UTC) - timedelta(hours=int(ago[1]) * (24 if ago[2] == "d" else 1))
    try:
        return datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError):
        raise WrongCall(
            f"--since takes a time such as 2027-01-31, 2027-01-31T18:00, 12h or 7d, not {text!r}."
        ) from None
