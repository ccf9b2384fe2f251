"""Finds the entries of a statement that has no heading over its columns, such as the list in a bank's app."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from tamperlens.toolkit.facts.layout import Item, Layout, overlap
from tamperlens.toolkit.facts.statements.ledger import MAX_WRAP, Entry, Ledger
from tamperlens.toolkit.facts.statements.lines import Line, line_of, section_of, title_of

MAX_LINES = 3  # of an entry, on either side of its amount
_SUMS = {"balance", "debit", "credit", "total", "opening", "closing", "other_balance", "payable", "card_statement"}
_SUMS |= {"gross", "net", "deductions", "tax"}


def read_list(layout: Layout) -> Ledger:
    ledger = Ledger()
    if not layout.dates:
        return ledger
    lines = [line_of(layout, row, None) for row in layout.rows]
    priced = [it for it in lines if it.amount and it.amount.size]
    sums = {it for it in priced if it.is_summary or (not it.date and _is_a_labelled_sum(layout, it))}
    ledger.summaries = [it for it in priced if it in sums]
    anchors, balances = _without_balances_below(layout, [it for it in priced if it not in sums])
    blocks = _blocks(layout, lines, anchors, sums)
    are_dated_below = sum(_date_below(*it) is not None for it in zip(anchors, blocks, strict=True)) > 0.8 * len(anchors)
    days = [it for it in lines if it.date and (not it.words or it.amount) and _has_one_date(layout, it)]
    day_rows = [it.row.index for it in days]
    within = {line for block in blocks for line in block}
    titles = [(it.row.index, title) for it in lines if it not in within and (title := title_of(layout, it.row))]
    title_rows = [index for index, _ in titles]
    for anchor, block in zip(anchors, blocks, strict=True):
        day_at, title_at = (bisect_right(rows, anchor.row.index) - 1 for rows in (day_rows, title_rows))
        day = days[day_at].date if day_at >= 0 else None
        date = anchor.date or (_date_below(anchor, block) if are_dated_below else day)
        section = section_of(titles[title_at][1]) if title_at >= 0 else None
        if section == "pending" and not (anchor.date or are_dated_below) and day:
            section = None if day.row.index > title_rows[title_at] else section  # it lies above the first day
        if not (date and anchor.amount and any(it.words for it in block)):
            continue
        ledger.rows.update(it.row.index for it in block)
        balance = anchor.balance or (balances[anchor].amount if anchor in balances else None)
        if balance or not (section in ("pending", "balance") or any(it.label.has("pending") for it in block)):
            ledger.entries.append(Entry(date, anchor.amount, "amount", section, balance, block))
    return ledger


def _is_a_labelled_sum(layout: Layout, line: Line) -> bool:
    amounts = [layout.labelled(it) for it in layout.items[line.row.index] if it.amount]
    labels = (label for it in amounts for label in (it.labels if not line.words else [it.beside]))
    return any(it.has(*_SUMS) and not it.unknown for it in labels)


def _has_one_date(layout: Layout, line: Line) -> bool:
    """Whether a line gives the day of some entries, and not a range of days or the value of a field."""
    dates = [it for it in layout.items[line.row.index] if it.date]
    return bool(line.amount) or (len(dates) == 1 and not layout.labelled(dates[0]).stacked.has("date", "period"))


def _without_balances_below(layout: Layout, priced: list[Line]) -> tuple[list[Line], dict[Line, Line]]:
    """Parts the entries' amounts from the balances that stand close under them, with a wider gap before the next."""
    gaps = [b.row.y - a.row.y if a.row.page == b.row.page else float("inf") for a, b in pairwise(priced)]
    anchors: list[Line] = []
    balances: dict[Line, Line] = {}
    for at, line in enumerate(priced):
        last = anchors[-1] if anchors and anchors[-1] is priced[at - 1] else None
        if (
            last
            and last.amount
            and line.amount
            and not last.balance
            and overlap(last.amount.span, line.amount.span) > 0
        ):
            round_about = [gaps[it] for it in (at - 2, at) if 0 <= it < len(gaps)]
            is_close = gaps[at - 1] < min([MAX_WRAP * layout.height, *(0.85 * it for it in round_about)])
            if is_close and not (line.date and line.words):
                balances[last] = line
                continue
        anchors.append(line)
    return anchors, balances


def _blocks(layout: Layout, lines: list[Line], anchors: list[Line], sums: set[Line]) -> list[list[Line]]:
    """The lines of each entry. Those between two amounts are parted at the widest gap, and else go to the first."""
    blocks = [[it] for it in anchors]
    for at, (above, below) in enumerate(pairwise([None, *anchors, None])):
        start, end = above.row.index if above else -1, below.row.index if below else len(lines)
        chain = lines[max(start, 0) : end + 1]
        gaps = [b.row.y - a.row.y if a.row.page == b.row.page else float("inf") for a, b in pairwise(chain)]
        if above and below:
            is_clear = max(gaps) > 1.15 * min(gaps)
            cut = gaps.index(max(gaps)) + 1 if is_clear else len(chain) - 1
        else:
            cut = len(chain) if above else 0
        if above:
            blocks[at - 1] += _close_lines(layout, chain[:cut], sums)
        if below:
            blocks[at][:0] = _close_lines(layout, chain[cut:][::-1], sums)[::-1]
    if len(blocks) > 2:  # the head of the page is not part of the first entry
        usual = median(block.index(anchor) for anchor, block in zip(anchors, blocks, strict=True))
        del blocks[0][: max(0, blocks[0].index(anchors[0]) - round(usual))]
    return blocks


def _close_lines(layout: Layout, lines: Sequence[Line], sums: set[Line]) -> list[Line]:
    """Those after the first line that follow each other without a gap."""
    close = []
    for one, other in pairwise(lines[: MAX_LINES + 1]):
        is_far = one.row.page != other.row.page or abs(one.row.y - other.row.y) > MAX_WRAP * layout.height
        is_title = other.row.index < one.row.index and other.label.has("pending") and not other.label.unknown
        if is_far or is_title or other in sums:
            break
        close.append(other)
    return close


def _date_below(anchor: Line, block: list[Line]) -> Item | None:
    return next((it.date for it in block[block.index(anchor) + 1 :] if it.date), None)
