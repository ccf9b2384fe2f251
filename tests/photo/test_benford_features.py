import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.fft import idctn
from skimage import data

from harness.yardstick import in_paper_order, yardstick
from tamperlens import WrongCall
from tamperlens_photo import benford_features
from tamperlens_photo.benford.features import BENFORD, columns_of


@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1), st.integers(16, 40), st.integers(8, 420), st.integers(30, 256))
def test_the_tuned_pass_equals_the_plain_reference_at_any_size(seed, height, width, levels):
    rgb = np.random.default_rng(seed).integers(0, levels, (height, width, 3), np.uint8)
    gaps = np.abs(benford_features(rgb) - in_paper_order(yardstick(rgb)))
    # A coefficient now and then lies exactly on a bin's edge, where the reference's rounding decides.
    assert (gaps > 1e-8).sum() <= 3


def test_on_a_photograph_only_ties_on_bin_edges_differ_from_the_reference():
    gaps = np.abs(benford_features(data.astronaut()) - in_paper_order(yardstick(data.astronaut())))
    assert gaps.shape == (1092,)
    assert (gaps > 1e-8).sum() < 30
    assert gaps.max() < 0.02


def test_the_largest_possible_coefficients_are_counted():
    patterns = idctn(np.eye(64).reshape(64, 8, 8), axes=(1, 2)) > 0
    colours = np.array([(255, 255, 255), (0, 0, 255), (255, 0, 0)])
    rows = [np.where(np.hstack(patterns)[..., None], one, 255 - one) for one in (*colours, *(255 - colours))]
    rgb = np.vstack(rows).astype(np.uint8)
    ours, plain = benford_features(rgb), in_paper_order(yardstick(rgb))
    assert ours[columns_of("STD")] == pytest.approx(plain[columns_of("STD")])
    assert ours[columns_of("Entropy")] == pytest.approx(plain[columns_of("Entropy")], abs=0.1)


def test_a_blank_picture_has_no_first_digits_and_no_entropy():
    features = benford_features(np.full((8, 8, 3), 77, np.uint8))
    assert features[:75] == pytest.approx(BENFORD.mean())
    assert features[75:] == pytest.approx(0)


def test_a_view_gives_what_its_copy_does_and_stays_writable():
    rgb = data.astronaut()
    view = rgb[::-2, 3:200, ::-1]
    assert np.array_equal(benford_features(view), benford_features(view.copy()))
    benford_features(rgb)
    assert rgb.flags.writeable


def test_a_grey_picture_has_nothing_in_its_chroma_columns():
    features = benford_features(np.dstack([data.camera()] * 3))
    for group in "Mantissa", "STD", "Entropy":
        assert features[columns_of(group, ("Cb", "Cr"))] == pytest.approx(0, abs=1e-9)
        assert features[columns_of(group, ("Y",))].min() > 0


@pytest.mark.parametrize(
    "pixels", [np.zeros((16, 16, 3)), np.zeros((16, 16), "u1"), np.zeros((16, 16, 4), "u1"), np.zeros((7, 99, 3), "u1")]
)
def test_other_arrays_are_refused_with_their_shape(pixels):
    with pytest.raises(WrongCall, match=rf"not {pixels.dtype} of \({len(pixels)}, "):
        benford_features(pixels)
