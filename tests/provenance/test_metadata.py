import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from PIL.ExifTags import GPS, IFD, Base
from PIL.PngImagePlugin import PngInfo

from tests.formats.pictures import encoded, photo, written
from training.photo.retouching import reframings, tonings

TAKEN = "2024:05:01 12:00:00"


def camera(format="jpeg", first=(), second=(), gps=()):
    exif = Image.Exif()
    exif.update({Base.Make: "Maker", Base.Software: "Firmware 1.0", Base.DateTime: TAKEN, **dict(first)})
    exif[IFD.Exif] = {Base.DateTimeOriginal: TAKEN, Base.ExifImageWidth: 300, Base.ExifImageHeight: 200, **dict(second)}
    exif[IFD.GPSInfo] = {GPS.GPSDateStamp: "2024:05:01", **dict(gps)}
    return encoded(photo(), format, exif=exif.tobytes())


def with_xmp(body):
    names = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:x="urn:x"'
    return encoded(photo(), xmp=f"<rdf:RDF {names}><rdf:Description>{body}</rdf:Description></rdf:RDF>".encode())


def with_thumbnail(rgb, thumbnail, quality=80):
    """An empty first directory, and a second that points at the thumbnail."""
    preview = encoded(np.ascontiguousarray(thumbnail), quality=quality)
    directories = struct.pack("<2sHIHIH HHII HHII I", b"II", 42, 8, 0, 14, 2, 513, 4, 1, 44, 514, 4, 1, len(preview), 0)
    return encoded(np.ascontiguousarray(rgb), quality=90, exif=b"Exif\0\0" + directories + preview)


def large():
    return photo(size=(600, 400)).copy()


def small(name="coffee"):
    return photo(name, (160, 106))


HANDLED = [*reframings(large(), np.random.default_rng(0)), *tonings(large())]


def test_a_camera_original_has_nothing_to_report(screen):
    found = screen(camera(), kind="photo")
    assert found.evidence == found.notes == []


@pytest.mark.parametrize(
    ("content", "words"),
    [
        *((camera(format, {Base.Software: "GIMP 2.10"}), "“GIMP 2.10”") for format in ("jpeg", "png", "tiff", "webp")),
        ((Path(__file__).parents[1] / "formats/quadrants.heic").read_bytes(), "“GIMP 2.10”"),
        (with_xmp('<x:History><rdf:li x:softwareAgent="Retoucher"/></x:History>'), "1 step in “Retoucher”"),
        (camera(first={Base.DateTime: "2024:06:01 09:00:00"}), "saved again on 2024-06-01"),
        (camera(first={Base.DateTime: "2023:01:01 09:00:00"}), "dates contradict"),
        (camera(gps={GPS.GPSDateStamp: "2021:03:04"}), "GPS 2021-03-04"),
        (camera(second={Base.ExifImageWidth: 4000}), "size of 4000×200"),
        (encoded(photo()), "no camera metadata"),
        (encoded(photo(), "gif", save_all=True, append_images=[Image.fromarray(~photo())]), "first frame"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_does_not_show_a_change_of_content_is_a_note(screen, content, words):
    found = screen(content, kind="photo")
    assert not found.evidence
    assert words in found.noted


def test_ai_declared_in_xmp_is_suspicious(screen):
    source = '<x:DigitalSourceType rdf:resource="http://cv.iptc.org/newscodes/digitalsourcetype/{}"/>'
    assert "generative AI" in screen(with_xmp(source.format("trainedAlgorithmicMedia"))).evidence[0].summary
    assert not screen(with_xmp(source.format("digitalCapture"))).evidence


def test_text_from_the_file_is_made_short_and_printable(screen):
    noted = screen(camera(first={Base.Software: b"GIMP\x1b[2J\xff\0\n" + b"x" * 5000})).noted
    assert "GIMP" in noted
    assert noted.isprintable()
    assert len(noted) < 200


def test_a_thumbnail_points_at_what_was_changed(screen):
    edited = large()
    edited[260:340, 60:160] = photo("rocket")[20:100, :100]
    [finding] = screen(with_thumbnail(edited, small())).evidence
    assert np.allclose(finding.box, (60, 260, 100, 80), atol=16)
    assert finding.map[300, 100] >= 0.5 > finding.map[100, 400]


def test_a_thumbnail_of_another_picture_is_suspicious(screen):
    [finding] = screen(with_thumbnail(large(), small("astronaut"))).evidence
    assert "different picture" in finding.summary


@pytest.mark.parametrize(
    ("rgb", "thumbnail"),
    [
        (large(), np.pad(small(), ((7, 7), (0, 0), (0, 0)))),
        (large(), photo(size=(160, 120))),
        (large()[:, :, ::-1], small()),
        (large(), large()[::4, ::4]),
        (np.rot90(large()), small()),
        ((255 * (large() / 255) ** 0.6).astype(np.uint8), small()),
        (large(), np.zeros((120, 160, 3), np.uint8)),
    ],
    ids=["bars", "stretched", "recoloured", "aliased", "turned", "brightened", "blank"],
)
def test_a_thumbnail_of_the_same_content_raises_no_alarm(screen, rgb, thumbnail):
    assert not screen(with_thumbnail(rgb, thumbnail)).evidence


@pytest.mark.parametrize(("name", "handled"), HANDLED, ids=[name for name, _ in HANDLED])
def test_honest_handling_that_keeps_the_thumbnail_raises_no_alarm(screen, name, handled):
    assert not screen(with_thumbnail(np.asarray(handled).clip(0, 255).astype(np.uint8), small())).evidence


def test_a_patch_is_found_in_its_place_in_a_rotated_and_bordered_picture(screen):
    edited = np.array(ImageOps.expand(Image.fromarray(large()).rotate(15, Image.BICUBIC), 60, "white"))
    edited[260:340, 200:300] = photo("rocket")[20:100, :100]
    [finding] = screen(with_thumbnail(edited, small())).evidence
    assert np.allclose(finding.box, (200, 260, 100, 80), atol=16)


def test_a_rotated_sheet_with_no_keypoints_is_aligned(screen):
    desk = np.full((400, 600, 3), (150, 100, 50), np.uint8)
    desk[60:330, 90:480] = 220
    rotated = Image.fromarray(desk).rotate(25, Image.BICUBIC, expand=True, fillcolor="white")
    found = screen(with_thumbnail(np.asarray(rotated), np.asarray(Image.fromarray(desk).resize((160, 106)))))
    assert (found.evidence, "thumbnail" in found.noted) == ([], False)


def test_a_crop_too_tight_to_align_is_a_note(screen):
    found = screen(with_thumbnail(large()[200:260, 330:400], small()))
    assert not found.evidence
    assert "cropped tightly" in found.noted


def test_a_crop_is_a_note(screen):
    found = screen(with_thumbnail(large()[50:330, 200:520], small()))
    assert not found.evidence
    assert "was cropped" in found.noted


@pytest.mark.parametrize("content", [camera(), with_thumbnail(photo(), small())], ids=["tags", "thumbnail"])
@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.integers(30, 230), st.integers(0, 255), max_size=6))
def test_damaged_metadata_gives_a_result(screen, content, damage):
    found = screen(bytes(damage.get(at, byte) for at, byte in enumerate(content)))
    assert all("thumbnail" in finding.summary for finding in found.evidence)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.tuples(st.integers(1, 600), st.integers(1, 600)), st.tuples(st.integers(1, 200), st.integers(1, 200)))
