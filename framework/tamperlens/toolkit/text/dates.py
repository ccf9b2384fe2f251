"""Finds printed dates, without knowing in which order the document writes day, month and year."""

from __future__ import annotations

import calendar
import datetime
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from tamperlens.toolkit.text.rows import Row, Span

LOCALES = ("en", "en_GB", "de", "de_AT", "fr", "es", "it", "nl", "pt")
LEAP_YEAR = 2000

_YEAR, _NAME = r"(?:19|20)\d\d", r"[^\W\d_]{3,10}"
_DAY = r"(?P<day>\d\d?)(?:\.|st|nd|rd|th|er|\.?[o°])?"
_DAY_AND_NAME = rf"{_DAY}[ /-]?(?:de |of )?(?P<name>{_NAME})"
_NAME_AND_DAY = rf"(?P<name>{_NAME})\.?[ /-]?{_DAY}"
# OCR loses the spaces round a date, and takes one mark for another.
_GLUED = r"(?:(?<=[^\W\d]{3})|(?<=[^\W\d]\.)|(?<=\d:\d\d)|(?<= /))(?=\d\d[./-]\d\d[./-]\d\d)"
_START = rf"(?:(?<![\w./#])(?<![^\W\d]-)(?<!\d-(?!\d+[./]))|{_GLUED})"
_END = rf"(?:(?![\w/]|[.,:]\d|-\d+(?![\d./:]))|(?<=\D{_YEAR})(?=\d\d:\d\d|[^\W\d])|(?=,\d\d?:\d\d))"
_WITH_YEAR = (
    rf"(?P<first>\d\d?)(?P<mark>[./ -]|\. | [/-] )(?P<second>\d\d?)(?P=mark)(?P<year>{_YEAR}|\d\d)",
    rf"(?P<first>\d\d)(?P<mark>)[.,:/-](?P<second>\d\d)[.,:/-](?P<year>{_YEAR})",
    rf"(?P<year>{_YEAR})(?P<mark>[./-]| ?年 ?)(?P<month>\d\d?)(?:(?P=mark)| ?月 ?)(?P<day>\d\d?)(?:T[\d:.]+Z?| ?日)?",
    rf"{_DAY_AND_NAME}\.?(?: ?/ ?{_NAME})?,?[ /-]?(?:del? |['’])?(?P<year>{_YEAR}|\d\d(?! \d\d\d[.,]))",
    rf"{_NAME_AND_DAY}(?: ?[,'’] ?|[ /-](?=\d{{4}}))(?P<year>{_YEAR}|(?<!\d,)\d\d)",
)
_WITHOUT_YEAR = (_DAY_AND_NAME, _NAME_AND_DAY, r"(?P<first>\d\d?)(?P<mark>[./-])(?P<second>\d\d?)\.?")
_MONTH = rf"(?:(?P<name>{_NAME})\.?,?[ /-]?(?:del? )?|(?P<month>\d\d?)[./-])(?P<year>{_YEAR})"


class Day(NamedTuple):
    """A day that need not exist. A `year` below 100 was printed without its century, and None was not printed."""

    year: int | None
    month: int
    day: int

    @property
    def exists(self) -> bool:
        return 1 <= self.month <= 12 and 1 <= self.day <= self.days_in_month

    @property
    def days_in_month(self) -> int:
        return calendar.monthrange(self.year or LEAP_YEAR, self.month)[1]

    def date(self, near: datetime.date | None = None) -> datetime.date | None:
        """The day, in the year or century closest to `near` if it lacks one. Without `near`, from 1970 to 2069."""
        if self.year is None:
            years = [near.year - 1, near.year, near.year + 1] if near else []
        else:
            years = [self.year] if self.year >= 100 else [1900 + self.year, 2000 + self.year]
        dates = [datetime.date(year, self.month, self.day) for year in years if self._replace(year=year).exists]
        return min(dates, key=lambda it: abs(it - (near or datetime.date(2020, 1, 1))), default=None)


class PrintedDate(NamedTuple):
    """A date as it is printed.

    Attributes:
        meanings: The day that it stands for in each order that it may have: "dmy", "mdy" or "ymd", likeliest first.
        form: The same for dates that are written alike; "named" if the month is a word.
        weekday: The one that is printed before it, from 0 for Monday, or None.
    """

    span: Span
    meanings: Mapping[str, Day]
    form: str
    weekday: int | None = None

    def date(self, order: str | None = None, near: datetime.date | None = None) -> datetime.date | None:
        """The one day that it can mean, or else the one in this `order`. None if there is none, or there is doubt."""
        dates = {key: date for key, day in self.meanings.items() if (date := day.date(near))}
        dates = {key: date for key, date in dates.items() if date.weekday() == self.weekday} or dates
        if order in dates:
            return dates[order]
        usual = {date for key, date in dates.items() if key != "ymd"} or set(dates.values())
        return usual.pop() if len(usual) == 1 else None


