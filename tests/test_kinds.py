import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import data

from tamperlens import Page
from tamperlens.routing.kinds import kind_of
from tests.formats.pdfs import scan
from tests.formats.pictures import photo


def coloured(pixels):
    return np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels


@pytest.mark.parametrize("name", ["astronaut", "camera", "chelsea", "coffee", "grass", "rocket"])
def test_a_photograph_is_a_photo_in_colour_or_grey(name):
    assert kind_of(Page(coloured(getattr(data, name)()))) == "photo"


@pytest.mark.parametrize("quarters", range(4))
@pytest.mark.parametrize("pixels", [data.page(), scan()], ids=["real", "generated"])
def test_a_page_is_a_document_whichever_way_it_lies(pixels, quarters):
    assert kind_of(Page(np.rot90(coloured(pixels), quarters))) == "document"


def test_a_phone_shot_of_paper_is_a_document():
    table = (photo("gravel", (800, 800))[..., None] * (0.6, 0.4, 0.25)).astype(np.uint8)
    paper = cv2.resize(np.vstack([coloured(data.page())] * 3), (600, 800))
    corners = np.float32([[0, 0], [600, 0], [600, 800], [0, 800]])
    warp = cv2.getPerspectiveTransform(corners, np.float32([[190, 90], [640, 120], [700, 730], [110, 700]]))
    assert (
        kind_of(Page(cv2.warpPerspective(paper, warp, (800, 800), table, borderMode=cv2.BORDER_TRANSPARENT)))
        == "document"
    )


def test_a_blank_page_is_a_document():
    assert kind_of(Page(np.full((1100, 850, 3), 255, np.uint8))) == "document"


def test_a_page_drawn_from_a_pdf_is_a_document_whatever_it_shows():
    assert kind_of(Page(photo(), rendered=True)) == "document"


@settings(max_examples=25)
@given(st.integers(1, 40), st.integers(1, 40_000), st.booleans())
def test_any_shape_has_a_kind(short, long, lying):
    assert kind_of(Page(np.zeros((short, long, 3) if lying else (long, short, 3), np.uint8))) in ("photo", "document")
