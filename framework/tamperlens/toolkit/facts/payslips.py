"""A payslip's gross pay, net pay and gross pay for the year to date."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tamperlens.toolkit.facts.layout import Item, Labelled, Layout, Reading, overlap
from tamperlens.toolkit.facts.money import amount_reading
from tamperlens.toolkit.facts.vocabulary import Label
from tamperlens.toolkit.text.numbers import Number

_OTHER_AMOUNTS = ("deductions", "other_pay", "employer", "other_date", "adjustment")


class PayFigure(NamedTuple):
    """An amount with its best label, and whether it counts the whole year."""

    number: Number
    label: Label
    labelled: Labelled
    is_yearly: bool


def pay_facts(layout: Layout) -> Iterator[Reading]:
    figures = [figure for item in layout.amounts for figure in _figures(layout, item)]
    monthly, yearly = ([it for it in figures if it.is_yearly == side] for side in (False, True))
    # A net pay that only stands near the box for the year is the period's, if no other is.
    unsaid = [it for it in yearly if not (it.label.has("year_to_date") or it.labelled.heading.has("year_to_date"))]
    net = next((it.number for it in _ranked(monthly, _rank_as_net) or _ranked(unsaid, _rank_as_net)), None)
    gross = _first_above(_ranked(monthly, _rank_as_gross), net) or _gross_by_arithmetic(monthly, net)
    deducted = next((it.number for it in monthly if it.label.has("deductions") and it.label.has("total")), None)
    if deducted and bool(gross) != bool(net):  # the other has a label that the tables lack
        size = gross.size - deducted.size if gross else (net or deducted).size + deducted.size
        other = next((it.amount for it in reversed(layout.amounts) if it.amount and it.amount.size == size), None)
        gross, net = gross or other, net or other
    beside = [it for it in yearly if gross and _share_a_label(layout, gross, it.number)]
    year = next((it.number for it in beside or _ranked(yearly, _rank_as_yearly_gross)), None)
    for name, number in (("gross_pay", gross), ("net_pay", net), ("year_to_date", year)):
        if number:
            yield amount_reading(name, number)


def _share_a_label(layout: Layout, one: Number, other: Number) -> bool:
    """Whether one amount follows another in a row, with no words between them."""
    between = one.row.text[one.span.end : other.span.start]
    return one.row is other.row and one.span.end < other.span.start and not layout.label(between).words


def _figures(layout: Layout, item: Item) -> Iterator[PayFigure]:
    if not (item.amount and item.amount.size):
        return
    labelled = layout.labelled(item)
    beside, heading = labelled.beside, labelled.heading
    # A table of sums names the figure over the column, and the period at the start of the row.
    is_crossed = not beside.unknown and beside.has("year_to_date", "current", "period", "total") and beside.known <= 2
    is_crossed = is_crossed and not beside.has("gross", "net", "payable", "deductions")
    is_rate = heading.only("other_pay", "quantity") and sum(bool(it.amount) for it in layout.items[item.row.index]) > 1
    for label in labelled.labels:
        is_column = label is not beside and beside.words and not is_crossed and label.only("year_to_date", "total")
        if is_column or (label is beside and is_rate):
            continue
        if label is beside and not label.has("year_to_date") and _starts_a_pair(layout, labelled):
            is_yearly = False
        else:
            crossing = heading if label is beside else beside if is_crossed else Label()
            is_yearly = _is_yearly(layout, item, label, crossing, is_beside=label is beside)
        yield PayFigure(item.amount, label, labelled, is_yearly)
    if is_crossed and heading.known:
        meanings = heading.meanings | beside.meanings
        label = Label(meanings, heading.known + beside.known, heading.unknown)
        yield PayFigure(item.amount, label, labelled, label.has("year_to_date"))


def _starts_a_pair(layout: Layout, labelled: Labelled) -> bool:
    """Whether the next amount shares this one's label and is the year's, so that this one is not."""
    later = [it for it in layout.items[labelled.item.row.index] if it.amount and it.cell > labelled.item.cell]
    following = layout.labelled(later[0]) if later else None
    return following is not None and following.place > labelled.place and following.heading.has("year_to_date")


def _is_yearly(layout: Layout, item: Item, label: Label, crossing: Label, *, is_beside: bool) -> bool:
    for it in (label, crossing):
        if it.has("year_to_date", "current") and (it is label or not it.has("gross", "net", "deductions")):
            return it.has("year_to_date")
    # Else the title of its box tells, which may stand over the label and not over the amount.
    items = layout.items[item.row.index]
    start = next((it for it in reversed(items[: items.index(item)]) if it.label.words and is_beside), item)
    width = item.row.span(start.span.start, item.span.end)
    for row in layout.rows_from(item.row, -1):
        within = [it for it in layout.items[row.index] if overlap(it.span, width) > 0 or len(row.cells) == 1]
        labels = [it.label for it in within if it.label.words]
        if any(it.amount for it in within) or not labels:
            continue
        if any(it.has("year_to_date") and it.unknown <= 1 for it in labels):
            return len(labels) == 1 and not labels[0].has("gross", "net", "other_date")
        if is_beside or not any(it.has("gross", "net", "deductions", "tax", "pay") for it in labels):
            return False
    return False


def _ranked(figures: list[PayFigure], rank_of: Callable[[Label], float]) -> list[PayFigure]:
    ranks = [(rank_of(it.label), it) for it in figures]
    best = max((rank for rank, _ in ranks), default=0)
    return [it for rank, it in ranks if rank == best > 0]


def _rank_as_net(label: Label) -> float:
    if label.has("gross", "taxable", *_OTHER_AMOUNTS) or label.unknown > 2:
        return 0
    if label.has("net"):
        rank: float = 2 if label.has("excluding") else 5 if label.has("payable", "paid") else 4
    else:
        rank = (
            4.5
            if label.has("payable") and not label.unknown
            else 1
            if label.has("paid") and label.has("amount", "total")
            else 0
        )
    return rank and rank - 0.6 * label.unknown


def _rank_as_gross(label: Label) -> float:
    if not label.has("gross") or label.has("net", *_OTHER_AMOUNTS) or label.unknown > 2:
        return 0
    return (2 if label.has("taxable", "tax") else 5 if label.has("total") else 4) - 0.6 * label.unknown


def _rank_as_yearly_gross(label: Label) -> float:
    if label.has("gross"):
        return _rank_as_gross(label)
    if label.unknown or label.has("net", "tax", "payable", "paid", *_OTHER_AMOUNTS):
        return 0
    if label.has("pay", "taxable"):
        return 1 if label.has("taxable") else 1.2 * label.has("total", "year_to_date")
    return 0.5 * label.has("year_to_date")


def _first_above(grosses: list[PayFigure], net: Number | None) -> Number | None:
    """The first gross figure, past a count of hours that shares its label."""
    fitting = [it for it in grosses if not net or it.number.size >= net.size]
    return next((it.number for it in fitting or grosses), None)


def _gross_by_arithmetic(figures: list[PayFigure], net: Number | None) -> Number | None:
    """A total without a name of its own, from which another total leaves the net pay."""
    totals = [it.number for it in figures if it.label.has("total", "subtotal", "deductions")]
    sizes = {it.size for it in totals}
    return next((it for it in totals if net and it.size - net.size in sizes), None)
