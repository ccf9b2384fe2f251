import cv2
import numpy as np
import pytest

from tamperlens import Page
from tamperlens.toolkit import subject
from tamperlens.toolkit.recapture import HEAD, recapture
from tests.formats.pictures import decoded, encoded, photo
from training.pdf.writer import scan

SIZE = (1200, 900)


def through_grid(rgb, period, degrees):
    """The picture as seen through the dark lines between a screen's pixels, and saved as a JPEG."""
    y, x = np.indices(rgb.shape[:2])
    turned = (x + 1j * y) * np.exp(1j * np.radians(degrees)) * 2 * np.pi / period
    lines = 0.9 + 0.05 * (np.cos(turned.real) + np.cos(turned.imag))
    return decoded(encoded((rgb * lines[..., None]).astype(np.uint8), quality=80))


def on_a_monitor(rgb):
    screen = cv2.copyMakeBorder(rgb, 30, 50, 30, 30, cv2.BORDER_CONSTANT, value=(15, 15, 18))
    corners = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * np.float32(screen.shape[1::-1])
    warp = cv2.getPerspectiveTransform(corners, np.float32([[70, 120], [1150, 70], [1130, 820], [90, 770]]))
    return cv2.warpPerspective(screen, warp, SIZE, borderValue=(150, 140, 120))


@pytest.mark.parametrize(("period", "degrees"), [(3.3, 2), (5.7, 0), (9.4, 45)])
def test_a_screens_grid_gets_a_note_that_raises_no_alarm(period, degrees):
    [evidence] = recapture(Page(through_grid(photo(size=SIZE), period, degrees)))
    assert (evidence.finding().cue, evidence.finding().note) == ("recapture", True)


def test_a_photographed_screen_that_shows_a_document_gets_the_note():
    assert recapture(Page(through_grid(cv2.resize(scan(), SIZE[::-1]), 4.6, 3), kind="document"))


@pytest.mark.parametrize("name", ["coffee", "chelsea", "astronaut", "rocket"])
def test_a_monitors_edge_raises_the_odds(name):
    direct = photo(name, SIZE)
    assert subject.log_odds(Page(on_a_monitor(direct)), HEAD) > subject.log_odds(Page(direct), HEAD) + 1.5


def test_a_glowing_monitor_gets_the_note_although_no_grid_shows():
    glowing = cv2.add(cv2.multiply(photo("rocket", SIZE), (0.9, 1, 1.15, 0)), (10, 14, 24, 0))
    [evidence] = recapture(Page(on_a_monitor(glowing)))
    assert "looks like a photograph of a screen" in evidence.summary


@pytest.mark.parametrize("quality", [30, 95])
@pytest.mark.parametrize("name", ["coffee", "chelsea", "astronaut", "rocket"])
def test_a_direct_photograph_gets_no_note_for_its_jpeg_blocks(name, quality):
    assert not recapture(Page(decoded(encoded(photo(name, SIZE), quality=quality))))


def test_a_scan_and_a_drawn_page_get_no_note():
    assert not recapture(Page(scan(), kind="document"))
    assert not recapture(Page(on_a_monitor(photo(size=SIZE)), rendered=True))


@pytest.mark.parametrize("shape", [(1, 1), (400, 400), (400, 30_000), (30_000, 400)])
def test_a_blank_picture_of_any_shape_gets_no_note(shape):
    assert not recapture(Page(np.full((*shape, 3), 200, np.uint8)))
