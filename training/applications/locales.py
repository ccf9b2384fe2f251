"""The habits of nine countries in seven languages, and the house style that an issuer draws from them."""

from __future__ import annotations

import tomllib
from collections.abc import Sequence
from datetime import date
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, TypeVar

from babel.dates import format_date
from babel.numbers import format_decimal

T = TypeVar("T")
LANGUAGES = ("en", "de", "fr", "es", "it", "nl", "pt")


class Country(NamedTuple):
    locale: str
    currency: str
    sign: str
    dates: tuple[str, ...]  # CLDR patterns
    place: tuple[float, float]
    tax_year: tuple[int, int] = (1, 1)  # the month and day on which it begins
    prices: int = 1  # units of its currency to about a euro

    @property
    def code(self) -> str:
        return self.locale[-2:]

    def words(self, term: str) -> list[str]:
        own = _wording().get(self.locale, {}).get(term)
        return (own or _wording()[term][LANGUAGES.index(self.locale[:2])]).split("|")


COUNTRIES = (
    Country("en_GB", "GBP", "£", ("dd MMM yyyy", "dd/MM/yyyy", "d MMM yy", "dd-MMM-yyyy"), (53.8, -1.55), (4, 6)),
    Country("en_US", "USD", "$", ("MM/dd/yyyy", "MMM d, yyyy", "MM/dd/yy", "M/d/yyyy"), (39.76, -84.19)),
    Country("en_IN", "INR", "Rs.", ("dd/MM/yyyy", "dd-MMM-yyyy", "dd/MM/yy", "dd-MM-yyyy"), (18.52, 73.86), (4, 1), 40),
    Country("de_DE", "EUR", "€", ("dd.MM.yyyy", "dd.MM.yy", "d. MMM yyyy"), (51.31, 9.49)),
    Country("fr_FR", "EUR", "€", ("dd/MM/yyyy", "dd.MM.yy", "d MMM yyyy"), (47.22, -1.55)),
    Country("es_ES", "EUR", "€", ("dd/MM/yyyy", "dd-MM-yyyy", "d MMM yyyy"), (41.65, -0.88)),
    Country("it_IT", "EUR", "€", ("dd/MM/yyyy", "dd.MM.yy", "dd MMM yyyy"), (45.41, 11.88)),
    Country("nl_NL", "EUR", "€", ("dd-MM-yyyy", "d MMM yyyy", "yyyy-MM-dd"), (52.09, 5.12)),
    Country("pt_PT", "EUR", "€", ("dd/MM/yyyy", "yyyy-MM-dd", "dd-MM-yyyy"), (41.55, -8.42)),
)


@cache
def _wording() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("wording.toml").read_text(encoding="utf-8"))


class Style:
    """How one issuer words and lays out its papers. It answers the same question in the same way each time.

    The last of three or more options is never picked in development, and half the time when `held_out`.
    """

    def __init__(self, country: Country, issuer: str, held_out: bool = False):
        self.country, self.issuer, self.held_out = country, issuer, held_out

    def pick(self, question: str, options: Sequence[T]) -> T:
        rng = Random(f"{self.issuer} {question}")
        if len(options) < 3:
            return rng.choice(options)
        return options[-1] if self.held_out and rng.random() < 0.5 else rng.choice(options[:-1])

    def does(self, habit: str, chance: float = 0.5) -> bool:
        return Random(f"{self.issuer} {habit}").random() < chance

    def __getitem__(self, term: str) -> str:
        return self.pick(term, self.country.words(term))

    def day(self, day: date, pattern: str | None = None) -> str:
        return format_date(day, pattern or self.pick("dates", self.country.dates), self.country.locale)

    def long_day(self, day: date) -> str:
        return self.day(day, "long" if self.does("long dates", 0.35) else None)

    def span(self, start: date, end: date) -> str:
        return f"{self.long_day(start)} {self['to']} {self.long_day(end)}"

    def money(self, cents: int, sign: bool = False) -> str:
        pattern = "#,##,##0.00" if self.country.code == "IN" else "#,##0.00"
        text = format_decimal(abs(cents) / 100, pattern, self.country.locale)
        text = " ".join(text.split())  # the standard PDF fonts have no narrow space
        if sign and self.country.currency == "EUR" and self.country.code != "NL":
            text += " " + self.pick("currency", ("€", "EUR"))
        elif sign:
            text = self.country.sign + text
        return "-" * (cents < 0) + text
