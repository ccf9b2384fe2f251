"""What each amount is, by the file's facts or else by its label."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import lru_cache
from typing import TYPE_CHECKING

from tamperlens.toolkit.facts.layout import Labelled, Layout
from tamperlens.toolkit.facts.vocabulary import Label, label_of
from tamperlens.toolkit.text.dates import dates_in
from tamperlens.toolkit.text.numbers import Number
from tamperlens.toolkit.text.rows import Row

if TYPE_CHECKING:
    from tamperlens import Fact, Facts, PageSummary
    from tamperlens.api.result import Box

# For the languages in which facts are not read
_TOTAL = re.compile(
    r"total|\bsum[am]*\b|razem|celkem|összesen|yhteensä|kokku|ukupno|toplam|jumlah|i alt|att betala|do zapłaty"
    r"|итого|всего|σύνολο|合計|合计|总计|總計|小計|小计|합계"
)


class Meaning(Enum):
    """The value is what a finding calls such an amount."""

    TOTAL = "total"
    NET_TOTAL = "total before tax"
    TAX = "tax"
    QUANTITY = "quantity"
    GROSS_PAY = "gross pay"
    DEDUCTIONS = "total of deductions"
    NET_PAY = "net pay"
    YEAR_TO_DATE = "figure for the year to date"
    OPENING_BALANCE = "opening balance"
    CLOSING_BALANCE = "closing balance"
    MONEY_IN = "total paid in"
    MONEY_OUT = "total paid out"
    BALANCE = "balance"
    CREDIT = "credit"
    DEBIT = "debit"
    PENDING = "pending entry"


ENTRIES = (Meaning.BALANCE, Meaning.CREDIT, Meaning.DEBIT, Meaning.PENDING)
TOTALS = frozenset(Meaning).difference(ENTRIES, (Meaning.TAX, Meaning.QUANTITY, Meaning.OPENING_BALANCE))


class Meanings(dict[Number, Meaning]):
    """The amounts whose meaning is known.

    Attributes:
        type: The document's, as the facts give it.
        is_card: It is a card's statement, whose balance is a debt.
    """

    def __init__(
        self, rows: Sequence[Row], amounts: Sequence[Number], pages: Sequence[PageSummary], facts: Facts
    ) -> None:
        self.type = facts.text("type")
        places = {(it.page, it.part, box): meaning for it in reversed(facts.items) for box, meaning in _places(it)}
        layout = Layout(rows, amounts)
        items = {it.amount: it for it in layout.amounts}
        self.is_card = any(it.label.has("card_statement") for it in layout.texts if not it.row.page)
        entry = None
        for amount in amounts:
            page, item = pages[amount.row.page], items.get(amount)
            meaning = places.get((page.number, page.part, amount.span.box)) if places else None
            entry = amount.row if meaning in ENTRIES else entry
            if item and not meaning and amount.row is not entry:
                meaning = _by_label(layout.labelled(item), self.type)
            if meaning and amount.size:
                self[amount] = meaning

    def all(self, *meanings: Meaning) -> list[Number]:
        return [amount for amount, meaning in self.items() if meaning in meanings]

    def is_a_total(self, amount: Number) -> bool:
        if self.get(amount, Meaning.YEAR_TO_DATE) is not Meaning.YEAR_TO_DATE:
            return self[amount] in TOTALS
        return _names_a_total(amount.row.text[: amount.span.start])


def label(amount: Number) -> str:
    """The letters between an amount and the one before it, or the row's start."""
    return _label_in(amount.row.text[: amount.span.start])


def _places(fact: Fact) -> Iterator[tuple[Box | None, Meaning]]:
    if fact.name == "transaction":
        yield fact.boxes["amount"], Meaning.CREDIT if fact.amount > 0 else Meaning.DEBIT
        yield fact.boxes.get("balance"), Meaning.BALANCE
    elif fact.name.upper() in Meaning.__members__:
        yield fact.box, Meaning[fact.name.upper()]


def _by_label(labelled: Labelled, document: str | None) -> Meaning | None:
    beside, heading = labelled.beside, labelled.heading
    if (beside.has("year_to_date") and beside.unknown <= 1) or (document == "payslip" and heading.has("year_to_date")):
        return Meaning.YEAR_TO_DATE
    own = labelled.stacked if not beside.words else Label() if labelled.place else beside
    if document == "bank_statement":
        return Meaning.PENDING if beside.has("pending") else _on_a_statement(own, labelled.item.row)
    if own.unknown > 1:
        return None
    if document == "payslip":
        return Meaning.DEDUCTIONS if own.has("deductions") and own.has("total") and not own.has("employer") else None
    amount = labelled.item.amount
    if own.has("quantity") and amount and not amount.currency and amount.value % 1 == 0:
        return Meaning.QUANTITY
    if own.has("including", "gross"):
        return None
    if own.has("excluding", "net", "taxable") and not own.has("payable"):
        return Meaning.NET_TOTAL
    return Meaning.TAX if own.has("tax") else None


def _on_a_statement(own: Label, row: Row) -> Meaning | None:
    if own.unknown or own.has("forward", "other_balance"):
        return None
    if own.has("balance") and own.has("opening") != own.has("closing"):
        return Meaning.OPENING_BALANCE if own.has("opening") else Meaning.CLOSING_BALANCE
    if own.has("credit") != own.has("debit") and not dates_in([row]):
        return Meaning.MONEY_IN if own.has("credit") else Meaning.MONEY_OUT
    return None


@lru_cache(maxsize=1024)
def _label_in(before: str) -> str:
    cells = [re.sub(r"[\W\d_]+", " ", it).strip().lower() for it in re.split(r"\d[.,]\d\d\b(?! ?%)", before)]
    return next((cell for cell in reversed(cells) if len(cell) > 1), "")


@lru_cache(maxsize=1024)
def _names_a_total(before: str) -> bool:
    text = _label_in(before)
    return label_of(text).has("total", "subtotal", "amount", "payable", "due", "net", "gross") or bool(
        _TOTAL.search(text)
    )
