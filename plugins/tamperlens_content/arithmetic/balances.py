"""Running balances: each is the one before it, plus or minus the amounts between them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, groupby, pairwise, product, takewhile
from statistics import median

from tamperlens.toolkit.text.numbers import Number
from tamperlens.toolkit.text.rows import Row
from tamperlens_content.arithmetic.relation import Relation
from tamperlens_content.arithmetic.resemblance import is_one_digit
from tamperlens_content.arithmetic.table import Table

MIN_STEPS = 2
MIN_STEPS_PER_FAULT = 2
STEP_BITS, FAULT_BITS = 3.0, 2.0  # for each doubling of their number
KNOWN_SIGNS = 200  # steps that show the sign of each column
ROWS_OF_AN_ENTRY = 3  # below the one with its balance
MAX_UNSIGNED = 5  # movements whose signs are all tried
MAX_PRIOR = 11.0
UNREAD_ROOM_BITS = 7.0  # a line that was not read, or a page that was left out, could lie between the two balances
GAP = 1.6  # times the usual distance between two lines of the statement


def running_balances(table: Table) -> list[Relation]:
    """One relation for each step of each column that behaves as a balance, oldest first or newest first."""
    relations = []
    for column in _columns(table):
        steps = max((_steps(table, column, newest_first) for newest_first in (False, True)), key=_holding)
        if _holding(steps) < MIN_STEPS:
            continue
        steps = _mended(table, steps)
        holding = _holding(steps)
        # One wrong balance breaks two steps in a row, which is one fault.
        faults = sum(math.ceil(len(list(run)) / 2) for holds, run in groupby(steps, lambda it: it.holds) if not holds)
        if holding < MIN_STEPS_PER_FAULT * faults:
            continue
        prior = min(MAX_PRIOR, STEP_BITS * math.log2(holding)) - FAULT_BITS * math.log2(max(1, faults))
        usual = median([_pitch(it) for it in steps if it.holds and len(it.terms) > 1])
        for step in steps:
            step.prior = prior - UNREAD_ROOM_BITS * (not step.holds and _leaves_room(table, step, usual))
        relations += steps
    return relations


def _holding(steps: list[Relation]) -> int:
    return len({it.result.size for it in steps if it.holds and len(it.terms) > 1})


def _columns(table: Table) -> Iterator[list[Number]]:
    columns: dict[Number, list[Number]] = {}
    for amount in table.amounts:
        above = table.above.get(amount)
        column = columns.pop(above, []) if above else []
        column.append(amount)
        columns[amount] = column
    return (column for column in columns.values() if len(column) > MIN_STEPS)


def _steps(table: Table, column: list[Number], newest_first: bool) -> list[Relation]:
    steps = []
    for upper, lower in pairwise(column):
        rows = table.amounts_of[upper.row.index + 1 - newest_first : lower.row.index + 1 - newest_first]
        movements = [it for row in rows for it in row if it is not upper and it is not lower]
        movements = [it for it in movements if it.alone or it is table.amounts_of[it.row.index][-1]] or movements
        before, after = (lower, upper) if newest_first else (upper, lower)
        steps.append(_step(before, after, movements))
    return steps


def _mended(table: Table, steps: list[Relation]) -> list[Relation]:
    """Where a step fails, the closest signs need not be the true ones. The steps that hold show each column's."""
    known = [(it.terms[1], it.coefficients[1] * it.result.sign) for it in steps if it.holds and len(it.terms) == 2]
    balances = {it.row for step in steps for it in (step.result, step.terms[0])}
    return [
        it if it.holds else _with_other_movements(table, it, balances) or _with_usual_signs(it, known[:KNOWN_SIGNS])
        for it in steps
    ]


def _with_other_movements(table: Table, step: Relation, balances: set[Row]) -> Relation | None:
    """The step as it holds with a fee that is named beside its entry, or without an entry that is still pending."""
    before, after = step.terms[0], step.result
    if before.size == after.size and len(step.terms) > 2:  # a summary that repeats the balance
        return _step(before, after, [])
    first, last = sorted((before.row.index, after.row.index))
    below = takewhile(lambda row: row not in balances, table.rows[last + 1 : last + 1 + ROWS_OF_AN_ENTRY])
    rows = table.amounts_of[first + (first == before.row.index) : last + 1 + len(list(below))]
    booked = [it for it in step.terms[1:] if it.row is after.row and it.alone][-1:]
    loose = [it for row in rows for it in row if it not in (before, after, *booked) and it.row is not before.row]
    if len(loose) > MAX_UNSIGNED:
        return None
    choices = (booked + list(it) for count in range(len(loose) + 1) for it in combinations(loose, count))
    return next((it for choice in choices if choice and not (it := _step(before, after, choice)).miss), None)


def _with_usual_signs(step: Relation, known: list[tuple[Number, float]]) -> Relation:
    coefficients = list(step.coefficients)
    for at, movement in enumerate(step.terms[1:], 1):
        column = [(other, sign) for other, sign in known if other.is_above_or_below(movement)]
        signs = {sign for other, sign in column if other.sign == movement.sign}
        signs = signs or {-sign for _, sign in column or known}  # the only credit among debits
        if len(signs) == 1 and movement.alone:
            coefficients[at] = signs.pop() * step.result.sign
    return replace(step, coefficients=tuple(coefficients))


def _step(before: Number, after: Number, movements: list[Number]) -> Relation:
    """The step with the signs that come closest. Money in and money out are told apart by signs or by columns."""
    change = after.sign * after.size - before.sign * before.size
    options: list[tuple[int, ...]]
    if len(movements) <= MAX_UNSIGNED:
        options = list(product((1, -1), repeat=len(movements)))
    else:
        by_column = tuple(it.sign * (1 if it.is_above_or_below(movements[0]) else -1) for it in movements)
        options = [by_column, tuple(-sign for sign in by_column)]
    signs = min(options, key=lambda it: abs(change - sum(s * m.size for s, m in zip(it, movements, strict=True))))
    coefficients = tuple(after.sign * sign for sign in (before.sign, *signs))
    return Relation("balance", after, (before, *movements), coefficients, 0)


def _pitch(step: Relation) -> float:
    return abs(step.result.row.y - step.terms[0].row.y) / max(1, len(step.terms) - 1)


def _leaves_room(table: Table, step: Relation, usual_pitch: float) -> bool:
    upper, lower = sorted((step.result.row, step.terms[0].row), key=lambda row: row.index)
    if upper.page != lower.page:
        return not is_one_digit(round(step.miss))  # a whole page's entries would not add up to so round a sum
    if len(step.terms) != 2:
        return True
    return _pitch(step) > GAP * usual_pitch and (
        lower.index - upper.index > 1 or step.result.span.confidence is not None
    )
