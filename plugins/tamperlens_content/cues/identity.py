"""A machine-readable zone's check digits, and the zone against the fields printed beside it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from tamperlens.toolkit.evidence import Evidence
from tamperlens_content import mrz
from tamperlens_content.cues import Sighting
from tamperlens_content.dates import Day, PrintedDate, dates_in
from tamperlens_content.layout import Row, Span
from tamperlens_content.look_alikes import as_digits, readings
from tamperlens_content.mrz import Field, Zone
from tamperlens_content.second_look import SecondLook

SCORE = 0.9
LAST_DIGIT_SCORE = 0.6  # some issuers compute the digit for the whole zone in their own way
MAX_CHANGED_CHARACTERS = 2
MIN_NUMBER_LENGTH, MIN_NAME_LENGTH = 7, 5
LONGEST_VALIDITY = 15  # years
LATEST_EXPIRY_YEAR = 69  # of this century


def check(rows: Sequence[Row], look: SecondLook) -> Iterator[Sighting]:
    zones = list(mrz.zones_in(rows))
    for zone in zones:
        page = zone.birth.line.row.page
        fields = [it for it in (zone.number, zone.birth, zone.expiry) if it.check.isdigit()]
        wrong = [it for it in fields if not _fits(it)]
        if len(wrong) == len(fields):
            continue  # it only looks like a zone
        if not wrong and zone.whole and zone.whole.check.isdigit() and not _fits(zone.whole):
            wrong = [zone.whole]
        found = [_wrong_digit(it, zone) for it in wrong if all(_confirmed(line, look) for line in _lines_of(it, zone))]
        if sum(it.birth.line.row.page == page for it in zones) == 1:  # or whose fields are whose is not known
            printed = [row for row in rows if row.page == page and "<" not in row.text]
            printed = [row for row in printed if all(row is not line.row for line in zone.lines[:2])]
            found += _against_print(zone, wrong, printed, look)
        if not (found or wrong):
            found = [Evidence("mrz", "The check digits of the machine-readable zone are right.")]
        yield from ((page, it) for it in found)


def _fits(field: Field) -> bool:
    options = [field.text] if field.line.confidence is None else readings(field.text)
    return any(mrz.check_digit(it) == field.check for it in options)


def _lines_of(field: Field, zone: Zone) -> Sequence[Span]:
    return (zone.number.line, field.line) if field is zone.whole else (field.line,)


def _code(text: str) -> str:
    return as_digits(re.sub("[^A-Z0-9]", "", mrz.essence(text)))


def _confirmed(span: Span, look: SecondLook) -> bool:
    return look.confirms(span, _code, min_confidence=0)  # O and 0 are always in doubt, and `_code` equates them


def _wrong_digit(field: Field, zone: Zone) -> Evidence:
    expected = mrz.check_digit(field.text)
    summary = (
        f"In the machine-readable zone, the check digit of the {field.name} is {field.check}, "
        f"but what it covers gives {expected}."
    )
    score = LAST_DIGIT_SCORE if field is zone.whole else SCORE
    return Evidence("mrz", summary, score, field.line.strip.box, values={"printed": field.check, "expected": expected})


def _against_print(zone: Zone, wrong: list[Field], rows: list[Row], look: SecondLook) -> Iterator[Evidence]:
    words = [row.span(*match.span()) for row in rows for match in re.finditer(r"\w+", row.text)]
    conflicts = list(_date_conflicts(zone, list(dates_in(rows))))
    if span := _near_miss(_code(zone.number.text), words, rows, MIN_NUMBER_LENGTH):
        conflicts.append((zone.number, span, zone.number.text.strip("<")))
    letters = [it for it in words if it.text.isascii() and it.text.isalpha() and it.text.upper() not in zone.names]
    names_are_printed = any(it.text.upper() in zone.names for it in words)
    for name in zone.names if names_are_printed else ():
        if span := _near_miss(_code(name), letters, rows, MIN_NAME_LENGTH, 1):
            conflicts.append((Field("name", name, "", zone.lines[-1 if len(zone.lines) > 2 else 0]), span, name))
    for field, span, expected in conflicts:
        if (
            field not in wrong
            and look.confirms(span, _code)
            and (field.check.isdigit() or _confirmed(field.line, look))
        ):
            summary = f"The {field.name} reads {span.text}, but the machine-readable zone gives {expected}."
            values = {"printed": span.text, "expected": expected}
            yield Evidence("mrz", summary, SCORE, span.strip.box, field.line.strip.box, values)


def _near_miss(
    code: str, words: list[Span], rows: list[Row], min_length: int, changes: int = MAX_CHANGED_CHARACTERS
) -> Span | None:
    """The word that differs from a code in a character or two, unless the code itself is printed too."""
    if len(code) < min_length or any(code in _code(row.text) for row in rows):
        return None
    alike = (it for it in words if len(_code(it.text)) == len(code))
    return next((it for it in alike if sum(map(str.__ne__, _code(it.text), code)) <= changes), None)


def _day(field: Field) -> Day:
    return Day(int(field.text[:2]), int(field.text[2:4]), int(field.text[4:]))


def _shared(date: PrintedDate, day: Day) -> int:
    """How many of year, month and day a printed date has in common with one of the zone's."""
    return max((it.year % 100 == day.year) + (it.month == day.month) + (it.day == day.day) for it in date.meanings)


def _date_conflicts(zone: Zone, dates: list[PrintedDate]) -> Iterator[tuple[Field, Span, str]]:
    birth, expiry = _day(zone.birth), _day(zone.expiry)
    others = [it for it in dates if _shared(it, birth) < len(birth) and _shared(it, expiry) < len(expiry)]
    expires = expiry.year + (2000 if expiry.year <= LATEST_EXPIRY_YEAR else 1900)
    born = birth.year + (2000 if birth.year + 2000 < expires else 1900)

    def year_of(date: PrintedDate) -> int:
        year = date.meanings[0].year
        return year if year >= 100 else year + (2000 if year + 2000 <= expires + LONGEST_VALIDITY else 1900)

    # The date of issue is in no zone, and often shares its day and month with the expiry.
    could_be_birth = [it for it in others if year_of(it) < expires - LONGEST_VALIDITY or year_of(it) == born]
    could_be_expiry = [it for it in others if year_of(it) >= expires]
    for field, day, year, options in (
        (zone.birth, birth, born, could_be_birth),
        (zone.expiry, expiry, expires, could_be_expiry),
    ):
        if not day.exists or any(_shared(it, day) == len(day) for it in dates):
            continue
        closest = max(options, key=lambda it: _shared(it, day), default=None)
        other_is_printed = len(others) < len(dates)
        if closest and _shared(closest, day) >= 2 - other_is_printed:
            yield field, closest.span, _written_like(closest, day._replace(year=year))


def _written_like(date: PrintedDate, day: Day) -> str:
    if date.form[0] in "./-" and date.meanings[0].exists:
        return date.form[0].join((f"{day.day:02}", f"{day.month:02}", str(day.year)))
    return f"{day.year}-{day.month:02}-{day.day:02}"
