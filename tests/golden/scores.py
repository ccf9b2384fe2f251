"""The built-in analyzers' scores on generated files, as recorded in scores.json.

After raising an analyzer's version, record them again with `python -m tests.golden.scores`.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import tamperlens
from docs.samples import samples
from tamperlens.config import settings
from tamperlens.services import models
from tamperlens.store.database import Store

RECORDED = Path(__file__).with_name("scores.json")
# Processors and library builds round differently.
TOLERANCE = 0.02
ENROLLED = 10


def measure(folder):
    """For each analyzer, its version and what it says of each file."""
    home = folder / "home"
    write_samples(folder)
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


def write_samples(folder):
    for name, sample in samples():
        (path := folder / name).parent.mkdir(exist_ok=True)
        path.write_bytes(sample) if isinstance(sample, bytes) else sample.save(path, quality=92)
    (folder / "later").mkdir()
    with Image.open(folder / "incoming" / "rocket.jpg") as rocket:
        declared = Image.Exif()
        declared[0x0131] = "Stable Diffusion"
        rocket.crop((100, 30, 560, 400)).save(folder / "later" / "rocket-again.jpg", quality=80, exif=declared)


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
