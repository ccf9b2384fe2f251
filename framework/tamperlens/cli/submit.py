"""`submit` and `watch`, which fill the queue."""

from __future__ import annotations

import getpass
import time
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any

import typer

from tamperlens.api.errors import WrongCall
from tamperlens.cli import terminal
from tamperlens.cli.terminal import Analyzers, Case, Family, Kind, Paths, count, open_store, say

if TYPE_CHECKING:
    from tamperlens.services.ingest.submission import Submission
    from tamperlens.store.cases.intake import Admitted
    from tamperlens.store.db.database import Store

app = typer.Typer()

Bulk = Annotated[bool, typer.Option("--bulk", help="Let other work overtake these files.")]
Party = Annotated[str | None, typer.Option(metavar="ID", help="The person or firm behind the case.")]
CasePerFolder = Annotated[bool, typer.Option("--case-per-folder", help="Make each subfolder a case of its name.")]
Declare = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=VALUE", help="What the claim says: person, date, place (53.48,-2.24) or total."),
]
Password = Annotated[
    str | None, typer.Option(metavar="TEXT", help="Opens locked PDFs. Other users can see it in `ps`.")
]
PasswordFile = Annotated[
    typer.FileText | None,
    typer.Option(metavar="FILE", errors="surrogateescape", encoding="utf-8-sig", help="Holds that password; `-` asks."),
]
_WATCH_SECONDS = 1.0


def declared_facts(pairs: list[str] | None) -> dict[str, str]:
    """What the `--declare` options say."""
    facts: dict[str, str] = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise WrongCall(f"--declare needs NAME=VALUE, such as date=2027-01-31, and not {pair!r}.")
        if facts.setdefault(name.strip().lower(), value) != value:
            raise WrongCall(f"--declare gives two values for {name}.")
    return facts


def given_password(password: str | None, file: IO[str] | None) -> str | None:
    """What `--password` or `--password-file` says."""
    if file is None:
        return password
    if password is not None:
        raise WrongCall("Give --password or --password-file, and not both.")
    return getpass.getpass("The PDFs' password: ") if file.isatty() else file.readline().rstrip("\r\n")


@app.command()
def submit(
    paths: Paths,
    case: Case = None,
    case_per_folder: CasePerFolder = False,
    party: Party = None,
    declare: Declare = None,
    password: Password = None,
    password_file: PasswordFile = None,
    bulk: Bulk = False,
    analyzer: Analyzers = None,
    family: Family = None,
    kind: Kind = None,
) -> None:
    """Queue files and return. Repeat it to resume."""
    from tamperlens.services.ingest.sources import is_manifest

    terminal.must_exist(paths)
    said = {"party": party, "declared": declared_facts(declare), "password": given_password(password, password_file)}
    with open_store() as store:
        submission = _submission(
            store, paths, case, bulk, analyzer, family, kind, case_per_folder=case_per_folder, **said
        )
        try:
            tally = _take(submission, submission.take_paths(paths))
        except KeyboardInterrupt:
            say("Interrupted. Repeat the command to go on from here.")
            raise
    if not tally.total():
        raise WrongCall(f"There is no file to submit in {paths[0]}.")
    others = "".join(f" {tally[name]:,} {name}." for name in ("already submitted", "refused") if tally[name])
    where = "" if case_per_folder or any(map(is_manifest, paths)) else f" in case {submission.reference}"
    say(f"Queued {count(tally['queued'], 'file')}{where}.{others}")
    raise typer.Exit(1 if tally["refused"] else 0)


@app.command()
def watch(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    case: Annotated[str | None, typer.Option(metavar="REF", help="By default, each subfolder is a case.")] = None,
    settle: Annotated[float, typer.Option(min=0, help="Seconds for which a file must be unchanged.")] = 5,
    bulk: Bulk = False,
    analyzer: Analyzers = None,
    family: Family = None,
    kind: Kind = None,
) -> None:
    """Queue the files of a drop folder once they are fully written."""
    from tamperlens.filestore.files import StorageFault
    from tamperlens.services.ingest.drop_folder import DropFolder
    from tamperlens.store.db.database import Unavailable

    with open_store() as store:
        submission = _submission(store, [folder], case, bulk, analyzer, family, kind, case_per_folder=case is None)
        drop = DropFolder(folder, submission, settle)
        say(f"Watching {folder}.")
        while True:
            try:
                batches = drop.take()
                if (first := next(batches, None)) is not None:
                    tally = _take(submission, chain([first], batches))
                    if tally["queued"]:
                        say(f"Queued {count(tally['queued'], 'file')}.")
            except (Unavailable, StorageFault) as error:
                say(f"Will try again: {getattr(error, 'orig', error)}")
            time.sleep(_WATCH_SECONDS)


def _submission(
    store: Store,
    paths: list[Path],
    case: str | None,
    bulk: bool,
    analyzers: list[str] | None,
    family: str | None,
    kind: str | None,
    **how: Any,
) -> Submission:
    from tamperlens.config import plans
    from tamperlens.config.plans import Request
    from tamperlens.queue import dispatch
    from tamperlens.services.ingest.submission import Submission, default_reference

    terminal.warn_of_broken_plugins()
    if store.settings.broker_url:
        dispatch.dispatcher(store.settings.broker_url)  # A mistaken URL is refused before any file is taken.
    request, priority = Request(analyzers or (), family, kind), plans.BULK if bulk else plans.INTERACTIVE
    reference = default_reference(paths) if case is None else case
    return Submission(store, reference, request, priority, **how)


def _take(submission: Submission, batches: Iterable[list[Admitted]]) -> Counter[str]:
    from tamperlens.queue import dispatch

    tally: Counter[str] = Counter()
    answered = True
    with terminal.progress("Submitting") as update:
        for batch in batches:
            for admitted in batch:
                tally["refused" if admitted.error else "queued" if admitted.new else "already submitted"] += 1
                if admitted.error:
                    say(f"Refused {admitted.name}: {admitted.error}")
            new_jobs = [admitted.job for admitted in batch if admitted.new and not admitted.error]
            new_jobs, submission.reopened = new_jobs + submission.reopened, []
            answered = answered and dispatch.send(submission.store.settings, new_jobs, submission.priority)
            update(completed=tally.total())
    if not answered:
        say("The broker did not answer. The files are safely queued, and workers will find them.")
    return tally
