"""`models`: the versions that enrolment, training and calibration made."""

from __future__ import annotations

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from tamperlens.cli.terminal import Json, open_store, say, show, table

app = typer.Typer()
models = typer.Typer(invoke_without_command=True)
app.add_typer(models, name="models")

Hash = Annotated[str, typer.Argument(help="A model's hash, or its first few characters.")]


@models.callback()
def by_default(context: typer.Context, as_json: Json = False) -> None:
    """List, activate, export and import model versions."""
    if context.invoked_subcommand is None:
        list_models(as_json)


@models.command("list")
def list_models(as_json: Json = False) -> None:
    """List every version; --json gives each one's card."""
    from tamperlens.store import model_versions

    with open_store() as store, store.read() as connection:
        found = model_versions.listing(connection)
    if as_json:
        for version in found:
            print(json.dumps(asdict(version)))
    elif not found:
        say("There are no models yet. `enrol`, `train` and `calibrate` make them.")
    else:
        made = [f"{datetime.fromtimestamp(version.created_at):%Y-%m-%d %H:%M}" for version in found]
        rows = [
            (v.hash[:12], v.analyzer, v.family, v.card.get("pages"), when, "active" if v.active else "")
            for v, when in zip(found, made, strict=True)
        ]
        show(table(["Model", "Analyzer", "Family", "Pages", "Made", ""], rows))


@models.command()
def activate(model: Hash) -> None:
    """Make a version the one that every worker uses."""
    _switch(model, on=True)


@models.command()
def deactivate(model: Hash) -> None:
    """Stop using a version, and go back to having none."""
    _switch(model, on=False)


@models.command()
def export(
    model: Hash, output: Annotated[Path, typer.Option(metavar="FILE", help="Where to write it, as a ZIP.")]
) -> None:
    """Write a version to a file, without pixels of enrolled pages."""
    from tamperlens.store import model_versions

    with open_store() as store, store.read() as connection:
        output.write_bytes(store.models.read(model_versions.find(connection, model).hash))
    say(f"Wrote {output}.")


@models.command("import")
def import_model(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Read an exported version, and make it active."""
    from tamperlens.services.models import import_model as import_bytes
    from tamperlens.store.audit import operator

    with open_store() as store:
        model = import_bytes(store, file.read_bytes(), operator())
    say(f"{model.card['analyzer']}: model {model.hash[:12]} is active.")


def _switch(model: str, on: bool) -> None:
    from tamperlens.store import audit, model_versions

    with open_store() as store:
        for version in model_versions.switch(store, model, audit.operator(), on=on):
            say(f"{version.analyzer}: model {version.hash[:12]} is {'active' if on else 'not active'}.")
