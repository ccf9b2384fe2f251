"""Finds the entries of a statement: for each, its date, description, amount and balance as they are printed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from tamperlens.toolkit.facts.columns import DATES, MONEY, MOVEMENTS, Heading, heading_at
from tamperlens.toolkit.facts.layout import Item, Layout
from tamperlens.toolkit.facts.vocabulary import Label, label_of
from tamperlens.toolkit.text.numbers import Number
from tamperlens.toolkit.text.rows import Row, Span

MAX_GAP = 4.5  # in heights; after a wider gap, a row without a date is no longer part of the table
MAX_WRAP = 2.2  # and a line of text is no longer part of a description
MAX_TITLE_WORDS = 6


@dataclass(eq=False)
class Line:
    """A row of a table, sorted by its columns."""

    row: Row
    date: Item | None = None
    amount: Number | None = None
    side: str = "amount"
    balance: Number | None = None
    words: list[Span] = field(default_factory=list)
    label: Label = field(default_factory=Label)


@dataclass(eq=False)
class Entry:
    """A transaction as it is printed.

    Attributes:
        side: "debit" or "credit" if its column says so, and otherwise "amount".
        section: "debit" or "credit" if the title over its part of the table says so.
        lines: All that describe it, from the top.
    """

    date: Item | None
    amount: Number
    side: str
    section: str | None
    balance: Number | None
    lines: list[Line]

    @property
    def description(self) -> str:
        return " ".join(span.text for line in self.lines for span in line.words)


class Table:
    """Walks through a document's rows.

    Attributes:
        balances: The lines that give a balance or a total and no transaction, each with the count of entries before it.
        rows: The indices of the rows that are entries, booked or pending, or their heading.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.entries: list[Entry] = []
        self.balances: list[tuple[int, Line]] = []
        self.rows: set[int] = set()
        headings = {row.index: found for row in layout.rows if (found := heading_at(layout, row))}
        self.heading: Heading | None = None
        self._section: str | None = None
        self._section_row = 0
        self._date: Item | None = None
        self._previous: Line | None = None  # the last line of an unbroken table
        self._loose: list[Line] = []  # the lines without amounts since the last entry
        self._open: Entry | None = None  # the entry that they may belong to
        self._margin = 0.0
        self._has_titles = False
        for row in layout.rows[min(headings, default=0) :]:
            if self.heading and row.index <= self.heading.last_row:
                continue
            if row.index in headings:
                self._start(row, headings[row.index])
            else:
                self._take(self._line(row))
        self._close()

    def _start(self, row: Row, heading: Heading) -> None:
        self._close()
        above = next(self.layout.rows_from(row, -1), None)
        titles = [it for it in (above, above and next(self.layout.rows_from(above, -1), None)) if it]
        title = next((it for it in map(self._title, titles) if it), None)
        if title or (self._section and self.layout.rows[self._section_row].page == row.page):
            self._section, self._section_row = _section_of(title or Label()), row.index
        self.heading, self._previous, self._margin = heading, Line(row), heading.columns[0].span.left
        self.rows.update(range(row.index, heading.last_row + 1))

    def _title(self, row: Row) -> Label | None:
        items = self.layout.items[row.index]
        label = items[0].label
        is_short = label.known and label.unknown <= 2 and label.words <= MAX_TITLE_WORDS
        is_total = any(it.amount for it in items) and (label.has("total", "balance") or any(it.date for it in items))
        names_a_part = label.has("debit", "credit", "pending", "balance", "description", "statement", "paid")
        return label if is_short and names_a_part and not is_total else None

    def _line(self, row: Row) -> Line:
        line, items = Line(row), self.layout.items[row.index]
        dates = [it for it in items if it.date and self._date_role(it, items)]
        ranked = [(DATES.index(role), it) for it in dates if (role := self._date_role(it, items)) in DATES]
        line.date = min(ranked, key=lambda it: it[0])[1] if ranked else None
        amounts = self._amounts(items)
        for item, role in amounts:
            if role == "balance":
                line.balance = item.amount
            elif item.amount and (item.amount.size or not line.amount):
                line.amount, line.side = item.amount, role
        taken = [*dates, *(item for item, _ in amounts)]
        taken += [it for it, date in pairwise(items) if date in dates and _is_weekday(it, date)]
        wordy = {it.cell for it in items if it.label.words and it not in taken}
        kept = [it for it in items if it not in taken and (it.cell in wordy or self._is_reference(it))]
        for cell in sorted({it.cell for it in kept}):
            within = [it for it in kept if it.cell == cell]
            line.words.append(row.span(within[0].span.start, within[-1].span.end))
        line.label = self.layout.label(" ".join(it.span.text for it in kept if it.label.words))
        return line

    def _is_reference(self, item: Item) -> bool:
        is_described = self.heading is not None and self.heading.role_at(item.span) == "description"
        return is_described and bool(re.search(r"\w\w", item.span.text)) and any(map(str.isdigit, item.span.text))

    def _date_role(self, item: Item, items: list[Item]) -> str | None:
        before = items[: items.index(item)]
        opens_row = all(_is_weekday(it, item) or not it.label.words for it in before)
        is_alone = not any(it.cell == item.cell and it.label.words and not _is_weekday(it, item) for it in items)
        if not (self.heading and self.heading.count(*DATES)):
            return "date" if opens_row or is_alone else None
        role = self.heading.role_at(item.span)
        if role in DATES:
            return role if opens_row or is_alone else None
        first = self.heading.columns[0]
        if (
            opens_row
            and item.span.left < first.span.right
            and (first.role != "description" or len(item.row.cells) == 1)
        ):
            return "date"
        return "other" if is_alone and role != "description" else None

    def _amounts(self, items: list[Item]) -> list[tuple[Item, str]]:
        """The amounts that stand in columns, and not within a description, each with its column's role."""
        wordy = [it for it in items if it.label.words]
        amounts = [
            it
            for it in items
            if it.amount and not any(w.cell == it.cell and w.span.start > it.span.start for w in wordy)
        ]
        if self.heading:
            roles = [(it, self.heading.role_at(it.span)) for it in amounts]
            return [(it, role) for it, role in roles if role and role in MONEY]
        amounts = [it for it in amounts if not any(w.cell == it.cell for w in wordy)][-2:]
        return list(zip(amounts, ("amount", "balance"), strict=False))

    def _take(self, line: Line) -> None:
        row, previous = line.row, self._previous
        if previous and previous.row.page == row.page and row.y - previous.row.y > MAX_GAP * self.layout.height:
            self._close()
        if not (line.amount or line.balance or line.date) and self._is_section_title(row):
            self._close()
            self._section, self._section_row = _section_of(self._title(row) or Label()), row.index
            self._previous = line
        elif not (line.amount or line.balance):
            self._take_text(line)
        elif _is_summary(line):
            self.balances.append((len(self.entries), line))
            self._close()
            self._date = line.date or self._date
            ends = line.label.has("total", "closing") and not line.label.has("forward")
            self._previous = None if ends else line
        elif line.amount and line.amount.size and not self._is_balance_below(line):
            self._take_entry(line)
        elif self._open and not self._open.balance and not (line.amount and not line.amount.size):
            self._open.balance = line.balance or line.amount
            self._take_text(line)

    def _is_section_title(self, row: Row) -> bool:
        at_margin = row.tokens[0].left < self._margin + self.layout.height
        title = self._title(row) if len(row.cells) == 1 else None
        if title and not at_margin:
            # Among the descriptions, "Debit" may also be an entry's second line, unless the table opens with the like.
            self._has_titles |= self.heading is not None and row.index == self.heading.last_row + 1
            return self._has_titles and not title.unknown
        has_date_column = self.heading is not None and self.heading.columns[0].role in DATES
        return title is not None and (has_date_column or title.has("pending", "description"))

    def _is_balance_below(self, line: Line) -> bool:
        """Whether an amount is the balance that an app shows under a transaction's."""
        has_columns = self.heading is not None and self.heading.count(*MONEY) > 1
        if has_columns or not self._open or self._open.balance or line.balance or not line.amount:
            return False
        is_close = line.row.y - self._open.amount.row.y < 1.8 * self.layout.height
        is_signed = self._open.amount.marker and not line.amount.marker
        return is_close and not self.heading and bool(not line.words or (is_signed and line.date))

    def _take_text(self, line: Line) -> None:
        if line.date and (self.heading or not line.words or self._previous):
            self._previous = line
        if self._previous:
            self._loose.append(line)
            self._previous = line

    def _take_entry(self, line: Line) -> None:
        if not (line.amount and (line.date or self._previous)):
            return
        above = self._lines_above(line)
        dated = [it.date for it in (*self._loose, line) if it.date]
        self._close(keep=above)
        self._date = dated[-1] if dated else self._date
        self._previous = line
        self._margin = self._margin if self.heading else line.row.tokens[0].left
        self.rows.update(it.row.index for it in (*above, line))
        is_pending = self._section == "pending" or (line.label.has("pending") and not line.balance)
        if self._section == "balance" or (is_pending and not line.balance):
            return
        side_by_side = self._side_by_side(line)
        for date, amount in side_by_side or [(self._date, line.amount)]:
            lines = [Line(line.row)] if side_by_side else [*above, line]
            self._open = Entry(date, amount, line.side, self._section, line.balance, lines)
            self.entries.append(self._open)

    def _side_by_side(self, line: Line) -> list[tuple[Item | None, Number]]:
        """The entries of a row that holds several, as lists of cheques do."""
        if not self.heading or min(self.heading.count("date"), self.heading.count("amount")) < 2:
            return []
        values = [it for it in self.layout.items[line.row.index] if it.is_value]
        return [(one, other.amount) for one, other in pairwise(values) if one.date and other.amount]

    def _lines_above(self, line: Line) -> list[Line]:
        """Those of the loose lines that start this entry's description, and do not end the one before."""
        loose = [it for it in self._loose if it.row.page == line.row.page]
        gaps = [b.row.y - a.row.y for a, b in pairwise([*loose, line])]
        if not loose or gaps[-1] > MAX_WRAP * self.layout.height:
            return []
        if not line.date and (starts := [at for at, it in enumerate(loose) if it.date and it.words]):
            return loose[starts[-1] :]
        if not self._open or self._open.amount.row.page != line.row.page:
            return loose[_after_last_wide(gaps, MAX_WRAP * self.layout.height) :]
        gaps.insert(0, loose[0].row.y - self._open.amount.row.y)
        widest = max(range(len(gaps)), key=lambda at: gaps[at])
        if gaps[widest] > 1.15 * gaps[-1]:
            return loose[widest:]
        ends_on_its_amount = len(self._open.lines) > 1 and not self._open.lines[-1].date
        return loose if ends_on_its_amount and not line.date else []

    def _close(self, keep: Sequence[Line] = ()) -> None:
        """Gives the open entry the loose lines under it, except those to `keep` for the next."""
        entry = self._open
        for line in self._loose if entry else ():
            last = entry.lines[-1].row if entry else line.row
            is_far = line.row.page != last.page or line.row.y - last.y > MAX_WRAP * self.layout.height
            is_outside = bool(line.words) and self._is_outside_description(line.words[0])
            if not entry or line in keep or is_far or is_outside:
                break
            entry.lines.append(line)
            self.rows.add(line.row.index)
        dated = [it.date for it in self._loose if it.date and (self.heading or not it.words)]
        self._date = dated[-1] if dated else self._date
        self._loose, self._open, self._previous = [], None, None

    def _is_outside_description(self, span: Span) -> bool:
        if not self.heading or self.heading.columns[0].role not in DATES:
            return False
        return span.left < self._margin + span.height and span.right > self.heading.columns[1].span.left


