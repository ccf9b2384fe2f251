"""`insights`, which says how each cue's alarms were decided."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from tamperlens.cli import terminal
from tamperlens.cli.terminal import Json, open_store, say

if TYPE_CHECKING:
    from tamperlens.store.policy.insights import Insight

app = typer.Typer()


@app.command()
def insights(
    by: Annotated[Literal["issuer"] | None, typer.Option(help="Split each cue's line.")] = None, as_json: Json = False
) -> None:
    """Count each cue's alarms, and those that reviewers confirmed or dismissed."""
    from tamperlens.store.policy.insights import by_cue

    with open_store() as store, store.read() as connection:
        lines = by_cue(connection, by_issuer=by == "issuer")
    if not lines:
        say("No stored file or case has an alarm.")
    elif as_json:
        print(*(json.dumps(asdict(line)) for line in lines), sep="\n")
    else:
        headings = ["Analyzer", "Cue", *["Issuer"] * bool(by), "Alarms", "Confirmed", "Dismissed", "Silenced"]
        terminal.show(terminal.table(headings, (_cells(line, bool(by)) for line in lines)))


def _cells(line: Insight, by_issuer: bool) -> list[object]:
    named = line.analyzer, line.cue, *[line.issuer or "unknown"] * by_issuer
    silenced = f"{line.silenced:,}" + f", of which {line.silenced_confirmed:,} confirmed" * bool(
        line.silenced_confirmed
    )
    return [*named, terminal.count(line.alarms, line.unit), f"{line.confirmed:,}", f"{line.dismissed:,}", silenced]
