"""Finds printed dates, without knowing in which order the document writes day, month and year."""

from __future__ import annotations

import calendar
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tamperlens_content.layout import Row, Span

# English, German, French, Spanish, Italian, Dutch and Portuguese
_MONTH_NAMES = (
    "jan january januar jänner janv janvier ene enero gen gennaio januari janeiro",
    "feb february februar fév fev févr février febrero febbraio februari fevereiro",
    "mar march mär märz mrz mars marzo mrt maart março",
    "apr april avr avril abr abril aprile",
    "may mai mayo mag maggio mei maio",
    "jun june juni juin junio giu giugno junho",
    "jul july juli juil juillet julio lug luglio julho",
    "aug august août aout ago agosto augustus",
    "sep sept september septembre septiembre set settembre setembro",
    "oct october okt oktober octobre octubre ott ottobre outubro",
    "nov november novembre noviembre novembro",
    "dec december dez dezember déc décembre dic diciembre dicembre dezembro",
)
MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_YEAR, _NAME = r"(?:19|20)\d\d", r"[^\W\d_]{3,10}"
_DATE = re.compile(
    rf"""(?<![\w./#-])(?:
      (?P<first>\d\d?)(?P<mark>[./ -])(?P<second>\d\d?)(?P=mark)(?P<year>{_YEAR}|\d\d)
    | (?P<iso_year>{_YEAR})(?P<iso_mark>[./-])(?P<iso_month>\d\d)(?P=iso_mark)(?P<iso_day>\d\d)
    | (?P<day>\d\d?)(?:\.|st|nd|rd|th)?[ /-]?(?:de\ )?(?P<name>{_NAME})\.?(?:\ ?/\ ?{_NAME})?,?[ /-]?(?:de\ )?
      (?P<named_year>{_YEAR}|\d\d)
    | (?P<us_name>{_NAME})\.?\ (?P<us_day>\d\d?)(?:st|nd|rd|th)?,\ ?(?P<us_year>{_YEAR})
    )(?![\w/]|[.,:-]\d)""",
    re.VERBOSE,
)


class Day(NamedTuple):
    """A day that need not exist. A `year` below 100 was printed without its century."""

    year: int
    month: int
    day: int

    @property
    def exists(self) -> bool:
        return 1 <= self.month <= len(_MONTH_NAMES) and 1 <= self.day <= self.days_in_month

    @property
    def days_in_month(self) -> int:
        return calendar.monthrange(self.year or 2000, self.month)[1]


class PrintedDate(NamedTuple):
    """A date as it is printed.

    Attributes:
        meanings: The days that it may stand for, the likeliest first.
        form: The same for dates that are written alike; "named" if the month is a word.
    """

    span: Span
    meanings: tuple[Day, ...]
    form: str


def dates_in(rows: Sequence[Row]) -> Iterator[PrintedDate]:
    for row in rows:
        for match in _DATE.finditer(row.text):
            if match["first"]:
                first, second, year = int(match["first"]), int(match["second"]), int(match["year"])
                meanings = [Day(year, second, first), Day(year, first, second)]
                meanings += [Day(first, second, year)] * (len(match["year"]) == 2)
                form = match["mark"] + "y" * len(match["year"])
            elif match["iso_year"]:
                meanings = [Day(int(match["iso_year"]), int(match["iso_month"]), int(match["iso_day"]))]
                form = "iso" + match["iso_mark"]
            elif month := MONTHS.get((match["name"] or match["us_name"]).lower()):
                year, day = int(match["named_year"] or match["us_year"]), int(match["day"] or match["us_day"])
                meanings, form = [Day(year, month, day)], "named"
            else:
                continue
            yield PrintedDate(row.span(*match.span()), tuple(meanings), form)
