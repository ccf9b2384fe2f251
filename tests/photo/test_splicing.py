import hashlib
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from tamperlens import Model, Page, WrongCall
from tamperlens.toolkit.evidence import Evidence
from tamperlens.toolkit.vision.generated import TEXTURE
from tamperlens_photo.splicing import networks, scoring, weights
from tamperlens_photo.splicing.analyzer import Splicing
from tamperlens_photo.splicing.cues.localiser import localise
from tests.photo.scenes import REGION, overlap, pasted, photo, saved

BLANK = Page(np.zeros((100, 200, 3), np.uint8))


def analyze(page, model=None):
    return Splicing().using(model).analyze(page)


def cue(score, columns=slice(0, 50)):
    marks = np.zeros((100, 200), np.float32)
    marks[:30, columns] = 1
    return [Evidence("test", f"Seen from {columns.start}.", score, (columns.start, 0, 50, 30), map=marks)]


def test_a_splice_is_suspicious_with_a_map_and_a_reason():
    result = analyze(saved(pasted(saved(photo(), 75).rgb, photo("chelsea")), 92))
    assert result.verdict == "suspicious"
    assert overlap(result.map) > 0.75
    assert not result.findings[0].note and result.findings[0].box


def test_a_copy_is_marked_at_both_ends():
    rgb = photo("astronaut").copy()
    rgb[REGION] = rgb[190:300, 31:161]
    result = analyze(saved(rgb, 90))
    assert result.verdict == "suspicious"
    assert result.map[175, 265] >= 0.5 and result.map[245, 96] >= 0.5


def test_the_localiser_finds_a_cut_out_that_has_no_compression_history():
    inside = cv2.ellipse(np.zeros((320, 480), np.uint8), (130, 200), (80, 60), 20, 0, 360, 1, -1) > 0
    evidence = localise(saved(np.where(inside[..., None], photo("chelsea"), photo("rocket")), 85))[0]
    assert evidence.score > 0.5
    assert overlap(evidence.map, inside) > 0.7


@pytest.mark.parametrize("name", ["coffee", "chelsea", "astronaut", "rocket"])
@pytest.mark.parametrize(
    "handle",
    [
        lambda rgb: saved(rgb, 90, 70),
        lambda rgb: saved(saved(rgb, 85).rgb[11:, 21:]),
        lambda rgb: saved(cv2.resize(saved(rgb, 92).rgb, None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA), 70),
        lambda rgb: Page(np.pad(saved(rgb, 85).rgb, ((45, 30), (12, 12), (0, 0)), constant_values=245)),
    ],
    ids=["saved again", "cropped", "messenger", "screenshot"],
)
def test_honest_handling_raises_no_alarm(name, handle):
    assert analyze(handle(photo(name))).verdict == "no_traces"


