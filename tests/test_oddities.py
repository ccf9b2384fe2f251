"""Honest but odd files, and one forgery lying in every way, through the whole product and its real analyzers."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from skimage import data

import tamperlens
from tests.formats.pictures import encoded, oriented, photo
from training.document.synthetic import Family
from training.pdf.writer import FULL_PAGE, Pdf, scanned, text

COPIED = (40, 300, 128, 128)


def scanner(rgb):
    """Paper that is not quite white, and a sensor's noise."""
    return np.random.default_rng(0).normal(rgb * 0.94 + 6, 2).clip(0, 255).astype(np.uint8)


def blank():
    return np.full((1100, 850, 3), 255, np.uint8)


def symbols():
    image, font = Image.fromarray(blank()), ImageFont.load_default(26)
    for y in range(40, 1050, 36):
        ImageDraw.Draw(image).text((40, y), "# 8 @ " * 11, "black", font)
    return np.asarray(image)


def barcode():
    page = blank()[:400]
    page[80:320, 65:785] = np.random.default_rng(1).choice([0, 255], 180).repeat(4)[:, None]
    return page


def cut_out():
    y, x = np.indices(data.chelsea().shape[:2])
    return np.dstack([data.chelsea(), np.uint8(np.hypot(x - 225, y - 150) < 130) * 255])


def born_digital():
    pdf = Pdf()
    lines = "".join(text("Chairs and tables 120.00", 30, y) for y in range(220, 380, 20))
    pdf.page(lines + "q 225 0 0 150 30 30 cm /Photo Do Q", Photo=pdf.image(data.chelsea()))
    return pdf.save()


def filled_in():
    pdf = Pdf()
    pdf.page(
        FULL_PAGE, annotations=[pdf.field("Someone", (150, 8, 100, 18))], Scan=pdf.image(Family("receipt").page(0))
    )
    return pdf.save()


def cat(**options):
    return encoded(data.chelsea(), quality=90, **options)


JUDGED = {
    "guilloche.jpg": lambda: encoded(Family("id-card").page(0), quality=90),
    "orientation 9.jpg": lambda: oriented(data.chelsea(), 9, quality=90),
    "bad profile.jpg": lambda: cat(icc_profile=b"no profile"),
    "latin-1 comment.jpg": lambda: cat(comment="Gemälde, été".encode("latin-1")),
    "فاتورة 請求書 счёт.jpg": cat,
    "a jpeg.PNG": cat,
    "no extension": cat,
    "inks.jpg": lambda: encoded(Image.fromarray(data.chelsea()).convert("CMYK"), quality=90),
    "palette.gif": lambda: encoded(data.chelsea(), "gif"),
    "fax.tif": lambda: encoded(Image.fromarray(Family("receipt").page(0)[..., 1] > 150), "tiff", compression="group4"),
    "born digital.pdf": born_digital,
    "filled in.pdf": filled_in,
}
NO_NUMBERS = {
    "symbols.png": lambda: encoded(symbols(), "png"),
    "symbols.jpg": lambda: encoded(symbols(), quality=90),
    "noisy symbols.jpg": lambda: encoded(scanner(symbols()), quality=90),
}
EMPTY = {
    "blank.png": lambda: encoded(blank(), "png"),
    "scanned blank.jpg": lambda: encoded(scanner(blank())),
    "black.jpg": lambda: encoded(~blank()),
    "blank.pdf": lambda: scanned(""),
    "barcode.png": lambda: encoded(barcode(), "png"),
    "scanned barcode.jpg": lambda: encoded(scanner(barcode())),
}
TOO_SMALL = {
    "pixel.png": lambda: encoded(photo(size=(1, 1)), "png"),
    "icon.png": lambda: encoded(photo(size=(16, 16)), "png"),
    "icon.jpg": lambda: encoded(photo(size=(16, 16))),
    "strip.jpg": lambda: encoded(photo(size=(8000, 12))),
    "upright strip.png": lambda: encoded(symbols()[:, 40:60].repeat(4, 0), "png"),
}


