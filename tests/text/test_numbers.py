from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tamperlens.toolkit.text import notation
from tamperlens.toolkit.text.currencies import currency_code
from tamperlens.toolkit.text.numbers import amounts_in, is_amount, numbers_in, possible_values
from tamperlens.toolkit.text.rows import rows_from, rows_of
from tamperlens.toolkit.words import Strip, Word

FORMATS = [(".", ","), (",", "."), (",", " "), (".", "'"), (".", "’"), (".", ""), (",", "")]
WRAPPINGS = ["{}", "${}", "{} €", "{}€", "CHF {}", "RM{}", "Total:{}", "{} A"]
NEGATIVES = ["-{}", "−{}", "{}-", "({})", "-${}", "$-{}", "{} DR"]


def amounts(text):
    return [float(it.value) for it in amounts_in(rows_from(text))]


def printed(cents, mark, grouping):
    return f"{cents // 100:,}".replace(",", grouping) + f"{mark}{cents % 100:02}"


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 10**11), st.sampled_from(FORMATS), st.sampled_from(WRAPPINGS + NEGATIVES))
def test_an_amount_is_read_in_any_format(cents, separators, wrapping):
    sign = -1 if wrapping in NEGATIVES else 1
    assert amounts("Line    " + wrapping.format(printed(cents, *separators))) == [sign * cents / 100]


@settings(derandomize=True, deadline=None)
@given(st.integers(10**5, 10**11), st.integers(0, 10**11), st.sampled_from(FORMATS[:4]))
def test_a_value_is_written_as_another_number_is(like, cents, separators):
    _, written = notation.parse(printed(like, *separators), notation.Style(separators[0], 2))
    assert notation.write(cents * notation.CENT, written) == printed(cents, *separators)


@settings(derandomize=True, deadline=None)
@given(st.text("0123456789.,' -%$/:()x٣²¤", max_size=30))
def test_no_text_breaks_the_reading(text):
    assert all(number.span.text in number.row.text for number in numbers_in(rows_from(text)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Rs 12,34,567.50", [1234567.5]),
        ("Rp 15.000\nRp 1.250.000", [15000, 1250000]),
        ("€1.234    5,00    7,50", [1234, 5, 7.5]),
        ("KWD    1,234.567\nFee    0.250", [1234.567, 0.25]),
        ("١٢٣٫٤٥", [123.45]),
        ("۱۲٬۳۴۵٫۶۰    १२.५०", [12345.6, 12.5]),
        ("$12⁵⁰    1.234⁰⁵ €", [12.5, 1234.05]),
        ("Total    1,250. 75", [1250.75]),
        ("１２．５０", [12.5]),
    ],
)
def test_the_document_shows_what_its_separators_mean(text, expected):
    assert amounts(text) == expected


@pytest.mark.parametrize("text", ["12.08.2026", "12.08.", "13:37:55", "19.00%", "0.25 kg", "10.0.0.12", "00-12-34"])
def test_dates_rates_and_codes_are_no_amounts(text):
    assert amounts(f"Tea    1.20\nMilk   0.80\nRef  {text}") == [1.2, 0.8]


@pytest.mark.parametrize(
    ("text", "markers"),
    [
        ("5.00 CR    6.00DR    7.00 Cr    8.00", ["CR", "DR", "CR", ""]),
        ("+5.00    6.00+    12,- Fr. 4.50", ["+", "+", "", ""]),
        ("5,00 S\n6,00 H", ["DR", "CR"]),
        ("5,00 Af\n6,00 Bij", ["DR", "CR"]),
        ("Tea    5.00 S\nRice    6.00 Z", ["", ""]),
    ],
)
def test_debits_and_credits_are_told_from_tax_classes(text, markers):
    assert [it.marker for it in amounts_in(rows_from(text))] == markers


def test_an_amount_has_its_printed_decimals_and_currency():
    found = amounts_in(rows_from("R$ 7,50    12 EUR    CUP 2    Rs.4,00"))
    assert [(str(it.value), currency_code(it.currency)) for it in found] == [
        ("7.50", "BRL"),
        ("12", "EUR"),
        ("4.00", "INR"),
    ]


@pytest.mark.parametrize(("whole", "value"), [("1,250", "1250.39"), ("1.250", "1250.39"), ("$18.", "18.39")])
def test_small_raised_digits_are_the_cents_of_the_number_before_them(whole, value):
    words = [
        Word(whole, Strip(50, 100, 40, 20)),
        Word("39", Strip(77, 94, 12, 12)),
        Word("12", Strip(200, 100, 16, 20)),
    ]
    [row] = rows_of([words])
    amount = numbers_in([row])[0]
    assert (amount.value, len(row.tokens)) == (Decimal(value), 2)
    assert amount.span.box == (30, 90, 53, 20)


def test_a_single_word_is_an_amount_by_its_cents_thousands_or_currency():
    assert all(map(is_amount, ["1,25,000.00", "12.50", "€5", "1.250", "5,-", "١٢٫٥٠"]))
    assert not any(map(is_amount, ["2026", "12.08.2026", "19.00%", "Invoice12.50abcdef"]))
    assert possible_values("1.250") == {1250, Decimal("1.25")}


def test_a_letter_o_among_the_digits_is_a_zero_only_where_ocr_read_it():
    texts = [rows_of([[Word("12.5O", Strip(50, 20, 40, 20), confidence)]])[0].text for confidence in (0.8, None)]
    assert texts == ["12.50", "12.5O"]


def test_a_value_is_written_with_its_sign_and_in_lakhs():
    size, lakhs = notation.parse("12,34,567.50", notation.Style(".", 2))
    assert notation.write(-10 * size, lakhs) == "-1,23,45,675.00"
