"""Finds and parses the machine-readable zone of a passport, identity card or visa (ICAO 9303, and France's cards)."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import NamedTuple

from tamperlens.toolkit.text.dates import Day
from tamperlens.toolkit.text.look_alikes import as_digits, readings
from tamperlens.toolkit.text.rows import Row, Span

MIN_LINE = 24  # OCR may lose some fillers
CARD_WIDTH, TWO_LINE_WIDTHS = 30, (36, 44)
_MISREAD = str.maketrans({"«": "<<", "‹": "<", "く": "<", "|": "I"})
_SHORT_FORMS = str.maketrans({"Æ": "AE", "Œ": "OE", "Þ": "TH", "Ø": "O", "Ł": "L", "Đ": "D", "Ð": "D", "Ħ": "H"})
_LONG_FORMS = _SHORT_FORMS | str.maketrans({"Ä": "AE", "Ö": "OE", "Ü": "UE", "Å": "AA", "Ø": "OE"})
_DIGIT = "[0-9OQDILZSGB]"
_DATE = rf"(?:{_DIGIT}{{2}}|<<|XX){{3}}(?:{_DIGIT}|<)"  # an unknown part is filled, as is an expiry that never comes
_DATES = rf"(?P<birth>{_DATE})[MFX<](?P<expiry>{_DATE}|<{{4,8}})"
_STATE = "[A-Z<0-2568]{3}"
_CARD_TOP = re.compile(rf"[IAC1].{_STATE}(?P<number>.{{9}}(?:{_DIGIT}|<))(?P<optional>.*)")
_CARD_MIDDLE = re.compile(rf"(?=.*\d){_DATES}{_STATE}(?P<rest>.*)")
_LOWER = re.compile(rf"(?=.*\d)(?P<number>.{{9}}(?:{_DIGIT}|<)){_STATE}{_DATES}(?P<rest>.*)")
_FRENCH_LOWER = re.compile(rf"(?P<number>.{{12}}{_DIGIT})(?P<given>[A-Z0<]{{8,16}})(?P<birth>{_DATE})[MF]{_DIGIT}")


class Field(NamedTuple):
    """Characters of the zone, the check digit that follows them, and the line that holds it."""

    name: str
    text: str
    check: str
    line: Span

    @property
    def fits(self) -> bool:
        """Whether the check digit is right, for some reading of the characters that OCR cannot tell apart."""
        options = [self.text] if self.line.confidence is None else readings(self.text)
        return any(check_digit(it) == self.check for it in options)

    @property
    def day(self) -> Day | None:
        """A date's day, without its century, or None if it is not given in full."""
        return Day(*(int(self.text[at : at + 2]) for at in (0, 2, 4))) if re.fullmatch(r"\d{6}", self.text) else None


class Zone(NamedTuple):
    """A zone's fields.

    Attributes:
        expiry: None on a French card.
        whole: All that the last check digit covers, or None if it has none or was not read.
        surnames, given_names: Each in capitals without accents. The last may be cut short.
    """

    lines: tuple[Span, ...]
    number: Field
    birth: Field
    expiry: Field | None
    whole: Field | None
    surnames: tuple[str, ...]
    given_names: tuple[str, ...]


def check_digit(text: str) -> str:
    values = (0 if character == "<" else int(character, 36) for character in text)
    return str(sum(value * weight for value, weight in zip(values, cycle((7, 3, 1)))) % 10)


def compact(text: str) -> str:
    """A line without its spaces, and with its fillers as they are printed."""
    return text.upper().replace(" ", "").translate(_MISREAD)


def spellings(name: str) -> tuple[str, str]:
    """The two ways in which a zone may spell a name: Müller as MULLER or as MUELLER."""
    short, long = (unicodedata.normalize("NFKD", name.upper().translate(it)) for it in (_SHORT_FORMS, _LONG_FORMS))
    return re.sub("[^A-Z0-9]", "", short), re.sub("[^A-Z0-9]", "", long)


def zones_in(rows: Sequence[Row]) -> Iterator[Zone]:
    for index in range(1, len(rows)):
        if "<" not in rows[index - 1].text:
            continue
        lines = tuple(row.span(0, len(row.text)) for row in rows[index - 1 : index + 2])
        upper, text = compact(lines[0].text), compact(lines[1].text)
        if len(text) < MIN_LINE or not re.fullmatch("[A-Z0-9<]+", upper + text):
            continue
        if (middle := _CARD_MIDDLE.fullmatch(text)) and (top := _CARD_TOP.fullmatch(upper)):
            yield _card(lines, top, middle)
        elif upper[1:5] == "DFRA" and (lower := _FRENCH_LOWER.fullmatch(text)):
            yield _french_card(lines[:2], upper, lower)
        elif lower := _LOWER.fullmatch(text):
            yield _two_lines(lines[:2], upper, lower)


def _field(name: str, text: str, line: Span) -> Field:
    return Field(name, text[:-1], as_digits(text[-1]), line)


def _dates(match: re.Match[str], line: Span) -> tuple[Field, Field]:
    birth, expiry = as_digits(match["birth"]), as_digits(match["expiry"])
    return _field("date of birth", birth, line), _field("date of expiry", expiry, line)


def _names(text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    surnames, parted, given = text.replace("0", "O").partition("<<")
    return tuple(re.findall("[A-Z]+", surnames if parted else "")), tuple(re.findall("[A-Z]+", given))


def _card(lines: tuple[Span, ...], top: re.Match[str], middle: re.Match[str]) -> Zone:
    number = top["number"]
    if number.endswith("<"):  # A long number goes on in the optional data. Issuers differ on its check digit.
        number = number[:-1] + top["optional"].split("<")[0][:-1] + "<"
    whole = None
    if len(middle[0]) == CARD_WIDTH and (len(top[0]) == CARD_WIDTH or top[0].endswith("<<")):
        covered = (top["number"] + top["optional"]).ljust(CARD_WIDTH, "<")[: CARD_WIDTH - top.start("number")]
        whole = _field("whole zone", covered + as_digits(middle["birth"] + middle["expiry"]) + middle["rest"], lines[1])
    names = _names(compact(lines[-1].text) if len(lines) > 2 else "")
    return Zone(lines, _field("document number", number, lines[0]), *_dates(middle, lines[1]), whole, *names)


def _two_lines(lines: tuple[Span, ...], upper: str, lower: re.Match[str]) -> Zone:
    whole = None
    if len(lower[0]) in TWO_LINE_WIDTHS and not upper.startswith("V"):  # visas have no such digit
        covered = lower["number"] + as_digits(lower["birth"] + lower["expiry"]) + lower["rest"]
        whole = _field("whole zone", covered, lines[1])
    number = _field("document number", lower["number"], lines[1])
    return Zone(lines, number, *_dates(lower, lines[1]), whole, *_names(upper[len("P<UTO") :]))


def _french_card(lines: tuple[Span, ...], upper: str, lower: re.Match[str]) -> Zone:
    """The card of 1988 to 2021. Its upper line ends in six characters for the office that issued it."""
    complete = len(upper) == len(lower[0]) == TWO_LINE_WIDTHS[0]
    whole = _field("whole zone", upper + lower[0], lines[1]) if complete else None
    number = _field("document number", lower["number"], lines[1])
    birth = _field("date of birth", as_digits(lower["birth"]), lines[1])
    return Zone(lines, number, birth, None, whole, *_names(f"{upper[len('IDFRA') : -6].strip('<')}<<{lower['given']}"))
