"""Dates that no calendar has, such as 31 April."""

from __future__ import annotations

import calendar
import re
from collections.abc import Iterator, Sequence

from tamperlens.toolkit.evidence import Evidence
from tamperlens_content.cues import Sighting
from tamperlens_content.dates import Day, PrintedDate, dates_in
from tamperlens_content.layout import Row
from tamperlens_content.second_look import SecondLook

SCORE = 0.7
MAX_DATES = 3  # more of them are codes, or another calendar
LONGEST_MONTH, FEBRUARY, DECEMBER = 31, 2, 12
MAX_DAY, MAX_MONTH = 39, 19  # beyond these it was hardly meant as a date
INTEREST_MONTH = 30
_CODE_FORMS = (" yy", " yyyy", "-yy")  # telephone numbers and sort codes look like these


def check(rows: Sequence[Row], look: SecondLook) -> Iterator[Sighting]:
    dates = [it for it in dates_in(rows) if it.form not in _CODE_FORMS]
    forms = {it.form for it in dates if any(day.exists for day in it.meanings)}
    impossible = [(it, day) for it in dates if (day := _impossible_day(it, forms))]
    if len({day for _, day in impossible}) > MAX_DATES:
        return
    for date, day in {day: (date, day) for date, day in impossible}.values():
        span = date.span
        if not look.confirms(span):
            continue
        if day.month > DECEMBER:
            reason, expected = f"there is no month {day.month}", "a month from 1 to 12"
        else:
            reason = f"{calendar.month_name[day.month]} has {day.days_in_month} days in that year"
            expected = f"a day from 1 to {day.days_in_month}"
        doubted = _is_value_date(date, day) or look.is_worn(span.row.page)
        summary, values = (
            f"The date {span.text} does not exist: {reason}.",
            {"printed": span.text, "expected": expected},
        )
        yield span.row.page, Evidence("date", summary, 0 if doubted else SCORE, span.strip.box, values=values)


def _impossible_day(date: PrintedDate, forms_in_use: set[str]) -> Day | None:
    """What a date that cannot exist was meant to say, or None if it exists or may be a code."""
    if any(day.exists for day in date.meanings):
        return None
    near = [it for it in date.meanings if 1 <= it.month <= MAX_MONTH and 1 <= it.day <= MAX_DAY]
    day = min(near, key=lambda it: it.month, default=None)
    if day is None:
        return None
    just_past_its_month = day.month <= DECEMBER and day.day <= LONGEST_MONTH
    has_century = day.year >= 100
    if just_past_its_month and (has_century or date.form in forms_in_use):
        return day
    return day if has_century and (date.form == "named" or date.form in forms_in_use) else None


def _is_value_date(date: PrintedDate, day: Day) -> bool:
    """Banks that count every month as 30 days book interest on 30 February."""
    is_an_entry = re.search(r"\d,\d\d\b", date.span.row.text) or "wert" in date.span.row.text.lower()
    return day.month == FEBRUARY and day.day == INTEREST_MONTH and bool(is_an_entry)
