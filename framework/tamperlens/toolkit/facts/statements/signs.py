"""Decides for each entry of a statement whether money came or left."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import product
from typing import NamedTuple

from tamperlens.toolkit.facts.statements.ledger import Entry
from tamperlens.toolkit.facts.statements.lines import balance_value
from tamperlens.toolkit.facts.vocabulary import label_of

MAX_OPEN_SIGNS = 8  # between two balances; among more, some choice would fit by chance
_SIDES = {"debit": -1, "credit": 1}
_MARKERS = {"DR": -1, "CR": 1}
_LETTERS = {"S": -1, "D": -1, "H": 1, "C": 1, "+": 1, "-": -1, "−": -1, "–": -1}


class Sign(NamedTuple):
    """1 for money that came, -1 for money that left, or 0. Arithmetic may overrule one that is not `printed`."""

    value: int
    printed: bool


def signed_amounts(
    entries: Sequence[Entry], opening: Decimal | None, closing: Decimal | None, *, newest_first: bool, is_card: bool
) -> list[Decimal | None]:
    """Each entry's amount, negative where money left, or None where nothing tells."""
    markers = Counter(it.amount.marker for it in entries if it.side == "amount")
    # A card's statement counts the debt, so its purchases have no sign, and a minus is a repayment.
    counts_debt = is_card and markers[""] + markers["+"] >= markers["-"]
    signs = [_sign(entry, markers, counts_debt) for entry in entries]
    sizes = [abs(it.amount.value) for it in entries]
    order = range(len(entries))[:: -1 if newest_first else 1]
    runs = list(_runs(entries, order, opening, closing))
    fits = Counter(way for run, change in runs for way in (1, -1) if _sum(run, signs, sizes) == way * change)
    way = max((-1, 1) if counts_debt else (1, -1), key=lambda it: fits[it])
    for run, change in runs:
        _settle(run, way * change, signs, sizes)
    return [sign.value * size if sign.value else None for sign, size in zip(signs, sizes, strict=True)]


def _sign(entry: Entry, markers: Counter[str], counts_debt: bool) -> Sign:
    marker = entry.amount.marker
    if entry.side in _SIDES:
        return Sign(_SIDES[entry.side], printed=marker != "-")  # a minus there may be a reversal
    if marker:
        return Sign(_MARKERS.get(marker) or _LETTERS[marker] * (-1 if counts_debt else 1), printed=True)
    if cell := _sign_in_a_cell(entry):
        return Sign(cell, printed=False)
    if entry.section in _SIDES:
        return Sign(_SIDES[entry.section], printed=False)
    leaving, coming = markers["-"] + markers["DR"], markers["+"] + markers["CR"]
    if counts_debt and not markers["DR"]:
        return Sign(-1, printed=False)
    if leaving and coming:  # OCR lost this one's sign, and loses a minus most easily
        return Sign(-1, printed=False)
    return Sign(1 if leaving else -1 if coming else 0, printed=False)


def _sign_in_a_cell(entry: Entry) -> int:
    """From a column of its own, such as "Dr/Cr", or a letter after the amount."""
    row, span = entry.amount.row, entry.amount.span
    after = row.text[span.end :].split()[:2]
    for text in [*(cell.text for cell in row.cells), *(it for it in after if it.isalpha())]:
        label = label_of(text)
        if text in _LETTERS and (text.isalpha() or row.text[: span.start].rstrip().endswith(text)):
            return _LETTERS[text]
        if label.words == 1 and len(text) <= len("credit") and label.has("debit") != label.has("credit"):
            return -1 if label.has("debit") else 1
    return 0


def _runs(
    entries: Sequence[Entry], order: Sequence[int], opening: Decimal | None, closing: Decimal | None
) -> Iterator[tuple[list[int], Decimal]]:
    """The entries between each two balances, with the change from one balance to the next."""
    run, last = [], opening
    for index in order:
        run.append(index)
        balance = entries[index].balance
        value = balance_value(balance) if balance else closing if index == order[-1] else None
        if value is not None:
            if last is not None:
                yield run, value - last
            run, last = [], value


def _sum(run: list[int], signs: list[Sign], sizes: list[Decimal]) -> Decimal:
    return sum((signs[it].value * sizes[it] for it in run), Decimal())


def _settle(run: list[int], change: Decimal, signs: list[Sign], sizes: list[Decimal]) -> None:
    """Sets the signs that are not printed to the only choice that explains the change."""
    if all(signs[it].value for it in run) and _sum(run, signs, sizes) == change:
        return
    open_ = [it for it in run if not signs[it].printed]
    rest = change - _sum([it for it in run if signs[it].printed], signs, sizes)
    choices = product((1, -1), repeat=len(open_)) if len(open_) <= MAX_OPEN_SIGNS else ()
    fitting = [it for it in choices if sum(sign * sizes[at] for sign, at in zip(it, open_, strict=True)) == rest]
    if len(fitting) == 1:
        for at, sign in zip(open_, fitting[0], strict=True):
            signs[at] = Sign(sign, printed=False)
    elif len(run) == 1 and not signs[run[0]].value and change:  # a forged amount still has the balance's direction
        signs[run[0]] = Sign(1 if change > 0 else -1, printed=False)