def test_a_thumbnail_of_any_shape_is_the_same_picture(screen, size, thumbnail_size):
    assert not screen(with_thumbnail(photo(size=size), photo(size=thumbnail_size))).evidence


def test_a_plain_jpeg_loads_no_heavy_library(tmp_path):
    code = (
        "import sys, tamperlens, tamperlens_provenance as plugin;"
        "page, analyzer = next(tamperlens.read(sys.argv[1])), plugin.Provenance();"
        "analyzer.analyze_exhibit(page.exhibit, [page.summary(analyzer.requires)]); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code, written(tmp_path, camera())], text=True).split()
    assert "tamperlens_provenance.metadata" in loaded
    assert {"c2pa", "pyhanko", "pypdfium2", "cv2"}.isdisjoint(loaded)


@pytest.mark.parametrize("colour", [(255, 0, 0), (0, 60, 255), (255, 0, 220)])
def test_a_coarse_thumbnail_may_lose_the_colour_of_a_small_vivid_object(screen, colour):
    rgb = large()
    rgb[100:124, 60:84] = colour
    thumbnail = np.asarray(Image.fromarray(rgb).resize((160, 106), Image.BOX))
    assert not screen(with_thumbnail(rgb, thumbnail, quality=20)).evidence


def test_metadata_that_cannot_be_read_keeps_the_file_from_being_cleared(screen):
    broken_thumbnail = with_thumbnail(photo(), small()).replace(encoded(small(), quality=80)[:40], bytes(40), 1)
    for content, what in ((with_xmp("<x:open>"), "metadata"), (broken_thumbnail, "thumbnail")):
        [sentence] = screen(content).unchecked
        assert what in sentence and sentence.endswith("Ask the sender for the original file.")
    assert not screen(with_thumbnail(photo(), small())).unchecked


def test_a_generators_settings_are_found_behind_hundreds_of_other_texts(screen):
    texts = PngInfo()
    for number in range(500):
        texts.add_text(f"filler {number}", "x")
    texts.add_text("parameters", "Steps: 20, Sampler: Euler")
    assert screen(encoded(photo(), "png", pnginfo=texts)).evidence
