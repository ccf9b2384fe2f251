import io
import struct

import numpy as np
import pytest
from PIL import Image, ImageDraw
from PIL.ExifTags import IFD, Base
from reportlab.pdfgen.canvas import Canvas

import tamperlens
from harness.pictures import run
from tamperlens import Jpeg
from tamperlens.testing import sample_page
from tamperlens.toolkit.origin import origin_of
from training.resaving import PDF_WAYS, PHOTO_WAYS, written

PHOTO = Image.fromarray(sample_page("photo").rgb)


@pytest.fixture
def origin(tmp_path):
    def of(data, kind="photo"):
        (tmp_path / "file").write_bytes(data)
        (page,) = tamperlens.read(tmp_path / "file")
        page.kind = kind
        return origin_of(page.exhibit, [page.summary()])

    return of


def camera_file(size=PHOTO.size, maker_note=True, **tags):
    """EXIF first, and one segment for each kind of table, as a camera's own encoder writes."""
    exif = Image.Exif()
    exif.update({Base.Make: "Sample", Base.Model: "One", **{Base[name]: value for name, value in tags.items()}})
    capture = {Base.ExposureTime: 0.01, Base.ExifImageWidth: size[0], Base.ExifImageHeight: size[1]}
    capture |= {Base.DateTimeOriginal: "2026:05:01 10:00:00"} | ({Base.MakerNote: bytes(40)} if maker_note else {})
    exif.get_ifd(IFD.Exif).update(capture)
    data = written(PHOTO.save, "JPEG", quality=95, exif=exif)
    *segments, scan, _ = Jpeg(data).segments
    joined = {m: b"".join(data[s.start : s.end] for s in segments if s.marker == m) for m in (0xE1, 0xDB, 0xC0, 0xC4)}
    header = b"".join(struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body for marker, body in joined.items())
    return data[:2] + header + data[scan.start - 4 :]


def statement(producer=None):
    canvas = Canvas(buffer := io.BytesIO())
    canvas.drawString(72, 720, "Closing balance 1,250.00")
    if producer:
        canvas.setProducer(producer)
    canvas.save()
    return buffer.getvalue()


def test_a_cameras_file_is_its_own_until_anything_contradicts_that(origin):
    assert origin(camera_file()) == "camera"
    assert origin(camera_file(size=(4000, 3000))) == "resaved"
    assert origin(camera_file(Software="GIMP 2.10")) == "resaved"
    assert origin(camera_file(DateTime="2026:06:01 10:00:00")) == "resaved"
    assert origin(camera_file(maker_note=False)) == "unknown"


@pytest.mark.parametrize("way", PHOTO_WAYS)
def test_copied_metadata_do_not_make_a_cameras_file(origin, way):
    assert origin(PHOTO_WAYS[way](camera_file())) == "resaved"


@pytest.mark.parametrize("way", PDF_WAYS)
def test_a_pdf_that_another_library_wrote_again_is_resaved_whatever_its_producer(origin, way):
    assert origin(statement("Example Bank")) == "issuer"
    assert origin(PDF_WAYS[way](statement("Example Bank"))) == "resaved"


def test_a_pdf_that_is_not_laid_out_as_its_producer_writes_is_resaved(origin):
    assert (origin(statement()), origin(statement("Skia/PDF m140"))) == ("issuer", "resaved")


def test_a_picture_with_no_camera_facts_is_told_by_its_size_and_format(origin):
    def saved(size, *how, **options):
        return written(PHOTO.resize(size).save, *how, **options)

    assert origin(saved((1536, 1024), "PNG", compress_level=1)) == origin(saved((1344, 768), "JPEG")) == "generator"
    assert origin(saved((1536, 1024), "JPEG")) == "resaved"
    assert origin(saved((1170, 2532), "JPEG"), "document") == "screenshot"
    assert origin(saved((1240, 1754), "JPEG", dpi=(150, 150)), "document") == "scanner"
    assert origin(saved((1240, 1300), "JPEG", dpi=(150, 150)), "document") == "resaved"


def test_a_drawn_page_is_a_screenshot_and_a_grainy_one_is_not(origin):
    drawn = Image.new("L", (700, 500), 255)
    ImageDraw.Draw(drawn).text((30, 30), "Closing balance 1,250.00", font_size=28)
    grainy = Image.fromarray(np.asarray(drawn) // 2 + np.random.default_rng(0).integers(0, 9, (500, 700), np.uint8))
    assert [origin(written(image.save, "PNG"), "document") for image in (drawn, grainy)] == ["screenshot", "unknown"]


def test_a_rule_can_ask_for_originals(tmp_path):
    (tmp_path / "rules.toml").write_text(
        '[[rule]]\nname = "Originals"\nwhen = { type = "photo", origin = ["resaved", "unknown"] }\nthen = "ask"\n'
    )
    run("rules", "apply", tmp_path / "rules.toml")
    for name, data in {"own.jpg": camera_file(), "sent.jpg": written(PHOTO.save, "JPEG")}.items():
        (tmp_path / name).write_bytes(data)
    records = tamperlens.scan([tmp_path / "own.jpg", tmp_path / "sent.jpg"], kind="photo", jobs=1)
    assert [record.rules for record in records] == [[], ["Originals"]]