def screened(tmp_path_factory, files):
    folder = tmp_path_factory.mktemp("files")
    for name, content in files.items():
        (folder / name).write_bytes(content)
    records = tamperlens.scan(folder, jobs=1, home=tmp_path_factory.mktemp("home"))
    return {Path(record.file).name: record for record in records}


@pytest.fixture(scope="module")
def oddities(tmp_path_factory):
    return screened(
        tmp_path_factory, {name: make() for name, make in (JUDGED | NO_NUMBERS | EMPTY | TOO_SMALL).items()}
    )


@pytest.mark.parametrize("name", JUDGED)
def test_an_honest_oddity_is_judged_and_raises_no_alarm(oddities, name):
    assert (oddities[name].failures, oddities[name].evidence, oddities[name].verdict) == ([], [], "no_traces")


def test_the_rim_of_a_cut_out_is_neither_accused_nor_cleared(tmp_path_factory):
    (record,) = screened(tmp_path_factory, {"transparent.png": encoded(cut_out(), "png")}).values()
    assert (record.failures, record.evidence, record.verdict) == ([], [], "inconclusive")
    assert "transparent parts" in record.unchecked[0]


@pytest.mark.parametrize("name", NO_NUMBERS)
def test_drawn_text_without_a_number_is_neither_accused_nor_cleared(oddities, name):
    record = oddities[name]
    assert (record.failures, record.evidence, record.verdict) == ([], [], "inconclusive")
    assert "shows no legible number" in record.unchecked[0]
    assert "recapture" not in [finding.cue for result in record.results for finding in result.findings]


@pytest.mark.parametrize("name", EMPTY)
def test_a_page_without_writing_raises_no_alarm(oddities, name):
    assert (oddities[name].failures, oddities[name].evidence) == ([], [])
    assert oddities[name].verdict in ("no_traces", "inconclusive")


@pytest.mark.parametrize("name", TOO_SMALL)
def test_an_icon_or_a_strip_is_inconclusive(oddities, name):
    assert (oddities[name].failures, oddities[name].verdict) == ([], "inconclusive")


def forged():
    rgb, (x, y, width, height) = data.astronaut().copy(), COPIED
    rgb[y : y + height, x : x + width] = rgb[60 : 60 + height, 165 : 165 + width]
    return rgb


def overlap(box, other):
    corners = np.array([[x, y, x + width, y + height] for x, y, width, height in (box, other)])
    shared = np.prod((corners[:, 2:].min(axis=0) - corners[:, :2].max(axis=0)).clip(0))
    return shared / (box[2] * box[3] + other[2] * other[3] - shared)


@pytest.mark.parametrize("format", ["png", "jpeg"])
def test_a_forgery_gets_the_same_verdict_and_boxes_in_all_eight_orientations(tmp_path_factory, format):
    """Each JPEG is compressed afresh as it lies, so its pixels differ a little from the others'."""
    files = {str(turn): oriented(forged(), turn, format, quality=92) for turn in range(1, 9)}
    records = screened(tmp_path_factory, files).values()
    assert [record.verdict for record in records] == ["suspicious"] * 8
    boxes = [[box for each in record.evidence for box in (each.box, each.other_box) if box] for record in records]
    assert all(max(overlap(box, COPIED) for box in found) > 0.8 for found in boxes)
    assert format == "jpeg" or boxes == [boxes[0]] * 8


def test_a_forged_photograph_in_a_turned_pdf_is_found_where_the_page_shows_it(tmp_path_factory):
    content = scanned(text("Claim") + "q 128 0 0 128 100 50 cm /Scan Do Q", "/Rotate 90", forged())
    [record] = screened(tmp_path_factory, {"claim.pdf": content}).values()
    x, y, width, height = np.divide(COPIED, 4)
    shown = np.multiply((50 + 128 - y - height, 100 + x, height, width), 200 / 72)
    assert max(overlap(finding.box, shown) for finding in record.evidence if finding.box) > 0.5
