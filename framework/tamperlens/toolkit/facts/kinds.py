"""Which type of document it is, by what it calls itself and by the figures that it has."""

from __future__ import annotations

import re
from collections import Counter

from tamperlens.toolkit.facts.layout import Layout
from tamperlens.toolkit.facts.statements.ledger import Ledger

TITLE_ROWS, TITLE_WORDS = 14, 6
TILL_ROLL = 42  # the most heights that a till's lines are long
MIN_SCORE = 3

_NAMED = {
    "statement": "bank_statement",
    "card_statement": "bank_statement",
    "payslip": "payslip",
    "invoice": "invoice",
    "receipt": "receipt",
    "identity": "identity",
}


def kind_of(layout: Layout, ledger: Ledger) -> str:
    entries = [it for it in ledger.entries if it.date]
    described = {line.row for it in entries for line in it.lines}  # a description may name any kind of paper
    texts = [it for it in layout.texts if it.row.page < 3 and it.row not in described]
    scores: dict[str, float] = dict.fromkeys(_NAMED.values(), 0)
    for meaning, kind in _NAMED.items():
        naming = [it for it in texts if it.label.has(meaning)]
        is_title = any(it.row.index < TITLE_ROWS and it.label.words <= TITLE_WORDS for it in naming)
        is_large = any(it.span.height > 1.2 * layout.height and it.label.words <= TITLE_WORDS for it in naming)
        scores[kind] = max(scores[kind], 2 * is_title + is_large + min(2, len(naming)) * 0.75)
    labels = [it.label for it in texts if it.label.unknown <= 1]
    seen = Counter(meaning for label in labels for meaning in label.meanings)

    def both(one: str, *others: str) -> bool:
        return any(it.has(one) and it.has(*others) for it in labels)

    has_total = bool(layout.amounts) and bool(seen["total"] or seen["payable"] or seen["grand"] or seen["subtotal"])
    is_taxed = bool(seen["tax"]) and not seen["deductions"]
    balances = sum(bool(it.balance) for it in entries)
    scores["bank_statement"] += (
        1.5 * both("balance", "opening", "forward")
        + 1.5 * both("balance", "closing")
        + 2 * (balances >= 2)
        + 1.5 * (len(entries) >= 3)
        + 1.5 * (seen["balance"] >= 2 and not seen["payable"])
        - 2 * (not entries)
        - 3 * bool(seen["gross"] and seen["net"] and seen["deductions"])
        - 2 * bool(seen["payable"] and not seen["card_statement"])
    )
    scores["payslip"] += (
        2 * both("net", "pay")
        + 1.5 * both("gross", "pay")
        + bool(seen["gross"] and seen["net"])
        + 1.5 * min(2, seen["deductions"])
        + bool(seen["employee"] or seen["employer"])
        - 3 * (not (seen["net"] or seen["gross"]))
    )
    scores["invoice"] += (
        1.5 * has_total
        + is_taxed
        + 1.5 * bool(seen["payable"])
        + 0.6 * bool(seen["quantity"] or seen["subtotal"])
        + both("invoice", "number", "date")
    )
    if seen["stay"] > 1:  # a hotel's bill has dated charges, credits and a balance, as a statement has
        scores["invoice"] += 2
        scores["bank_statement"] -= 4
    scores["identity"] += 2 * bool(seen["birth"]) + bool(seen["expiry"]) + bool(seen["surname"] or seen["given"])
    scores["identity"] += len(layout.dates) > 1 and not layout.amounts
    scores["identity"] -= 4 * (len(layout.amounts) > 3)
    till = bool(seen["till"]) + bool(seen["change"]) + bool(seen["tendered"]) + _has_time(layout)
    scores["receipt"] += 1.5 * both("total", "paid") + 1.5 * has_total + is_taxed + 0.5 * till
    if layout.amounts and till and _is_narrow(layout):
        scores["receipt"] = max(scores["receipt"], scores["invoice"] * (till > 1)) + 2
    if not layout.amounts:
        scores["invoice"] = scores["receipt"] = scores["payslip"] = 0
    if not (seen["balance"] or any(it.label.has("statement", "card_statement") for it in texts)):
        scores["bank_statement"] = 0  # other reports have dated amounts too
    if not (any(it.label.has("identity") for it in texts) or (seen["birth"] and seen["expiry"])):
        scores["identity"] = 0
    kind = max(scores, key=lambda it: scores[it])
    return kind if scores[kind] >= MIN_SCORE else "other"


def _has_time(layout: Layout) -> bool:
    return any(re.search(r"\d:[0-5]\d", it.row.text) for it in layout.dates)


def _is_narrow(layout: Layout) -> bool:
    rows = [row for row in layout.rows if row.page == 0]
    widths = sorted(row.tokens[-1].right - row.tokens[0].left for row in rows)
    return bool(widths) and widths[len(widths) * 9 // 10] < TILL_ROLL * layout.height
