"""`rules` and `calibrate`, by which an institution steers its verdicts."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tamperlens.api.errors import WrongCall
from tamperlens.cli import terminal
from tamperlens.cli.terminal import Jobs, Json, count, open_store, plain, say

if TYPE_CHECKING:
    from tamperlens.screening.judging.evidence import Screening
    from tamperlens.screening.judging.policy import Calibration
    from tamperlens.store.db.database import Store
    from tamperlens.store.jobs.rejudging import Change

app = typer.Typer()
rules = typer.Typer(no_args_is_help=True, help="Try, apply or show the institution's rules.")
app.add_typer(rules, name="rules")

RulesFile = Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A TOML file of all the rules.")]


@rules.command("try")
def try_rules(file: RulesFile, as_json: Json = False) -> None:
    """List the stored files and cases whose verdict these rules would change. Changes nothing."""
    from tamperlens.services import policy

    with open_store() as store:
        say(f"These rules would change {_print_changes(policy.try_rules(store, _text(file)), as_json)}.")


@rules.command("apply")
def apply_rules(file: RulesFile, as_json: Json = False) -> None:
    """Put these rules in force, in place of the earlier ones, and judge what is stored by them."""
    from tamperlens.services import policy
    from tamperlens.store.audit import operator

    with open_store() as store:
        version, changes = policy.apply_rules(store, _text(file), operator())
    say(f"Version {version} of the rules is in force. It changed {_print_changes(changes, as_json)}.")


@rules.command("show")
def show_rules(version: Annotated[int | None, typer.Option(metavar="N", help="An earlier version.")] = None) -> None:
    """Print the rules in force."""
    from tamperlens.services.exports import timestamp
    from tamperlens.store.policy import versions

    with open_store() as store, store.read() as connection:
        history = versions.history(connection, "rules")
    if found := next((each for each in history if version in (None, each.version)), None):
        say(f"Version {found.version} of {len(history)}, applied by {found.actor} at {timestamp(found.created_at)}.")
        print(found.body, end="")
    elif version is None:
        say("No rules have been applied.")
    else:
        raise WrongCall(f"There is no version {version} of the rules.")


@app.command()
def calibrate(
    paths: Annotated[list[Path] | None, typer.Argument(help="Honest files of any kinds.", readable=False)] = None,
    false_alarms: Annotated[float, typer.Option(metavar="SHARE", help="The share of honest files to flag.")] = 0.01,
    history: Annotated[
        bool, typer.Option("--history", help="Use the stored files that were dismissed or cleared.")
    ] = False,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the default thresholds.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the verdicts that would change.")] = False,
    analyzer: Annotated[str | None, typer.Option(metavar="NAME", help="Calibrate this one by itself.")] = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Set the rate of false alarms, for every kind of file, from your own honest files."""
    from tamperlens.services import policy
    from tamperlens.store.audit import operator
    from tamperlens.store.policy import file_verdicts

    if bool(paths) + history + reset != 1 or (analyzer and (dry_run or not paths)):
        raise WrongCall("Give either honest files, --history or --reset. --analyzer takes files, and no --dry-run.")
    if paths:
        terminal.must_exist(paths)
    if paths and analyzer:
        from tamperlens.cli.learning import calibrate_analyzer

        return calibrate_analyzer(analyzer, paths, false_alarms, as_json)
    with open_store() as store:
        before = policy.in_force(store)
        honest = _screened(store, paths, jobs) if paths else file_verdicts.honest_screenings(store, before.conditions)
        calibration = None if reset else policy.calibrate(before, honest, false_alarms)
        if dry_run:
            changed = _print_changes(policy.try_calibration(store, calibration), as_json)
        else:
            changed = _counted(policy.apply_calibration(store, calibration, operator())[1])
    if calibration:
        _print_calibration(calibration, as_json and not dry_run)
    return say(f"It {'would change' if dry_run else 'changed'} {changed}.")


def _screened(store: Store, paths: list[Path], jobs: int | None) -> Iterator[Screening]:
    from tamperlens.services import scratch

    with terminal.progress("Calibrating") as update:
        for record, found in scratch.screenings(store, paths, jobs, lambda done, of: update(completed=done, total=of)):
            if record.state != "done":
                say(f"Left out {record.file}: {' '.join(record.failures)}")
            elif found:
                yield found


def _print_calibration(calibration: Calibration, as_json: bool) -> None:
    if as_json:
        print(json.dumps(asdict(calibration)))
    for medium, threshold in calibration.thresholds.items():
        files = calibration.files.get(medium, 0)
        basis = "" if (files + 1) * calibration.false_alarms >= 1 else ", too few for this rate, and the common scale"
        say(f"{medium}: suspicious from what was the score {threshold:.3f}, by {count(files, 'file')}{basis}.")


def _print_changes(changes: Iterable[Change], as_json: bool) -> str:
    def printed() -> Iterator[Change]:
        for change in changes:
            name = f"Case {change.case}" if change.file is None else f"{change.file}  in case {change.case}"
            why = "".join(f"  [{each}]" for each in (*change.rules, change.decision) if each)
            print(
                json.dumps(asdict(change)) if as_json else plain(f"{change.was:<13}-> {change.verdict:<13}{name}{why}")
            )
            yield change

    return _counted(printed())


def _counted(changes: Iterable[Change]) -> str:
    tally: Counter[str] = Counter()
    for change in changes:
        tally[change.subject] += 1
        tally["confirmed"] += change.decision == "confirmed" and change.was == "suspicious"
    warning = f". Reviewers had confirmed {tally['confirmed']:,} of them as tampered" * bool(tally["confirmed"])
    return f"the verdicts of {count(tally['file'], 'stored file')} and {count(tally['case'], 'case')}{warning}"


def _text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise WrongCall(f"{file} is not UTF-8 text, which TOML must be. Save it as UTF-8.") from None
