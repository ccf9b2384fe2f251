"""Is each payslip's net pay what the employer credited?"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from itertools import combinations

from tamperlens import Place
from tamperlens.toolkit.text.names import firm_key, names_firm
from tamperlens_consistency.papers import Entry, Paper, Payslip, Statement
from tamperlens_consistency.report import Report, day, money

CUE = "pay"
FURTHEST = 24  # days between a pay day and a credit that matches it; less than a month, since pay repeats
EARLY, LATE = 5, 7  # days around a pay day within which the pay is expected
WEEKEND = 3  # days by which one employer's payments vary
NEAREST = 12  # credits that are considered for one payslip
CENT = Decimal("0.01")
ROUNDING = 1  # some employers pay whole units
MIN_SHARE = Decimal("0.2")  # of net pay; a smaller credit is expenses or a correction
MAX_EXTRAS = Decimal("1.35")  # expenses that are paid with the salary may raise a credit so far above net pay
ROUND_SUM = 50  # a fixed part of the pay that goes to one account is a multiple of this


@dataclass(eq=False)
class Credit:
    entry: Entry
    statement: Statement
    explained: bool = False

    @property
    def place(self) -> Place:
        return self.statement.at(self.entry.fact)


class Ledger:
    """The money that came in on all the statements, each credit once, indexed so that a large case stays linear."""

    def __init__(self, statements: Sequence[Statement]):
        self.by_amount: dict[Decimal, list[Credit]] = defaultdict(list)
        self._by_stem: dict[str, list[Credit]] = defaultdict(list)
        self._by_employer: dict[str, list[Credit]] = {}
        self._by_month: dict[int, list[Statement]] = defaultdict(list)
        credits = {}
        for statement in statements:
            account, repeats = statement.accounts[0].ending[-4:] if statement.accounts else "", Counter[object]()
            for entry in (entry for entry in statement.entries if entry.amount > 0):
                repeats[key := (account, entry.day, entry.amount)] += 1
                credits[key, repeats[key]] = Credit(entry, statement)
            if statement.start and statement.end:
                for month in range(_month(statement.start), _month(statement.end) + 1):
                    self._by_month[month].append(statement)
        for credit in sorted(credits.values(), key=lambda it: it.entry.day):
            self.by_amount[credit.entry.amount].append(credit)
            for stem in {word[:3] for word in firm_key(credit.entry.text)}:
                self._by_stem[stem].append(credit)

    def from_employer(self, slip: Payslip) -> list[Credit]:
        if not (employer := slip.employer) or not firm_key(employer):
            return []
        if employer not in self._by_employer:
            candidates = self._by_stem.get(firm_key(employer)[0][:3], [])
            self._by_employer[employer] = [it for it in candidates if names_firm(it.entry.text, employer)]
        return [it for it in near(self._by_employer[employer], slip) if it.statement.may_share_a_holder(slip)]

    def covering(self, when: date) -> list[Statement]:
        listed = self._by_month.get(_month(when), [])[:NEAREST]
        return [it for it in listed if it.start and it.end and it.start <= when <= it.end]

    def covers(self, like: Statement, pay_day: date) -> bool:
        """Whether this statement's account is shown in full on every day on which the pay may have come."""
        days = (pay_day + timedelta(offset) for offset in range(-EARLY, LATE + 1))
        return all(any(it.adds_up and it.accounts[:1] == like.accounts[:1] for it in self.covering(d)) for d in days)


def _month(when: date) -> int:
    return when.year * 12 + when.month


def _delay(credit: Credit, slip: Payslip) -> int:
    assert slip.day
    return (credit.entry.day - slip.day).days


def near(credits: Sequence[Credit], slip: Payslip) -> list[Credit]:
    """Of credits in order of date, those that may be this payslip's and are no other's, the nearest first."""
    middle = bisect_left(credits, 0, key=lambda credit: _delay(credit, slip))
    close = [it for it in credits[max(0, middle - NEAREST) : middle + NEAREST] if abs(_delay(it, slip)) <= FURTHEST]
    free = [it for it in close if not it.explained and it.statement.in_currency_of(slip)]
    return sorted(free, key=lambda credit: abs(_delay(credit, slip)))[:NEAREST]


