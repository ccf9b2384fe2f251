"""Do the photos and invoices bear out the declared date, place and total?"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from tamperlens import Declared
from tamperlens_consistency.papers import Paper
from tamperlens_consistency.report import Report, day, money

TIME, PLACE, TOTAL = "photo-date", "photo-place", "claimed-total"
EARTH_RADIUS_KM = 6371
MAX_AGE_YEARS = 8  # an older date is a clock that was never set
MAX_CAPTION = 3  # lines of text on a photo
MAX_OVERCLAIM = 4  # times the invoices; beside a statement or an ID, a larger total is a loan or a rent
ROUNDING = Decimal("1.02")
MAX_TAX = Decimal("1.3")  # the total that was read may be the one before tax
ASK_PHOTO = "the camera's own file of a photo of the damage"


def check_photos(papers: Sequence[Paper], declared: Declared, days: int, distance_km: float, report: Report) -> None:
    for photo in filter(_is_a_photo, papers if declared.date or declared.place else ()):
        if declared.date:
            _check_time(photo, declared.date, days, report)
        if declared.place:
            _check_place(photo, declared.place, distance_km, report)


def _is_a_photo(paper: Paper) -> bool:
    """A photo of something flat, such as a stained ceiling, may have been taken for a document."""
    from_a_camera = paper.facts.first("taken_at") or paper.facts.first("place")
    return paper.type == "photo" or bool(paper.type == "other" and from_a_camera and len(paper.rows) <= MAX_CAPTION)


def _check_time(photo: Paper, declared: date, allowed_days: int, report: Report) -> None:
    taken = photo.facts.date("taken_at")
    if not taken:
        report.note(TIME, "A photo does not say when it was taken.", photo.at(), ask=ASK_PHOTO)
        return
    early = (declared - taken).days
    # A clock that has lost its power starts again from a New Year's midnight, which a time zone may move.
    new_year = (taken.month, taken.day) in ((12, 31), (1, 1))
    soon_after = taken.month == 1 and early > 365 and (taken.day <= 3 or not photo.facts.first("place"))
    if early <= allowed_days:
        report.agree(TIME, f"A photo was taken on {day(taken)}, which fits the declared date.", photo.at())
    elif new_year or soon_after or early > 365 * MAX_AGE_YEARS:
        report.note(TIME, f"A photo is dated {day(taken)}, as by a camera whose clock was not set.", photo.at())
    else:
        summary = f"A photo was taken on {day(taken)}, {early:,} days before the declared date of {day(declared)}."
        report.accuse(TIME, summary, photo.at(), ask=ASK_PHOTO, score=0.85, taken=taken, declared=declared)


def _kilometres(one: tuple[float, float], other: tuple[float, float]) -> float:
    north, east, other_north, other_east = map(math.radians, (*one, *other))
    across = math.cos(north) * math.cos(other_north) * math.sin((east - other_east) / 2) ** 2
    return 2 * EARTH_RADIUS_KM * math.asin(min(1, math.sqrt(abs(math.sin((north - other_north) / 2) ** 2 + across))))


def _check_place(photo: Paper, declared: tuple[float, float], allowed_km: float, report: Report) -> None:
    fact = photo.facts.first("place")
    if not fact or not isinstance(fact.value, dict):
        return
    north, east = float(fact.value["latitude"]), float(fact.value["longitude"])
    if north == east == 0:  # what a camera writes when it has no fix
        return
    distance = _kilometres((north, east), declared)
    summary = f"A photo was taken {distance:,.{int(distance < 10)}f} km from the declared place."
    if distance <= allowed_km:
        report.agree(PLACE, summary, photo.at())
    elif any(_kilometres(it, declared) <= allowed_km / 10 for it in ((north, -east), (-north, east), (east, north))):
        summary += " They agree if a minus sign was lost, or latitude and longitude were swapped."
        report.note(PLACE, summary, photo.at())
    else:
        report.accuse(PLACE, summary, photo.at(), ask=ASK_PHOTO, score=0.8, kilometres=round(distance))


def check_total(papers: Sequence[Paper], declared: Declared, report: Report) -> None:
    types = {paper.type for paper in papers}
    # Beside payslips, the total is a loan or lost earnings, and a bill only proves an address.
    if not (claimed := declared.total) or "payslip" in types:
        return
    bills = [paper for paper in papers if paper.type in ("invoice", "receipt")]
    distinct: dict[object, tuple[Paper, Decimal]] = {}
    for bill in bills:
        if (total := bill.facts.amount("total")) is not None:
            # A shop may give two like receipts on one day, but an invoice with no number is known by its issuer.
            mark = bill.facts.text("number") or (bill.type == "invoice" and bill.day and bill.issuer) or bill
            distinct.setdefault((mark, total, bill.day), (bill, total))
    billed = sum((max(total, Decimal(0)) for _, total in distinct.values()), Decimal(0))
    if claimed > MAX_OVERCLAIM * billed and types & {"bank_statement", "identity"} and "photo" not in types:
        return
    places = [bill.at("total") for bill in bills]
    unread = [bill for bill in bills if not bill.facts.first("total")]
    these = "the invoice comes" if len(distinct) == 1 else f"the {len(distinct)} invoices come"
    summary = f"{money(claimed)} is claimed, but {these} to {money(billed)}."
    if len(distinct) + len(unread) < len(bills):
        summary += " An invoice that was sent twice is counted once."
    ask = "invoices for the rest of the claim"
    if not bills:
        report.note(TOTAL, f"{money(claimed)} is claimed, and no file was read as an invoice.", ask="the invoices")
    elif claimed <= billed * ROUNDING + 1:
        report.agree(TOTAL, f"{money(claimed)} is claimed, and {these} to {money(billed)}.", *places)
    elif unread:
        for bill in unread:
            report.unread("total", bill.noun, "the declared total")
    elif len({bill.currency for bill in bills} - {None}) > 1:
        report.note(TOTAL, f"{summary} They are in different currencies.", *places, ask="the rates of exchange")
    elif _may_reach(claimed - billed, list(distinct.values()), [paper for paper in papers if paper.type == "other"]):
        report.note(TOTAL, f"{summary} Other amounts in the files may make up the rest.", *places, ask=ask)
    else:
        report.accuse(TOTAL, summary, *places, ask=ask, score=0.8, claimed=claimed, invoiced=billed)


def _may_reach(lacking: Decimal, bills: Sequence[tuple[Paper, Decimal]], unknown: Sequence[Paper]) -> bool:
    """Whether so much more may be billed: in a misread total, on further pages, or in files of no known type."""
    more = sum((max((amount for _, amount in paper.amounts), default=0) for paper in unknown), Decimal(0))
    for bill, total in bills:
        if total + lacking in bill.printed or (
            bill.may_be_misread(total, total + lacking) and not _is_a_sum(bill, total)
        ):
            return True
        largest: dict[int, Decimal] = defaultdict(Decimal)
        for page, amount in bill.amounts:
            if amount <= total * MAX_TAX or len(bill.pictures) > 1:
                largest[page] = max(largest[page], amount)
        more += max(sum(set(largest.values())) - total, Decimal(0))
    return lacking <= more + 1


def _is_a_sum(bill: Paper, total: Decimal) -> bool:
    return any(0 < amount < total and total - amount in bill.printed for _, amount in bill.amounts)
