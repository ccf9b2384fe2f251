import io
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.pdf_utils.writer import copy_into_new_writer

from tamperlens import Format, Limits, Unreadable, read
from tamperlens.formats import sheet
from tests.formats.pictures import encoded, pages_of, photo, written
from training.pdf.writer import FULL_PAGE, Pdf, scanned, text

FORMATS = ["jpeg", "progressive", "png", "tiff", "webp", "bmp", "gif", "avif", "heic", "jpeg2000", "pdf"]


@cache
def valid(format):
    small = photo(size=(150, 100))
    if format == "pdf":
        return scanned(FULL_PAGE + text("PAID"), rgb=small)
    if format == "heic":
        return (Path(__file__).parent / "quadrants.heic").read_bytes()
    if format == "tiff":
        return encoded(small, format, compression="tiff_lzw", save_all=True, append_images=[Image.fromarray(small)])
    return encoded(small, progressive=True) if format == "progressive" else encoded(small, format)


def zipped(name, content=b""):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return packed.getvalue()


def tiff(**options):
    tifffile.imwrite(packed := io.BytesIO(), np.zeros((8, 8), np.uint8), **options)
    return packed.getvalue()


def encrypted(password):
    writer = copy_into_new_writer(PdfFileReader(io.BytesIO(scanned())))
    writer.encrypt("owner", password)
    writer.write(packed := io.BytesIO())
    return packed.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Dear Sir or Madam", "not an image"),
        (b"BMW service history, 2019 to 2024", "not an image"),
        (b"<!DOCTYPE html><title>404</title>", "web page"),
        (b"\0\0\0\x14ftypisom\0\0\0\0mp41", "video"),
        (zipped("[Content_Types].xml"), "office"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "office"),
        (zipped("letter.pdf", b"%PDF-1.4"), "archive"),
        (b"II*\0\x10\0\0\0CR\x02\0", "RAW"),
        (b"FUJIFILMCCD-RAW ", "RAW"),
        (tiff(extratags=[(50706, "B", 4, (1, 4, 0, 0))]), "RAW"),
        (tiff(photometric="cfa"), "RAW"),
        (encoded(np.zeros((8, 8), np.uint8)).replace(b"\xff\xc0", b"\xff\xc5"), "hierarchical"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_a_picture_is_refused_by_name(tmp_path, content, cause):
    with pytest.raises(Unreadable, match=cause):
        pages_of(tmp_path, content)


def test_a_pdf_is_refused_only_if_it_needs_a_password_to_be_seen(tmp_path):
    assert len(pages_of(tmp_path, encrypted(""))) == 1
    with pytest.raises(Unreadable, match="password"):
        pages_of(tmp_path, encrypted("secret"))


@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
@pytest.mark.parametrize("format", [format for format in FORMATS if format != "jpeg2000"])
def test_a_file_that_is_cut_short_is_refused_as_such(tmp_path, format, share):
    with pytest.raises(Unreadable, match="cut short"):
        pages_of(tmp_path, valid(format)[: int(share * len(valid(format)))])


@pytest.mark.parametrize("format", FORMATS)
def test_too_many_pixels_are_refused(tmp_path, format):
    with pytest.raises(Unreadable, match="limit of 1,000 pixels"):
        pages_of(tmp_path, valid(format), Limits(pixels=1000))


@pytest.mark.parametrize("format", ["tiff", "pdf"])
def test_too_many_pages_are_refused_before_the_first(tmp_path, format):
    pdf = Pdf()
    pdf.page(""), pdf.page("")
    with pytest.raises(Unreadable, match="too many pages"):
        next(read(written(tmp_path, pdf.save() if format == "pdf" else valid(format)), Limits(pages=1)))


def test_a_jpeg_of_endless_scans_is_refused(tmp_path):
    content = valid("progressive")
    with pytest.raises(Unreadable, match="scans"):
        pages_of(tmp_path, content[:-2] + content[content.rindex(b"\xff\xda") : -2] * 600 + content[-2:])


def test_a_tiff_whose_pages_loop_ends(tmp_path):
    content = bytearray(tiff())
    end = 10 + 12 * content[8]
    content[end : end + 4] = content[4:8]
    assert len(pages_of(tmp_path, bytes(content))) == 1


@pytest.mark.parametrize("format", ["jpeg", "tiff", "heic", "pdf"])
def test_a_page_that_is_not_there_is_refused(tmp_path, format):
    with pytest.raises(Unreadable, match="no page 3"):
        sheet(written(tmp_path, valid(format)), 3)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(Unreadable, match="No such file"):
        next(read(tmp_path / "gone"))


def test_want_of_memory_is_not_blamed_on_the_file(tmp_path):
    greedy = Format("greedy", bool, lambda *_: np.empty(1 << 60, np.uint8))
    with pytest.raises(MemoryError):
        next(read(written(tmp_path, b"x"), formats=[greedy]))


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.integers(0, 700) | st.integers(-400, 1 << 16), st.binary(min_size=1, max_size=4)), max_size=4)
)
def test_a_damaged_file_gives_pages_or_a_refusal(tmp_path_factory, format, damage):
    content, folder = bytearray(valid(format)), tmp_path_factory.getbasetemp()
    for at, junk in damage:
        content[at % len(content) : at % len(content) + len(junk)] = junk
    try:
        pages = pages_of(folder, bytes(content), Limits(pixels=2_000_000))
    except Unreadable as refusal:
        assert str(folder) not in str(refusal)
        return
    for page in pages:
        assert (page.rgb.dtype, page.rgb.ndim, page.rgb.shape[2]) == (np.uint8, 3, 3)
        assert not page.jpeg or page.jpeg.coefficients.shape[2:] == page.jpeg.tables.shape[1:]
