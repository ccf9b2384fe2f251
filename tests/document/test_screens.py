from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tamperlens import Page
from tamperlens.toolkit.boxes import overlap, slices
from tamperlens_document import Document
from tamperlens_document.medium import is_screen
from tamperlens_document.screens.glyphs import glyphs_of
from tamperlens_document.screens.numbers import numbers_of
from training.document.screens.designs import RIGHT, Design, Fill, Style, Text, invented_design
from training.document.screens.edits import ScreenForger
from training.document.screens.examples import example_of
from training.document.screens.renderers import drawn_as_pdf, drawn_by_pillow
from training.document.synthetic import Typeface

alone = Document().using()
FONTS = [(Typeface(), Typeface())]


def statement(size=16, ground=(255, 255, 255), ink=(0, 0, 0)):
    rng, style, design = np.random.default_rng(0), Style(Typeface(), size, ink), Design(40 * size, 40 * size, ground)
    for row in range(16):
        y = size * (5 + 2 * row)
        design.texts.append(Text("Card payment, corner shop", 2 * size, y, style))
        design.texts += [Text(f"{rng.uniform(100, 999):.2f}", x * size, y, style, RIGHT) for x in (27, 36)]
    return design


def alarms(result):
    return [finding for finding in result.findings if not finding.note]


@pytest.mark.parametrize("colours", [{}, {"ground": (18, 18, 18), "ink": (235, 235, 235)}], ids=["light", "dark"])
def test_every_amount_is_found(colours):
    page = Page(drawn_by_pillow(statement(**colours)).rgb)
    assert sum(len(digits) == 5 for digits in numbers_of(page).members) >= 30


def test_a_glyphs_position_is_measured_to_a_fraction_of_a_pixel():
    rgb = drawn_by_pillow(statement(24)).rgb
    lowered = cv2.warpAffine(rgb, np.float32([[1, 0, 0], [0, 1, 0.3]]), rgb.shape[1::-1], borderValue=(255, 255, 255))
    before, after = (glyphs_of(Page(each)).measure("bottom") for each in (rgb, lowered))
    assert np.median(after) - np.median(before) == pytest.approx(0.3, abs=0.12)


@pytest.mark.parametrize("delivery", ["png", "jpeg", "jpeg twice", "messenger"])
@pytest.mark.parametrize("seed", range(4))
def test_honest_screens_are_known_as_such_and_raise_no_alarm(seed, delivery):
    rng = np.random.default_rng(seed)
    page = example_of(drawn_by_pillow(invented_design(rng, FONTS)), rng, FONTS, 0, delivery).page
    assert is_screen(page)
    assert alone.analyze(page).verdict == "no_traces"


@pytest.mark.parametrize("kind", ["retype", "overwrite", "prefix"])
@pytest.mark.parametrize("quality", [None, 90])
def test_digits_typed_on_a_picture_of_a_pdf_are_found(kind, quality):
    shot = drawn_as_pdf(statement(), "pdfium")
    forger = ScreenForger(shot, np.random.default_rng(1), off_shade=0)
    box = forger.make(kind, shot.numbers[11])
    result = alone.analyze(Page(forger.rgb).resaved(quality) if quality else Page(forger.rgb))
    assert [overlap(finding.box, box) > 0.5 for finding in alarms(result)] == [True]
    assert result.findings[0].summary.startswith("This number seems to have been changed: its")


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_screenshot_is_judged_as_it_is_read(turns):
    shot = drawn_as_pdf(statement(), "pdfium")
    forger = ScreenForger(shot, np.random.default_rng(1), off_shade=0)
    edited = np.zeros(shot.rgb.shape[:2], np.uint8)
    edited[slices(forger.make("retype", shot.numbers[11]))] = 1
    honest, forged = (Page(np.rot90(rgb[:-37], turns).copy()) for rgb in (shot.rgb, forger.rgb))
    box = cv2.boundingRect(np.rot90(edited[:-37], turns).copy())
    assert alone.analyze(honest).verdict == "no_traces"
    assert [overlap(finding.box, box) > 0.5 for finding in alarms(alone.analyze(forged))] == [True]


@pytest.mark.parametrize("quality", [None, 92])
def test_digits_erased_with_a_near_white_brush_are_found(quality):
    shot = drawn_by_pillow(statement(28))
    rgb, number = shot.rgb.copy(), shot.numbers[-1]
    patch = int(number.edges[3]), int(number.baseline) - 30, 55, 42
    rgb[slices(patch)] = 253
    result = alone.analyze(Page(rgb).resaved(quality) if quality else Page(rgb))
    assert any(finding.cue == "wrong-shade" and overlap(finding.box, patch) > 0.5 for finding in alarms(result))


def test_a_chip_behind_an_amount_is_no_patch():
    design = statement(28)
    design.fills.append(Fill((640, 112, 770, 150), (243, 243, 243), 8))
    assert alone.analyze(Page(drawn_by_pillow(design).rgb)).verdict == "no_traces"


def test_a_pale_highlight_is_no_patch():
    design = statement(28)
    design.fills.append(Fill((668, 118, 790, 142), (255, 255, 240)))
    assert alone.analyze(Page(drawn_by_pillow(design).rgb)).verdict == "no_traces"


def test_a_screen_without_a_number_is_not_cleared():
    design = statement()
    result = alone.analyze(Page(drawn_by_pillow(replace(design, texts=design.texts[::3])).rgb))
    assert result.score is None
    assert "no legible number" in result.findings[0].summary


def photographed(rgb, noise):
    """A sharp phone photograph: in perspective, unevenly lit, and with like letters very alike."""
    height, width = rgb.shape[:2]
    corners = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
    view = cv2.getPerspectiveTransform(corners, corners + np.float32([[45, 30], [-35, 32], [-25, -28], [20, -20]]))
    seen = cv2.GaussianBlur(cv2.warpPerspective(rgb, view, (width, height), borderValue=(90, 70, 50)), (0, 0), 0.9)
    light = np.linspace(0.9, 0.72, width)[:, None] * np.linspace(1, 0.9, height)[:, None, None]
    return (seen * light + np.random.default_rng(0).normal(0, noise, seen.shape)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("noise", [0, 2])
def test_a_phone_photo_of_paper_is_judged_as_paper(noise):
    rgb = photographed(drawn_by_pillow(statement(24)).rgb, noise)
    honest = Page(rgb).resaved(88)
    assert not is_screen(honest)
    assert alone.analyze(honest).verdict == "no_traces"
    rgb[440:470, 735:850] = np.median(rgb[440:470, 735:850], axis=(0, 1))
    cv2.putText(rgb, "4100.00", (740, 463), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (20, 20, 20), 2, cv2.LINE_AA)
    assert alone.analyze(Page(rgb).resaved(88)).verdict == "suspicious"


def test_a_scan_that_was_whitened_is_no_screen(receipts):
    assert not is_screen(Page(cv2.convertScaleAbs(receipts.page(0), alpha=1.25)))


@settings(max_examples=20)
@given(x=st.integers(0, 560), y=st.integers(0, 560), width=st.integers(64, 400), height=st.integers(64, 300))
def test_any_piece_of_a_screen_gets_a_result(x, y, width, height):
    result = alone.analyze(Page(drawn_by_pillow(statement()).rgb[slices((x, y, width, height))]))
    assert result.score is None or 0 <= result.score < 1
