"""Does each statement of an account carry on from the one before, and agree with those that it overlaps?"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal

from tamperlens.toolkit.text.names import Likeness, same_firm
from tamperlens_consistency.papers import Entry, Paper, Statement
from tamperlens_consistency.report import Report, day, money, period

BALANCES, OVERLAP = "balances", "overlap"
LOOK_BACK = 6  # statements of one account with which each is compared
POSTING_DAYS = 4  # between the day of a purchase and the day on which it is booked
DAY = timedelta(1)
ASK = "the statements straight from the bank"


def check(papers: Sequence[Paper], one_applicant: bool, report: Report) -> None:
    statements = [paper for paper in papers if isinstance(paper, Statement)]
    accounts: dict[str, list[Statement]] = defaultdict(list)
    for statement in statements:
        if statement.accounts and statement.start:
            accounts[statement.accounts[0].ending[-4:]].append(statement)
        elif statement.start and statement.issuer and one_applicant:
            accounts[statement.issuer].append(statement)
        elif one_applicant and len(statements) > 1:
            report.unread("account or period", "statement", "the other statements")
    for listed in accounts.values():
        listed.sort(key=_span)
        for index, statement in enumerate(listed):
            recent = listed[max(0, index - LOOK_BACK) : index]
            earlier = [it for it in recent if _same_account(it, statement, one_applicant)]
            start = _span(statement)[0]
            for other in earlier:
                is_a_page = _continues(other, statement) or _continues(statement, other)
                if _span(other)[1] > start and other.accounts and not is_a_page:
                    _compare_overlap(other, statement, report)
            is_a_later_page = any(
                _continues(it, statement) for it in (*earlier, *listed[index + 1 : index + LOOK_BACK])
            )
            if not is_a_later_page and (before := [it for it in earlier if _span(it)[1] <= start]):
                # Of those that end last, one that fits is taken, since a bank may show two accounts under one number.
                latest = max(before, key=lambda it: (_span(it)[1], it.closing == statement.opening))
                if start - _span(latest)[1] <= DAY or len(before) == len(earlier):
                    _compare_balances(latest, statement, report)


def _span(statement: Statement) -> tuple[date, date]:
    assert statement.start and statement.end
    return statement.start, statement.end


def _continues(page: Statement, later: Statement) -> bool:
    """Whether they are consecutive pages of one statement, sent as a file each."""
    if _span(page) != _span(later) or page.closing != later.opening or not page.entries or not later.entries:
        return False
    return max(entry.day for entry in page.entries) <= min(entry.day for entry in later.entries)


def _same_account(one: Statement, other: Statement, one_applicant: bool) -> bool:
    if not one.in_currency_of(other) or not (one_applicant or one.likeness(other) == Likeness.SAME):
        return False
    if not one.accounts or not other.accounts:
        return True
    ours, theirs = one.accounts[0], other.accounts[0]
    same_bank = not one.issuer or not other.issuer or same_firm(one.issuer, other.issuer)
    return ours.fits(theirs) and (same_bank or (ours.whole and theirs.whole))


def _compare_balances(before: Statement, after: Statement, report: Report) -> None:
    end, start = _span(before)[1], _span(after)[0]
    closing, opening = before.closing, after.opening
    places = before.at("closing_balance"), after.at("opening_balance")
    if closing is not None and opening is not None and abs(closing) == abs(opening):
        summary = f"The {after.title} opens with {money(opening)}, as the one before it closes."
        report.agree(BALANCES, summary, *places)
    elif not after.accounts:
        report.unread("account", "statement", "the other statements")
    elif start - end > DAY and not (before.states_period and after.states_period) and start - end < 28 * DAY:
        report.unread("period", "statement", "the other statements")
    elif start - end > DAY:
        gap = period(end + DAY, start - DAY)
        ask = f"the statement for {gap}"
        report.note(BALANCES, f"No statement covers {gap}.", before.at("period_end"), after.at("period_start"), ask=ask)
    elif closing is None or opening is None:
        report.unread("opening or closing balance", "statement", "the other statements")
    elif start > end or not _shared_day_explains(before, after, closing - opening):
        summary = f"The {before.title} closes with {money(closing)}, but the next one opens with {money(opening)}."
        if _in_doubt(before, closing, opening) or _in_doubt(after, opening, closing):
            report.note(BALANCES, f"{summary} One of them may have been misread.", *places, ask=ASK)
        else:
            report.accuse(BALANCES, summary, *places, ask=ASK, score=0.95, closing=closing, opening=opening)


def _shared_day_explains(before: Statement, after: Statement, difference: Decimal) -> bool:
    """Where one ends on the day on which the next begins, both may list entries of that day."""
    return any(sum(it.amount for it in one.entries if it.day == after.start) == difference for one in (before, after))


def _in_doubt(statement: Statement, read: Decimal, expected: Decimal) -> bool:
    """Whether the statement may really show the balance that is expected of it."""
    if expected and abs(expected) in statement.printed:
        return True
    return not statement.adds_up and statement.may_be_misread(read, expected)


def _compare_overlap(one: Statement, other: Statement, report: Report) -> None:
    start, end = _span(other)[0], min(_span(one)[1], _span(other)[1])
    only_one, only_other, shared, shifted = _unshared(one.entries, other.entries)
    # A statement that was fetched during a day lacks the rest of it. One that goes by other dates differs at both ends.
    margin = DAY * POSTING_DAYS * shifted
    extras = [
        (entry, has, lacks)
        for entries, has, lacks in ((only_one, one, other), (only_other, other, one))
        for entry in entries
        if start + margin <= entry.day <= end - margin and (entry.day < _span(lacks)[1] or has.end == lacks.end)
    ]
    amounts = {(abs(entry.amount), has) for entry, has, _ in extras}  # one that both have differs only in its date
    certain = [it for it in extras if (abs(it[0].amount), it[2]) not in amounts and _surely_lacks(*it)]
    # With nothing in common, they may be two accounts under one number, or a period may have been misread.
    rewritten = len({has for _, has, _ in certain}) > 1 and one.accounts[0].whole and one.accounts == other.accounts
    if certain and (shared or rewritten):
        entry, has, lacks = max(certain, key=lambda extra: abs(extra[0].amount))
        instead = next((it for it, on, _ in certain if on is lacks and it.day == entry.day), None)
        summary = f"Two statements of one account cover {day(entry.day)}. One shows {money(entry.amount)} that day, "
        summary += f"and the other {money(instead.amount)}." if instead else "and the other does not."
        places = has.at(entry.fact), lacks.at(instead.fact if instead else "period_start")
        report.accuse(OVERLAP, summary, *places, ask=ASK, amount=entry.amount, differences=len(certain))
    elif extras:
        report.unread("full list of transactions", "statement", "a statement that overlaps it")
    elif one.adds_up and other.adds_up and shared and not shifted and (apart := _balances_apart(one, other, start)):
        summary = f"Two statements of one account list the same transactions, but with balances {money(apart)} apart."
        report.accuse(OVERLAP, summary, one.at("opening_balance"), other.at("opening_balance"), ask=ASK, apart=apart)
    elif shared:
        summary = f"Two statements cover {period(start, end)}, and list the same transactions."
        report.agree(OVERLAP, summary, one.at("period_end"), other.at("period_start"))


def _unshared(ours: Sequence[Entry], theirs: Sequence[Entry]) -> tuple[list[Entry], list[Entry], int, bool]:
    """The entries that only one side has, how many both have, and whether some of those are dated differently."""
    left: dict[tuple[date, Decimal], list[Entry]] = defaultdict(list)
    for entry in theirs:
        left[entry.day, abs(entry.amount)].append(entry)
    unmatched, same_day = list(ours), 0
    for offset in sorted(range(-POSTING_DAYS, POSTING_DAYS + 1), key=abs):
        waiting, unmatched = unmatched, []
        for entry in waiting:
            if twins := left.get((entry.day + DAY * offset, abs(entry.amount))):
                twins.pop()
                same_day += not offset
            else:
                unmatched.append(entry)
    shared = len(ours) - len(unmatched)
    return unmatched, [entry for entries in left.values() for entry in entries], shared, shared > same_day


def _surely_lacks(entry: Entry, has: Statement, lacks: Statement) -> bool:
    """An entry that counts towards its statement's balance is neither pending nor misread, though its date may be."""
    unprinted = abs(entry.amount) not in lacks.printed
    if has.adds_up and lacks.adds_up:
        return unprinted or not (has.by_ocr or lacks.by_ocr)
    return has.adds_up and unprinted and not lacks.by_ocr and len(lacks.pictures) == 1


def _balances_apart(one: Statement, other: Statement, start: date) -> Decimal:
    assert one.opening is not None and other.opening is not None
    moved = [sum(entry.amount for entry in it.entries if entry.day <= start) for it in (one, other)]
    return min(abs(one.opening - other.opening + sign * (moved[0] - moved[1])) for sign in (1, -1))