class PrintedMonth(NamedTuple):
    span: Span
    year: int
    month: int


def dates_in(rows: Sequence[Row], *, yearless: bool = False) -> list[PrintedDate]:
    """The dates in reading order. With `yearless`, also "3 May" and "03/05", and "03.05", which may be an amount."""
    forms = _WITH_YEAR + _WITHOUT_YEAR * yearless
    dates = [_date(row, match) for row in rows for match in _matches(row.text, forms)]
    return [it for it in dates if any(day.year is not None or day.exists for day in it.meanings.values())]


def months_in(rows: Sequence[Row]) -> list[PrintedMonth]:
    """The months that are printed with a year and no day, such as "March 2026" and "03/2026"."""
    found = [(row, match) for row in rows for match in _matches(row.text, (*_WITH_YEAR, _MONTH))]
    months = [
        PrintedMonth(row.span(*match.span()), int(match["year"]), _month(match))
        for row, match in found
        if match.re is _compiled(_MONTH)
    ]
    return [it for it in months if 1 <= it.month <= 12]


def order_of(dates: Iterable[PrintedDate]) -> str | None:
    """The order that more of a document's dates fit, "dmy" or "mdy", or None if they do not tell."""
    lead = sum(it.meanings["dmy"].exists - it.meanings["mdy"].exists for it in dates if len(it.meanings) > 1)
    return "dmy" if lead > 0 else "mdy" if lead < 0 else None


def month_of(word: str) -> int | None:
    """The month that a word names, in full or in short, from 1 for January."""
    return _names("months").get(_folded(word))


def weekday_of(word: str) -> int | None:
    """The day of the week that a word names, in full or in short, from 0 for Monday."""
    return _names("days").get(_folded(word))


@lru_cache(maxsize=1024)
def _folded(word: str) -> str:
    return re.sub(r"[\u0300-\u036f.]|-feira", "", unicodedata.normalize("NFD", word.lower()))


@cache
def _names(kind: str) -> dict[str, int]:
    """Unicode's names of the months or the days, and their first letters. A name with two meanings is left out."""
    from babel.core import Locale

    meanings: dict[str, set[int]] = {"mrz": {3}, "maerz": {3}, "auq": {8}} if kind == "months" else {}
    for locale in LOCALES:
        for width in ("wide", "abbreviated"):
            for number, name in getattr(Locale.parse(locale), kind)["format"][width].items():
                for form in (_folded(name), _folded(name)[:3]):
                    meanings.setdefault(form, set()).add(number)
    return {name: min(numbers) for name, numbers in meanings.items() if len(numbers) == 1}


@cache
def _compiled(form: str) -> re.Pattern[str]:
    return re.compile(_START + form + _END, re.IGNORECASE)


def _matches(text: str, forms: Sequence[str]) -> Iterator[re.Match[str]]:
    """The matches from left to right. Where two overlap, the earlier form wins."""
    found = []
    for pattern in map(_compiled, forms if re.search(r"\d", text) else ()):
        at = 0
        while match := pattern.search(text, at):
            at = match.start() + 1
            if not (name := match.groupdict().get("name")) or month_of(name):
                found.append(match)
                text, at = text[: match.start()] + " " * len(match[0]) + text[match.end() :], match.end()
    return iter(sorted(found, key=re.Match.start))


def _month(match: re.Match[str]) -> int:
    return month_of(match.groupdict().get("name") or "") or int(match["month"])


def _date(row: Row, match: re.Match[str]) -> PrintedDate:
    parts = match.groupdict("")
    printed_year = parts.get("year", "")
    year = int(printed_year) if printed_year else None
    if "first" in parts:
        first, second = int(parts["first"]), int(parts["second"])
        meanings = {"dmy": Day(year, second, first), "mdy": Day(year, first, second)}
        if len(printed_year) == 2:
            meanings["ymd"] = Day(first, second, int(printed_year))
        form = (parts["mark"] or "mixed ") + "y" * len(printed_year)
    else:
        order = "ymd" if "mark" in parts else "dmy" if match[0][0].isdigit() else "mdy"
        meanings = {order: Day(year, _month(match), int(parts["day"]))}
        form = "iso" + parts["mark"] if "mark" in parts else "named"
    before = re.findall(r"[^\s,]+", row.text[max(0, match.start() - 20) : match.start()])
    return PrintedDate(row.span(*match.span()), meanings, form, weekday_of(before[-1]) if before else None)
