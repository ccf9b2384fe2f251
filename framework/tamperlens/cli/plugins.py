"""`plugins` and `doctor`."""

from __future__ import annotations

import inspect
import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from tamperlens.cli.terminal import Json, plain, say, show, table

app = typer.Typer()
plugins = typer.Typer(no_args_is_help=True, help="List analyzers, start a plugin, or test one.")
app.add_typer(plugins, name="plugins")


@plugins.command("list")
def list_plugins(as_json: Json = False) -> None:
    """List the analyzers, and the plugins that cannot be used."""
    from tamperlens.config import plans
    from tamperlens.config import settings as configuration
    from tamperlens.config.registry import installed

    settings, registry = configuration.load(), installed()
    rows = [
        {
            "name": name,
            "version": analyzer.version,
            "kinds": plans.spec_of(analyzer, settings).kinds,
            "deciding": plans.spec_of(analyzer, settings).deciding,
            "enabled": settings.choices(name).enabled,
            "queue": settings.choices(name).queue or analyzer.queue,
            "plugin": registry.origins[name],
            "description": (inspect.getdoc(analyzer) or "").partition("\n")[0],
            "error": None,
        }
        for name, analyzer in sorted(registry.analyzers.items())
    ]
    if as_json:
        for row in (*rows, *({"name": p.plugin, "enabled": False, **asdict(p)} for p in registry.problems)):
            print(json.dumps(row))
        return
    for row in rows:
        row["role"] = ("deciding" if row["deciding"] else "advisory") if row["enabled"] else "off"
        row["kinds"] = ", ".join(row["kinds"]) or "all"  # type: ignore[arg-type]
    columns = ["name", "version", "kinds", "role", "queue", "description"]
    show(table([column.capitalize() for column in columns], [[row[column] for column in columns] for row in rows]))
    for problem in registry.problems:
        print(plain(f"Left out, from {problem.plugin}: {problem.error}"))


@plugins.command()
def new(
    name: str, case: Annotated[bool, typer.Option("--case", help="Its analyzer compares a case's files.")] = False
) -> None:
    """Write an installable plugin, with a working analyzer and a test, in ./NAME."""
    from tamperlens.services import scaffold

    module = scaffold.write(name, Path(), for_cases=case)
    say(f"Wrote {module}. Next: pip install -e ./{name} && tamperlens plugins check {name}")


@plugins.command()
def check(name: str) -> None:
    """Test that an installed analyzer keeps the contract."""
    from tamperlens import testing
    from tamperlens.config.registry import installed

    failed = False
    for title, fault in testing.outcomes(installed().analyzer(name)):
        print(f"FAIL  {title}: {plain(fault)}" if fault else f"ok    {title}", flush=True)
        failed |= bool(fault)
    raise typer.Exit(1 if failed else 0)


@app.command()
def doctor() -> None:
    """Say what is wrong with this set-up, and how to mend it."""
    from tamperlens.cli.doctor import examine

    failed = False
    for diagnosis in examine():
        print(plain(f"{'FAIL' if diagnosis.remedy else 'ok':<6}{diagnosis.subject}: {diagnosis.said}"), flush=True)
        if diagnosis.remedy:
            print(plain(f"      {diagnosis.remedy}"))
            failed = True
    raise typer.Exit(1 if failed else 0)
