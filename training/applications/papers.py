"""What each paper says, apart from how it looks. Money is in cents. `facts` gives the truth under the facts' names."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, NamedTuple

from training.applications.locales import Style

Facts = dict[str, list[Any]]


def amount(cents: int) -> str:
    return f"{cents / 100:.2f}"


class Person(NamedTuple):
    given: str
    middle: str
    surname: str
    title: str
    born: date
    address: tuple[str, str]

    @property
    def name(self) -> str:
        return f"{self.given} {self.surname}"


class Entry(NamedTuple):
    day: date
    text: str
    cents: int


@dataclass(kw_only=True)
class Paper:
    file: str
    style: Style
    names: list[str]
    address: tuple[str, str]
    day: date
    created: date

    def facts(self) -> Facts:
        return {"person": self.names, "address": [", ".join(self.address)], "issuer": [self.style.issuer]}

    def _with(self, kind: str, **facts: object) -> Facts:
        stated = {"type": kind, "currency": self.style.country.currency, "date": self.day} | facts
        return Paper.facts(self) | {name: [str(value)] for name, value in stated.items() if value is not None}


@dataclass(kw_only=True)
class Statement(Paper):
    account: str
    start: date
    opening: int
    entries: list[Entry]
    weekdays: bool = False
    weekday_shift: int = 0

    @property
    def closing(self) -> int:
        return self.opening + sum(entry.cents for entry in self.entries)

    @property
    def columns(self) -> str:
        return self.style.pick("columns", ("two", "two", "signed", "marked", "sections", "by day"))

    @property
    def running(self) -> bool:
        return self.columns != "sections" and self.style.does("running balance", 0.7)

    def balances(self) -> list[int]:
        balance = self.opening
        return [balance := balance + entry.cents for entry in self.entries]

    def facts(self) -> Facts:
        transactions = [
            {"date": str(day), "description": text, "amount": amount(cents)}
            | {"balance": amount(balance) if self.running else None}
            | ({"weekday": (day.weekday() + self.weekday_shift) % 7} if self.weekdays else {})
            for (day, text, cents), balance in zip(self.entries, self.balances(), strict=True)
        ]
        return {"transaction": transactions} | self._with(
            "bank_statement",
            date=self.day if self.style.does("date of issue") else None,
            account=self.account,
            period_start=self.start,
            period_end=self.day,
            opening_balance=amount(self.opening),
            closing_balance=amount(self.closing),
        )


@dataclass(kw_only=True)
class Payslip(Paper):
    start: date
    end: date
    earnings: dict[str, int]
    earlier: int  # gross pay in this tax year before this payslip
    accounts: list[str]
    elsewhere: int = 0  # the part of net pay that goes to the second account

    @property
    def gross(self) -> int:
        return sum(self.earnings.values())

    @staticmethod
    def deductions(gross: int) -> dict[str, int]:
        return {"tax": round(gross * 0.143), "insurance": round(gross * 0.062), "pension": round(gross * 0.04)}

    @property
    def net(self) -> int:
        return self.gross - sum(self.deductions(self.gross).values())

    def facts(self) -> Facts:
        return self._with(
            "payslip",
            period_start=self.start,
            period_end=self.end,
            gross_pay=amount(self.gross),
            net_pay=amount(self.net),
            year_to_date=amount(self.earlier + self.gross),
        )


@dataclass(kw_only=True)
class Invoice(Paper):
    title: str  # a term of the wording
    number: str
    items: list[tuple[str, int, int]]  # what, how many, and the price of one
    paid: bool = False

    @property
    def subtotal(self) -> int:
        return sum(count * price for _, count, price in self.items)

    @property
    def tax_rate(self) -> int:
        return {"US": 7, "IN": 18, "DE": 19, "GB": 20, "FR": 20, "IT": 22, "PT": 23}.get(self.style.country.code, 21)

    @property
    def total(self) -> int:
        return round(self.subtotal * (1 + self.tax_rate / 100))

    def facts(self) -> Facts:
        return self._with("invoice", number=self.number, total=amount(self.total))


@dataclass(kw_only=True)
class Identity(Paper):
    holder: Person
    number: str

    def facts(self) -> Facts:
        born = str(self.holder.born)
        return {"type": ["identity"], "person": self.names, "number": [self.number], "birth_date": [born]}


@dataclass
class Photo:
    file: str
    taken: datetime | None
    place: tuple[float, float] | None

    def facts(self) -> Facts:
        facts: Facts = {"type": ["photo"]}
        if self.taken:
            facts["taken_at"] = [self.taken.isoformat()]
        if self.place:
            facts["place"] = [{"latitude": self.place[0], "longitude": self.place[1]}]
        return facts


@dataclass
class Case:
    """A case, and its truth: the fraud in it, if any, and its honest oddities. `earlier` must be submitted first."""

    party: str
    papers: list[Paper | Photo]
    fraud: str | None = None
    oddities: tuple[str, ...] = ()
    declared: dict[str, str] = field(default_factory=dict)
    earlier: Case | None = None
