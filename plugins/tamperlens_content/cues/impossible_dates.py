"""Dates that no calendar has, such as 31 April."""

from __future__ import annotations

import calendar
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from tamperlens.toolkit.evidence import Evidence
from tamperlens.toolkit.text.calendars import gregorian_dates
from tamperlens.toolkit.text.dates import Day, PrintedDate
from tamperlens.toolkit.text.rows import Row
from tamperlens_content.cues import Sighting
from tamperlens_content.second_look import SecondLook

SCORE = 0.7
FEW_DATES = 3
LONGEST_MONTH, FEBRUARY, DECEMBER = 31, 2, 12
MAX_DAY, MAX_MONTH = 39, 19  # beyond these it was hardly meant as a date
INTEREST_MONTH = 30
_CODE_FORMS = (" yy", " yyyy", "-yy", "mixed yyyy")  # telephone numbers and sort codes look like these


def check(rows: Sequence[Row], look: SecondLook) -> Iterator[Sighting]:
    dates = [it for it in gregorian_dates(rows) if not _may_be_a_code(it)]
    real = Counter(it.form for it in dates if any(day.exists for day in it.meanings.values()))
    impossible = {day: it for it in dates if (day := _impossible_day(it, it.form in real))}
    unreal = Counter(it.form for it in impossible.values())
    for day, date in impossible.items():
        span = date.span
        if not look.confirms(span):
            continue
        if day.month > DECEMBER:
            reason, expected = f"there is no month {day.month}", "a month from 1 to 12"
        else:
            reason = f"{calendar.month_name[day.month]} has {day.days_in_month} days in that year"
            expected = f"a day from 1 to {day.days_in_month}"
        are_codes = unreal[date.form] > max(FEW_DATES, real[date.form])
        score = 0 if are_codes or _is_value_date(date, day) or look.is_worn(span.page) else SCORE
        summary, values = (
            f"The date {span.text} does not exist: {reason}.",
            {"printed": span.text, "expected": expected},
        )
        yield span.page, Evidence("date", summary, score, span.box, values=values)


def _may_be_a_code(date: PrintedDate) -> bool:
    span = date.span
    is_a_version = date.form.startswith("iso") and len(span.text) < len("2026.01.01")
    beside = span.row.text[: span.start][-1:] + span.row.text[span.end :][:1]
    return date.form in _CODE_FORMS or is_a_version or bool(re.search(r"[\w/]", beside))


def _impossible_day(date: PrintedDate, form_is_in_use: bool) -> Day | None:
    """What a date that cannot exist was meant to say, or None if it exists or may be a code."""
    if any(day.exists for day in date.meanings.values()):
        return None
    near = [it for it in date.meanings.values() if 1 <= it.month <= MAX_MONTH and 1 <= it.day <= MAX_DAY]
    day = min(near, key=lambda it: it.month, default=None)
    if day is None:
        return None
    has_century = (day.year or 0) >= 100
    if day.month <= DECEMBER and day.day <= LONGEST_MONTH:
        return day if has_century or form_is_in_use else None
    return day if has_century and (date.form == "named" or form_is_in_use) else None


def _is_value_date(date: PrintedDate, day: Day) -> bool:
    """Banks that count every month as 30 days book interest on 30 February."""
    is_an_entry = re.search(r"\d,\d\d\b", date.span.row.text) or "wert" in date.span.row.text.lower()
    return day.month == FEBRUARY and day.day == INTEREST_MONTH and bool(is_an_entry)
