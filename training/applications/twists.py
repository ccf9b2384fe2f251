"""The frauds and honest oddities that a case may hold. Those that `Story` does not act out are applied here."""

from __future__ import annotations

from copy import copy
from dataclasses import replace
from datetime import date, datetime
from random import Random
from typing import TypeVar

from training.applications.locales import COUNTRIES
from training.applications.papers import Case, Identity, Invoice, Paper, Payslip, Person, Photo, Statement, amount
from training.applications.stories import DAY, Story

P = TypeVar("P")
APPLICATION_FRAUDS = (
    "inflated pay", "broken balances", "overlap differs", "year to date", "another's paper", "created too early",
    "weekdays", "borrowed statements", "borrowed account", "borrowed identity",
)  # fmt: skip
CLAIM_FRAUDS = ("old photo", "distant photo", "overclaimed", "invoice counted twice", "borrowed invoice")
FRAUDS = APPLICATION_FRAUDS + CLAIM_FRAUDS
# An application takes at most one of each group.
APPLICATION_ODDITIES = (
    ("split pay", "split pay, both sent", "late credit", "second job", "other account", "expenses", "advance",
     "payroll bureau"),
    ("missing month", "several accounts", "sent twice", "overlap", "template date", "mid-month statements",
     "masked account"),
    ("new tax year", "bonus", "bonus run", "unsent bonus run", "missing payslip", "corrected payslip", "pay rise",
     "early payslip", "weekly pay", "paid in arrears"),
    ("name forms", "name forms", "joint holder", "changed surname", "partner's bill"),
    ("same party again", "joint holder applied", "same bank and employer"),
)  # fmt: skip
CLAIM_ODDITIES = (
    ("no capture facts", "unset clock", "time zone", "no fix"),
    ("less claimed", "rounded claim", "paid reissue"),
    ("name forms",),
)
# These would leave a fraud no trace that anyone could find.
HIDES = {
    "inflated pay": {"other account", "payroll bureau", "split pay", "split pay, both sent"},
    "broken balances": {"missing month"},
    "overlap differs": {"missing month"},
    "weekdays": {"missing month"},
    "borrowed account": {"masked account"},
    "created too early": {"template date"},
    "year to date": {"missing payslip", "new tax year"},
    "old photo": {"no capture facts", "unset clock"},
    "distant photo": {"no capture facts"},
}


def invent(
    seed: int, fraud: str | None = None, held_out: bool = False, oddities: tuple[str, ...] | None = None
) -> Case:
    """A case with this fraud, or an honest one. Without `oddities`, it gets some at random."""
    rng = Random(f"{seed} {held_out}")
    is_claim = fraud in CLAIM_FRAUDS if fraud else rng.random() < 0.25
    if oddities is None:
        groups = CLAIM_ODDITIES if is_claim else APPLICATION_ODDITIES[: 4 if fraud else 5]
        drawn = [rng.choice(group) for group in groups if rng.random() < (0.25 if fraud else 0.5)]
        oddities = tuple(oddity for oddity in drawn if oddity not in HIDES.get(fraud or "", ()))
    elif not fraud:
        is_claim = any(oddity in group for group in CLAIM_ODDITIES[:2] for oddity in oddities)
    story = Story(rng, COUNTRIES[seed % len(COUNTRIES)], {*oddities, fraud or ""}, held_out)
    case = story.claim() if is_claim else story.application()
    case.fraud, case.oddities = fraud, oddities
    (_alter_claim if is_claim else _alter_application)(story, case)
    _add_oddities(story, case)
    return case


def _all(case: Case, kind: type[P]) -> list[P]:
    return [paper for paper in case.papers if isinstance(paper, kind)]


def _renamed(story: Story, paper: Paper, person: Person) -> Paper:
    if isinstance(paper, Identity):
        return replace(story.identity(person), number=paper.number)
    return replace(paper, **story.heading(paper.style, person))


