"""What a document says. `toolkit.facts.FACTS` reads it, and docs/facts.md lists the names."""

from __future__ import annotations

import datetime
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any

from tamperlens.api.result import Box

FACT_NAMES = (
    *("type", "person", "address", "issuer", "number", "account", "currency"),
    *("date", "period_start", "period_end", "birth_date"),
    *("total", "opening_balance", "closing_balance", "gross_pay", "net_pay", "year_to_date", "transaction"),
    *("taken_at", "place", "device", "producer", "created_at", "modified_at", "origin"),
)


@dataclass(frozen=True)
class Fact:
    """One thing that a file says, and where.

    Attributes:
        value: Text, an ISO 8601 date or an amount such as "-1250.00"; an object for `transaction` and `place`.
        page: From 1. None for a fact of the container, such as `producer`.
        part: The picture on that page.
        box: On that picture's `rgb`.
        printed: The words as the page has them.
        boxes: The places of the value's pieces, such as a transaction's `date`, `amount` and `balance`.
    """

    name: str
    value: str | dict[str, Any] = field(hash=False)
    page: int | None = None
    part: int = 0
    box: Box | None = None
    printed: str = ""
    boxes: dict[str, Box] = field(default_factory=dict, hash=False)

    @property
    def amount(self) -> Decimal:
        """The value, or a transaction's amount, as a number."""
        return Decimal(self.value["amount"] if isinstance(self.value, dict) else self.value)

    @property
    def date(self) -> datetime.date:
        """The value's day, or a transaction's."""
        return datetime.date.fromisoformat((self.value["date"] if isinstance(self.value, dict) else self.value)[:10])


@dataclass(frozen=True)
class Facts:
    """A file's facts. Of several that share a name, the main one is first."""

    items: tuple[Fact, ...] = ()

    def __iter__(self) -> Iterator[Fact]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def all(self, name: str) -> list[Fact]:
        return self._by_name.get(name, [])

    def first(self, name: str) -> Fact | None:
        return next(iter(self.all(name)), None)

    def text(self, name: str) -> str | None:
        return str(fact.value) if (fact := self.first(name)) else None

    def amount(self, name: str) -> Decimal | None:
        return fact.amount if (fact := self.first(name)) else None

    def date(self, name: str) -> datetime.date | None:
        return fact.date if (fact := self.first(name)) else None

    @cached_property
    def _by_name(self) -> dict[str, list[Fact]]:
        found: dict[str, list[Fact]] = {}
        for fact in self.items:
            found.setdefault(fact.name, []).append(fact)
        return found
