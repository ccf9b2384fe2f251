import struct

import numpy as np
import pytest

from tamperlens import Limits, Placement
from tamperlens.formats.pdf.jbig2 import places_symbols
from tests.formats.pictures import pages_of
from training.pdf.writer import FULL_PAGE, Pdf, scan, text

INK = scan()[..., 0] < 128
PAPER = np.full((200, 150, 3), 240, np.uint8)
BOTH = FULL_PAGE + FULL_PAGE.replace("Scan", "Ink")


def segment(number, type, content=b"", refers_to=()):
    return (
        struct.pack(">IBB", number, type, len(refers_to) << 5)
        + bytes([*refers_to, 1])
        + len(content).to_bytes(4)
        + content
    )


def jbig2(symbols):
    """A blank page of 600×800 pixels, with an empty text region or with none."""
    page = segment(0, 48, struct.pack(">IIIIBH", 600, 800, 0, 0, 0, 0))
    region = struct.pack(">IIIIBHI", 600, 800, 0, 0, 0, 0, 0) + b"\xff\xac"
    return page + (segment(1, 6, region) if symbols else b"")


@pytest.mark.parametrize("quarters", range(4))
@pytest.mark.parametrize("text_as", ["stencil", "masked colours"])
def test_a_layered_scan_gives_its_layers_and_is_drawn_as_fine_as_its_mask(tmp_path, text_as, quarters):
    pdf = Pdf()
    ink = pdf.stencil(INK)
    if text_as == "masked colours":
        ink = pdf.image(np.full((100, 75, 3), (0, 0, 90), np.uint8), f"/Mask {ink} 0 R")
    pdf.page(BOTH, f"/Rotate {90 * quarters}", Scan=pdf.image(PAPER), Ink=ink)
    [page] = pages_of(tmp_path, pdf.save())
    paper, mask = page.layers
    shown = np.rot90(INK, -quarters)
    assert (page.rendered, page.beneath, page.repeats_glyphs, page.dpi) == (False, None, False, 144)
    assert np.array_equal(page.gray < 128, shown)
    assert np.array_equal(mask.gray == 0, shown)
    assert (mask.transparent, paper.transparent, paper.jpeg.frame.width) == (True, False, 150)
    assert paper.placement == mask.placement == page.placement


def test_a_mask_over_part_of_the_page_is_placed_there(tmp_path):
    pdf = Pdf()
    pdf.page(FULL_PAGE + "q 300 0 0 200 0 200 cm /Ink Do Q", Scan=pdf.image(PAPER), Ink=pdf.stencil(INK[:400]))
    [page] = pages_of(tmp_path, pdf.save())
    assert page.layers[1].placement == Placement((600, 800), (0, 0, 600, 400))


def test_layers_past_the_limit_leave_the_page_unchecked(tmp_path):
    pdf = Pdf()
    pdf.page(BOTH, Scan=pdf.image(PAPER), Ink=pdf.stencil(INK))
    [page] = pages_of(tmp_path, pdf.save(), Limits(pixels=INK.size))
    assert not page.layers
    assert "layers were not examined" in page.unchecked


def test_text_typed_over_a_layered_scan_is_an_overlay(tmp_path):
    pdf = Pdf()
    pdf.page(BOTH + text("PAID", 200, 50), Scan=pdf.image(PAPER), Ink=pdf.stencil(INK))
    bare, drawn = pages_of(tmp_path, pdf.save())
    assert (len(bare.layers), drawn.rendered) == (2, True)
    assert np.array_equal(drawn.beneath, bare.rgb)


def test_a_scan_placed_at_a_slant_is_no_born_digital_page(tmp_path):
    pdf = Pdf()
    pdf.page("q 300 5 -5 400 0 0 cm /Scan Do Q", Scan=pdf.image(scan()))
    [page] = pages_of(tmp_path, pdf.save())
    assert (page.rendered, page.layers) == (False, ())


@pytest.mark.parametrize("symbols", [False, True])
@pytest.mark.parametrize("role", ["scan", "stencil", "mask"])
def test_only_jbig2_that_places_symbols_repeats_glyphs(tmp_path, role, symbols):
    pdf = Pdf()
    colour = "/ColorSpace/DeviceGray/BitsPerComponent 1" if role == "scan" else "/ImageMask true"
    coded = pdf.stream(jbig2(symbols), f"/Subtype/Image/Width 600/Height 800/Filter/JBIG2Decode{colour}")
    if role == "scan":
        pdf.page(FULL_PAGE, Scan=coded)
    else:
        pdf.page(
            BOTH, Scan=pdf.image(PAPER), Ink=coded if role == "stencil" else pdf.image(~PAPER, f"/Mask {coded} 0 R")
        )
    [page] = pages_of(tmp_path, pdf.save())
    assert (page.repeats_glyphs, len(page.layers)) == (symbols, 0 if role == "scan" else 2)


def test_a_text_region_is_found_behind_segments_that_refer_to_others():
    assert places_symbols(segment(0, 48, bytes(19)) + segment(1, 0, bytes(40), refers_to=[0]) + segment(2, 7))
    assert not places_symbols(segment(0, 48, bytes(19)) + segment(1, 38, segment(2, 7), refers_to=[0]))


@pytest.mark.parametrize(
    ("fields", "flag", "dynamic"), [(False, "/NeedsRendering true", True), (False, "", True), (True, "", False)]
)
def test_a_dynamic_xfa_form_is_marked_as_unchecked_and_a_static_one_is_not(tmp_path, fields, flag, dynamic):
    pdf = Pdf()
    listed = [pdf.field("Someone", (100, 135, 150, 20))] if fields else []
    pdf.page(text("Please wait..."), annotations=listed)
    form = f"/Fields[{''.join(f'{number} 0 R' for number in listed)}]/XFA {pdf.stream(b'<xdp/>')} 0 R"
    pdf.add(f"<</Type/Catalog/Pages 2 0 R/AcroForm<<{form}>>{flag}>>", 1)
    [page] = pages_of(tmp_path, pdf.save())
    assert ("XFA" in (page.unchecked or "")) == dynamic
