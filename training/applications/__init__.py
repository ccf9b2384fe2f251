"""Invented loan applications and insurance claims, with the truth of every fact and of each case.

`invent` gives a case's content, and `write` its files. Nothing here reads a document, so that it tests those that do.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from random import Random

from training.applications.layouts import typeset
from training.applications.papers import Case, Identity, Paper, Photo
from training.applications.sheet import camera_file, photographed, screenshot
from training.applications.twists import FRAUDS, invent

__all__ = ["FRAUDS", "Case", "invent", "write", "write_sample"]


def write(case: Case, folder: Path, screenshots: bool = False, pictures: Iterator[Path] | None = None) -> dict:
    """Writes the case's files, and returns its truth. Its photographs show the next of `pictures`, if given."""
    folder.mkdir(parents=True, exist_ok=True)
    rng, files = Random(case.party), {}
    for paper in case.papers:
        facts = paper.facts()
        if isinstance(paper, Photo):
            suffix, content = "jpg", camera_file(paper, rng, next(pictures).read_bytes() if pictures else None)
        elif isinstance(paper, Identity):
            suffix, content = "jpg", photographed(typeset(paper), rng)
        elif screenshots:
            suffix, content = "png", screenshot(typeset(paper), rng)
        else:
            suffix, content = "pdf", typeset(paper)
            facts["created_at"] = [f"{paper.created}T06:15:00+00:00"]
        (folder / f"{paper.file}.{suffix}").write_bytes(content)
        files[f"{paper.file}.{suffix}"] = facts
    locale = next(paper.style.country.locale for paper in case.papers if isinstance(paper, Paper))
    truth = {"case": folder.name, "party": case.party, "declared": case.declared, "fraud": case.fraud}
    return truth | {"oddities": case.oddities, "locale": locale, "screenshots": screenshots, "files": files}


def write_set(folder: Path, seeds: range, held_out: bool = False, pictures: Iterator[Path] | None = None) -> None:
    """Writes a folder for each case, and truth.jsonl with a line for each, in the order in which to submit them.

    Every other case is fraudulent, and one in six comes as screenshots, unless its fraud shows only in a PDF.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "truth.jsonl").open("w", encoding="utf-8") as truth:
        for seed in seeds:
            # The shift by rounds takes each fraud through all the countries.
            fraud = FRAUDS[(seed // 2 + seed // 90) % len(FRAUDS)] if seed % 2 else None
            case = invent(seed, fraud, held_out)
            screenshots = Random(seed).random() < 1 / 6 and fraud != "created too early"
            if case.earlier:
                print(json.dumps(write(case.earlier, folder / f"{seed:04}-earlier") | {"setting": True}), file=truth)
            print(json.dumps(write(case, folder / f"{seed:04}", screenshots, pictures)), file=truth, flush=True)


def write_sample(folder: Path) -> str:
    """Writes a small British application whose payslips overstate the pay, and returns the applicant's name."""
    case = invent(18, "inflated pay", oddities=())
    statements, payslips = ([p for p in case.papers if p.file.startswith(stem)] for stem in ("statement", "payslip"))
    case.papers = [*statements[:2], *payslips[:2]]
    return next(iter(write(case, folder)["files"].values()))["person"][0]
