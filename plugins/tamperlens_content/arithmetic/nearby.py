"""Arithmetic between an amount and its neighbours, whatever their rows and columns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tamperlens.toolkit.text.notation import ONE
from tamperlens.toolkit.text.numbers import Number
from tamperlens_content.arithmetic.relation import Relation
from tamperlens_content.arithmetic.table import Table

SUM_PRIOR = -6.0
THREE_TERMS_PRIOR = -7.0
PRINTED_RATE_PRIOR = -3.5
USUAL_RATE_PRIOR = -9.0
PRODUCT_PRIOR = -3.0
SAME_ROW_PRIOR = -2.0
UNREAD_QUANTITY_PRIOR = -4.0
MAX_UNREAD_QUANTITY = 99
USUAL_RATES = frozenset((*range(5, 11), *range(12, 26), 27, 2.5, 5.5, 7.7, 8.1))  # of sales taxes, in percent
RATE_ROWS = 12  # how far from its amounts a rate may be printed
MAX_RATE = 50


def nearby_relations(table: Table, number: Number, value: int) -> Iterator[Relation]:
    """The relations that would hold if `number` had this value."""
    return (it for it in _near_enough(table, number, value) if it.holds)


def _near_enough(table: Table, number: Number, value: int) -> Iterator[Relation]:
    neighbours, step, index = table.around(number), table.step, number.row.index
    supposed = number if value == number.size else replace(number, size=value)
    by_value = {it.size: it for it in neighbours}
    rates = {
        it.size / ONE
        for row in table.numbers_of[max(0, index - RATE_ROWS) : index + RATE_ROWS]
        for it in row
        if it.percent and 0 < it.size <= MAX_RATE * ONE
    }
    if supposed is number and neighbours:  # a net amount is often the total less two taxes
        total = by_value[max(by_value)]
        for tax in by_value.values():
            if second_tax := by_value.get(total.size - value - tax.size):
                yield Relation("nearby", total, (number, tax, second_tax), (1, 1, 1), THREE_TERMS_PRIOR)
    for other in by_value.values():
        if other.size == value:
            if other.row is number.row:
                yield Relation("repeat", supposed, (other,), (1,), SAME_ROW_PRIOR)
            continue
        small, large = (other, supposed) if other.size < value else (supposed, other)
        if (third := by_value.get(large.size - small.size)) and third is not other:
            yield Relation("nearby", large, (small, third), (1, 1), SUM_PRIOR)
        yield from _rates(small, large, rates, step)
        if other.row is number.row:
            yield from _multiples(table, small, large)
        if abs(other.row.index - index) <= 1:
            yield from _products(table, small, large)


def _rates(small: Number, large: Number, printed: set[float], step: int) -> Iterator[Relation]:
    """The smaller as the tax on the larger, as the tax within it, or as its net or discounted amount."""
    ratio = small.size / large.size
    for form, share in enumerate((ratio, ratio / (1 - ratio), 1 / ratio - 1, 1 - ratio)):
        if share * 100 > MAX_RATE + 1:
            continue
        rate = min(printed, key=lambda it: abs(it - 100 * share), default=0)
        for percent, prior in ((rate, PRINTED_RATE_PRIOR), (round(100 * share, 1), USUAL_RATE_PRIOR)):
            if percent and (prior == PRINTED_RATE_PRIOR or percent in USUAL_RATES):
                part = percent / 100
                coefficient = (part, part / (1 + part), 1 / (1 + part), 1 - part)[form]
                if abs(coefficient * large.size - small.size) <= step:
                    yield Relation("rate", small, (large,), (coefficient,), prior)
                    break


def _multiples(table: Table, price: Number, total: Number) -> Iterator[Relation]:
    """OCR often misses a quantity that is one lone digit, and then only the multiple shows the product."""
    count, remainder = divmod(total.size, price.size)
    before = [it for it in table.numbers_of[price.row.index] if it.span.start < price.span.start]
    has_a_quantity = before and before[-1].alone and not before[-1].size % ONE
    if not remainder and count <= MAX_UNREAD_QUANTITY and not has_a_quantity:
        yield Relation("repeat", total, (price,), (count,), UNREAD_QUANTITY_PRIOR)


def _products(table: Table, one: Number, other: Number) -> Iterator[Relation]:
    """Receipts print "2 × 1.50" on a line of its own, above or below the amount."""
    for price, total in ((one, other), (other, one)):
        for quantity in table.numbers_of[price.row.index]:
            product = quantity.size * price.size / ONE
            if (
                price.size != ONE
                and abs(product - total.size) <= table.step
                and quantity.span not in (price.span, total.span)
            ):
                yield Relation("product", total, (price,), (quantity.size / ONE,), PRODUCT_PRIOR, (quantity,))