def check(papers: Sequence[Paper], report: Report) -> None:
    statements = [paper for paper in papers if isinstance(paper, Statement)]
    slips = [paper for paper in papers if isinstance(paper, Payslip)]
    if not statements or not slips:
        return
    for statement in statements:
        if not statement.entries and not statement.adds_up:
            report.unread("list of transactions", "statement", "the payslips")
    for slip in slips:
        if slip.net is None or not slip.day:
            report.unread("net pay or pay day", "payslip", "the statements")
    ledger, slips = Ledger(statements), [slip for slip in slips if slip.day and slip.net and slip.net > 0]
    paid = _match(slips, ledger)
    for slip in filter(paid.get, slips):
        assert slip.net
        credits = paid[slip]
        how = f"on {day(credits[0].entry.day, year=False)}" if len(credits) == 1 else f"in {len(credits)} parts"
        summary = f"The {slip.title} pays {money(slip.net)}, which was credited {how}."
        if abs((credited := sum(credit.entry.amount for credit in credits)) - slip.net) >= ROUNDING:
            summary = f"The {slip.title} accounts for the {money(Decimal(credited))} that was credited {how}."
        report.agree(CUE, summary, slip.at("net_pay"), *(credit.place for credit in credits))
    settled = {(slip.employer, slip.end or slip.day): slip for slip in paid}
    usual_delays = {slip.employer: _delay(credits[0], slip) for slip, credits in paid.items()}
    unpaid = Counter((slip.employer, slip.end or slip.day) for slip in slips if slip not in paid)
    unpaid_periods = Counter(employer for employer, _ in unpaid)
    for slip in (slip for slip in slips if slip not in paid):
        if twin := settled.get((slip.employer, slip.end or slip.day)):
            if twin.net != slip.net:
                summary = f"There are two payslips for the period of the {slip.title}, and only one was seen credited."
                report.note(CUE, summary, slip.at("net_pay"), twin.at("net_pay"))
        elif not _differs(slip, ledger, usual_delays.get(slip.employer), report):
            _not_credited(slip, ledger, unpaid_periods[slip.employer] > 1 and slip.employer not in usual_delays, report)


def _match(slips: Sequence[Payslip], ledger: Ledger) -> dict[Payslip, list[Credit]]:
    """The credits that make up each net pay: one of the very amount from anyone, or some from the employer."""
    paid: dict[Payslip, list[Credit]] = {}

    def settle(slip: Payslip, credits: Sequence[Credit]) -> None:
        if credits and slip not in paid and not any(credit.explained for credit in credits):
            paid[slip] = list(credits)
            for credit in credits:
                credit.explained = True

    exact = [(slip, credit) for slip in slips if slip.net for credit in near(ledger.by_amount.get(slip.net, []), slip)]
    for slip, credit in sorted(exact, key=lambda pair: abs(_delay(pair[1], pair[0]))):
        settle(slip, [credit])
    for count in (1, 2, 3):
        for slip in (slip for slip in slips if slip not in paid):
            groups = combinations(ledger.from_employer(slip), count)
            settle(slip, next((it for it in groups if _make_up(it, slip.net or Decimal(0))), ()))
    # The payslip itself shows a split or an advance, or a line of it that is not the net pay was taken for that.
    for slip in (slip for slip in slips if slip not in paid):
        net, credits = slip.net or Decimal(0), ledger.from_employer(slip)
        large = [it for it in credits if it.entry.amount >= MIN_SHARE * net and abs(_delay(it, slip)) <= 2 * LATE]
        settle(slip, [it for it in large if {it.entry.amount, abs(net - it.entry.amount)} & slip.printed][:1])
    return paid


def _make_up(credits: Sequence[Credit], net: Decimal) -> bool:
    """Several credits must add up exactly or in whole units, since those of other weeks often come close by chance."""
    total = sum(credit.entry.amount for credit in credits)
    return total == net or (abs(total - net) < ROUNDING and (len(credits) == 1 or total % 1 == 0))