@pytest.mark.parametrize(
    "gray",
    [
        np.zeros((200, 300)),
        np.full((200, 300), 128),
        np.tile(np.linspace(0, 255, 300), (200, 1)),
        np.indices((200, 300)).sum(0) % 2 * 255,
        (np.indices((200, 300)) // 20).sum(0) % 2 * 200,
        np.random.default_rng(0).integers(0, 256, (200, 300)),
    ],
    ids=["black", "grey", "gradient", "fine chequers", "chequers", "noise"],
)
@pytest.mark.parametrize("qualities", [(), (80,)])
def test_blank_and_repetitive_pictures_raise_no_alarm(gray, qualities):
    assert analyze(saved(np.dstack([gray.astype(np.uint8)] * 3), *qualities)).verdict == "no_traces"


def test_a_dithered_photo_is_not_cleared_unless_it_is_a_picture_on_a_page():
    dithered = np.dstack([np.asarray(Image.fromarray(photo()).convert("1").convert("L"))] * 3)
    [sentence] = analyze(Page(dithered)).unchecked
    assert "too few shades" in sentence and "Ask the sender for" in sentence
    assert not analyze(Page(dithered, part=1)).unchecked


def test_the_edge_of_a_cut_out_raises_no_alarm_and_is_named_as_unchecked():
    rgb = photo().copy()
    rgb[cv2.circle(np.zeros(rgb.shape[:2], np.uint8), (240, 160), 110, 1, -1) == 0] = 255
    result = analyze(Page(rgb, transparent=True))
    assert result.score < 0.5 and "transparent" in result.unchecked[0]


def test_one_transparent_corner_does_not_switch_the_localiser_off():
    rgb = pasted(photo(), photo("chelsea"))
    assert localise(Page(rgb.copy(), transparent=True))[0].score == pytest.approx(localise(Page(rgb))[0].score, abs=0.1)


@pytest.mark.parametrize("shape", [(64, 64), (95, 400), (100, 2600)])
def test_icons_and_strips_get_no_score_and_a_reason(shape):
    result = analyze(Page(np.zeros((*shape, 3), np.uint8)))
    assert result.score is None
    assert "too small or too narrow" in result.findings[0].summary


@settings(max_examples=12)
@given(height=st.integers(96, 320), width=st.integers(96, 480))
def test_boxes_lie_on_a_picture_of_any_size(height, width):
    result = analyze(saved(pasted(saved(photo(), 70).rgb, photo("chelsea"))[-height:, -width:], 90))
    assert 0 <= result.score <= 1 and result.map.shape == (height, width)
    for x, y, wide, high in (finding.box for finding in result.findings if finding.box):
        assert 0 <= x < x + wide <= width and 0 <= y < y + high <= height


def test_tiles_join_into_the_answer_for_the_whole(monkeypatch):
    rgb = pasted(photo(), photo("chelsea"))[:317, :475]
    whole = networks.logits(weights.LOCALISER, rgb, 4)
    monkeypatch.setattr(networks, "TILE", 256)
    tiled = networks.logits(weights.LOCALISER, rgb, 4)
    assert tiled.shape == whole.shape == (2, 80, 119)
    assert np.corrcoef(tiled.ravel(), whole.ravel())[0, 1] > 0.95


def test_two_weak_cues_together_are_suspicious_and_both_are_shown():
    result = scoring.fuse(BLANK, {"a": cue(0.4), "b": cue(0.45, slice(150, 200))}, 1)
    assert result.verdict == "suspicious"
    assert result.findings[0].summary == "Seen from 150." and "too weak alone" in result.findings[1].summary
    assert result.map[10, 10] >= 0.5 and result.map[10, 190] >= 0.5 and set(result.views) == {"a", "b"}


def test_faint_traces_are_only_a_note_and_fainter_ones_are_not_marked():
    faint, fainter = (scoring.fuse(BLANK, {"a": cue(score)}, 1) for score in (0.3, 0.01))
    assert [(finding.note, finding.box) for finding in faint.findings] == [(True, (0, 0, 50, 30))]
    assert "top left" in faint.findings[0].summary
    assert not fainter.findings and not fainter.map.any()


@given(scores=st.lists(st.floats(0, 1), min_size=1, max_size=4), threshold=st.floats(0.01, 100))
def test_the_map_reaches_128_exactly_when_the_page_is_flagged(scores, threshold):
    result = scoring.fuse(BLANK, {str(index): cue(score) for index, score in enumerate(scores)}, threshold)
    assert (round(255 * result.map.max()) >= 128) == (result.verdict == "suspicious")


def test_a_cue_that_cannot_work_says_so():
    notes = {finding.cue for finding in analyze(saved(photo(), 80)).findings if finding.note}
    assert {"double-quantisation", "demosaicing"} <= notes


@given(scores=st.lists(st.floats(0, 1), min_size=1, max_size=4))
def test_the_score_is_never_below_that_of_a_cue(scores):
    result = scoring.fuse(BLANK, {str(index): cue(score) for index, score in enumerate(scores)}, 1)
    assert max(scores) - 1e-6 <= result.score <= 1


@pytest.fixture
def graded(monkeypatch):
    """Pages whose only cue scores their grey level."""
    monkeypatch.setattr(scoring, "CUES", {"level": lambda page: cue(page.rgb[0, 0, 0] / 100)})
    return [Page(np.full((100, 200, 3), level, np.uint8)) for level in range(1, 100)]


@pytest.mark.parametrize(("rate", "flagged"), [(0.01, 0), (0.05, 4), (0.6, 59)])
def test_calibration_leaves_room_for_a_new_page_to_rank_highest(graded, rate, flagged):
    model = Model.from_bytes(Splicing().using().calibrate(graded, rate).to_bytes())
    assert sum(analyze(page, model).verdict == "suspicious" for page in graded) == flagged


def test_calibration_refuses_too_few_pictures_and_says_how_many_it_needs(graded):
    with pytest.raises(WrongCall, match="at least 99 unedited pictures"):
        Splicing().using().calibrate(graded[:50], 0.01)


@pytest.mark.parametrize("network", [weights.LOCALISER, weights.GENERATIVE, weights.REDRAWN, TEXTURE])
def test_each_network_has_a_card_that_names_its_hash(network):
    assert hashlib.sha256(network.read_bytes()).hexdigest() in network.with_suffix(".md").read_text()


def test_a_photographed_screen_is_noted_and_does_not_move_the_score(monkeypatch):
    page = saved(photo(), 85)
    plain = analyze(page)
    monkeypatch.setattr("tamperlens.toolkit.recapture.recapture", lambda page: [Evidence("recapture", "A screen.")])
    noted = analyze(page)
    assert (noted.findings[-1].cue, noted.findings[-1].note, noted.score) == ("recapture", True, plain.score)


def test_listing_the_analyzer_loads_no_heavy_library():
    code = "import sys, tamperlens_photo; print({'cv2', 'numba', 'onnxruntime', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
