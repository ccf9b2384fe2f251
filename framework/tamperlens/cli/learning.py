"""`enrol`, `train`, `calibrate` and `evaluate`."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tamperlens.cli import terminal
from tamperlens.cli.terminal import Analyzers, Jobs, Json, Kind, Paths, count, plain, say, show, table

if TYPE_CHECKING:
    from tamperlens.services.evaluation.dataset import Evaluation
    from tamperlens.services.evaluation.figures import Figure
    from tamperlens.services.training import Learnt

app = typer.Typer()

Folders = Annotated[list[Path], typer.Option(metavar="DIR", exists=True, help="May be given more than once.")]
_HELD_OUT = {"as_given": "This model", "headers_alone": "Headers alone", "resaved": "This model, after re-saving"}
# Headers this close to the model mean that the pixels may have taught it nothing more.
_SHORTCUT_MARGIN = 0.05


@app.command()
def enrol(
    family: str,
    paths: Paths,
    replace: Annotated[bool, typer.Option("--replace", help="Do not add to the family's earlier pages.")] = False,
    as_json: Json = False,
) -> None:
    """Learn a family from known-good pages."""
    from tamperlens.services import models
    from tamperlens.store.audit import operator

    terminal.must_exist(paths)
    with terminal.open_store() as store, terminal.progress("Enrolling"):
        learnt = models.enrol_paths(store, family, paths, operator(), replace)
    _print_learnt(learnt, as_json, f"Enrolled {family} from {count(learnt.pages, 'page')}.")


@app.command()
def train(analyzer: str, authentic: Folders, forged: Folders, as_json: Json = False) -> None:
    """Train an analyzer on labelled files."""
    from tamperlens.services import models
    from tamperlens.store.audit import operator

    with terminal.open_store() as store, terminal.progress("Training"):
        learnt = models.train(store, analyzer, authentic, forged, operator())
    _print_learnt(learnt, as_json, f"Trained {analyzer} on {count(learnt.pages, 'page')}.")


def calibrate_analyzer(analyzer: str, paths: list[Path], false_alarms: float, as_json: bool) -> None:
    """For `calibrate --analyzer`, which stores a model of that analyzer's own."""
    from tamperlens.services import models
    from tamperlens.store.audit import operator

    terminal.must_exist(paths)
    with terminal.open_store() as store, terminal.progress("Calibrating"):
        learnt = models.calibrate(store, analyzer, paths, false_alarms, operator())
    _print_learnt(learnt, as_json, f"Calibrated {analyzer} on {count(learnt.pages, 'page')}.")


@app.command()
def evaluate(
    dataset: Annotated[Path, typer.Argument(exists=True, help="Holds authentic/, forged/, masks/ and maybe enrol/.")],
    analyzer: Analyzers = None,
    kind: Kind = None,
    enrol: Annotated[bool, typer.Option(help="Learn a family from enrol/ first, for this run only.")] = True,
    resave: Annotated[int | None, typer.Option(min=1, max=100, metavar="Q", help="Save all as JPEG first.")] = None,
    roc: Annotated[Path | None, typer.Option(metavar="FILE.svg", help="Also draw the ROC curve there.")] = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Measure accuracy on a labelled folder."""
    from tamperlens.config.plans import Request
    from tamperlens.services.evaluation import curve
    from tamperlens.services.evaluation.dataset import evaluate

    with terminal.open_store() as store, terminal.progress("Evaluating") as update:
        found = evaluate(
            store,
            dataset,
            Request(analyzer or (), kind=kind),
            enrol=enrol,
            resave=resave,
            jobs=jobs,
            on_progress=lambda done, total: update(completed=done, total=total),
        )
    if as_json:
        print(json.dumps(asdict(found)))
    else:
        _print_figures(found)
        if found.roc:
            print("\n" + curve.as_text(found.roc))
    if roc and found.false_alarms and found.overall.caught:
        roc.write_text(curve.as_svg(found.roc, (found.false_alarms.value, found.overall.caught.value)))
    elif roc:
        say("A ROC curve needs both authentic and forged files; none was drawn.")
    _exit_listing(found.refused)


def _print_learnt(learnt: Learnt, as_json: bool, headline: str) -> None:
    if as_json:
        models = [{"hash": model.hash, **model.card} for model in learnt.models]
        print(
            json.dumps({"models": models, "pages": learnt.pages, "unusual": learnt.unusual, "refused": learnt.refused})
        )
        _exit_listing(learnt.refused)
    print(plain(headline))
    for model in learnt.models:
        print(f"\n{model.card['analyzer']}: model {model.hash[:12]} is active.")
        for sentence in model.card.get("summary", ()):
            print(f"  {plain(sentence)}")
        if held := model.card.get("held_out"):
            rows = [[label, *(f"{share:.1%}" for share in held[name].values())] for name, label in _HELD_OUT.items()]
            headings = [
                f"On {count(held['pages'], 'held-out page')}",
                "Accuracy",
                "Caught",
                "False alarms",
                "Abstained",
            ]
            show("", table(headings, rows))
            if held["headers_alone"]["accuracy"] > held["as_given"]["accuracy"] - _SHORTCUT_MARGIN:
                print(
                    "\nHeaders alone do about as well: the model may have learnt only how the two folders were saved."
                )
    if learnt.unusual:
        print("\nThese pages look unlike the others. Check them; `tamperlens families remove-file` takes one out:")
        for name, page in learnt.unusual:
            print(f"  {plain(name)}, page {page}")
    _exit_listing(learnt.refused)


def _exit_listing(refused: dict[str, str]) -> None:
    for name, cause in refused.items():
        say(f"Left out {name}: {cause}")
    raise typer.Exit(1 if refused else 0)


def _print_figures(found: Evaluation) -> None:
    def cell(figure: Figure | None, style: str = ".3f") -> str:
        return f"{figure.value:{style}} ({figure.low:{style}}–{figure.high:{style}})" if figure else "–"

    lines = [
        ("Image AUC", found.overall.auc, ".3f"),
        ("Image AUC of headers alone", found.header_auc, ".3f"),
        ("Pixel F1", found.overall.pixel_f1, ".3f"),
        ("Forgeries caught", found.overall.caught, ".1%"),
        ("False alarms", found.false_alarms, ".1%"),
        ("Inconclusive", found.inconclusive, ".1%"),
    ]
    if found.enrolled_pages:
        print(f"With a family enrolled from {count(found.enrolled_pages, 'page')}.\n")
    show(table(["Figure", "Value (95% interval)", "Files"], [(n, cell(f, s), f and f.count) for n, f, s in lines]))
    if found.by_edit:
        rows = [
            (edit, cell(d.auc), cell(d.caught, ".0%"), cell(d.pixel_f1), d.caught and d.caught.count)
            for edit, d in found.by_edit.items()
        ]
        show("", table(["Edit", "AUC", "Caught", "Pixel F1", "Files"], rows))
