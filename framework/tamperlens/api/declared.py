"""What a claim or an application says of itself."""

from __future__ import annotations

import datetime
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from tamperlens.api.errors import WrongCall

MAX_NAME_LENGTH = 200


@dataclass(frozen=True)
class Declared:
    """The declared facts of a case. `place` is a latitude and a longitude, in degrees."""

    person: str | None = None
    date: datetime.date | None = None
    place: tuple[float, float] | None = None
    total: Decimal | None = None

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Declared:
        """Reads values as users give them, or as `to_json` wrote them. An empty one is left out.

        Raises:
            WrongCall: Naming the fact that is unknown, mistaken or ambiguous.
        """
        values = {}
        for name, value in given.items():
            if name not in _READERS:
                raise WrongCall(f"No declared fact is called {name!r}. There are: {', '.join(_READERS)}.")
            if value is None or not str(value).strip():
                continue
            read, example = _READERS[name]
            try:
                values[name] = read(value)
            except (ValueError, TypeError, KeyError):
                raise WrongCall(f"The declared {name} should be {example}, and not {str(value)[:80]!r}.") from None
        return cls(**values)

    def to_json(self) -> dict[str, str]:
        written = vars(self) | {"place": self.place and "{},{}".format(*self.place)}
        return {name: str(value) for name, value in written.items() if value is not None}


def _person(value: Any) -> str:
    if not isinstance(value, str) or len(value) > MAX_NAME_LENGTH or "\0" in value:
        raise ValueError
    return " ".join(value.split()).encode().decode()


def _date(value: Any) -> datetime.date:
    """ISO 8601, or a date with its year last whose day and month cannot be mixed up."""
    text = str(value).strip()
    if found := re.fullmatch(r"(\d\d?)([./-])(\d\d?)\2(\d{4})", text):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        if found[2] == "." or first > 12 or first == second:
            return datetime.date(year, second, first)
        if second > 12:
            return datetime.date(year, first, second)
    return datetime.datetime.fromisoformat(text).date()


def _place(value: Any) -> tuple[float, float]:
    if isinstance(value, Mapping):
        value = value["latitude"], value["longitude"]
    latitude, longitude = map(float, value.replace("−", "-").split(",") if isinstance(value, str) else value)
    if math.isnan(latitude + longitude) or abs(latitude) > 90 or abs(longitude) > 180:
        raise ValueError
    return latitude, longitude


def _total(value: Any) -> Decimal:
    """One mark before exactly three digits may be decimal or not, so it is refused."""
    text = re.sub(r"[\s'’$€£¥₹]", "", str(value))
    found = re.fullmatch(r"(\d{1,15}|\d{1,3}([.,])(?:\d{2,3}\2){0,4}\d{3})(?:(?!\2)[.,](\d\d?))?", text)
    if not found or re.fullmatch(r"\d{1,3}[.,]\d{3}", text):
        raise ValueError
    whole = re.sub(r"\D", "", found[1])
    return Decimal(f"{whole}.{found[3] or '':0<2}")


_READERS: dict[str, tuple[Any, str]] = {
    "person": (_person, f"a name of up to {MAX_NAME_LENGTH} characters"),
    "date": (_date, "a day such as 2027-01-31"),
    "place": (_place, "a latitude and a longitude such as 53.48,-2.24"),
    "total": (_total, "an amount such as 1250.00"),
}
