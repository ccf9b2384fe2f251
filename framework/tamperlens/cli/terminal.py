"""What the commands share. Results go to standard output; progress and messages go to standard error."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tamperlens.api.errors import WrongCall

if TYPE_CHECKING:
    from tamperlens.store.db.database import Store

Paths = Annotated[list[Path], typer.Argument(help="Files, folders, ZIP archives or CSV manifests.", readable=False)]
Analyzers = Annotated[
    list[str] | None,
    typer.Option("--analyzer", metavar="NAME", help="Run only this one, whatever routing says, and let it decide."),
]
Family = Annotated[str | None, typer.Option(metavar="NAME", help="The enrolled family that the pages claim.")]
Kind = Annotated[str | None, typer.Option(metavar="photo|document", help="Override routing.")]
Case = Annotated[str | None, typer.Option(metavar="REF", help="The case's reference.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, a line to each item.")]
Jobs = Annotated[int | None, typer.Option(min=1, metavar="N", help="Files at once; by default one for each core.")]


def plain(text: object) -> str:
    """Spells out control characters, so that a file's name cannot drive the terminal or forge a line."""
    return "".join(c if c.isprintable() or c in "\u200c\u200d\u3000\xa0" else ascii(c)[1:-1] for c in str(text))


def say(message: str) -> None:
    print(plain(message), file=sys.stderr)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def open_store() -> Store:
    from tamperlens.config import settings
    from tamperlens.store.db.database import Store

    return Store(settings.load())


def one_case(store: Store, reference: str) -> Any:
    """The row of the only case with this reference or id."""
    from tamperlens.store.results import reading

    with store.read() as connection:
        return reading.one_case(connection, reference)


def must_exist(paths: Sequence[Path]) -> None:
    """One missing file among others is that file's error; all missing is a mistaken call."""
    if not any(path.is_symlink() or path.exists() for path in paths):
        raise WrongCall(f"There is no file or folder {paths[0]}.")


def warn_of_broken_plugins() -> None:
    from tamperlens.config.registry import installed

    for problem in installed().problems:
        say(f"Warning: the plugin {problem.plugin} is left out. {problem.error}")


def warn_of_lapsed_calibration(store: Store) -> None:
    from tamperlens.services import policy

    if names := policy.lapsed_analyzers(policy.in_force(store)):
        say(
            f"Warning: the calibration was made with another version of {', '.join(names)}. Run `tamperlens calibrate`."
        )


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Any:
    from rich.table import Table
    from rich.text import Text

    made = Table(box=None, pad_edge=False, header_style="bold")
    for heading in headings:
        made.add_column(heading, overflow="fold")
    for row in rows:
        made.add_row(*(Text(plain("" if cell is None else cell)) for cell in row))
    return made


def show(*parts: Any) -> None:
    from rich.console import Console

    console = Console(markup=False, highlight=False, width=None if sys.stdout.isatty() else 200)
    for part in parts:
        console.print(part)


@contextmanager
def progress(description: str) -> Iterator[Callable[..., None]]:
    """A bar on a terminal, and nothing elsewhere. Gives a function of `completed`, `total` and `description`."""
    if not sys.stderr.isatty():
        yield lambda **_: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True, soft_wrap=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(description, total=None)
        yield lambda **changes: bar.update(task, **changes)
