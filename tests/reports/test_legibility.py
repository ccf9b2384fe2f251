import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from tamperlens.services.previews import legibility
from tamperlens.toolkit import boxes


def ruled_amounts():
    """A page of amounts in three columns, with a rule under each row, and the box of each amount."""
    page, font, found = Image.new("RGB", (900, 600), "white"), ImageFont.load_default(20), []
    pen = ImageDraw.Draw(page)
    for y in range(100, 400, 34):
        pen.line((0, y + 28, 900, y + 28), "black")
        for x in (200, 400, 600):
            pen.text((x, y), "1 214 250,00", "black", font)
            left, top, right, bottom = pen.textbbox((x, y), "1 214 250,00", font)
            found.append((left + 2, top + 1, right - left - 4, bottom - top - 2))
    return page, found


PAGE, AMOUNTS = ruled_amounts()


@given(st.sampled_from(AMOUNTS), st.integers(0, 100), st.integers(4, 150))
def test_a_crop_about_one_digit_holds_each_amount_whole_or_not_at_all(amount, offset, margin):
    digit = (amount[0] + offset, amount[1], 10, amount[3])
    window = legibility.whole_words(PAGE, boxes.grown(digit, margin, (600, 900)), digit)
    assert boxes.overlap(window, amount) == 1
    shown = np.zeros((600, 900), bool)
    shown[boxes.slices(window)] = True
    assert {shown[boxes.slices(other)].mean() for other in AMOUNTS} <= {0, 1}


@given(st.sampled_from(AMOUNTS), st.integers(0, 100))
def test_a_printed_label_covers_no_amount(amount, offset):
    digit = (amount[0] + offset, amount[1], 10, amount[3])
    label = legibility.label_box(PAGE, digit, (24, 30), [digit])
    assert not any(boxes.overlap(label, other) for other in AMOUNTS)
