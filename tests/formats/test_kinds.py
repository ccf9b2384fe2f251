from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont
from skimage import data

from tamperlens import Page
from tamperlens.routing import kinds, route
from tamperlens.routing.kinds import kind_of, other_kinds
from tests.formats.pictures import photo
from training.pdf.writer import scan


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


def with_lines(image, left, top, step, ink, lines):
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(step // 2)
    for row, line in enumerate(lines):
        pen.text((left, top + row * step), line, ink, font)
    return image


@pytest.mark.parametrize("desk", ["coffee", "chelsea", "rocket"])
def test_a_card_on_a_cluttered_desk_gets_the_analyzers_of_a_document(desk):
    card = Image.new("RGB", (640, 400), (215, 225, 235))
    card.paste(Image.fromarray(photo("astronaut", (160, 200))), (30, 110))
    with_lines(card, 220, 30, 70, "black", ["LIBRARY CARD", "SAMPLE", "ALEX", "12.08.1984", "No 5520417"])
    scene = Image.fromarray(photo(desk, (900, 1200)))
    scene.paste(card, (130, 420))
    page = Page(np.asarray(scene))
    assert "document" in (kind_of(page), *other_kinds(page))


@pytest.mark.parametrize("ground", [(0, 0, 0), (18, 22, 40), (70, 30, 120)])
def test_a_dark_app_is_surely_a_document(ground):
    screen = Image.new("RGB", (720, 1600), ground)
    ImageDraw.Draw(screen).rounded_rectangle((30, 220, 690, 620), 40, (40, 44, 60))
    with_lines(screen, 200, 340, 160, (90, 220, 150), ["+864.00"])
    page = Page(np.asarray(with_lines(screen, 60, 700, 70, "white", ["Order" + " " * 44 + "55430"] * 6)))
    assert (kind_of(page), other_kinds(page)) == ("document", [])


@pytest.mark.parametrize(
    ("log_odds", "options", "enrolled", "expected"),
    [
        (-4, {}, None, ("photo", None)),
        (0, {}, None, ("photo", ["document"])),
        (1.5, {}, None, ("document", ["photo"])),
        (4, {}, None, ("document", None)),
        (0, {"kind": "photo"}, None, ("photo", None)),
        (0, {}, "cards", ("document", None)),
    ],
)
def test_an_unsure_page_gets_both_kinds_unless_a_user_or_a_family_settles_it(
    monkeypatch, log_odds, options, enrolled, expected
):
    monkeypatch.setattr(kinds, "document_log_odds", lambda page: log_odds)
    families = SimpleNamespace(best=lambda page, any_kind: enrolled if page.kind == "document" else None)
    found = route(Page(photo()), [], families, **options)
    assert (found["kind"], found.get("also")) == expected


def test_a_blank_page_is_a_document():
    assert kind_of(Page(np.full((1100, 850, 3), 255, np.uint8))) == "document"


def test_a_page_drawn_from_a_pdf_is_a_document_whatever_it_shows():
    assert kind_of(Page(photo(), rendered=True)) == "document"


@settings(max_examples=25)
@given(st.integers(1, 40), st.integers(1, 40_000), st.booleans())
def test_any_shape_has_a_kind(short, long, lying):
    assert kind_of(Page(np.zeros((short, long, 3) if lying else (long, short, 3), np.uint8))) in ("photo", "document")
