from datetime import date

import pytest
from babel.dates import format_date
from hypothesis import given, settings
from hypothesis import strategies as st

from tamperlens.toolkit.text.dates import LOCALES, dates_in, months_in, order_of
from tamperlens.toolkit.text.rows import rows_from

DAYS = st.dates(date(1970, 1, 1), date(2059, 12, 31))


def found(text, **options):
    return dates_in(rows_from(text), **options)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(DAYS, st.sampled_from(LOCALES), st.sampled_from(["short", "medium", "long", "full"]))
def test_a_date_is_read_as_each_language_writes_it(day, locale, length):
    [printed] = found(f"Issued {format_date(day, length, locale)} in town")
    assert printed.date("mdy" if locale == "en" else "dmy") == day
    assert length != "full" or printed.weekday == day.weekday()


@pytest.mark.parametrize(
    "text",
    ["03May24", "3-MAY-2024", "May 3rd 2024", "2024-05-03T10:00:00Z", "2024年5月3日", "٢٠٢٤/٠٥/٠٣", "Fri 05/03/2024"],
)
def test_other_ways_to_write_one_day(text):
    assert [it.date() for it in found(text)] == [date(2024, 5, 3)]


@pytest.mark.parametrize(
    "text",
    [
        "Date13/05/2024",
        "13/05/202412:30",
        "13,05.2024",
        "2024-05-13,6:14 PM",
        "13:05/2024",
        "9:3013/05/2024",
        "No. 12 /13.05.2024",
        "13 mei 2024t/m",
        "May 13 , 2024",
        "May 13'24",
        "May 13, 24",
    ],
)
def test_a_date_survives_what_ocr_does_to_it(text):
    assert [it.date() for it in found(text)] == [date(2024, 5, 13)]


def test_a_date_in_doubt_is_settled_by_the_others():
    first, last = dates = found("01.03.2024-31.03.2024")
    assert (first.date(), last.date()) == (None, date(2024, 3, 31))
    assert first.date(order_of(dates)) == date(2024, 3, 1)


def test_a_date_without_a_year_takes_the_nearest():
    assert found("28 Dec    Jan 2") == []
    days = [it.date(near=date(2026, 1, 5)) for it in found("28 Dec    Jan 2    13/01    45/13", yearless=True)]
    assert days == [date(2025, 12, 28), date(2026, 1, 2), date(2026, 1, 13)]


def test_a_month_is_found_only_where_it_has_no_day():
    months = months_in(rows_from("März 2026    04/2026    5 May 2026    01/06/2026"))
    assert [(it.year, it.month) for it in months] == [(2026, 3), (2026, 4)]


@settings(derandomize=True, deadline=None)
@given(st.text("0123./- ,May٣", max_size=24))
def test_no_text_breaks_the_reading(text):
    for printed in found(text, yearless=True):
        assert printed.span.text in printed.span.row.text
        assert printed.date(near=date(2026, 1, 1)) in (
            None,
            *(it.date(date(2026, 1, 1)) for it in printed.meanings.values()),
        )
