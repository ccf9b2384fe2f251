"""Commands that check, erase, back up and restore what is stored."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tamperlens.api.errors import TamperlensError, WrongCall
from tamperlens.cli import terminal
from tamperlens.cli.terminal import count, open_store, say

if TYPE_CHECKING:
    from tamperlens.services.backup import Copied, Progress
    from tamperlens.store.db.database import Store

app = typer.Typer()


@app.command()
def verify(
    anchor: Annotated[
        str | None, typer.Option(metavar="HASH", help="A head printed earlier, which the trail must still hold.")
    ] = None,
) -> None:
    """Check the audit trail and every stored file, and look for stray files."""
    from tamperlens.store.verification import Verification

    faults = 0
    with open_store() as store:
        check = Verification(store, anchor)
        for fault in check.faults():
            faults += 1
            print(terminal.plain(fault))
    if faults:
        raise TamperlensError(f"Verification found {count(faults, 'fault')}.")
    print(f"Intact. Audit entries: {check.entries:,}. Files: {check.files:,}. Head: {check.head}")


@app.command()
def erase(
    case: Annotated[str | None, typer.Option(metavar="REF", help="One case, by reference or id.")] = None,
    family: Annotated[str | None, typer.Option(metavar="NAME", help="A family's enrolled pages.")] = None,
    older_than: Annotated[
        int | None, typer.Option(min=1, metavar="DAYS", help="Every case whose last file is older than this.")
    ] = None,
    strays: Annotated[bool, typer.Option("--strays", help="Stored files that belong to no case or model.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Erase cases or enrolled pages for good, with all that was made from them."""
    from tamperlens.store import audit, erasure
    from tamperlens.store.cases import case_list
    from tamperlens.store.files import orphans as stray_files

    if sum([case is not None, family is not None, older_than is not None, strays]) != 1:
        raise WrongCall("Give one of --case, --family, --older-than and --strays.")
    with open_store() as store:
        if strays:
            if found := sum(1 for _ in stray_files.find(store)):
                _confirm(count(found, "stray file"), yes)
            with erasure.erasing(store):
                if found:
                    stray_files.remove(store, audit.operator())
            say(f"Erased {count(found, 'stray file')}.")
        elif family is not None:
            _confirm(f"the enrolled pages of {family}", yes)
            say(f"Erased {count(erasure.erase_enrolled_pages(store, audit.operator(), family), 'enrolled file')}.")
        else:
            which = (
                erasure.older_than(older_than) if older_than else case_list.with_id(_case_to_erase(store, str(case)))
            )
            with store.read() as connection:
                chosen = erasure.count_cases(connection, which)
            _confirm(count(chosen, "case"), yes)
            say(f"Erased {count(erasure.erase_cases(store, audit.operator(), which), 'case')}.")


@app.command()
def backup(folder: Annotated[Path, typer.Argument(metavar="DIR", file_okay=False)]) -> None:
    """Copy the database and the files into a folder, while work goes on."""
    from tamperlens.services.backup import back_up

    say(f"Backed up the database and {count(_copy(back_up, folder, 'Backing up'), 'file')} to {folder}.")


@app.command()
def restore(folder: Annotated[Path, typer.Argument(metavar="DIR", exists=True, file_okay=False)]) -> None:
    """Load a backup into an empty installation."""
    from tamperlens.services.backup import restore

    say(f"Restored the database and {count(_copy(restore, folder, 'Restoring'), 'file')} from {folder}.")


def _confirm(what: str, yes: bool) -> None:
    if not yes and not sys.stdin.isatty():
        raise WrongCall(f"This would erase {what} for good. Add --yes to do it.")
    if not yes:
        typer.confirm(terminal.plain(f"Erase {what} for good?"), abort=True, err=True)


def _case_to_erase(store: Store, reference: str) -> int:
    from tamperlens.store import erasure

    try:
        return int(terminal.one_case(store, reference).id)
    except WrongCall:
        # The case's submission may have been killed before it was opened, or its last erasure left unfinished.
        with erasure.erasing(store):
            pass
        raise


def _copy(copy: Callable[[Store, Path, Progress], Copied], folder: Path, description: str) -> int:
    with open_store() as store, terminal.progress(description) as update:
        copied = copy(store, folder, lambda done, total: update(completed=done, total=total))
    for fault in copied.faults:
        say(fault)
    if copied.faults:
        raise TamperlensError(f"{count(len(copied.faults), 'file')} could not be read. All the rest was copied.")
    return copied.files
