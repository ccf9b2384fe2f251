"""`models` and `families`: what enrolment, training and calibration made."""

from __future__ import annotations

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tamperlens.api.errors import WrongCall
from tamperlens.cli.terminal import Json, count, open_store, say, show, table

if TYPE_CHECKING:
    from tamperlens.store.models.model_versions import StoredModel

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
        found, lapsed = model_versions.listing(connection), model_versions.lapsed(connection)
    if as_json:
        for version in found:
            print(json.dumps(asdict(version)))
    elif not found:
        say("There are no models yet. `enrol`, `train` and `calibrate` make them.")
    else:
        rows = [(m.hash[:12], m.analyzer, m.family, m.card.get("pages"), _when(m.created_at), _state(m)) for m in found]
        show(table(["Model", "Analyzer", "Family", "Pages", "Made", ""], rows))
    for sentence in lapsed:
        say(sentence)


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
    """List the families, their files and their versions, and change or delete one."""
    if context.invoked_subcommand is None:
        from tamperlens.store.models import model_versions
        from tamperlens.store.models.families import file_counts

        with open_store() as store, store.read() as connection:
            counts, active = file_counts(connection), model_versions.families(connection)
        show(
            table(["Family", "Files", ""], [(n, files, "active" if n in active else "") for n, files in counts.items()])
        )


@families.command("files")
def list_files(family: str) -> None:
    """List the files that a family's current version was learnt from."""
    from tamperlens.store.models.families import existing

    with open_store() as store, store.read() as connection:
        files = existing(connection, family).pages
    show(table(["Hash", "File"], [(sha256[:12], name) for sha256, name in files.items()]))


@families.command("versions")
def list_versions(family: str) -> None:
    """List a family's versions, the newest first."""
    from tamperlens.store.models.families import versions

    with open_store() as store, store.read() as connection:
        found = versions(connection, family)
    rows = [(v.number, v.files, _when(v.created_at), "active" if v.active else "") for v in found]
    show(table(["Version", "Files", "Made", ""], rows))


@families.command("activate")
def activate_family(
    family: str,
    version: Annotated[int | None, typer.Argument(min=1, max=2**31 - 1, help="By default the last in use.")] = None,
) -> None:
    """Make a version the one in use, with the files that it was learnt from."""
    from tamperlens.store.audit import operator
    from tamperlens.store.models.families import switch

    with open_store() as store:
        switch(store, family, version, operator(), on=True)
    say(f"{family} is active.")


@families.command("deactivate")
def deactivate_family(family: str) -> None:
    """Stop using a family. It keeps its files and versions."""
    from tamperlens.store.audit import operator
    from tamperlens.store.models.families import switch

    with open_store() as store:
        switch(store, family, None, operator(), on=False)
    say(f"{family} is not active.")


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
    from tamperlens.store.models.families import delete

    if not yes:
        raise WrongCall(f"This would delete the family {family!r} for good. Add --yes to do so.")
    with open_store() as store:
        say(f"Deleted {family}, with {count(delete(store, family, audit.operator()), 'model')}.")


def _when(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M}"


def _state(model: StoredModel) -> str:
    return "active" if model.active else "outdated" if model.outdated else ""


def _switch(model: str, on: bool) -> None:
    from tamperlens.store import audit
    from tamperlens.store.models import model_versions

    with open_store() as store:
        for version in model_versions.switch(store, model, audit.operator(), on=on):
            say(f"{version.analyzer}: model {version.hash[:12]} is {'active' if on else 'not active'}.")
