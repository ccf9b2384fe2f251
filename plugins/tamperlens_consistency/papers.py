"""A document as the checks see it: its facts, and its words, which give a second opinion before any accusation."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from tamperlens import CaseExhibit, Fact, Facts, Place
from tamperlens.toolkit.facts import papers_in
from tamperlens.toolkit.text import names
from tamperlens.toolkit.text.look_alikes import as_digits
from tamperlens.toolkit.text.numbers import amounts_in, has_amount, possible_values
from tamperlens.toolkit.text.rows import Row, rows_of
from tamperlens.toolkit.words import WORDS
from tamperlens_consistency.report import day, period

NOUNS = {"bank_statement": "statement", "invoice": "bill", "identity": "identity document", "other": "file"}
MIN_ACCOUNT_ENDING = 3  # digits
MIN_WHOLE_ACCOUNT = 7


class Paper:
    def __init__(self, exhibit: CaseExhibit, facts: Facts, pictures: Sequence[tuple[int, int]]):
        self.exhibit, self.facts, self.pictures = exhibit, facts, pictures
        self.type = self.facts.text("type") or "other"
        self.noun = NOUNS.get(self.type, self.type)
        self.issuer, self.currency = self.facts.text("issuer"), self.facts.text("currency")
        self.start, self.end = self.facts.date("period_start"), self.facts.date("period_end")
        self.day = self.facts.date("date") or self.end
        self.people = [str(fact.value) for fact in self.facts.all("person")]

    @property
    def title(self) -> str:
        """What a sentence calls it, after "the"."""
        return f"{self.noun} of {day(self.day)}" if self.day and self.type != "identity" else self.noun

    def at(self, fact: str | Fact | None = None) -> Place:
        found = self.facts.first(fact) if isinstance(fact, str) else fact
        if found or not self.pictures:
            return self.exhibit.place(found)
        return Place(self.exhibit, self.pictures[0][0], part=self.pictures[0][1])

    @cached_property
    def accounts(self) -> list[Account]:
        found = [Account.read(str(fact.value)) for fact in self.facts.all("account")]
        return [account for account in found if len(account.ending) >= MIN_ACCOUNT_ENDING]

    @cached_property
    def rows(self) -> list[Row]:
        return rows_of([self.exhibit.extract(WORDS, page, part) for page, part in self.pictures])

    @cached_property
    def by_ocr(self) -> bool:
        return any(token.word.confidence is not None for row in self.rows for token in row.tokens)

    @cached_property
    def printed(self) -> set[Decimal]:
        """Every value that is printed anywhere on it, without its sign, whatever it was taken to mean."""
        return {value for row in self.rows for cell in row.cells for value in possible_values(cell.text)}

    @cached_property
    def amounts(self) -> list[tuple[int, Decimal]]:
        """Each printed amount of money, without its sign, after the index of its picture."""
        return [(number.row.page, abs(number.value)) for number in amounts_in(self.rows)]

    @cached_property
    def heading(self) -> list[str]:
        """Its lines, but for a statement's entries, which name all sorts of people."""
        is_statement = self.type == "bank_statement"
        listed = {words for fact in self.facts.all("transaction") if (words := Entry.of(fact).text)}
        return [
            row.text
            for row in self.rows
            if not (is_statement and has_amount(row.text) and any(cell.text in listed for cell in row.cells))
        ]

    def mentions(self, person: str) -> bool:
        return names.mentions(self.heading, person)

    def likeness(self, other: Paper) -> names.Likeness:
        pairs = (names.compare_people(ours, theirs) for ours in self.people for theirs in other.people)
        return max(pairs, default=names.Likeness.UNCLEAR)

    def may_share_a_holder(self, other: Paper) -> bool:
        if self.likeness(other) > names.Likeness.RELATIVE:
            return True
        return any(map(self.mentions, other.people)) or any(map(other.mentions, self.people))

    def may_be_misread(self, read: Decimal, expected: Decimal) -> bool:
        return self.by_ocr and names.one_slip_apart(*(re.sub(r"\D", "", f"{it:.2f}") for it in (read, expected)))

    def in_currency_of(self, other: Paper) -> bool:
        return not self.currency or not other.currency or self.currency == other.currency


