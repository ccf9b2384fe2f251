import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.svm import OneClassSVM

from tamperlens import Page, WrongCall
from tamperlens_document import ColourSvm
from tamperlens_document.colour_svm import boundary
from tamperlens_document.colour_svm.features import colour_features


@pytest.fixture(scope="module", params=["linear", "polynomial", "rbf"])
def analyzer(request, enrolled_cards):
    return ColourSvm().using(ColourSvm().using(kernel=request.param).enrol(enrolled_cards))


@pytest.fixture(scope="module")
def new_pages(cards):
    return [Page(cards.page(number)) for number in range(20, 24)]


def test_other_pages_of_the_family_are_accepted(analyzer, new_pages):
    assert [analyzer.analyze(page).verdict for page in new_pages] == ["no_traces"] * 4


@pytest.mark.parametrize(
    "gain", [(0.75, 0.75, 0.75), (1.12, 1.12, 1.12), (1, 0.95, 0.7)], ids=["grey", "white", "buff"]
)
def test_other_paper_is_rejected(analyzer, new_pages, gain):
    assert analyzer.analyze(Page((new_pages[0].rgb * gain).clip(0, 255).astype(np.uint8))).verdict == "suspicious"


def test_other_ink_is_rejected(analyzer, new_pages):
    result = analyzer.analyze(Page(np.maximum(new_pages[0].rgb, np.uint8([0, 0, 200]))))
    assert result.verdict == "suspicious"
    assert "ink's colour" in result.findings[0].summary


@pytest.mark.parametrize("grid", [3, 4, 5])
def test_without_a_model_it_stores_features_and_abstains(new_pages, grid):
    result = ColourSvm().using(grid=grid).analyze(new_pages[0])
    assert result.score is None
    assert result.features.shape == (2 * grid**2 + 12,)


def test_without_a_model_it_does_no_work_on_a_born_digital_pdf_page(new_pages):
    assert ColourSvm().using().analyze(Page(new_pages[0].rgb, rendered=True)).features is None


def test_each_block_gives_its_mean_and_its_commonest_level():
    gray = np.kron(np.arange(200, 209).reshape(3, 3), np.ones((100, 100))).astype(np.uint8)
    gray[:25, :100] = 100
    features = colour_features(Page(np.dstack([gray] * 3)), 3)
    assert features[:4] == pytest.approx([175, 200, 201, 201], abs=0.1)


def test_nine_pages_are_too_few(enrolled_cards):
    with pytest.raises(WrongCall, match="at least 10"):
        ColourSvm().using().enrol(enrolled_cards[:9])


@settings(max_examples=15)
@given(seed=st.integers(0, 999), nu=st.floats(0.01, 0.8))
def test_the_stored_arrays_decide_as_scikit_learn_does(seed, nu):
    rng = np.random.default_rng(seed)
    enrolled, new = rng.normal(200, 8, (40, 30)), rng.normal(200, rng.uniform(4, 12, (20, 1)), (20, 30))
    arrays = boundary.solve(enrolled, "rbf", nu)
    rows, new_rows = (boundary.standardised(each, arrays["centre"], arrays["spread"]) for each in (enrolled, new))
    theirs = OneClassSVM(gamma=1 / 16, nu=nu, tol=1e-7).fit(rows).predict(new_rows) < 0
    assert [boundary.distance(arrays, "rbf", row) > arrays["radius"] for row in new] == theirs.tolist()


@pytest.mark.parametrize("kernel", ["linear", "polynomial", "rbf"])
@pytest.mark.parametrize("greys", [(0.85, 0.85), (0.8, 0.7), (0.6, 0.6)])
@pytest.mark.parametrize("stored_radius", [None, 2.0], ids=["enrolled anew", "stored beyond the kernel's reach"])
def test_two_grey_pages_among_twenty_do_not_open_the_boundary(new_pages, kernel, greys, stored_radius):
    white = colour_features(new_pages[0], 4)

    def dimmed(gain):
        return np.append(white[:-4] * gain, white[-4:])

    enrolled = np.array([dimmed(gain) for gain in [1] * 18 + list(greys)])
    enrolled += np.random.default_rng(0).normal(0, 1.5, enrolled.shape)
    arrays, _ = boundary.fit(enrolled, kernel, 0.01)
    arrays["radius"] = stored_radius or arrays["radius"]
    assert boundary.score(arrays, kernel, white) < 0.5 < boundary.score(arrays, kernel, dimmed(0.3))


@pytest.mark.parametrize("kernel", ["linear", "polynomial", "rbf"])
@pytest.mark.parametrize("greys", [2, 5])
def test_a_family_of_white_and_grey_scans_rejects_brown_paper(enrolled_cards, new_pages, kernel, greys):
    def tinted(page, gain):
        return Page((page.rgb * np.float32(gain)).astype(np.uint8))

    mixed = [tinted(page, 0.75) for page in enrolled_cards[:greys]] + enrolled_cards[greys:]
    analyzer = ColourSvm().using(ColourSvm().using(kernel=kernel).enrol(mixed))
    assert [analyzer.analyze(tinted(new_pages[0], gain)).verdict for gain in (1, 0.75)] == ["no_traces"] * 2
    [finding] = analyzer.analyze(tinted(new_pages[0], (0.8, 0.75, 0.6))).findings
    assert "the paper's colour" in finding.summary
