"""The built-in analyzers' scores on generated files, as recorded in scores.json.

After raising an analyzer's version, record them again with `python -m tests.golden.scores`.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pikepdf
import pypdfium2
from pikepdf import Name
from PIL import Image

import tamperlens
from docs.samples import write_samples
from tamperlens.config import settings
from tamperlens.services import models
from tamperlens.store.db.database import Store

RECORDED = Path(__file__).with_name("scores.json")
# Processors and library builds round differently.
TOLERANCE = 0.02
ENROLLED = 10


def measure(folder):
    """For each analyzer, its version and what it says of each file."""
    home = folder / "home"
    write_samples(folder)
    add_samples(folder)
    with Store(settings.load(home)) as store:
        models.enrol_paths(store, "shop", sorted((folder / "known-good").iterdir())[:ENROLLED], "golden")
    records = [
        *tamperlens.scan(folder / "incoming", party="one", home=home, jobs=1),
        *tamperlens.scan(folder / "later", party="another", home=home, jobs=1),
    ]
    found = {}
    for record in records:
        assert record.state == "done", record.failures
        for result in record.results:
            scores = found.setdefault(result.analyzer, {"version": result.version, "scores": {}})["scores"]
            scores[Path(record.file).name] = None if result.score is None else round(result.score, 3)
    # With no model, `benford` gives features and no score.
    features = tamperlens.features("benford", home=home)
    found["benford"]["scores"] = {
        Path(name).name: round(float(np.log1p(np.abs(row)).mean()), 3)
        for name, row in zip(features.name, features.values, strict=True)
    }
    return found


def add_samples(folder):
    """A statement with an amount painted over, and a later copy of a photograph that says it was generated."""
    with pikepdf.open(folder / "incoming" / "statement-as-issued.pdf") as pdf:
        page = pdf.pages[0]
        helvetica = pikepdf.Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica)
        font = page.add_resource(helvetica, Name.Font, Name.Patch)
        left, bottom, right, top = place_of("1,250.00", folder / "incoming" / "statement-as-issued.pdf")
        patch = f"1 g {left - 1} {bottom - 1} {right - left + 2} {top - bottom + 2} re f 0 g"
        page.contents_add(f"{patch} BT {font} 10 Tf {left} {bottom + 1} Td (7,250.00) Tj ET".encode())
        pdf.save(folder / "incoming" / "statement-with-a-patch.pdf", deterministic_id=True)
    (folder / "later").mkdir()
    with Image.open(folder / "incoming" / "rocket.jpg") as rocket:
        declared = Image.Exif()
        declared[0x0131] = "Stable Diffusion"
        rocket.crop((100, 30, 560, 400)).save(folder / "later" / "rocket-again.jpg", quality=80, exif=declared)


def place_of(words, path):
    with pypdfium2.PdfDocument(path) as document:
        text = document[0].get_textpage()
        text.count_rects(*text.search(words).get_next())
        return text.get_rect(0)


def changed_scores(recorded, measured):
    """The files on which one analyzer's recorded and measured scores differ. A new file is no difference."""

    def differ(one, other):
        return one is not other if None in (one, other) else abs(one - other) > TOLERANCE

    return {
        name: (score, measured[name])
        for name, score in recorded.items()
        if name in measured and differ(score, measured[name])
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        now = measure(Path(scratch))
    for analyzer, before in json.loads(RECORDED.read_text()).items():
        same_version = now.get(analyzer, {}).get("version") == before["version"]
        if same_version and (changes := changed_scores(before["scores"], now[analyzer]["scores"])):
            sys.exit(f"Raise the version of {analyzer} first, since its scores changed: {changes}")
    RECORDED.write_text(json.dumps(now, indent=1, sort_keys=True) + "\n")
