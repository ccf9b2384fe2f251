"""Does the pay for the year to date grow by each period's pay?"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from itertools import combinations
from typing import NamedTuple

from tamperlens.toolkit.text.names import Likeness, firm_key, same_firm
from tamperlens_consistency.papers import Paper, Payslip, swapped
from tamperlens_consistency.report import Report, money

CUE = "year-to-date"
LOOK_BACK = 6  # payslips, among which may be corrections and extra pay runs
ROUNDING = 1
TAX_YEARS = ((1, 1), (3, 1), (4, 1), (4, 6), (7, 1))  # the months and days on which some country's begins
MAX_UNTAXED = Decimal("0.35")  # of gross pay, which a total of taxable pay may leave out
MAX_ADJUSTMENT = Decimal("0.03")  # of gross pay; a correction to an earlier period
MAX_LINES = 60  # amounts on a payslip that are tried in pairs


class Pay(NamedTuple):
    day: date
    total: Decimal
    gross: Decimal
    slip: Payslip


def check(papers: Sequence[Paper], report: Report) -> None:
    jobs: dict[str, list[Payslip]] = defaultdict(list)
    for slip in papers:
        if isinstance(slip, Payslip) and slip.employer:
            jobs["".join(firm_key(slip.employer))[:6]].append(slip)
    for slips in jobs.values():
        pays = [Pay(it.day, it.year_to_date, it.gross, it) for it in slips if it.day and it.year_to_date and it.gross]
        if pays and len(slips) > 1:  # where none has the figure, this employer does not print it
            for _ in range(len(slips) - len(pays)):
                report.unread("gross pay for the period or the year", "payslip", "the other payslips")
        steps = list(_steps(sorted(pays, key=lambda pay: pay[:2])))
        # One leap is a bonus that was paid apart. Nothing but leaps, month after month, is not.
        always_leaps = len(steps) > 1 and all(_leaps(*step) for step in steps)
        for before, after in steps:
            _compare(before, after, always_leaps, report)


def _steps(pays: Sequence[Pay]) -> Iterator[tuple[Pay, Pay]]:
    """Each payslip after the one that it follows: the one whose total fits, or else the latest of an earlier period."""
    for index, pay in enumerate(pays):
        earlier = [it for it in reversed(pays[max(0, index - LOOK_BACK) : index]) if _same_job(it.slip, pay.slip)]
        fitting = (it for it in earlier if abs(it.total + pay.gross - pay.total) < ROUNDING)
        other_periods = (it for it in earlier if (it.slip.end or it.day) < (pay.slip.end or pay.day))
        before = next(fitting, None)
        if before and before is not earlier[0] and _period(earlier[0]) not in (_period(before), _period(pay)):
            before = None  # a whole period's pay lies between them
        if before := before or next(other_periods, None):
            yield before, pay


def _period(pay: Pay) -> date:
    return pay.slip.end or pay.day


def _same_job(one: Payslip, other: Payslip) -> bool:
    same_employer = same_firm(one.employer or "", other.employer or "")
    return same_employer and one.in_currency_of(other) and one.likeness(other) > Likeness.RELATIVE


def _adjacent(before: Pay, after: Pay) -> bool:
    if before.slip.end and after.slip.start:
        return (after.slip.start - before.slip.end).days <= 4
    return (after.day - before.day).days <= 10


def _leaps(before: Pay, after: Pay) -> bool:
    growth = after.total - before.total
    monthly = _adjacent(before, after) and (after.day - before.day).days > 24
    return monthly and growth > after.gross * Decimal("1.1") and not _otherwise_printed(before, after)


def _compare(before: Pay, after: Pay, always_leaps: bool, report: Report) -> None:
    growth = after.total - before.total
    places = before.slip.at("year_to_date"), after.slip.at("year_to_date")
    moved = f"goes from {money(before.total)} to {money(after.total)}" if growth else f"stays at {money(after.total)}"
    summary = f"The {after.slip.title} pays {money(after.gross)} gross, but the year's total {moved}."
    if abs(growth - after.gross) < ROUNDING:
        report.agree(CUE, f"The year's total grows by the {money(after.gross)} of the {after.slip.title}.", *places)
    elif growth < after.gross and _new_tax_year(before, after):
        report.agree(CUE, f"The year's total starts again with the {after.slip.title}, in a new tax year.", *places)
    elif _otherwise_printed(before, after):
        report.agree(CUE, f"The year's total on the {after.slip.title} follows from the one before.", *places)
    elif growth > after.gross and not always_leaps:
        why = "A bonus may have been paid apart." if _adjacent(before, after) else "A payslip is missing between them."
        ask = f"any payslip between the {before.slip.title} and the {after.slip.title}"
        report.note(CUE, f"{summary} {why}", *places, ask=ask)
    elif abs(after.total - after.gross) < ROUNDING:
        report.note(CUE, f"{summary} It starts again, as with a new contract or payroll system.", *places)
    elif abs(growth - after.gross) <= MAX_ADJUSTMENT * after.gross:
        report.note(CUE, f"{summary} An earlier period may have been corrected.", *places)
    elif _may_be_misread(before, after):
        report.note(CUE, f"{summary} One of them may have been misread.", *places, ask="the employer's own PDFs")
    else:
        values = {"gross_pay": after.gross, "before": before.total, "after": after.total}
        ask = "the employer's or the tax office's statement of this year's pay"
        report.accuse(CUE, summary, *places, ask=ask, score=0.9 if growth < after.gross else 0.6, **values)


def _new_tax_year(before: Pay, after: Pay) -> bool:
    """Whether a tax year began between them, and the later total is no more than can have been earned since."""
    first = min(before.day, before.slip.start or before.day)
    last = max(after.day, after.slip.end or after.day)
    length = (after.slip.end - after.slip.start).days + 1 if after.slip.start and after.slip.end else 7
    starts = (date(year, *start) for year in {first.year, last.year} for start in TAX_YEARS)
    periods = [1 + (last - start).days // max(length, 7) for start in starts if first < start <= last]
    if not periods:
        return False
    most = max(before.gross, after.gross) * max(periods) * Decimal("1.25")
    # A total that stands still has not started again, unless it is that of a first payslip.
    return after.total <= (after.gross + ROUNDING if after.total == before.total else most) or (
        after.total < before.total / 2
    )


def _otherwise_printed(before: Pay, after: Pay) -> bool:
    """Whether other figures explain the step: taxable pay, a benefit, or a total that was overlooked."""
    growth, printed = after.total - before.total, after.slip.printed
    if growth > 0 and (growth in printed or (growth != 2 * after.gross and growth - after.gross in printed)):
        return True
    if 0 < after.gross - growth <= MAX_UNTAXED * after.gross:
        lines = [Decimal(0), *sorted({amount for _, amount in after.slip.amounts})[:MAX_LINES]]
        if any(one + other == after.gross - growth for one, other in combinations(lines, 2)):
            return True
    return any(total > before.gross and total + after.gross in printed for _, total in before.slip.amounts)


def _may_be_misread(before: Pay, after: Pay) -> bool:
    growth = after.total - before.total
    if growth == -before.gross and swapped(after.day) < swapped(before.day):
        return True
    return growth != 0 and (
        after.slip.may_be_misread(after.total, before.total + after.gross)
        or before.slip.may_be_misread(before.total, after.total - after.gross)
        or after.slip.may_be_misread(after.gross, growth)
    )
