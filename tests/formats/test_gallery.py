import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from tamperlens import Placement
from tamperlens.formats import sheet
from tests.formats.pictures import distance, encoded, pages_of, photo
from training.pdf.writer import scan

SCREEN = (720, 1560)


def screenshot(picture=None, corner=(0, 501), ground="black", bars=True, caption=None, size=SCREEN):
    screen, ink = Image.new("RGB", size, ground), "white" if ground == "black" else "black"
    pen, font = ImageDraw.Draw(screen), ImageFont.load_default(30)
    if bars:
        pen.text((30, 20), "10:11            Yesterday", ink, font)
        pen.text((30, size[1] - 70), "Share     Edit     Delete", ink, font)
    if caption:
        pen.text((30, 1100), caption, ink, font)
    if picture is not None:
        screen.paste(Image.fromarray(picture), corner)
    return screen


@pytest.mark.parametrize("format", ["png", "jpeg"])
@pytest.mark.parametrize(
    ("picture", "options"),
    [
        (photo(size=(720, 480)), {}),
        (photo(size=(720, 480)), {"ground": "white"}),
        (photo("rocket", (720, 480)), {"bars": False}),
        (scan(), {"corner": (61, 203)}),
        (photo(size=(630, 420)), {"corner": (325, 150), "size": (1280, 720)}),
    ],
    ids=["dark", "light", "full screen", "a scan", "desktop"],
)
def test_a_screenshot_of_a_gallery_gives_the_picture_inside_it(tmp_path, format, picture, options):
    screen = screenshot(picture, **options)
    [page] = pages_of(tmp_path, encoded(screen, format, quality=85))
    assert page.placement == Placement(screen.size, (*options.get("corner", (0, 501)), *picture.shape[1::-1]))
    assert distance(page.rgb, picture) < 5
    assert format == "png" or page.jpeg.origin == tuple(-start % 8 for start in page.placement.box[:2])
    assert sheet(tmp_path / "exhibit", 1).shape[1::-1] == screen.size


def with_panel(ground, radius):
    screen = screenshot(ground=ground)
    ImageDraw.Draw(screen).rounded_rectangle((30, 300, 690, 900), radius, (60, 90, 200))
    return screen


@pytest.mark.parametrize(
    "screen",
    [
        screenshot(photo(size=(720, 480)), caption="Paid 1,250.00"),
        screenshot(photo(size=(720, 480)), ground="white", size=(900, 1270)),
        with_panel("black", 30),
        with_panel("white", 0),
        screenshot(),
        Image.fromarray(np.zeros((900, 500, 3), np.uint8)),
    ],
    ids=["a caption", "a sheet of paper", "a dark app", "a light app", "no picture", "black"],
)
def test_any_other_screenshot_is_judged_whole(tmp_path, screen):
    [page] = pages_of(tmp_path, encoded(screen, "png"))
    assert (page.placement, page.width, page.height) == (None, *screen.size)
