import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tamperlens import Page
from tamperlens.toolkit import boxes
from tamperlens.toolkit.pdf import PDF_OBJECTS, drawing
from tests.formats.pictures import pages_of, photo
from tests.pdf.statements import PATCH, RIGHT, SALARY_Y, amount, pdf_of, text
from training.pdf.drawing import with_appearance
from training.pdf.writer import scanned

SALARY = amount("1,250.00")


@pytest.fixture
def read(tmp_path):
    def objects(content, **options):
        found = pages_of(tmp_path, pdf_of(content, **options))[0].extract(PDF_OBJECTS)
        return [word.text for word in found.words], [word.text for word in found.hidden]

    return objects


@pytest.mark.parametrize(
    "content",
    [
        SALARY + PATCH,
        SALARY + f"1 G 12 w {RIGHT - 45} {SALARY_Y + 4} m {RIGHT + 5} {SALARY_Y + 4} l S ",
        SALARY + f"q 60 0 0 14 {RIGHT - 50} {SALARY_Y - 3} cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID FF> EI Q ",
        f"q 0 0 10 10 re W n {SALARY} Q ",
        amount("1,250.00", colour="1 g"),
        f"q 3 Tr {SALARY} Q ",
    ],
    ids=["fill", "stroke", "picture", "clip", "white", "invisible"],
)
def test_text_that_leaves_no_mark_is_hidden(read, content):
    assert read(text("Salary", 40, SALARY_Y) + content) == (["Salary"], ["1,250.00"])


@pytest.mark.parametrize(
    "content",
    [
        PATCH + SALARY,
        PATCH.replace("1 g", "0 g") + amount("1,250.00", colour="1 g"),
        SALARY + PATCH.replace("1 g", "0 G").replace(" f ", " S "),
        SALARY + f"q 1 0 0 1 0.3 0 cm {SALARY} Q ",
    ],
    ids=["on a fill", "white on black", "framed", "drawn twice for bold"],
)
def test_text_that_shows_is_read_once(read, content):
    assert read(content) == (["1,250.00"], [])


def test_a_like_text_on_a_hidden_one_is_read_whole(read):
    assert read(amount("50.00") + PATCH + amount("90.00")) == (["90.00"], ["50.00"])


def test_letters_that_touch_are_one_word_whenever_they_were_drawn(read):
    content = text("25", 100, 500) + text("Total due", 40, 400) + text("1", 94.44, 500, "Copy")
    assert read(content)[0] == ["125", "Total", "due"]


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
def test_a_box_lies_on_its_word_however_the_page_is_turned(tmp_path, rotate):
    content = with_appearance(pdf_of(SALARY, rotate=rotate), "Text", (0, 0, 9, 9), "")
    [page] = pages_of(tmp_path, content)
    [word] = page.extract(PDF_OBJECTS).words
    assert word.upright
    assert np.allclose((word.area.right, word.main.baseline, word.size), (RIGHT, 842 - SALARY_Y, 10), atol=0.1)
    assert (page.gray[boxes.slices(boxes.grown(word.box, 2, page.gray.shape))] < 128).sum() == (page.gray < 128).sum()


def test_a_negative_font_size_under_a_turned_matrix_is_upright(tmp_path):
    [page] = pages_of(tmp_path, pdf_of("BT /F -10 Tf -1 0 0 -1 100 700 Tm (1,250.00) Tj ET"))
    objects = page.extract(PDF_OBJECTS)
    assert (objects.sheet.turns, [(word.text, word.size) for word in objects.words]) == (0, [("1,250.00", 10)])


def test_a_scan_and_a_picture_have_no_objects(tmp_path):
    assert pages_of(tmp_path, scanned())[0].extract(PDF_OBJECTS) is None
    assert Page(photo()).extract(PDF_OBJECTS) is None


def test_a_page_that_draws_too_much_is_not_cleared(screen, monkeypatch):
    monkeypatch.setattr(drawing, "MAX_OBJECTS", 1)
    result = screen(pdf_of(SALARY + PATCH))
    assert (result.score, "too much" in result.unchecked[0]) == (None, True)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([0, 1e-4, -1, 0.7, 1, 12, 300, 1e7]), min_size=7, max_size=7))
def test_text_under_any_matrix_gives_a_result(screen, numbers):
    size, *matrix = (f"{number:f}" for number in numbers)
    odd = f"BT /Copy {size} Tf {' '.join(matrix)} Tm (9,250.00 net) Tj ET "
    assert 0 <= screen(pdf_of(text("Salary", 40, SALARY_Y) + SALARY + odd + odd)).score <= 1


@pytest.mark.parametrize("size", [6, 7.5, 9, 11])
def test_thin_and_hollow_letters_are_not_lost(read, size):
    words = "Illinois LIJL Rekeningnummer: NL49 1111"
    content = "".join(text(words, 40 + at * 0.13, 700 - 14 * at, size=size) for at in range(8))
    assert read(content) == (words.split() * 8, [])


def test_raised_cents_are_a_word_of_their_own(read):
    assert read(text("118", 100, 500) + text("39", 116.68, 502, size=6.5))[0] == ["118", "39"]
