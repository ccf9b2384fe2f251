"""The operator's commands: work the queue, watch it and steer it."""

from __future__ import annotations

import json
import sys
import time
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tamperlens.api.errors import WrongCall
from tamperlens.cli import terminal
from tamperlens.cli.terminal import Case, Family, Jobs, Json, Kind, count, open_store, say, table

if TYPE_CHECKING:
    from tamperlens.store.db.database import Store
    from tamperlens.store.jobs.queue_status import Status

app = typer.Typer()

Every = Annotated[bool, typer.Option("--all", help="Every case.")]
_WATCH_SECONDS = 1.0
_CAUSES_SHOWN = 10


@app.command()
def worker(
    concurrency: Jobs = None,
    queue: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Serve only this queue; repeatable.")] = None,
    until_idle: Annotated[bool, typer.Option("--until-idle", help="Exit once nothing is left.")] = False,
) -> None:
    """Work the queue until told to stop."""
    import logging

    from tamperlens.config import logs, settings
    from tamperlens.queue import serving
    from tamperlens.queue.worker import Worker
    from tamperlens.services import scan
    from tamperlens.store.db.database import wait_for_store

    logs.to_standard_error()
    terminal.warn_of_broken_plugins()
    with wait_for_store(settings.load()) as store:
        working = Worker(store, concurrency or scan.cores(), queue or ())
        logging.getLogger("tamperlens").info(
            "worker started", extra={"worker": working.id, "steps": working.step_names}
        )
        serving.serve(working, until_idle)


@app.command()
def status(
    case: Case = None,
    as_json: Json = False,
    watch: Annotated[bool, typer.Option("--watch", help="Keep showing it, until Ctrl-C.")] = False,
) -> None:
    """Count jobs, and show rate, workers and failures."""
    from tamperlens.store.jobs import queue_status as queue
    from tamperlens.store.results import reading

    with open_store() as store:
        where = reading.in_case(store, case)
        if watch and not as_json and sys.stdout.isatty():
            from rich.live import Live

            with Live(auto_refresh=False) as live:
                while True:
                    live.update(_picture(queue.status(store, *where)), refresh=True)
                    time.sleep(2 * _WATCH_SECONDS)
        while True:
            if as_json:
                with store.read() as connection:
                    print(json.dumps(queue.counts(connection, *where)), flush=True)
            else:
                terminal.show(_picture(queue.status(store, *where)))
            if not watch:
                return
            time.sleep(2 * _WATCH_SECONDS)


@app.command()
def cancel(case: Case = None, every: Every = False) -> None:
    """Cancel the jobs that have not ended."""
    from tamperlens.queue import control
    from tamperlens.store.audit import operator

    with open_store() as store:
        say(f"Cancelled {count(control.cancel(store, operator(), *_chosen(store, case, every)), 'job')}.")


@app.command()
def retry(case: Case = None) -> None:
    """Queue failed and cancelled jobs again, apart from unreadable files."""
    from tamperlens.queue import control
    from tamperlens.store import audit
    from tamperlens.store.results import reading

    with open_store() as store:
        queued = control.retry(store, audit.operator(), *reading.in_case(store, case))
    say(f"Queued {count(queued, 'file')} again.")


@app.command()
def rescreen(case: Case = None, every: Every = False, family: Family = None, kind: Kind = None) -> None:
    """Queue a case again for today's models, keeping the old results."""
    from tamperlens.queue import control
    from tamperlens.store.audit import operator
    from tamperlens.store.cases import intake

    with open_store() as store:
        with store.read() as connection:
            intake.check_family(connection, family)
        queued = control.rescreen(store, operator(), *_chosen(store, case, every), kind=kind, family=family)
    say(f"Queued {count(queued, 'file')} again.")


def _chosen(store: Store, case: str | None, every: bool) -> list[Any]:
    from tamperlens.store.results import reading

    if (case is None) != every:
        raise WrongCall("Give either --case REF or --all.")
    return reading.in_case(store, case)


def _picture(found: Status) -> Any:
    from rich.console import Group
    from rich.progress_bar import ProgressBar
    from rich.text import Text

    total, left = sum(found.counts.values()), found.counts["queued"] + found.counts["running"]
    parts: list[Any] = [Text("  ".join(f"{state} {number:,}" for state, number in found.counts.items()))]
    if left:
        seconds = found.seconds_left
        pace = f", {found.rate * 60:,.0f} a minute, {timedelta(seconds=round(seconds))} left" if seconds else ""
        parts += [Text(f"{(total - left) / total:.1%} ended{pace}"), ProgressBar(total, total - left, 60), Text()]
    for step in found.unserved:
        parts.append(Text(f"Jobs wait for {step}, which no live worker offers: start `tamperlens worker`.", "yellow"))
    if found.workers:
        rows = [(w.id, w.concurrency, ", ".join(w.step_names), f"{w.silent_seconds:.0f} s ago") for w in found.workers]
        parts += [Text(), table(["Worker", "Slots", "Steps", "Seen"], rows)]
    if found.failures:
        parts += [Text(), table(["Failures", "Cause"], [(n, cause) for cause, n in found.failures[:_CAUSES_SHOWN]])]
    return Group(*parts)
