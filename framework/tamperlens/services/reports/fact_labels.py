"""How pages and reports write what a file says and what was declared."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from tamperlens.api.records import FactRecord

DECLARED = {"person": "Person", "date": "Date of the event", "place": "Latitude, longitude", "total": "Total claimed"}
_TYPES = {"invoice": "Invoice or bill", "identity": "Identity document"}
_NAMES = {"year_to_date": "Gross, year to date", "taken_at": "Taken", "created_at": "Created", "producer": "Made with"}
_ORIGINS = {
    "camera": "A camera's own file",
    "scanner": "A scanner's own file",
    "issuer": "A PDF as its program wrote it",
    "resaved": "Saved again by another program",
    "screenshot": "A screenshot",
    "generator": "Made by an image generator",
    "unknown": "Cannot be told",
}
_AMOUNTS = {"total", "opening_balance", "closing_balance", "gross_pay", "net_pay", "year_to_date"}
_DAYS = {"date", "period_start", "period_end", "birth_date"}
_MOST_STRETCHES = 6


def fact_name(name: str) -> str:
    return _NAMES.get(name) or label(name)


def fact_type(type: str) -> str:
    return _TYPES.get(type) or label(type)


def origin(value: str) -> str:
    return _ORIGINS.get(value, value)


def fact_value(fact: FactRecord) -> str:
    if fact.name == "place":
        return position((fact.value["latitude"], fact.value["longitude"]))
    if fact.name in ("taken_at", "created_at"):
        return str(fact.value).replace("T", " ")
    if fact.name == "origin":
        return origin(fact.value)
    return fact_type(fact.value) if fact.name == "type" else plain_value(fact.value, fact.name)


def plain_value(value: str, name: str) -> str:
    """A fact that is an amount, a day or text, whether it was read or declared."""
    return amount(value) if name in _AMOUNTS else day(value) if name in _DAYS else str(value)


def amount(value: str) -> str:
    return f"{Decimal(value):,}"


def day(value: date | str) -> str:
    """With its month in letters, which no reader takes for the day."""
    value = date.fromisoformat(value) if isinstance(value, str) else value
    return f"{value.day} {value:%b %Y}"


def stretches(spans: Sequence[tuple[date, date]]) -> str:
    more = f"; and {len(spans) - _MOST_STRETCHES:,} more" if len(spans) > _MOST_STRETCHES else ""
    return "; ".join(f"{day(start)} to {day(end)}" for start, end in spans[:_MOST_STRETCHES]) + more


def position(place: tuple[float, float]) -> str:
    """Degrees north and east, in a form that map services take: 51.50722° N, 0.12750° W."""
    north, east = place
    return f"{abs(north):.5f}° {'N' if north >= 0 else 'S'}, {abs(east):.5f}° {'E' if east >= 0 else 'W'}"


def clock(taken: datetime) -> str:
    """A camera's time, whose zone is unknown."""
    return taken.isoformat(" ", "minutes")


def label(name: str) -> str:
    """A field's name as a heading: `other_file` reads "Other file"."""
    return (name[:1].upper() + name[1:]).replace("_", " ")


FILTERS: dict[str, Callable[..., Any]] = {
    write.__name__: write
    for write in (fact_name, origin, fact_type, fact_value, plain_value, amount, day, stretches, position, clock, label)
}
