"""Commands that check and erase what is stored."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from tamperlens.api.errors import TamperlensError, WrongCall
from tamperlens.cli import terminal
from tamperlens.cli.terminal import count, open_store, say

if TYPE_CHECKING:
    pass

app = typer.Typer()


@app.command()
def verify(
    anchor: Annotated[
        str | None, typer.Option(metavar="HASH", help="A head printed earlier, which the trail must still hold.")
    ] = None,
) -> None:
    """Check the audit trail, and every stored file against its hash."""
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
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Erase cases or enrolled pages for good, with all that was made from them."""
    from tamperlens.store import audit, erasure
    from tamperlens.store.schema import cases

    def confirm(what: str) -> None:
        if not yes and not sys.stdin.isatty():
            raise WrongCall(f"This would erase {what} for good. Add --yes to do it.")
        if not yes:
            typer.confirm(terminal.plain(f"Erase {what} for good?"), abort=True, err=True)

    if [case, family, older_than].count(None) != 2:
        raise WrongCall("Give one of --case, --family and --older-than.")
    with open_store() as store:
        if family is not None:
            confirm(f"the enrolled pages of {family}")
            say(f"Erased {count(erasure.erase_enrolled_pages(store, audit.operator(), family), 'enrolled file')}.")
            return
        which = erasure.older_than(older_than) if older_than else cases.c.id == terminal.one_case(store, str(case)).id
        with store.read() as connection:
            chosen = erasure.count_cases(connection, which)
        confirm(count(chosen, "case"))
        say(f"Erased {count(erasure.erase_cases(store, audit.operator(), which), 'case')}.")
