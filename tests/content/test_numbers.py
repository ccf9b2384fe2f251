import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tamperlens_content import numbers
from tamperlens_content.figures import figures_in
from tamperlens_content.layout import rows_of
from tests.content.documents import typed

FORMATS = [(".", ","), (",", "."), (",", " "), (".", "'"), (".", "’"), (".", ""), (",", "")]
WRAPPINGS = ["{}", "${}", "{} €", "{}€", "CHF {}", "RM{}", "Total:{}", "{} A"]
NEGATIVES = ["-{}", "−{}", "{}-", "({})", "-${}", "$-{}", "{} DR"]


def amounts(text):
    return [it.sign * it.value / numbers.ONE for it in figures_in(rows_of([typed(text)]))[0] if it.money]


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
    number = numbers.parse(printed(like, *separators), numbers.Style(separators[0], 2))
    assert numbers.write(cents * numbers.CENT, number) == printed(cents, *separators)


@settings(derandomize=True, deadline=None)
@given(st.text("0123456789.,' -%$/:()x٣²", max_size=30))
def test_no_text_breaks_the_reading(text):
    assert all(figure.span.text in figure.row.text for figure in figures_in(rows_of([typed(text)]))[0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Rs 12,34,567.50", [1234567.5]),
        ("Rp 15.000\nRp 1.250.000", [15000, 1250000]),
        ("€1.234    5,00    7,50", [1234, 5, 7.5]),
        ("KWD    1,234.567\nFee    0.250", [1234.567, 0.25]),
        ("١٢٣٫٤٥", [123.45]),
        ("１２．５０", [12.5]),
    ],
)
def test_the_document_shows_what_its_separators_mean(text, expected):
    assert amounts(text) == expected


@pytest.mark.parametrize("text", ["12.08.2026", "12.08.", "13:37:55", "19.00%", "0.25 kg", "10.0.0.12", "00-12-34"])
def test_dates_rates_and_codes_are_no_amounts(text):
    assert amounts(f"Tea    1.20\nMilk   0.80\nRef  {text}") == [1.2, 0.8]
