"""From a document's words to its facts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tamperlens.toolkit.facts.days import Days
from tamperlens.toolkit.facts.fields import fields_in
from tamperlens.toolkit.facts.identity import identity_facts
from tamperlens.toolkit.facts.kinds import kind_of
from tamperlens.toolkit.facts.layout import Layout, Reading
from tamperlens.toolkit.facts.money import currency_of
from tamperlens.toolkit.facts.parties import party_facts
from tamperlens.toolkit.facts.payslips import pay_facts
from tamperlens.toolkit.facts.references import accounts_of, number_of
from tamperlens.toolkit.facts.statements.reading import statement_facts
from tamperlens.toolkit.facts.statements.table import Table
from tamperlens.toolkit.facts.totals import total_of
from tamperlens.toolkit.text.mrz import zones_in
from tamperlens.toolkit.text.rows import Row

FIELD_PAGES = 3  # on which names and numbers are sought; later pages only repeat them


def read_document(rows: Sequence[Row]) -> Iterator[Reading]:
    """The facts of all the rows of a document, its type first."""
    if not rows:
        yield Reading("type", "other", [])
        return
    layout = Layout(rows)
    days, table, zone = Days(layout), Table(layout), next(zones_in(rows), None)
    kind = kind_of(layout, table)
    kind = "identity" if zone and kind in ("other", "receipt") else kind
    yield Reading("type", kind, [])
    if kind == "other":
        return
    outside = [row.index for row in rows if kind != "bank_statement" or row.index not in table.rows]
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
        yield from statement_facts(layout, days, table, outside)
        return
    yield from filter(None, [days.issued(outside, kind)])
    if kind != "receipt" and (period := days.period(front, whole_month=kind == "payslip")):
        yield from period.readings
    elif kind == "payslip":
        yield from filter(None, [days.period_end(front)])
    yield from pay_facts(layout) if kind == "payslip" else filter(None, [total_of(layout)])
