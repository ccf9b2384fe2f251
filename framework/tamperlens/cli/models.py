"""`models` and `families`: what enrolment, training and calibration made."""

from __future__ import annotations

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from tamperlens.api.errors import WrongCall
from tamperlens.cli.terminal import Json, count, open_store, say, show, table

app = typer.Typer()
models = typer.Typer(invoke_without_command=True)
app.add_typer(models, name="models")
families = typer.Typer(invoke_without_command=True)
app.add_typer(families, name="families")

Hash = Annotated[str, typer.Argument(help="A model's hash, or its first few characters.")]


@models.callback()
def by_default(context: typer.Context, as_json: Json = False) -> None:
    """List, activate, export and import model versions."""
    if context.invoked_subcommand is None:
        list_models(as_json)


@models.command("list")
def list_models(as_json: Json = False) -> None:
    """List every version; --json gives each one's card."""
    from tamperlens.store.models import model_versions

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
    from tamperlens.store.models import model_versions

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


@families.callback()
def list_families(context: typer.Context) -> None:
    """List the families and their files, remove a file from one, or delete one."""
    if context.invoked_subcommand is None:
        from tamperlens.store.models import model_versions

        with open_store() as store, store.read() as connection:
            counts, active = model_versions.file_counts(connection), model_versions.families(connection)
        show(
            table(["Family", "Files", ""], [(n, files, "active" if n in active else "") for n, files in counts.items()])
        )


@families.command("files")
def list_files(family: str) -> None:
    """List the files that a family's active version was learnt from."""
    from tamperlens.store.models import model_versions

    with open_store() as store, store.read() as connection:
        if not family or not model_versions.listing(connection, family):
            raise WrongCall(f"No family is called {family!r}.")
        files = model_versions.enrolled_pages(connection, family)
    show(table(["Hash", "File"], [(sha256[:12], name) for sha256, name in files.items()]))


@families.command("remove-file")
def remove_file(
    family: str, file: Annotated[str, typer.Argument(help="Its name or hash, as `files` lists it.")]
) -> None:
    """Learn a family again without one of its files."""
    from tamperlens.services.models import remove_file as learn_without
    from tamperlens.store.audit import operator

    with open_store() as store:
        say(f"Enrolled {family} again, from {count(learn_without(store, family, file, operator()).pages, 'page')}.")


@families.command("delete")
def delete_family(family: str, yes: Annotated[bool, typer.Option("--yes", help="Confirms it.")] = False) -> None:
    """Delete a family for good, with its enrolled pages and every version of its models."""
    from tamperlens.store import audit
    from tamperlens.store.models import model_versions

    if not yes:
        raise WrongCall(f"This would delete the family {family!r} for good. Add --yes to do so.")
    with open_store() as store:
        say(f"Deleted {family}, with {count(model_versions.delete_family(store, family, audit.operator()), 'model')}.")


def _switch(model: str, on: bool) -> None:
    from tamperlens.store import audit
    from tamperlens.store.models import model_versions

    with open_store() as store:
        for version in model_versions.switch(store, model, audit.operator(), on=on):
            say(f"{version.analyzer}: model {version.hash[:12]} is {'active' if on else 'not active'}.")
