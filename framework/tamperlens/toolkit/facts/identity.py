"""An identity document's holder, number and dates: from its zone where the check digits hold, else as printed."""

from __future__ import annotations

import datetime
import re
from collections.abc import Iterator, Sequence

from tamperlens.toolkit.facts.days import Days
from tamperlens.toolkit.facts.fields import Field
from tamperlens.toolkit.facts.layout import Layout, Reading
from tamperlens.toolkit.facts.parties import labelled_address, party_facts, person_in_two_fields
from tamperlens.toolkit.facts.references import number_of
from tamperlens.toolkit.facts.vocabulary import key_of
from tamperlens.toolkit.text.mrz import Zone
from tamperlens.toolkit.text.rows import Span

MIDDLE_OF_LIVES = datetime.date(1980, 1, 1)  # a year of two digits is taken to lie within fifty years of it

_NUMBERED_NAME = re.compile(r"(?:^|  )([12])\.? {0,2}([^\W\d_]{2,}(?:[ '’-][^\W\d_]+)*)(?:$|  )")


def identity_facts(layout: Layout, days: Days, fields: Sequence[Field], zone: Zone | None) -> Iterator[Reading]:
    person = _person(layout, fields, zone)
    birth, issue = (
        _dated(layout, days, name, meaning) for name, meaning in (("birth_date", "birth"), ("date", "issue"))
    )
    number = number_of(layout, fields, "identity")
    day = zone.birth.day.date(MIDDLE_OF_LIVES) if zone and zone.birth.fits and zone.birth.day else None
    if zone and day and (not birth or birth.value[2:] != day.isoformat()[2:]):
        birth = Reading("birth_date", day.isoformat(), [zone.birth.line])
    if zone and zone.number.fits:
        in_zone = zone.number.text.strip("<")
        if not number or key_of(number.value) != key_of(in_zone):
            number = Reading("number", in_zone, [zone.number.line])
    lines = labelled_address(layout, fields)
    address = Reading("address", ", ".join(it.text for it in lines), lines) if lines else None
    yield from filter(None, (person, address, number, issue, birth))


def _person(layout: Layout, fields: Sequence[Field], zone: Zone | None) -> Reading | None:
    printed = person_in_two_fields(layout, fields) or _numbered_name(layout)
    if zone and zone.surnames:
        name = " ".join([*zone.given_names, *zone.surnames])
        # The printed name has its accents and is never cut short, but its labels are easily mistaken.
        if printed and set(map(key_of, printed.value.replace("-", " ").split())) >= set(
            map(key_of, name.split()[:-1] or [name])
        ):
            return printed
        return Reading("person", name, [zone.lines[-1 if len(zone.lines) == 3 else 0]])
    return printed or next(
        (it for it in party_facts(layout, fields, range(len(layout.rows)), "identity") if it.name == "person"), None
    )


def _numbered_name(layout: Layout) -> Reading | None:
    """Driving licences number their fields: 1 is the surname, and 2 the given names."""
    found: dict[str, Span] = {}
    for row in layout.rows:
        if (match := _NUMBERED_NAME.search(row.text)) and match[1] not in found:
            found[match[1]] = row.span(*match.span(2))
    if len(found) < 2 or found["1"].page != found["2"].page:
        return None
    return Reading("person", f"{found['2'].text} {found['1'].text}", [found["2"], found["1"]])


def _dated(layout: Layout, days: Days, name: str, meaning: str) -> Reading | None:
    for item in layout.dates:
        labelled = layout.labelled(item)
        if item.date and any(it.has(meaning) for it in labelled.labels):
            day = item.date.date(days.order, MIDDLE_OF_LIVES) if meaning == "birth" else days.of(item)
            if day and item.has_year:
                return Reading(name, day.isoformat(), [item.span])
    return None