def _alter_application(story: Story, case: Case) -> None:
    rng, statements = story.rng, _all(case, Statement)
    slips = [slip for slip in _all(case, Payslip) if slip.style is story.employer]
    stranger = story.someone(story.person)
    match case.fraud:
        case "inflated pay":
            factor, first = rng.uniform(1.1, 2.2), rng.choice((0, 0, len(slips) - 1))
            for before, slip in list(zip([None, *slips], slips, strict=False))[first:]:
                slip.earnings = {term: round(cents * factor) for term, cents in slip.earnings.items()}
                slip.earlier = (
                    before.earlier + before.gross if before and slip.earlier else round(slip.earlier * factor)
                )
        case "broken balances":
            for statement in rng.choice((statements[1:2], statements[2:3], statements[1:3])):
                statement.opening += story.cents(200, 6000)
        case "overlap differs":
            entries = statements[3].entries
            index = rng.choice([at for at, entry in enumerate(entries) if entry.cents < 0])
            entries[index : index + 1] = rng.choice(([], [entries[index]._replace(cents=story.cents(300, 2000))]))
        case "year to date":
            step = rng.choice((0, 0, 0.4, -0.3))
            for index, slip in enumerate(slips):
                slip.earlier = slips[0].earlier if not index else round(max(
                    slip.gross * 1.5, slips[0].earlier + slips[0].gross * (1 + step * index)
                )) - slip.gross  # fmt: skip
        case "another's paper":
            kind = rng.choice((Statement, Payslip, Invoice, Identity))
            case.papers = [_renamed(story, p, stranger) if isinstance(p, kind) else p for p in case.papers]
        case "created too early":
            for statement in rng.choice((statements[2:3], statements[1:3])):
                statement.created = rng.choice(
                    (statement.start + DAY * rng.randint(-40, 12), statement.day - DAY * 364)
                )
        case "weekdays":
            rng.choice(statements[:3]).weekday_shift = -1
        case "borrowed statements" | "borrowed account" | "borrowed identity":
            theirs = _all(case, Identity) if case.fraud == "borrowed identity" else statements[:3]
            if case.fraud == "borrowed account":
                theirs = story.statements(story.account, story.spending(story.cents(1500, 3000)))[:2]
            papers = [_renamed(story, paper, stranger) for paper in theirs]
            if case.fraud == "borrowed statements" and rng.random() < 0.5:
                account = story.account_number()
                papers = [replace(paper, account=account) for paper in papers]
            case.earlier = Case(story.digits(9), [*papers])


def _alter_claim(story: Story, case: Case) -> None:
    rng, photo, invoices = story.rng, _all(case, Photo)[0], _all(case, Invoice)
    total = sum(invoice.total for invoice in invoices)
    match case.fraud:
        case "old photo":
            photo.taken = datetime.fromisoformat(f"{case.declared['date']}T14:05") - DAY * rng.randint(10, 700)
        case "distant photo":
            photo.place = story.country.place[0] + rng.choice((-1, 1)) * rng.uniform(1.3, 6), story.country.place[1]
        case "overclaimed":
            case.declared["total"] = amount(round(total * rng.uniform(1.1, 2)))
        case "invoice counted twice":
            case.papers.append(replace(invoices[0], file="invoice-copy", created=invoices[0].day + DAY))
            case.declared["total"] = amount(total + invoices[0].total)
        case "borrowed invoice":
            case.earlier = Case(story.digits(9), [_renamed(story, invoices[0], story.someone(story.person))])


def _add_oddities(story: Story, case: Case) -> None:
    statements, slips = _all(case, Statement), _all(case, Payslip)
    if story.has("missing month"):
        case.papers.remove(statements[1])
    if story.has("missing payslip"):
        case.papers.remove(slips[1])
    if story.has("sent twice"):
        case.papers.append(replace(statements[0], file="statement-again", created=story.last + DAY * 2))
    if story.has("template date"):
        created = date(story.rng.randint(2009, 2021), 3, 17)
        for statement in statements:
            statement.created = created
    if story.has("corrected payslip"):
        wrong = {term: cents - story.cents(10, 19) for term, cents in slips[1].earnings.items()}
        case.papers.append(
            replace(slips[1], file="payslip-first-issue", earnings=wrong, created=slips[1].created - DAY)
        )
    if story.has("paid reissue"):
        invoice = _all(case, Invoice)[0]
        case.papers.append(replace(invoice, file="invoice-paid", paid=True, created=invoice.day + DAY * 9))
    if story.has("same party again"):
        case.earlier = Case(case.party, [*statements[:2], *_all(case, Identity)])
    elif story.has("joint holder applied"):
        case.earlier = Case(story.digits(9), [*statements[:2], story.identity(story.partner)])
    elif story.has("same bank and employer"):
        other = copy(story)
        other.person, other.twists = story.someone(story.person), set()
        other.account = story.account_number()
        case.earlier = other.application()
