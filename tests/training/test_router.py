import numpy as np
import pytest

from tamperlens import Page
from tamperlens.toolkit import subject
from tests.formats.pictures import encoded, photo
from training.pdf.writer import scan

pytest.importorskip("torch")

from training.recapture import examples as recapture
from training.router import examples, head


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    photos, scans, fonts = map(tmp_path_factory.mktemp, ("photos", "scans", "fonts"))
    for name in ("coffee", "chelsea", "rocket"):
        (photos / name).write_bytes(encoded(photo(name)))
    (scans / "bill").write_bytes(encoded(scan()))
    return examples.Sources.gather(photos, scans, fonts, drawn=10)


def test_a_fitted_head_is_read_by_the_toolkit_and_tells_the_kinds_apart(sources, tmp_path):
    rows = head.features(sources, examples.photo, examples.document, 40)
    np.savez(tmp_path / "head.npz", **head.fit(rows, steps=40))
    picture, page = (subject.log_odds(Page(rgb), tmp_path / "head.npz") for rgb in (photo(), scan()))
    assert picture < 0 < page


@pytest.mark.parametrize("make", [recapture.direct, recapture.recaptured])
def test_every_recapture_example_is_a_pair_of_miniatures(sources, make):
    rng = np.random.default_rng(0)
    made = {(views.shape, views.dtype.name) for views in (make(rng, sources) for _ in range(40))}
    assert made == {((2, subject.SIDE, subject.SIDE, 3), "uint8")}
