"""How amounts are written as facts, and a document's currency."""

from __future__ import annotations

import re
from collections import Counter
from decimal import Decimal

from tamperlens.toolkit.facts.layout import Layout, Reading
from tamperlens.toolkit.text.currencies import CANDIDATE, currency_code
from tamperlens.toolkit.text.numbers import Number
from tamperlens.toolkit.text.rows import Span

OTHER_DOLLARS = re.compile(r"\b(?:GST|HST|TPS|ABN|BSB|IVA|RFC|RUT|NIT|CAD|AUD|NZD|SGD|[A-Z]\d[A-Z] ?\d[A-Z]\d)\b")
_DOLLARS = ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN", "CLP", "ARS", "COP")


def written(value: Decimal) -> str:
    """With two decimals, or more if more are printed."""
    return f"{value + Decimal('0.00'):f}"


def amount_reading(name: str, number: Number, value: Decimal | None = None) -> Reading:
    return Reading(name, written(abs(number.value) if value is None else value), [number.span])


def currency_of(layout: Layout, rows: list[int]) -> Reading | None:
    """The currency that is printed most often: in these rows, or beside any amount that has a cell to itself."""
    printed: list[Span] = []
    for row in (layout.rows[index] for index in rows):
        printed += [row.span(*it.span()) for it in CANDIDATE.finditer(row.text) if currency_code(it[0])]
    marked = [it.amount for it in layout.amounts if it.amount and it.amount.alone and currency_code(it.amount.currency)]
    found = [(it.currency, it.span) for it in marked] + [(it.text, it) for it in printed if _is_sure(it)]
    codes = Counter("$" if text == "$" else currency_code(text) for text, _ in found)
    if not codes:
        return None
    code = codes.most_common(1)[0][0]
    span = next(span for text, span in found if code in (text, currency_code(text)))
    if code == "$":
        is_american = not any(OTHER_DOLLARS.search(row.text) for row in layout.rows)
        code = next((it for it in _DOLLARS if it in codes), "USD" if is_american else None)
    return Reading("currency", code, [span]) if code else None


def _is_sure(span: Span) -> bool:
    """Whether it is a currency, and not letters that happen to spell a rare one, as "SCR" or "Fr" do."""
    if not span.text.rstrip(".").isalpha() or currency_code(span.text) in ("EUR", "GBP", "BRL", *_DOLLARS):
        return True
    around = span.row.text[max(0, span.start - 12) : span.end + 2]
    return span.text.isupper() and bool(
        re.search(rf"[(:] ?{span.text}(?:\)|$| )|(?i:in|currency) +{span.text}", around)
    )
