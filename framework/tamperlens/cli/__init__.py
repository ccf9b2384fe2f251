"""The `tamperlens` command. Each command imports what it needs when it runs, so that `--help` is quick."""

from __future__ import annotations

import os
import signal
import sys
from typing import Annotated

import typer

from tamperlens.api.errors import TamperlensError, WrongCall
from tamperlens.cli import admin, insights, learning, models, plugins, policy, queue, screening, storage, submit
from tamperlens.cli.terminal import say

_TIDYING_SECONDS = 5

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for commands in (screening, policy, insights, learning, models, submit, queue, admin, storage, plugins):
    app.add_typer(commands.app)


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("tamperlens"))
        raise typer.Exit


@app.callback()
def tamperlens(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    """Screens photographs, scans, PDFs and screenshots for tampering."""


def _interrupt(*_: object) -> None:
    """Raises KeyboardInterrupt, and ends the process if tidying up does not.

    Raised inside `threading`, the exception can leave a lock held, and Python then waits for its threads for ever.
    The store survives a kill at any moment, so ending abruptly loses nothing.
    """
    signal.signal(signal.SIGALRM, lambda *_: os._exit(128 + signal.SIGINT))
    signal.alarm(_TIDYING_SECONDS)
    raise KeyboardInterrupt


def main() -> None:
    """Exits with 0 when all went well, 1 when something could not be done, and 2 for a wrong call."""
    # This process does no linear algebra, and starting a thread for each core would only slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # A shell's background job ignores it.
        signal.signal(signal.SIGINT, _interrupt)
    try:
        app()
    except (TamperlensError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(2 if isinstance(error, WrongCall) else 1)
    except Exception as error:
        if (cause := getattr(error, "orig", None)) is None:  # SQLAlchemy keeps the driver's own error there.
            raise
        say(f"Error: The database failed: {' '.join(str(cause).split())}. `tamperlens doctor` may say more.")
        sys.exit(1)
