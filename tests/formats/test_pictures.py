import io
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from tamperlens import Format, Page, read
from tamperlens.formats import decoder_version, sheet
from tests.formats.pictures import decoded, distance, encoded, oriented, pages_of, photo, quadrants, written

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    ("format", "mode", "options"),
    [
        ("jpeg", "RGB", {"subsampling": 0}),
        ("jpeg", "RGB", {"progressive": True}),
        ("jpeg", "RGB", {"keep_rgb": True}),
        ("jpeg", "L", {}),
        ("jpeg", "CMYK", {}),
        ("png", "RGB", {}),
        ("png", "P", {}),
        ("png", "1", {}),
        ("tiff", "1", {"compression": "group4"}),
        ("tiff", "CMYK", {"compression": "tiff_lzw"}),
        ("tiff", "RGB", {"compression": "jpeg"}),
        ("tiff", "RGB", {"big_tiff": True}),
        ("webp", "RGB", {}),
        ("bmp", "RGB", {}),
        ("gif", "P", {}),
        ("avif", "RGB", {"speed": 10}),
        ("jpeg2000", "RGB", {}),
    ],
)
def test_a_format_is_known_by_its_content(tmp_path, format, mode, options):
    content = encoded(Image.fromarray(photo()).convert(mode), format, **options)
    [page] = read(written(tmp_path, content, "misnamed.PDF"))
    assert page.exhibit.format == format
    assert (page.jpeg is not None) == (format == "jpeg")
    assert np.array_equal(page.rgb, decoded(content))


@pytest.mark.parametrize("name", ["arithmetic.jpg", "quadrants.heic"])
def test_codings_that_pillow_cannot_write_are_read_upright(name):
    [page] = read(HERE / name)
    assert distance(page.rgb, quadrants()) < 6


@pytest.mark.parametrize("options", [{"bitspersample": 12}, {"bitspersample": 12, "lossless": True}])
def test_a_deep_jpeg_gives_pixels_and_no_blocks(tmp_path, options):
    [page] = pages_of(tmp_path, imagecodecs.jpeg8_encode(photo().astype(np.uint16) << 4, **options))
    assert distance(page.rgb, photo()) < 5
    assert page.jpeg is None


@pytest.mark.parametrize("format", ["png", "tiff"])
@pytest.mark.parametrize("step", [257, 16])
def test_sixteen_bit_grey_is_scaled_and_not_clipped(tmp_path, format, step):
    [page] = pages_of(tmp_path, encoded(photo()[..., 0].astype(np.uint16) * step, format))
    assert np.array_equal(page.gray, photo()[..., 0])


@pytest.mark.parametrize(
    ("samples", "options"),
    [
        (lambda rgb: rgb / np.float32(255), {"photometric": "rgb"}),
        (lambda rgb: np.moveaxis(rgb, 2, 0) / 255, {"photometric": "rgb", "planarconfig": "separate"}),
        (lambda rgb: np.dstack([~rgb, rgb[..., 0] * 0, rgb[..., 0] | 255]), {"photometric": 5, "extrasamples": [2]}),
    ],
)
def test_tiffs_for_which_pillow_has_no_mode_are_read(tmp_path, samples, options):
    tifffile.imwrite(tmp_path / "odd", samples(photo()), **options)
    [page] = read(tmp_path / "odd")
    assert distance(page.rgb, photo()) < 1


def test_a_bmp_with_unusual_bit_masks_is_read(tmp_path):
    header = struct.pack("<2sI4xIIiiHHI20x3I", b"BM", 70, 66, 40, 1, 1, 1, 32, 3, 0xFF, 0xFF << 24, 0xFF << 8)
    [page] = pages_of(tmp_path, header + bytes([10, 30, 0, 20]))
    assert page.rgb.tolist() == [[[10, 20, 30]]]


@pytest.mark.parametrize("format", ["jpeg", "png", "tiff", "webp", "avif"])
@pytest.mark.parametrize("orientation", range(10))
def test_every_orientation_is_turned_upright_and_an_invalid_one_ignored(tmp_path, format, orientation):
    [page] = pages_of(tmp_path, oriented(quadrants(), orientation, format))
    assert distance(page.rgb, quadrants()) < 8


