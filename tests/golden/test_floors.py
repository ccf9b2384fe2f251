"""Floors for the whole verdict, on a seeded set of generated files. Only an entry in the changelog may lower one."""

import random
import re
from collections import defaultdict
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

import tamperlens
from training import applications
from training.document.synthetic import Family
from training.pdf import forgeries, invoices
from training.photo.copy_move import forge

# The fewest that must be caught, and the most honest ones that may be flagged.
FLOORS = {"photos": (10, 0), "scans": (7, 0), "pdfs": (23, 0), "applications": (14, 0)}
CHANGELOG = Path(__file__).parents[2] / "CHANGELOG.md"


def write_photos(folder):
    sources = [load() for load in (data.astronaut, data.chelsea, data.coffee, data.rocket)]
    for seed, rgb in zip(range(12), cycle(sources)):
        part = np.ascontiguousarray(rgb[4 * seed :, 8 * seed :])
        Image.fromarray(part).save(folder / f"honest-{seed}.jpg", quality=95 - 2 * seed)
        forged, _ = forge(np.random.default_rng(seed), part, np.eye(2), (30, 50))
        Image.fromarray(forged).save(folder / f"forged-{seed}.jpg", quality=90)


def write_scans(folder):
    for seed, edit in enumerate(["retype", "copy", "splice", "erase"] * 2):
        family = Family("receipt", issuer=seed)
        Image.fromarray(family.page(0)).save(folder / f"honest-{seed}.jpg", quality=92)
        Image.fromarray(family.edited(1, edit)[0]).save(folder / f"forged-{seed}.jpg", quality=92)


def write_pdfs(folder):
    edits = [forgeries.covered, forgeries.clipped, forgeries.under_annotation, forgeries.retyped]
    for producer in (invoices.by_reportlab, invoices.by_fpdf, invoices.by_typst):
        producer([invoices.Invoice.invented(seed) for seed in range(8)], folder)
    for seed, (path, edit) in enumerate(zip(sorted(folder.iterdir()), cycle(edits))):
        target = forgeries.target_in(path.read_bytes(), random.Random(seed))
        (folder / f"forged-{seed}.pdf").write_bytes(edit(target))
        path.rename(folder / f"honest-{seed}.pdf")


def flagged_files(write, folder):
    write(folder)
    records = tamperlens.scan(folder, jobs=1)
    return [Path(record.file).name for record in records if record.verdict == "suspicious"]


def flagged_cases(folder):
    for seed, fraud in enumerate([*applications.FRAUDS, *[None] * 8]):
        case, name = applications.invent(seed, fraud), f"{'forged' if fraud else 'honest'}-{seed}"
        for each, reference in [(case.earlier, f"earlier-{seed}")] * bool(case.earlier) + [(case, name)]:
            applications.write(each, folder / reference)
            list(tamperlens.scan(folder / reference, case=reference, party=each.party, declared=each.declared, jobs=1))
        if tamperlens.case(name).verdict == "suspicious":
            yield name


@pytest.mark.parametrize("kind", FLOORS)
def test_enough_forgeries_are_caught_and_few_honest_files_flagged(kind, tmp_path, monkeypatch):
    monkeypatch.setenv("TAMPERLENS_ANALYZERS__REUSE__ENABLED", "false")  # Each forgery would meet its original.
    writers = {"photos": write_photos, "scans": write_scans, "pdfs": write_pdfs}
    flagged = defaultdict(list)
    for name in flagged_files(writers[kind], tmp_path) if kind in writers else flagged_cases(tmp_path):
        flagged[name.partition("-")[0]].append(name)
    assert len(flagged["forged"]) >= FLOORS[kind][0] and len(flagged["honest"]) <= FLOORS[kind][1], flagged


def test_the_changelog_states_these_floors():
    newest = re.search(r"Floors of the whole verdict[^:]*: (.+?)\.\n", CHANGELOG.read_text(), re.DOTALL)
    stated = re.findall(r"(\w+) (\d+)/(\d+)", newest[1])
    assert {kind: (int(caught), int(false)) for kind, caught, false in stated} == FLOORS