class Account(NamedTuple):
    """The last unbroken digits of an account's number, which are all of it unless some are masked."""

    ending: str
    whole: bool

    @classmethod
    def read(cls, printed: str) -> Account:
        *masked, shown = re.split(r"[*•…#]+|[xX]{2,}|\.{3,}", printed)
        pieces = [piece for piece in re.findall(r"\w+", shown) if any(map(str.isdigit, piece))]
        ending = re.sub(r"\D", "", as_digits("".join(pieces).upper()))
        return cls(ending, not masked and len(ending) >= MIN_WHOLE_ACCOUNT)

    def fits(self, other: Account) -> bool:
        """Whether they may be one account. An IBAN ends in the national number, or in that and two check digits."""
        short, long = sorted((self.ending, other.ending), key=len)
        return long.endswith(short) or (len(short) >= MIN_WHOLE_ACCOUNT and long[:-2].endswith(short))


class Entry(NamedTuple):
    day: date
    amount: Decimal
    text: str
    balance: Decimal | None
    fact: Fact

    @classmethod
    def of(cls, fact: Fact) -> Entry:
        assert isinstance(fact.value, dict)
        balance = fact.value.get("balance")
        return cls(fact.date, fact.amount, fact.value.get("description") or "", balance and Decimal(balance), fact)


class Statement(Paper):
    def __init__(self, exhibit: CaseExhibit, facts: Facts, pictures: Sequence[tuple[int, int]]):
        super().__init__(exhibit, facts, pictures)
        self.opening, self.closing = self.facts.amount("opening_balance"), self.facts.amount("closing_balance")
        dated = (fact for fact in self.facts.all("transaction") if isinstance(fact.value, dict) and fact.value["date"])
        self.entries = [Entry.of(fact) for fact in dated]
        self.states_period = bool(self.start and self.end and self.start <= self.end)
        if not self.states_period:
            days = [entry.day for entry in self.entries]
            self.start, self.end = min(days, default=None), max(days, default=None)
        if self.opening is None or self.closing is None:
            self._take_running_balances()

    def _take_running_balances(self) -> None:
        """Takes the balances from an unbroken column of them. A picture may show only a part of the list."""
        for entries in (self.entries, self.entries[::-1]):
            balances = [entry.balance for entry in entries if entry.balance is not None]
            if len(balances) < max(2, len(entries)):
                return
            steps = zip(balances, entries[1:], balances[1:], strict=False)
            if all(before + entry.amount == after for before, entry, after in steps) and not self.by_ocr:
                self.opening = balances[0] - entries[0].amount if self.opening is None else self.opening
                self.closing = balances[-1] if self.closing is None else self.closing
                return

    @property
    def title(self) -> str:
        return f"statement for {period(self.start, self.end)}" if self.start and self.end else self.noun

    @cached_property
    def adds_up(self) -> bool:
        """Whether the entries lead from one balance to the other, which shows that all of them were read right."""
        if self.opening is None or self.closing is None:
            return False
        moved = sum(entry.amount for entry in self.entries)
        change = self.closing - self.opening
        if len(self.facts.all("opening_balance")) > 1:  # a combined statement lists all its accounts' entries
            opening, closing = (
                sum(it.amount for it in self.facts.all(f"{end}_balance")) for end in ("opening", "closing")
            )
            change = Decimal(closing - opening)
        return change in (moved, -moved)  # a card's balance is what is owed


class Payslip(Paper):
    def __init__(self, exhibit: CaseExhibit, facts: Facts, pictures: Sequence[tuple[int, int]]):
        super().__init__(exhibit, facts, pictures)
        self.gross, self.net = self.facts.amount("gross_pay"), self.facts.amount("net_pay")
        self.year_to_date = self.facts.amount("year_to_date")

    @property
    def title(self) -> str:
        return f"payslip of {day(self.day, year=False)}" if self.day else self.noun

    @cached_property
    def employer(self) -> str | None:
        """Its issuer, or else the first firm that it names."""
        if self.issuer and all(names.compare_people(self.issuer, it) != names.Likeness.SAME for it in self.people):
            return self.issuer
        return next((cell.text for row in self.rows for cell in row.cells if names.is_firm(cell.text)), None)


def papers_of(exhibit: CaseExhibit) -> Iterator[Paper]:
    """Each document in a file, into which people often merge several statements or payslips."""
    documents, pictures = list(papers_in(exhibit.facts)), exhibit.pictures
    for facts in documents:
        if len(documents) > 1:
            pages = [fact.page for fact in facts if fact.page] or [1]
            pictures = exhibit.pictures[
                bisect_left(exhibit.pictures, (min(pages), 0)) : bisect_left(exhibit.pictures, (max(pages) + 1, 0))
            ]
        kind = {"bank_statement": Statement, "payslip": Payslip}.get(facts.text("type") or "", Paper)
        yield kind(exhibit, facts, pictures)


def swapped(when: date) -> date:
    """The day that it would be if its day and month were read in the wrong order, where that is possible."""
    return when.replace(month=when.day, day=when.month) if when.day <= 12 else when
