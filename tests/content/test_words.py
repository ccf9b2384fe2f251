import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from pydantic import TypeAdapter

from tamperlens import Page
from tamperlens.toolkit import boxes
from tamperlens.toolkit.ocr import read_again, read_words
from tamperlens.toolkit.words import WORDS

LINES = ["Paid to the order of Alex Sample", "Total due 1,469.45", "Thank you for your custom"]
FONT = ImageFont.load_default(26)


def printed(paper="white", ink="black"):
    picture = Image.new("RGB", (480, 200), paper)
    for index, line in enumerate(LINES):
        ImageDraw.Draw(picture).text((30, 30 + 50 * index), line, ink, FONT)
    return picture


@pytest.mark.parametrize("degrees", [0, 4, 90, 180, 270])
def test_words_are_read_in_order_whichever_way_the_page_lies(degrees):
    rgb = np.asarray(printed().rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white"))
    assert " ".join(word.text for word in read_words(rgb)) == " ".join(LINES)


def test_a_word_on_a_dark_screen_has_its_box_and_reads_the_same_again():
    picture = printed("#121212", "#e0e0e0")
    [amount] = [word for word in read_words(np.asarray(picture)) if word.text == "1,469.45"]
    left, top, right, bottom = ImageDraw.Draw(picture).textbbox(
        (30 + FONT.getlength("Total due "), 80), amount.text, FONT
    )
    assert boxes.overlap(amount.box, (left, top, right - left, bottom - top)) > 0.9
    assert amount.box[2] < 1.3 * (right - left)
    assert {word.text for word in read_again(np.asarray(picture), amount.strip)} == {"1,469.45"}


@pytest.mark.parametrize("shape", [(1, 1), (3, 5000), (200, 200)])
def test_a_blank_picture_has_no_words(shape):
    assert read_words(np.full((*shape, 3), 255, np.uint8)) == []


def test_words_survive_being_stored():
    words, stored = Page(np.asarray(printed())).extract(WORDS), TypeAdapter(WORDS.stored_as)
    assert words
    assert stored.validate_json(stored.dump_json(words)) == words
