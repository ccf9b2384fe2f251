from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from tamperlens import Page
from tamperlens.api.page import Placement
from tamperlens.toolkit.boxes import grown, overlap, slices
from tamperlens_document import Document
from training.document.synthetic import Family

alone = Document().using()


@pytest.fixture(scope="module")
def scan():
    return Family("invoice", issuer=1, quality=0).scan(0)


def text_of(rgb):
    return cv2.cvtColor((rgb[..., 1] > 150) * np.uint8(255), cv2.COLOR_GRAY2RGB)


def layered(rgb, text, **facts):
    """As a copier stores a page: a coarse JPEG of the paper, and a one-bit mask of the text."""
    whole = Placement(rgb.shape[1::-1], (0, 0, *rgb.shape[1::-1]))
    paper = Page(cv2.dilate(rgb, np.ones((9, 9), np.uint8))[::2, ::2]).resaved(50)
    composite = np.minimum(cv2.resize(paper.rgb, whole.size), np.maximum(text, 40))
    return Page(
        composite, layers=[replace(paper, placement=whole), Page(text, placement=whole, transparent=True)], **facts
    )


def symbol_coded(text):
    """Like glyphs are replaced by one of them, as lossy JBIG2 does."""
    coded, symbols = text.copy(), {}
    for box in cv2.connectedComponentsWithStats(255 - text[..., 0])[2][1:, :4].tolist():
        glyph, known = text[slices(box)], symbols.setdefault(tuple(box[2:]), [])
        known.append(next((symbol for symbol in known if np.mean(symbol != glyph) < 0.18), glyph))
        coded[slices(box)] = known[-1]
    return coded


def test_an_honest_layered_scan_is_cleared(scan):
    assert alone.analyze(layered(scan.rgb, text_of(scan.rgb))).verdict == "no_traces"


def test_the_glyphs_that_symbol_coding_repeats_raise_no_alarm(scan):
    coded = symbol_coded(text_of(scan.rgb))
    assert np.mean(coded != text_of(scan.rgb)) > 0
    assert alone.analyze(layered(scan.rgb, coded, repeats_glyphs=True)).verdict == "no_traces"
    assert alone.analyze(Page(coded, repeats_glyphs=True)).verdict == "no_traces"


def test_an_amount_typed_into_the_text_mask_is_found(scan):
    box = grown([box for box in scan.boxes["word"] if box[0] > 980 and box[1] > 600][2], 3, scan.rgb.shape)
    image = Image.fromarray(scan.rgb)
    ImageDraw.Draw(image).rectangle((*box[:2], box[0] + box[2], box[1] + box[3]), "white")
    ImageDraw.Draw(image).text((box[0], box[1] - 4), "8400.00", "black", ImageFont.load_default(25))
    result = alone.analyze(layered(scan.rgb, text_of(np.asarray(image))))
    assert result.verdict == "suspicious"
    assert overlap(result.findings[0].box, box) > 0.5
