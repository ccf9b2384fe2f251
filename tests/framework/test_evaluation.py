from PIL import Image

from harness.pictures import picture
from tamperlens.config.plans import Request
from tamperlens.services.evaluation.dataset import evaluate

PLUGIN = '''
import numpy as np
from tamperlens import Analyzer, Result, hookimpl

class Unsure(Analyzer):
    """Marks everything, and clears the page."""
    name, version, kinds = "unsure", "1", frozenset({"photo", "document"})

    def analyze(self, page):
        return Result(0.2, map=np.ones((4, 4)))

class Matcher(Analyzer):
    """Flags whatever it may compare."""
    name, version, kinds = "matcher", "1", frozenset({"photo", "document"})

    def fingerprint(self, page):
        raise AssertionError("An evaluation must not compare its files.")

    def compare(self, page, fingerprint, candidates):
        return Result(1.0)

@hookimpl
def tamperlens_analyzers():
    return [Unsure(), Matcher()]
'''


def test_cleared_pages_earn_no_pixel_f1_and_files_are_not_compared(sqlite_store, install, tmp_path):
    metadata = tmp_path / "plugin" / "unsure-1.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: unsure\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[tamperlens]\nunsure = unsure\n")
    (metadata.parent / "unsure.py").write_text(PLUGIN)
    install(metadata.parent)
    picture(tmp_path / "set" / "forged" / "missed.png", 1)
    (tmp_path / "set" / "masks").mkdir()
    Image.new("L", (64, 48), 255).save(tmp_path / "set" / "masks" / "missed.png")

    found = evaluate(sqlite_store, tmp_path / "set", Request(), jobs=1)

    assert not found.refused
    assert (found.overall.caught.value, found.inconclusive.value, found.overall.pixel_f1.value) == (0, 0, 0)
