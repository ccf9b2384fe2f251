"""Can a statement's dates be true? Those of a renamed year fit neither their weekdays nor the file's own age."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date

from tamperlens_consistency.papers import Entry, Paper, Statement, swapped
from tamperlens_consistency.report import Report, day

CREATED, WEEKDAYS = "created-before", "weekdays"
WEEKDAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
BOOKED_AHEAD = 3  # days: a time zone, or a weekend's entries dated Monday
TEMPLATE_AGE = 400  # days; last year's statement under this year's dates is younger
SHARED_TEMPLATE_AGE = 180  # where statements of several periods were all created in the same second
MIN_DAYS = 3  # with the same error in their weekdays, to rule out misreading
ASK = "the statement straight from the bank"


def check(papers: Sequence[Paper], report: Report) -> None:
    statements = [paper for paper in papers if isinstance(paper, Statement) and paper.entries]
    starts: dict[tuple[str | None, str | None], set[date]] = defaultdict(set)
    for statement in statements:
        starts[_stamp(statement)].add(min(entry.day for entry in statement.entries))
    earliest = {stamp: min(days) for stamp, days in starts.items() if len(days) > 1}
    dates_by_producer = Counter(producer for created, producer in starts if created)
    for statement in statements:
        # A file that does not say when it was last written may carry its template's date, unless others of the
        # program's show that it dates each afresh.
        is_dated = bool(statement.facts.first("modified_at")) or dates_by_producer[_stamp(statement)[1]] > 1
        if statement.pictures[:1] == statement.exhibit.pictures[:1]:  # a merged file may keep its first part's date
            _check_creation(statement, is_dated, earliest.get(_stamp(statement)), report)
        _check_weekdays(statement, report)


def _stamp(statement: Statement) -> tuple[str | None, str | None]:
    return statement.facts.text("created_at"), statement.facts.text("producer")


def _check_creation(statement: Statement, is_dated: bool, shared_since: date | None, report: Report) -> None:
    created = statement.facts.date("created_at")
    if not created or not statement.start or not statement.end:
        return
    # An entry outside the period is a payment that is due, or a misread date.
    booked = [entry for entry in statement.entries if statement.start <= entry.day <= statement.end]
    order_is_sure = any(when.day > 12 for when in (statement.start, statement.end, *(it.day for it in booked)))
    later = [
        entry
        for entry in booked
        if ((entry.day if order_is_sure else min(entry.day, swapped(entry.day))) - created).days > BOOKED_AHEAD
    ]
    if len(later) < (1 if statement.adds_up and statement.states_period else 2):
        return
    last = max(later, key=lambda entry: entry.day)
    summary = (
        f"The {statement.title} lists transactions up to {day(last.day)}, but its file was made on {day(created)}."
    )
    shared_age = (shared_since - created).days if shared_since else 0
    if (statement.start - created).days > TEMPLATE_AGE or shared_age > SHARED_TEMPLATE_AGE:
        report.note(
            CREATED, f"{summary} So old a date is usually that of the bank's template.", statement.at(last.fact)
        )
    elif not is_dated:
        summary += " That may be the date of the bank's template, as the file does not say when it was last written."
        report.note(CREATED, summary, statement.at(last.fact), ask=ASK)
    else:
        report.accuse(CREATED, summary, statement.at(last.fact), ask=ASK, score=0.85, created=created, later=len(later))


def _check_weekdays(statement: Statement, report: Report) -> None:
    printed: dict[date, tuple[int, Entry]] = {}
    for entry in statement.entries:
        assert isinstance(entry.fact.value, dict)
        weekday = entry.fact.value.get("weekday")
        if weekday is not None and (entry.day not in printed or weekday != entry.day.weekday()):
            printed[entry.day] = weekday, entry
    wrong = [it for when, it in printed.items() if it[0] not in (when.weekday(), swapped(when).weekday())]
    if not wrong:
        return
    errors = Counter((weekday - entry.day.weekday()) % 7 for weekday, entry in wrong)
    systematic = max(errors.values()) >= max(MIN_DAYS, len(printed) / 3)
    # A PDF's own text is not misread, so a single retyped date shows among others that fit.
    if systematic or (len(printed) - len(wrong) >= MIN_DAYS and not statement.by_ocr):
        weekday, entry = wrong[0]
        summary = (
            f"The {statement.title} calls {day(entry.day)} a {WEEKDAY_NAMES[weekday]}, but it was a"
            f" {WEEKDAY_NAMES[entry.day.weekday()]}."
        )
        summary += f" {len(wrong)} of its {len(printed)} days have the wrong weekday." * (len(wrong) > 1)
        score = 0.95 if systematic else 0.7
        report.accuse(WEEKDAYS, summary, statement.at(entry.fact), ask=ASK, score=score, wrong=len(wrong))