def _differs(slip: Payslip, ledger: Ledger, usual_delay: int | None, report: Report) -> bool:
    """Reports a credit of another amount from this employer near the pay day, if there is one."""
    assert slip.net and slip.day
    late = LATE if slip.facts.first("date") else 2 * LATE  # else the day is only the period's end
    credits = [it for it in ledger.from_employer(slip) if -2 * EARLY <= _delay(it, slip) <= late]
    credit = next((it for it in credits if it.entry.amount >= MIN_SHARE * slip.net), None)
    if credit is None:
        return False
    amount, statement = credit.entry.amount, credit.statement
    places = slip.at("net_pay"), credit.place
    when = "that day" if credit.entry.day == slip.day else f"on {day(credit.entry.day, year=False)}"
    summary = (
        f"The {slip.title} pays {money(slip.net)}, but the statement shows {money(amount)} from this employer {when}."
    )
    delay = _delay(credit, slip)
    on_time = abs(delay) <= EARLY if usual_delay is None else abs(delay - usual_delay) <= WEEKEND
    if amount < slip.net and _may_be_a_part(credit, slip):
        ask = "the statement of the account that gets the rest of the pay"
        report.note(CUE, f"{summary} The rest may have gone to another account.", *places, ask=ask)
    elif slip.net < amount <= slip.net * MAX_EXTRAS:
        report.note(CUE, f"{summary} Expenses or arrears may have been paid with it.", *places)
    elif (
        (slip.net in statement.printed and not statement.adds_up)
        or (not statement.adds_up and statement.may_be_misread(amount, slip.net))
        or (not _adds_up(slip) and slip.may_be_misread(slip.net, amount))
    ):
        report.note(CUE, f"{summary} One of them may have been misread.", *places, ask="the issuers' own PDFs")
    elif not ledger.covers(statement, slip.day) and not on_time:
        ask = f"statements that cover the week before and after {day(slip.day)}"
        report.note(CUE, f"{summary} The pay may have come on a day that no statement shows.", *places, ask=ask)
    else:
        ask = "the employer's own confirmation of the pay"
        report.accuse(CUE, summary, *places, ask=ask, score=0.95, net_pay=slip.net, credited=amount)
    return True


def _may_be_a_part(credit: Credit, slip: Payslip) -> bool:
    """Whether the payslip names another account or this share of its pay, or the credit is a fixed round sum."""
    assert slip.net
    amount, accounts = credit.entry.amount, credit.statement.accounts
    if accounts and any(not any(map(ours.fits, accounts)) for ours in slip.accounts):
        return True
    text, share = "\n".join(slip.heading), round(100 * amount / slip.net)
    if abs(slip.net * share / 100 - amount) < CENT and re.search(rf"(?<![\d.,]){share} ?%", text):
        return True
    return amount % ROUND_SUM == 0 and slip.net % 1 != 0


def _adds_up(slip: Payslip) -> bool:
    return slip.gross is not None and slip.net is not None and slip.gross - slip.net in slip.printed


def _not_credited(slip: Payslip, ledger: Ledger, repeatedly: bool, report: Report) -> None:
    assert slip.net and slip.day
    covering = ledger.covering(slip.day)
    if not covering:
        summary = f"No statement covers the day of the {slip.title}."
        report.note(CUE, summary, slip.at("date"), ask=f"the statement that covers {day(slip.day)}")
        return
    if not slip.employer:
        report.unread("employer", "payslip", "the statements")
    named = [it for it in covering if len(slip.accounts) == 1 and any(map(slip.accounts[0].fits, it.accounts))]
    if repeatedly and named and ledger.covers(named[0], slip.day) and not _may_show_pay(slip, ledger):
        summary = f"The {slip.title} pays {money(slip.net)} into this account, but its statement shows no such credit."
        ask = "the employer's own confirmation of the pay"
        report.accuse(CUE, summary, slip.at("net_pay"), named[0].at("account"), ask=ask, score=0.75, net_pay=slip.net)
    else:
        summary = f"The {money(slip.net)} of the {slip.title} is not among the statements' credits."
        ask = "the statement that shows this pay coming in"
        report.note(CUE, summary, slip.at("net_pay"), covering[0].at(), ask=ask)


def _may_show_pay(slip: Payslip, ledger: Ledger) -> bool:
    """Whether a credit under another name, such as a payroll bureau's, may be this pay in parts or with expenses."""
    assert slip.day and slip.net
    net = slip.net
    statements = {it for days in (-FURTHEST, 0, FURTHEST) for it in ledger.covering(slip.day + timedelta(days))}
    credits = {entry.amount for it in statements for entry in it.entries if entry.amount > 0}
    return any(not it.in_currency_of(slip) for it in statements) or any(
        net - ROUNDING < amount <= net * MAX_EXTRAS or net - amount in credits or {amount, net - amount} & slip.printed
        for amount in credits
        if amount >= MIN_SHARE * net
    )