@pytest.mark.parametrize("format", ["png", "tiff", "gif"])
def test_transparency_shows_white_paper(tmp_path, format):
    [page] = pages_of(tmp_path, encoded(np.uint8([[[0, 0, 255, 255], [255, 0, 0, 0]]]), format))
    assert page.rgb.tolist() == [[[0, 0, 255], [255, 255, 255]]]
    assert page.transparent


def test_an_alpha_channel_that_hides_next_to_nothing_is_no_transparency(tmp_path):
    alpha = np.full(photo().shape[:2], 255, np.uint8)
    alpha[:3, :3] = 0
    [page] = pages_of(tmp_path, encoded(np.dstack([photo(), alpha]), "png"))
    assert not page.transparent


@pytest.mark.parametrize(
    "chunk", [b"iCCPname\0\7junk", b"zTXtComment\0\0" + zlib.compress(bytes(2 << 20)), b"eXIfMM\0"]
)
def test_a_fault_in_a_pngs_metadata_does_not_lose_the_picture(tmp_path, chunk):
    content = encoded(quadrants(), "png")
    framed = (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
    [page] = pages_of(tmp_path, content[:33] + framed + content[33:])
    assert np.array_equal(page.rgb, quadrants())


@pytest.mark.parametrize("ending", [b"", b"\xff\xd9\0\0\0\x18ftypmp42 a motion photo's clip"])
def test_a_whole_jpeg_is_read_however_it_ends(tmp_path, ending):
    content = encoded(photo())
    [page] = pages_of(tmp_path, content[:-2] + ending)
    assert np.array_equal(page.rgb, decoded(content))


@pytest.mark.parametrize("format", ["mpo", "gif", "png", "webp"])
def test_further_frames_and_a_phones_extra_pictures_are_not_pages(tmp_path, format):
    content = encoded(quadrants(), format, save_all=True, append_images=[Image.fromarray(~quadrants())])
    [page] = pages_of(tmp_path, content)
    assert distance(page.rgb, quadrants()) < 8


@pytest.mark.parametrize("format", ["gif", "png", "webp", "avif", "jpegxl"])
def test_an_animation_is_never_cleared_by_its_first_frame(tmp_path, format):
    def unchecked(*frames):
        if format == "jpegxl":
            content = imagecodecs.jpegxl_encode(np.stack(frames).squeeze())
        else:
            content = encoded(frames[0], format, save_all=True, append_images=list(map(Image.fromarray, frames[1:])))
        return pages_of(tmp_path, content)[0].unchecked

    assert unchecked(quadrants()) is None
    assert "Ask the sender for a still picture" in unchecked(quadrants(), ~quadrants())


def test_a_full_page_of_a_tiff_is_read_though_it_is_marked_as_a_preview(tmp_path):
    content = io.BytesIO()
    with tifffile.TiffWriter(content) as tiff:
        tiff.write(photo(), metadata=None)
        tiff.write(~photo(), subfiletype=1, metadata=None)
    assert len(pages_of(tmp_path, content.getvalue())) == 2


def test_a_tiffs_pages_are_numbered_and_its_previews_skipped(tmp_path):
    content = io.BytesIO()
    with tifffile.TiffWriter(content) as tiff:
        tiff.write(photo(), resolution=(300, 300), metadata=None)
        tiff.write(photo()[::4, ::4], subfiletype=1, metadata=None)
        tiff.write(quadrants(), metadata=None)
    pages = pages_of(tmp_path, content.getvalue())
    assert [(page.number, page.width, page.dpi) for page in pages] == [(1, 300, 300), (2, 96, None)]
    assert np.array_equal(sheet(tmp_path / "exhibit", 2), quadrants())


def test_a_plugins_format_is_asked_first(tmp_path):
    mine = Format("mine", lambda head: head.startswith(b"\x89PNG"), lambda exhibit, _: iter([Page(photo(), exhibit)]))
    path = written(tmp_path, encoded(quadrants(), "png"))
    assert [page.exhibit.format for page in read(path, formats=[mine])] == ["mine"]
    assert np.array_equal(sheet(path, 1, formats=[mine]), photo())


def test_the_version_names_the_decoders():
    assert f"pillow-{Image.__version__}" in decoder_version()


def test_a_jpeg_loads_no_other_formats_library():
    code = "import sys, tamperlens; next(tamperlens.read(sys.argv[1])); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, HERE / "arithmetic.jpg"], text=True).split()
    assert "imagecodecs" in loaded
    assert {"pypdfium2", "pillow_heif", "tifffile", "cv2"}.isdisjoint(loaded)
