"""From a file's rows to its facts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from tamperlens.toolkit.facts.days import Days
from tamperlens.toolkit.facts.fields import fields_in
from tamperlens.toolkit.facts.identity import identity_facts
from tamperlens.toolkit.facts.kinds import kind_of
from tamperlens.toolkit.facts.layout import Layout, Reading
from tamperlens.toolkit.facts.money import currency_of
from tamperlens.toolkit.facts.parties import party_facts
from tamperlens.toolkit.facts.payslips import pay_facts
from tamperlens.toolkit.facts.periods import period_facts, period_in
from tamperlens.toolkit.facts.references import accounts_of, number_of
from tamperlens.toolkit.facts.statements.ledger import Ledger
from tamperlens.toolkit.facts.statements.reading import ledger_of, statement_facts
from tamperlens.toolkit.facts.totals import total_of
from tamperlens.toolkit.text.mrz import zones_in
from tamperlens.toolkit.text.rows import Row

FIELD_PAGES = 3  # on which names and numbers are sought; later pages only repeat them
HEAD_ROWS = 25


def read_document(rows: Sequence[Row]) -> Iterator[Reading]:
    """The facts of a file's rows. Those of each statement or payslip that was merged into it start with a `type`."""
    if not rows:
        yield Reading("type", "other", [])
        return
    layout = Layout(rows)
    days, ledger = Days(layout), ledger_of(layout)
    starts = _starts_of_papers(days, ledger)
    if len(starts) < 2:
        yield from _read_paper(days, ledger)
        return
    for start, end in pairwise([0, *starts[1:], len(rows)]):
        first = rows[start].page
        layout = Layout([Row(row.page - first, row.index - start, row.tokens) for row in rows[start:end]])
        yield from (it._replace(first_page=first) for it in _read_paper(Days(layout), ledger_of(layout)))


def _starts_of_papers(days: Days, ledger: Ledger) -> list[int]:
    """The first row of each page whose head has a title, and a kind or a period that the paper before has not."""
    layout, starts, last = days.layout, [], None
    for _, page in groupby(layout.rows if layout.rows[-1].page else (), lambda row: row.page):
        rows = [row.index for row in page]
        head = [index for index in rows[:HEAD_ROWS] if index not in ledger.rows]
        labels = [it.label for index in head for it in layout.items[index] if it.label.words < 8]
        kind = next((kind for kind in ("payslip", "statement") if any(it.has(kind) for it in labels)), None)
        period = period_in(days, head, whole_month=True) if kind else None
        if period and (not last or kind != last[0] or not last[1].start <= period.start <= period.end <= last[1].end):
            starts.append(rows[0])
            last = kind, period
    return starts


def _read_paper(days: Days, ledger: Ledger) -> Iterator[Reading]:
    layout, rows = days.layout, days.layout.rows
    zone, kind = next(zones_in(rows), None), kind_of(layout, ledger)
    kind = "identity" if zone and kind in ("other", "receipt") else kind
    yield Reading("type", kind, [])
    if kind == "other":
        return
    outside = [row.index for row in rows if kind != "bank_statement" or row.index not in ledger.rows]
    front = [index for index in outside if rows[index].page < FIELD_PAGES]
    fields = fields_in(layout, front)
    if kind == "identity":
        yield from identity_facts(layout, days, fields, zone)
        return
    yield from party_facts(layout, fields, front, kind)
    yield from filter(None, [number_of(layout, fields, kind)])
    if kind != "receipt":
        yield from accounts_of(layout, fields, front, kind)
    yield from filter(None, [currency_of(layout, [row.index for row in rows if row.page < FIELD_PAGES])])
    if kind == "bank_statement":
        yield from statement_facts(layout, days, ledger, outside)
        return
    yield from filter(None, [days.issued(outside, kind)])
    if kind != "receipt":
        yield from period_facts(days, front, period_in(days, front, whole_month=kind == "payslip"))
    yield from pay_facts(layout) if kind == "payslip" else filter(None, [total_of(layout)])
