"""An identity document's holder, number and dates: from its zone where the check digits hold, else as printed."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterator, Sequence

from tamperlens.toolkit.facts import names
from tamperlens.toolkit.facts.days import Days
from tamperlens.toolkit.facts.fields import Field
from tamperlens.toolkit.facts.layout import Item, Layout, Reading
from tamperlens.toolkit.facts.parties import labelled_address, party_facts, person_in_two_fields
from tamperlens.toolkit.facts.references import number_of
from tamperlens.toolkit.facts.vocabulary import key_of
from tamperlens.toolkit.text.mrz import Zone
from tamperlens.toolkit.text.rows import Span

MIDDLE_OF_LIVES = datetime.date(1975, 1, 1)  # a year of two digits is taken to lie within fifty years of it

# Driving licences number their fields, as ISO 18013 does: 1 surname, 2 given names, 3 birth, 4a issue, 5 number.
_NUMBERED = re.compile(r"(?:^|(?<=  ))([12358]|4a)(?:\. {0,2}(?!\d\d?\.\d{4})| {1,2})(\S+(?: \S+)*)")
_NAME = re.compile(r"[^\W\d_]{2,}(?:[ '’-][^\W\d_]+)*")


def identity_facts(layout: Layout, days: Days, fields: Sequence[Field], zone: Zone | None) -> Iterator[Reading]:
    numbered = _numbered_fields(layout)
    birth = _dated(layout, "birth", numbered.get("3"))
    issue = _dated(layout, "issue", numbered.get("4a"))
    lines = labelled_address(layout, fields) or [it for it in [numbered.get("8")] if it and names.has_postcode(it.text)]
    yield from filter(None, [_person(layout, fields, numbered, zone), _number(layout, fields, numbered, zone)])
    if lines:
        yield Reading("address", ", ".join(it.text for it in lines), lines)
    if issue and (day := days.of(issue)):
        yield Reading("date", day.isoformat(), [issue.span])
    printed = birth.date.date(days.order, MIDDLE_OF_LIVES) if birth and birth.date else None
    coded = zone.birth.day.date(printed or MIDDLE_OF_LIVES) if zone and zone.birth.fits and zone.birth.day else None
    if zone and coded and coded != printed:
        yield Reading("birth_date", coded.isoformat(), [zone.birth.line])
    elif birth and printed:
        yield Reading("birth_date", printed.isoformat(), [birth.span])


def _numbered_fields(layout: Layout) -> dict[str, Span]:
    found: dict[str, Span] = {}
    for row in layout.rows:
        for match in _NUMBERED.finditer(row.text):
            found.setdefault(match[1], row.span(*match.span(2)))
    has_names = all(it in found and _NAME.fullmatch(found[it].text) for it in "12")
    return found if has_names and found["1"].page == found["2"].page else {}


def _person(layout: Layout, fields: Sequence[Field], numbered: dict[str, Span], zone: Zone | None) -> Reading | None:
    printed = person_in_two_fields(layout, fields)
    if numbered and not printed:
        printed = Reading("person", f"{numbered['2'].text} {numbered['1'].text}", [numbered["2"], numbered["1"]])
    if zone and zone.surnames:
        # The printed name has its accents and is never cut short, but its labels are easily mistaken.
        words = [*zone.given_names, *zone.surnames]
        if printed and all(_spelling(it) in _spelling(printed.value) for it in words):
            return printed
        return Reading("person", " ".join(words), [zone.lines[-1 if len(zone.lines) == 3 else 0]])
    others = party_facts(layout, fields, range(len(layout.rows)), "identity")
    return printed or next((it for it in others if it.name == "person"), None)


def _spelling(name: str) -> str:
    """The same for "Müller" and a zone's "MUELLER"."""
    return re.sub("(?<=[aou])e", "", key_of(name))


def _number(layout: Layout, fields: Sequence[Field], numbered: dict[str, Span], zone: Zone | None) -> Reading | None:
    printed = number_of(layout, fields, "identity")
    if zone and zone.number.fits:
        coded = zone.number.text.strip("<")
        return (
            printed
            if printed and key_of(printed.value) == key_of(coded)
            else Reading("number", coded, [zone.number.line])
        )
    span = numbered.get("5")
    if not printed and span and (code := re.match(r"(?=\w*\d)[A-Z\d]{6,}", span.text)):
        return Reading("number", code[0], [span])
    return printed


def _dated(layout: Layout, meaning: str, field: Span | None) -> Item | None:
    dates = [it for it in layout.dates if it.has_year]
    labelled = (it for it in dates if layout.labelled(it).label.has(meaning))
    numbered = (it for it in dates if field and it.row is field.row and it.span.start == field.start)
    return next(labelled, None) or next(numbered, None)
