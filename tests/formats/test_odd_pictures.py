"""Pictures that viewers show although they bend their format's rules."""

import struct

import imagecodecs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from tamperlens import Limits, Unreadable
from tamperlens.api.jpeg import Jpeg
from tamperlens.formats import sheet
from tamperlens.toolkit.metadata import metadata_of
from tests.formats.pictures import decoded, distance, encoded, oriented, pages_of, photo, quadrants
from training.pdf.writer import FULL_PAGE, Pdf, scan

CODINGS = [{}, {"progressive": True}, {"restart_marker_rows": 1}]


def from_feeder(content, height, line_count=True):
    """The JPEG of `photo()` with another height in its header, and the true one in a DNL marker."""
    content = content.replace(struct.pack(">BHH", 8, 200, 300), struct.pack(">BHH", 8, height, 300))
    return content[:-2] + b"\xff\xdc\0\4\0\xc8" * line_count + content[-2:]


def in_pdf(content, height=200):
    pdf = Pdf()
    entries = f"/Subtype/Image/Width 300/Height {height}/BitsPerComponent 8/ColorSpace/DeviceRGB/Filter/DCTDecode"
    pdf.page("q 300 0 0 200 0 200 cm /Scan Do Q", Scan=pdf.stream(content, entries))
    return pdf.save()


@pytest.mark.parametrize("height", [0, 65535, 3508])
@pytest.mark.parametrize("wrap", [bytes, in_pdf])
def test_a_feeders_jpeg_has_the_height_of_its_dnl_marker(tmp_path, height, wrap):
    content = encoded(photo())
    [page] = pages_of(tmp_path, wrap(from_feeder(content, height)))
    assert np.array_equal(page.rgb, decoded(content))
    assert np.array_equal(page.jpeg.coefficients, Jpeg(content).coefficients)
    assert distance(sheet(tmp_path / "exhibit", 1)[:200], page.rgb) < 2


@pytest.mark.parametrize(("height", "line_count", "stated"), [(0, False, 200), (65535, False, 200), (0, True, 0)])
def test_in_a_pdf_the_height_comes_from_whichever_knows_it(tmp_path, height, line_count, stated):
    content = encoded(photo())
    [page] = pages_of(tmp_path, in_pdf(from_feeder(content, height, line_count), stated))
    assert np.array_equal(page.rgb, decoded(content))


def test_a_jpeg_whose_height_nothing_gives_is_refused(tmp_path):
    with pytest.raises(Unreadable, match="no size"):
        pages_of(tmp_path, from_feeder(encoded(photo()), 0, line_count=False))


@pytest.mark.parametrize("options", CODINGS)
@pytest.mark.parametrize("wrap", [bytes, in_pdf])
@settings(max_examples=8, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.sampled_from([b"", b"SEFT", encoded(quadrants())]))
def test_a_whole_jpeg_is_read_with_any_trailer_in_place_of_its_end(tmp_path_factory, options, wrap, seed, start):
    content = encoded(photo(), **options)
    trailer = start + np.random.default_rng(seed).bytes(20 * seed)
    [page] = pages_of(tmp_path_factory.getbasetemp(), wrap(content[:-2] + trailer))
    assert np.array_equal(page.rgb, decoded(content))
    assert np.array_equal(page.jpeg.coefficients, Jpeg(content).coefficients)


@pytest.mark.parametrize("options", CODINGS)
def test_a_trailer_does_not_hide_that_a_jpeg_is_cut_short(tmp_path, options):
    with pytest.raises(Unreadable, match="cut short"):
        pages_of(tmp_path, encoded(photo(), **options)[:-900] + b"\0\0\xff\x3fSEFT")


def test_bytes_before_a_jpeg_in_a_pdf_are_skipped(tmp_path):
    [page] = pages_of(tmp_path, in_pdf(b"\r\n" + encoded(photo())))
    assert page.jpeg.data == encoded(photo())


@pytest.mark.parametrize("format", ["tiff", "png", "jpeg"])
def test_a_standard_fax_gets_square_pixels(tmp_path, format):
    [page] = pages_of(tmp_path, encoded(Image.fromarray(scan()[::2, :, 0] > 128), format, dpi=(204, 98)))
    assert (page.width, page.height, round(page.dpi), page.jpeg) == (600, round(400 * 204 / 98), 204, None)
    assert format == "jpeg" or set(np.unique(page.rgb)) == {0, 255}


def test_a_fax_that_lies_on_its_side_is_stretched_across(tmp_path):
    [page] = pages_of(tmp_path, oriented(scan()[:, ::2, 0], 6, "tiff", dpi=(200, 100)))
    assert page.gray.shape == (800, 600)


def test_a_fax_in_a_pdf_gets_square_pixels(tmp_path):
    pdf = Pdf()
    pdf.page(FULL_PAGE, Scan=pdf.stencil(scan()[::2, :, 0] < 128))
    [page] = pages_of(tmp_path, pdf.save())
    assert (page.width, page.height) == page.placement.size == (600, 800)


@pytest.mark.parametrize(("picture", "dpi"), [(scan()[..., 0], (204, 196)), (photo(), (300, 150))])
def test_a_fine_fax_and_a_colour_photo_are_not_stretched(tmp_path, picture, dpi):
    [page] = pages_of(tmp_path, encoded(picture, "tiff", dpi=dpi))
    assert page.gray.shape == picture.shape[:2]


@pytest.mark.parametrize("container", [False, True])
@pytest.mark.parametrize(
    "samples", [photo(), photo()[:64, :96], photo()[:131, :77, 0], photo().astype(np.uint16) * 257], ids=range(4)
)
def test_jpeg_xl_is_read_and_its_size_is_told_from_its_header(tmp_path, samples, container):
    content = imagecodecs.jpegxl_encode(samples, lossless=True, effort=1, usecontainer=container)
    height, width = samples.shape[:2]
    [page] = pages_of(tmp_path, content)
    assert np.array_equal(page.rgb[..., 0], photo()[:height, :width, 0])
    with pytest.raises(Unreadable, match=f"{width}×{height} is past the limit"):
        pages_of(tmp_path, content, Limits(pixels=1000))


def test_a_jpeg_packed_as_jpeg_xl_keeps_its_blocks(tmp_path):
    content = oriented(photo(), 6)
    [packed] = pages_of(tmp_path, imagecodecs.jpegxl_encode_jpeg(content))
    assert (packed.exhibit.format, packed.jpeg.data, packed.rgb.shape) == ("jpegxl", content, photo().shape)
    assert metadata_of(packed.exhibit).exif[0x0112] == 6
