"""A machine-readable zone's check digits, and the zone against the fields printed beside it."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from tamperlens.toolkit.evidence import Evidence, not_checked
from tamperlens.toolkit.text import mrz
from tamperlens.toolkit.text.dates import Day, PrintedDate, dates_in
from tamperlens.toolkit.text.look_alikes import as_digits, with_one_letter
from tamperlens.toolkit.text.mrz import Field, Zone
from tamperlens.toolkit.text.rows import Row, Span
from tamperlens_content.cues import Sighting
from tamperlens_content.second_look import SecondLook

SCORE = 0.9
LAST_DIGIT_SCORE = 0.6  # some issuers compute the digit for the whole zone in their own way
MAX_CHANGED_CHARACTERS = 2
MIN_NUMBER_LENGTH, MIN_NAME_LENGTH = 7, 5
LONGEST_VALIDITY = 15  # years
LATEST_EXPIRY_YEAR, LATEST_BIRTH_YEAR = 2069, 2029  # say which century a zone means


def check(rows: Sequence[Row], look: SecondLook) -> Iterator[Sighting]:
    for page, group in groupby(rows, lambda row: row.page):
        on_page = list(group)
        zones = list(mrz.zones_in(on_page))
        in_zones = {line.row for zone in zones for line in zone.lines[:2]}
        printed = [row for row in on_page if "<" not in row.text and row not in in_zones]
        for zone in zones:
            own = [row for row in printed if not any(_belongs_to(row, it) for it in zones if it is not zone)]
            yield from ((page, it) for it in _check_zone(zone, own, look))


def _belongs_to(row: Row, zone: Zone) -> bool:
    """Whether a row gives one of a zone's values. A family's cards on one page have values that are nearly alike."""
    days = [it.day for it in (zone.birth, zone.expiry) if it and it.day]
    codes = map(_code, (zone.number.text, *zone.given_names))
    is_dated = any(_shared(date, day) == len(day) for date in dates_in([row]) for day in days)
    return is_dated or any(code in _code(it) for code in codes for it in mrz.spellings(row.text))


def _check_zone(zone: Zone, rows: list[Row], look: SecondLook) -> list[Evidence]:
    fields = [it for it in (zone.number, zone.birth, zone.expiry) if it and it.check.isdigit() and it.text.strip("<")]
    wrong = [it for it in fields if not it.fits]
    if len(wrong) == len(fields) and not (zone.birth.day and zone.birth.day.exists):
        return []  # it only looks like a zone
    if zone.number in wrong and _has_a_misread_letter(zone.number, rows):
        wrong.remove(zone.number)
    elif not wrong and zone.whole and zone.whole.check.isdigit() and not zone.whole.fits:
        wrong = [zone.whole]
    found = [_wrong_digit(it, zone) for it in wrong if all(_confirmed(line, look) for line in _lines_of(it, zone))]
    found += _against_print(zone, wrong, rows, look)
    if wrong and not found:
        return [not_checked("mrz", "The machine-readable zone could not be read with certainty.", "a sharper picture")]
    return found or [Evidence("mrz", "The check digits of the machine-readable zone are right.")]


def _has_a_misread_letter(number: Field, rows: list[Row]) -> bool:
    """Whether the check digit fits with a letter, such as Z, for a digit, such as 2, that nothing else confirms."""
    if number.line.confidence is None or any(number.text.strip("<") in mrz.compact(row.text) for row in rows):
        return False
    return any(number._replace(text=it).fits for it in with_one_letter(number.text))


def _lines_of(field: Field, zone: Zone) -> Sequence[Span]:
    return zone.lines[:2] if field is zone.whole else (field.line,)


def _code(text: str) -> str:
    return as_digits(re.sub("[^A-Z0-9]", "", mrz.compact(text)))


def _confirmed(span: Span, look: SecondLook) -> bool:
    return look.confirms(span, _code, min_confidence=0)  # O and 0 are always in doubt, and `_code` equates them


def _wrong_digit(field: Field, zone: Zone) -> Evidence:
    expected = mrz.check_digit(field.text)
    summary = (
        f"In the machine-readable zone, the check digit of the {field.name} is {field.check}, "
        f"but what it covers gives {expected}."
    )
    score = LAST_DIGIT_SCORE if field is zone.whole else SCORE
    return Evidence("mrz", summary, score, field.line.box, values={"printed": field.check, "expected": expected})


def _against_print(zone: Zone, wrong: list[Field], rows: list[Row], look: SecondLook) -> Iterator[Evidence]:
    words = [row.span(*match.span()) for row in rows for match in re.finditer(r"\w+", row.text)]
    conflicts = [*_date_conflicts(zone, dates_in(rows)), *_name_conflicts(zone, words, rows)]
    number = _code(zone.number.text)
    if len(number) >= MIN_NUMBER_LENGTH and not any(number in _code(row.text) for row in rows):
        alike = [it for it in words if _differences(_code(it.text), number) <= MAX_CHANGED_CHARACTERS]
        conflicts += [(zone.number, span, zone.number.text.strip("<")) for span in alike[:1]]
    for field, span, expected in conflicts:
        if (
            field not in wrong
            and look.confirms(span, _code)
            and (field.check.isdigit() or _confirmed(field.line, look))
        ):
            summary = f"The {field.name} reads {span.text}, but the machine-readable zone gives {expected}."
            values = {"printed": span.text, "expected": expected}
            yield Evidence("mrz", summary, SCORE, span.box, field.line.box, values)


def _differences(one: str, other: str) -> float:
    return sum(map(str.__ne__, one, other)) if len(one) == len(other) else math.inf


def _name_conflicts(zone: Zone, words: list[Span], rows: list[Row]) -> Iterator[tuple[Field, Span, str]]:
    """The names of the zone that are not printed, while a word that differs in one letter is."""
    names = (*zone.surnames, *zone.given_names)
    others = [it for it in words if it.text.isalpha() and set(mrz.spellings(it.text)).isdisjoint(names)]
    if len(others) == sum(it.text.isalpha() for it in words):
        return  # the names are on the other side
    printed = " ".join(_code(it) for row in rows for it in mrz.spellings(row.text))
    for name in names:
        if len(name) >= MIN_NAME_LENGTH and _code(name) not in printed:
            alike = [it for it in others if it.text.isascii() and _differences(_code(it.text), _code(name)) == 1]
            line = zone.lines[-1 if len(zone.lines) > 2 or name in zone.lines[-1].text else 0]
            yield from ((Field("name", name, "", line), span, name) for span in alike[:1])


def _shared(date: PrintedDate, day: Day) -> int:
    """How many of year, month and day a printed date has in common with one of the zone's."""
    return max(sum(map(operator.eq, ((it.year or 0) % 100, it.month, it.day), day)) for it in date.meanings.values())