def _after_last_wide(gaps: list[float], limit: float) -> int:
    return max((at + 1 for at, gap in enumerate(gaps) if gap > limit), default=0)


def _is_weekday(text: Item, date: Item) -> bool:
    return date.date is not None and date.date.weekday is not None and " " not in text.span.text


def _section_of(title: Label) -> str | None:
    if title.has("pending"):
        return "pending"
    if title.has("balance"):
        return "balance" if title.has("other_balance", "heading") else None
    if title.has("debit") != title.has("credit"):
        return "debit" if title.has("debit") else "credit"
    return None


def _is_summary(line: Line) -> bool:
    """Whether a line gives a balance or a total. A shop may be called "Total" or "New Balance" too."""
    label = line.label
    if line.date and line.amount and line.balance and line.side in MOVEMENTS and not label.has("forward"):
        return (
            not label.unknown
            and label.has("balance")
            and label.has("opening", "closing")
            and line.amount.size == line.balance.size
        )
    if label.has("balance") or (label.has("forward") and not label.unknown):
        return not label.unknown or not line.amount or (not line.date and label.unknown <= 2)
    is_named_first = bool(line.words) and label_of(line.words[0].text.split()[0]).has("total")
    is_sum = label.unknown <= 1 or (not line.balance and (is_named_first or label.has("quantity")))
    return label.has("total", "subtotal") and not line.date and is_sum
