"""The total of an invoice, a bill or a receipt: what it costs with tax, before anything is paid."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from tamperlens.toolkit.facts.layout import Labelled, Layout, Reading
from tamperlens.toolkit.facts.money import amount_reading
from tamperlens.toolkit.facts.vocabulary import Label
from tamperlens.toolkit.text.notation import ONE
from tamperlens.toolkit.text.numbers import Number

BANKNOTE = 5 * ONE
MAX_ROUNDING = ONE // 10
NEARBY = 8  # amounts; those that lead from one total to the next lie between them
MIN_SCORE = 2.0


class Candidate(NamedTuple):
    at: int
    number: Number
    rank: float
    score: float


def total_of(layout: Layout) -> Reading | None:
    values = [layout.labelled(it) for it in layout.amounts]
    numbers = [it.item.amount for it in values if it.item.amount]
    paid = _paid(values, numbers)
    counts = Counter(it.size for it in numbers)
    has_cents = sum(bool(it.notation.decimals) for it in numbers) * 2 > len(numbers)
    candidates = []
    for at, (value, number) in enumerate(zip(values, numbers, strict=True)):
        label = max(value.labels, key=_rank, default=Label())
        rank = _rank(label) - _penalty(layout, value, label)
        if rank > 0 and _adds_tax(at, values, numbers):
            rank = max(rank, 3)
        if has_cents and not number.notation.decimals and not number.currency:
            rank -= 3  # a count, or an amount that OCR broke
        if number.size and (rank > 0 or number.size in paid):
            support = paid[number.size] + 0.4 * (counts[number.size] > 1)
            candidates.append(Candidate(at, number, rank, max(rank, 0) + support))
    largest = max((it.number.size for it in candidates if it.rank >= 3), default=0)
    scores = [
        it.score
        - 1.5 * (2 * it.number.size < largest)
        - _superseded(it, candidates[max(0, at - NEARBY) : at + NEARBY], values, numbers)
        for at, it in enumerate(candidates)
    ]
    if not scores or max(scores) < MIN_SCORE:
        # What was paid with no change is the total, unless it may be a banknote.
        priced = [it for it in numbers if it.size and it.currency]
        if priced and len({it.size for it in numbers if it.size}) == 1:  # as on a ticket
            return amount_reading("total", priced[0])
        exact = [it.number for it in candidates if it.number.size in paid and it.number.size % BANKNOTE]
        return amount_reading("total", exact[0]) if len({it.size for it in exact}) == 1 else None
    best = max(zip(scores, candidates, strict=True), key=lambda it: (round(it[0], 3), it[1].number.size))[1].number
    return amount_reading("total", best, best.value if best.marker == "-" and not _is_dashed(best) else None)


def _adds_tax(at: int, values: list[Labelled], numbers: list[Number]) -> bool:
    """Whether an amount is the sum of the tax above it and the amount above that."""
    is_after_tax = at > 1 and values[at - 1].beside.has("tax") and not values[at].label.has("tax")
    return is_after_tax and numbers[at].size == numbers[at - 1].size + numbers[at - 2].size


def _is_dashed(number: Number) -> bool:
    """Whether what looks like its minus is a dash that leads from the label."""
    return number.row.text[: number.span.start].endswith(("- ", "--"))


def _rank(label: Label) -> float:
    """How surely a label names the total, from 0 to 5."""
    if label.has("quantity", "change", "opening", "other_balance", "year_to_date") or label.unknown > 3:
        return 0
    with_tax = label.has("including", "gross")
    if label.has("excluding") or (label.has("tax", "taxable") and not with_tax):
        return 0
    if label.has("adjustment") and not label.has("grand", "payable", "including"):
        return 0
    if label.has("subtotal") and not with_tax:
        rank = 1.0
    elif label.has("payable"):
        rank = 4.5 - (0 if label.has("total", "amount") else label.unknown)
    elif label.has("grand") and (label.has("total") or not label.unknown):
        rank = 4.5 if label.has("total", "amount", "invoice") or label.known == 1 else 2
    elif label.has("total"):
        rank = (
            2.5 if label.has("paid", "tendered", "subtotal") else 4.2 if with_tax else 3.2 if label.has("net") else 3.5
        )
    elif label.has("amount") and (with_tax or label.has("invoice", "due")):
        rank = 4
    else:
        rank = 2 if label.only("amount", "gross", "due", "paid") and not label.only("paid") else 0
    return max(0, rank - 0.4 * label.unknown)


def _penalty(layout: Layout, value: Labelled, label: Label) -> float:
    """For an amount that shares its label with a larger one, or only stands first under a column's heading."""
    item = value.item
    if label is not value.beside:
        below = layout.neighbour(item, 1)
        is_column = bool(below and below.amount) or (value.beside.unknown > 0 and label.words == 1)
        return 3 if is_column else 0.5
    items = layout.items[item.row.index]
    others = [it.amount for it in items if it.amount and it is not item and layout.labelled(it).beside == label]
    if not item.amount or all(it.size == item.amount.size for it in others):  # as charges and credits are
        return 0
    is_net = value.heading.has("net", "excluding", "tax") and not value.heading.has("including")
    is_net |= len(others) == 1 and not value.place and 0 < 3 * others[0].size < item.amount.size  # before its tax
    return (
        5
        if any(it.size > item.amount.size for it in others)
        else 3
        if is_net
        else 0.2
        if value.heading.has("gross")
        else 1
    )


def _paid(values: list[Labelled], numbers: list[Number]) -> Counter[int]:
    """How strongly the payment speaks for each sum: what was handed over, less the change."""
    paid: Counter[int] = Counter()
    labels = [it.beside if not it.place and it.beside.unknown <= 2 else Label() for it in values]
    changes = [at for at, label in enumerate(labels) if label.has("change")]
    for at in changes[:1]:
        for before in numbers[max(0, at - 2) : at]:
            paid[before.size - numbers[at].size] = 2 if numbers[at].size else 1
    if not any(numbers[at].size for at in changes):
        for label, number in zip(labels, numbers, strict=True):
            if label.has("tendered") and not label.has("change", "adjustment"):
                paid[number.size] = 2 if changes else 1
    return paid


def _superseded(candidate: Candidate, nearby: list[Candidate], values: list[Labelled], numbers: list[Number]) -> float:
    """A penalty for a sum that is only a step towards a later total, or what payments leave of an earlier one."""
    for other in nearby:
        first, last = sorted((candidate, other))
        change = last.number.size - first.number.size
        if not change or other.score < MIN_SCORE or last.at - first.at > NEARBY or other.rank < 2.9:
            continue
        between = range(first.at + 1, last.at)
        steps = [at for at in between if numbers[at].size == abs(change)]
        is_payment = change < 0 and any(values[at].beside.has("paid", "tendered", "credit") for at in steps)
        is_explained = steps or sum(numbers[at].size for at in between) == change or abs(change) < MAX_ROUNDING
        if is_explained and candidate is (last if is_payment else first):
            return 3
    return 0