def _date_conflicts(zone: Zone, dates: list[PrintedDate]) -> Iterator[tuple[Field, Span, str]]:
    days = {field: field.day for field in (zone.birth, zone.expiry) if field and field.day and field.day.exists}
    others = [it for it in dates if all(_shared(it, day) < len(day) for day in days.values())]
    expiry = zone.expiry and zone.expiry.day
    expires = _year(expiry, LATEST_EXPIRY_YEAR) if expiry else None
    for field, day in days.items():
        if any(_shared(it, day) == len(day) for it in dates):
            continue
        year = _year(day, expires - (field is zone.birth) if expires else LATEST_BIRTH_YEAR)
        options = others
        if expires:  # The date of issue is in no zone, and often shares its day and month with the expiry.
            years = [(it, _year(next(iter(it.meanings.values())), expires + LONGEST_VALIDITY)) for it in others]
            too_early = expires - LONGEST_VALIDITY
            options = [it for it, at in years if at == year or (at < too_early if field is zone.birth else at > year)]
        closest = max(options, key=lambda it: _shared(it, day), default=None)
        other_is_printed = len(others) < len(dates)
        if closest and _shared(closest, day) >= 2 - other_is_printed:
            yield field, closest.span, _written_like(closest, day._replace(year=year))


def _year(day: Day, latest: int) -> int:
    """The day's year with its century."""
    year = day.year or 0
    return year if year >= 100 else year + (2000 if year + 2000 <= latest else 1900)


def _written_like(date: PrintedDate, day: Day) -> str:
    if date.form[0] in "./-" and date.meanings["dmy"].exists:
        return date.form[0].join((f"{day.day:02}", f"{day.month:02}", str(day.year)))
    return f"{day.year}-{day.month:02}-{day.day:02}"
