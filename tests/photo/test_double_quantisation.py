import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from tamperlens import read
from tamperlens.toolkit.vision.jpeg_history import blocks
from tamperlens.toolkit.vision.jpeg_history.combs import BINS, find_comb
from tamperlens.toolkit.vision.jpeg_history.grid import displaced_grid
from tamperlens_photo.splicing.cues.double_quantisation import block_support, double_quantisation
from tests.photo.scenes import BOX, marks, overlap, pasted, photo, saved, score


def histogram(values, step):
    return np.bincount(np.minimum(np.abs(np.rint(values / step)), BINS).astype(int), minlength=BINS + 1)


def forgery(first=70):
    return pasted(saved(photo(), first).rgb, photo("chelsea"))


@settings(max_examples=25)
@given(last=st.integers(1, 6), more=st.integers(2, 12))
def test_the_earlier_step_is_read_from_the_histogram(last, more):
    rng, first = np.random.default_rng(0), last + more
    values = np.rint(rng.laplace(0, 25, 6000) / first) * first + rng.normal(0, 0.4, 6000)
    assert find_comb(histogram(values, last), last).step == first


@settings(max_examples=25)
@given(last=st.integers(1, 16), scale=st.floats(1, 60))
def test_a_single_save_has_no_comb(last, scale):
    assert find_comb(histogram(np.random.default_rng(0).laplace(0, scale, 6000), last), last) is None


@pytest.mark.parametrize("deviation", [1, 1.5, 2, 3])
def test_plain_sensor_noise_is_not_taken_for_the_tooth_at_zero(deviation):
    assert find_comb(histogram(np.random.default_rng(0).normal(0, deviation, 6000), 1), 1) is None


@pytest.mark.parametrize("later_saves", [(), (95,), (85,), (95, 88)])
def test_a_region_pasted_into_a_jpeg_is_found(later_saves):
    evidence = double_quantisation(saved(forgery(), *later_saves))
    assert score(evidence) > 0.5
    assert overlap(marks(evidence)) > 0.75


def test_the_finding_says_where():
    (finding,) = double_quantisation(saved(forgery(), 95))
    assert "in the middle" in finding.summary
    assert np.allclose(finding.box, BOX, atol=20)


def test_it_is_still_found_after_a_crop():
    evidence = double_quantisation(saved(forgery()[13:, 27:]))
    assert score(evidence) > 0.5
    assert overlap(marks(evidence), np.s_[107:217, 173:303], (307, 453)) > 0.75


@pytest.mark.parametrize("orientation", [3, 6])
def test_a_turned_file_is_judged_on_its_stored_grid(tmp_path, orientation):
    exif, file = Image.Exif(), io.BytesIO()
    exif[274] = orientation
    Image.fromarray(forgery()[:-3, :-5]).save(file, "JPEG", quality=90, exif=exif)
    (tmp_path / "turned.jpg").write_bytes(file.getvalue())
    evidence = double_quantisation(next(read(tmp_path / "turned.jpg")))
    assert score(evidence) > 0.5
    assert overlap(np.rot90(marks(evidence), {3: 2, 6: 1}[orientation]).copy()) > 0.75


@settings(max_examples=20)
@given(qualities=st.lists(st.integers(50, 98), min_size=1, max_size=3), name=st.sampled_from(["coffee", "astronaut"]))
def test_saving_again_and_again_is_no_evidence(qualities, name):
    assert (score(double_quantisation(saved(photo(name), *qualities)))) < 0.5


def test_a_blank_sky_is_no_evidence():
    rgb = photo().copy()
    rgb[:100] = (120, 160, 220)
    assert score(double_quantisation(saved(saved(rgb, 85).rgb))) < 0.1


def test_a_picture_saved_once_gets_a_note_and_no_score():
    evidence = double_quantisation(saved(photo(), 85))
    assert score(evidence) == 0
    assert "No earlier JPEG save" in evidence[0].summary


@settings(max_examples=10)
@given(x=st.integers(1, 7), y=st.integers(1, 7))
def test_a_cropped_grid_is_located(x, y):
    assert displaced_grid(saved(photo(), 75).gray[y:, x:]) == (8 - x, 8 - y)


def test_an_uncropped_picture_has_no_displaced_grid():
    assert displaced_grid(saved(photo(), 75).gray) is None


def test_strips_do_not_change_a_blocks_support(monkeypatch):
    page = saved(forgery(), 95)
    whole = block_support(page)[0]
    monkeypatch.setattr(blocks, "STRIP_PIXELS", 1)
    assert np.allclose(block_support(page)[0], whole)
