"""Commands that check, erase, back up and restore what is stored."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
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
storage = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(storage, name="storage", help="Move the file storage to this database, and list what came with it.")

Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]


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
        _mention_inherited(store)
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
    inherited: Annotated[bool, typer.Option("--inherited", help="The files that `storage inherited` lists.")] = False,
    yes: Yes = False,
) -> None:
    """Erase cases or enrolled pages for good, with all that was made from them."""
    from tamperlens.store import audit, erasure
    from tamperlens.store.cases import case_list
    from tamperlens.store.files import orphans

    if sum([case is not None, family is not None, older_than is not None, strays, inherited]) != 1:
        raise WrongCall("Give one of --case, --family, --older-than, --strays and --inherited.")
    with open_store() as store:
        if strays:
            if found := sum(1 for _ in orphans.find(store)):
                _confirm(count(found, "stray file"), yes)
            with erasure.erasing(store):
                if found:
                    orphans.remove(store, audit.operator())
            say(f"Erased {count(found, 'stray file')}.")
        elif inherited:
            what = count(sum(1 for _ in orphans.inherited(store)), "inherited file")
            _confirm(f"{what}, which may be another database's originals,", yes)
            orphans.remove_inherited(store, audit.operator())
            say(f"Erased {what}.")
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

    with open_store() as store:
        say(f"Backed up the database and {count(_copy(back_up, store, folder, 'Backing up'), 'file')} to {folder}.")


@app.command()
def restore(
    folder: Annotated[Path, typer.Argument(metavar="DIR", exists=True, file_okay=False)],
    take_over: Annotated[bool, typer.Option("--take-over", help="Use another database's file storage.")] = False,
) -> None:
    """Load a backup into an empty installation."""
    from tamperlens.services.backup import restore

    with open_store() as store:
        files = _copy(partial(restore, take_over=take_over), store, folder, "Restoring")
        say(f"Restored the database and {count(files, 'file')} from {folder}.")
        _mention_inherited(store)


@storage.command("take-over")
def take_storage_over() -> None:
    """Make the file storage this database's, after a move. Any other database can no longer change it."""
    from tamperlens.store import audit
    from tamperlens.store.files import ownership

    with open_store() as store:
        ownership.take_over(store, audit.operator())
        say(f"The file storage {store.storage.root} now belongs to this database ({store.description}).")
        _mention_inherited(store)


@storage.command("inherited")
def list_inherited() -> None:
    """List the files that came with the storage, and that belong to no case or model of this database."""
    from tamperlens.store.files import orphans

    with open_store() as store:
        for files, sha256 in orphans.inherited(store):
            print(terminal.plain(files.place(sha256)))


def _mention_inherited(store: Store) -> None:
    from tamperlens.store.files import orphans

    if found := sum(1 for _ in orphans.inherited(store)):
        say(
            f"The storage also keeps {count(found, 'file')} from before this database took it over, which another "
            "database may need. See `tamperlens storage inherited`."
        )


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


def _copy(copy: Callable[[Store, Path, Progress], Copied], store: Store, folder: Path, description: str) -> int:
    with terminal.progress(description) as update:
        copied = copy(store, folder, lambda done, total: update(completed=done, total=total))
    if copied.repaired:
        say(f"The earlier backup held {count(copied.repaired, 'damaged file')}, now copied again. Check its disk.")
    for fault in copied.faults:
        say(fault)
    if copied.faults:
        raise TamperlensError(f"{count(len(copied.faults), 'file')} could not be read. All the rest was copied.")
    return copied.files
