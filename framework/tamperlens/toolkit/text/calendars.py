"""Tells Gregorian dates from those of calendars that are written alike, and in which 30 February may exist."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tamperlens.toolkit.text.dates import PrintedDate, dates_in
from tamperlens.toolkit.text.rows import Row

# Two digits outside these may be a Persian, Japanese, Islamic, Buddhist or Nepali year, and four a Nepali one.
SHORT_YEARS, YEARS = range(10, 40), range(1900, 2060)

# Ethiopia's years, and Nepal's years of birth, look Gregorian. Only the document's words or script show them.
_OTHER_CALENDAR = re.compile(
    r"\b(?:Nepal|Bikram|Vikram Sam|Miti\b|NPR\b|Ethiopia|Addis Ab|Birr\b|ETB\b)|(?-i:\b(?:B\.S|E\.C)\b)"
    r"|नेपाल|मिति|वि\.सं|[\u1200-\u137f]{2}",
    re.IGNORECASE,
)


def gregorian_dates(rows: Sequence[Row]) -> list[PrintedDate]:
    """Those of `dates_in` that cannot belong to another calendar."""
    if any(_OTHER_CALENDAR.search(row.text) for row in rows):
        return [it for it in dates_in(rows) if it.form == "named"]
    return [it for it in dates_in(rows) if _has_a_gregorian_year(it)]


def _has_a_gregorian_year(date: PrintedDate) -> bool:
    year = next(iter(date.meanings.values())).year
    return year in YEARS or year in SHORT_YEARS
