import numpy as np
import pytest

from tamperlens import Placement, read
from tamperlens.formats import sheet
from tests.formats.pictures import decoded, distance, encoded, pages_of, photo, written
from training.pdf.writer import FULL_PAGE, Pdf, scan, scanned, text


def test_a_scan_is_given_exactly_as_it_is_stored(tmp_path):
    [page] = pages_of(tmp_path, scanned())
    assert page.jpeg.data == encoded(scan(), quality=90)
    assert np.array_equal(page.rgb, decoded(page.jpeg.data))
    assert (page.placement, page.dpi, page.rendered) == (Placement((600, 800), (0, 0, 600, 800)), 144, False)


def test_a_lossless_scan_keeps_every_pixel(tmp_path):
    pdf = Pdf()
    pdf.page(FULL_PAGE, Scan=pdf.image(photo(), jpeg=False))
    [page] = pages_of(tmp_path, pdf.save())
    assert np.array_equal(page.rgb, photo())


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize(
    "matrix",
    ["240 0 0 160 30 50", "-240 0 0 160 270 50", "0 240 -160 0 200 50", "0 -240 -160 0 200 290", "360 0 0 240 -40 9"],
)
def test_a_picture_lies_where_the_page_shows_it(tmp_path, rotation, matrix):
    content = scanned(f"q {matrix} cm /Scan Do Q", f"/Rotate {rotation}/CropBox[10 20 290 390]", photo())
    [page] = pages_of(tmp_path, content)
    seen = sheet(tmp_path / "exhibit", 1)
    x, y, _, _ = page.placement.box
    assert seen.shape[1::-1] == page.placement.size
    assert np.allclose(page.placement.box[2:], (page.width, page.height), atol=1)
    assert distance(page.rgb[:150, :150], seen[y : y + 150, x : x + 150]) < 12  # half a pixel's slip in drawing
    assert page.jpeg.coefficients.shape[:2] == tuple(np.subtract(page.rgb.shape[:2], page.jpeg.origin[::-1]) // 8)


def test_a_form_moves_and_a_clip_crops_the_picture_in_it(tmp_path):
    pdf = Pdf()
    resources = f"/Resources<</XObject<</Scan {pdf.image(photo(), jpeg=False)} 0 R>>>>"
    form = pdf.stream(
        b"300 0 0 200 0 0 cm /Scan Do", f"/Subtype/Form/BBox[0 0 300 200]/Matrix[1 0 0 1 0 50]{resources}"
    )
    pdf.page("100 0 200 400 re W n 1 0 0 1 0 100 cm /Form Do", Form=form)
    [page] = pages_of(tmp_path, pdf.save())
    assert page.placement == Placement((300, 400), (100, 50, 200, 200))
    assert np.array_equal(page.rgb, photo()[:, 100:])


def test_what_a_mask_hides_of_a_jpeg_is_white(tmp_path):
    pdf, shown = Pdf(), np.ones((200, 300), bool)
    shown[:, :15] = False
    pdf.page(FULL_PAGE, Scan=pdf.image(photo(), f"/Mask {pdf.stencil(shown)} 0 R"))
    [page] = pages_of(tmp_path, pdf.save())
    assert page.transparent
    assert page.rgb[:, :15].min() == 255
    assert distance(page.rgb[:, 15:], photo()[:, 15:]) < 5


def test_a_jpeg_that_the_pdf_inverts_is_given_as_it_is_seen(tmp_path):
    pdf = Pdf()
    pdf.page(FULL_PAGE, Scan=pdf.image(~scan(), "/Decode[1 0 1 0 1 0]"))
    [page] = pages_of(tmp_path, pdf.save())
    assert distance(page.rgb, scan()) < 2
    assert page.jpeg is None


@pytest.mark.parametrize("content", [FULL_PAGE + text("Total", mode=3), text("Total") + FULL_PAGE])
def test_ocr_text_that_nobody_sees_adds_no_part(tmp_path, content):
    assert [page.rendered for page in pages_of(tmp_path, scanned(content))] == [False]


def test_text_over_a_scan_is_drawn_as_a_second_part(tmp_path):
    stored, drawn = pages_of(tmp_path, scanned(FULL_PAGE + text("PAID", 200, 50)))
    assert (stored.part, stored.rendered, drawn.part, drawn.rendered) == (0, False, 1, True)
    assert stored.placement == drawn.placement
    ys, xs, _ = np.nonzero(drawn.rgb != drawn.beneath)
    assert 400 <= xs.min() < xs.max() < 480
    assert 670 <= ys.min() < ys.max() < 705


def test_a_filled_form_field_over_a_scan_is_drawn(tmp_path):
    pdf = Pdf()
    field = pdf.field("Someone", (100, 135, 150, 20))
    pdf.page(FULL_PAGE, annotations=[field], Scan=pdf.image(scan()))
    assert [page.rendered for page in pages_of(tmp_path, pdf.save())] == [False, True]


def test_a_scan_in_strips_is_joined(tmp_path):
    pdf = Pdf()
    strips = {f"S{row}": pdf.image(scan()[row * 100 : row * 100 + 100], jpeg=False) for row in range(8)}
    pdf.page("".join(f"q 300 0 0 50 0 {350 - 50 * row} cm /S{row} Do Q " for row in range(8)), **strips)
    [page] = pages_of(tmp_path, pdf.save())
    assert np.array_equal(page.rgb, scan())


def test_a_born_digital_page_is_drawn_and_its_photograph_follows_but_not_its_logo(tmp_path):
    pdf = Pdf()
    logo = pdf.image(np.full((200, 200, 3), (200, 0, 0), np.uint8))
    content = text("Claim") + "q 108 0 0 72 36 40 cm /Photo Do Q q 50 0 0 50 200 300 cm /Logo Do Q"
    pdf.page(content, Photo=pdf.image(photo()), Logo=logo)
    drawn, picture = pages_of(tmp_path, pdf.save())
    assert (drawn.part, drawn.rendered, picture.part, picture.rendered) == (0, True, 1, False)
    assert picture.placement == Placement(drawn.placement.size, (100, 800, 300, 200))
    assert np.array_equal(picture.rgb, decoded(picture.jpeg.data))
    assert np.array_equal(drawn.rgb, sheet(tmp_path / "exhibit", 1))


def test_every_page_gives_a_part_even_an_empty_one(tmp_path):
    pdf = Pdf()
    for _ in range(9):
        pdf.page("")
    assert [(page.number, page.part) for page in pages_of(tmp_path, pdf.save())] == [(n, 0) for n in range(1, 10)]


def test_a_sheet_can_be_drawn_while_another_file_is_being_read(tmp_path):
    path = written(tmp_path, scanned(FULL_PAGE + text("PAID")))
    for page in read(path):
        assert sheet(path, 1).shape == page.rgb.shape


def test_a_vast_page_is_drawn_small(tmp_path):
    [page] = pages_of(tmp_path, scanned(text("Plan")).replace(b"[0 0 300 400]", b"[0 0 9999 9999]"))
    assert page.rgb.shape == (4000, 4000, 3)
