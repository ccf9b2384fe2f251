"""Finds the entries of a statement: for each, its date, description, amount and balance as they are printed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from tamperlens.toolkit.facts.layout import Item, Layout
from tamperlens.toolkit.facts.statements.columns import DATES, Heading, heading_at
from tamperlens.toolkit.facts.statements.lines import Line, line_of
from tamperlens.toolkit.facts.vocabulary import Label
from tamperlens.toolkit.text.numbers import Number
from tamperlens.toolkit.text.rows import Row, Span

# Distances from row to row, in heights
MAX_GAP = 4.5  # after a wider one, a row without a date is no longer part of the table
MAX_GAP_IN_A_LIST = 8  # an app's list, which has no heading, is airier
MAX_WRAP = 2.2  # between the lines of one entry
MAX_TITLE_WORDS = 6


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
    """Walks through a document's rows. Each row with an amount in an amount's column is one entry.

    Attributes:
        summaries: The lines that give a balance or a total, each with the count of entries before it.
        rows: The indices of the rows that are entries, booked or pending, or their heading.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.entries: list[Entry] = []
        self.summaries: list[tuple[int, Line]] = []
        self.rows: set[int] = set()
        self._heading: Heading | None = None
        self._section: str | None = None
        self._date: Item | None = None  # which holds for entries without one
        self._previous: Row | None = None  # the last row of an unbroken table
        self._loose: list[Line] = []  # the lines without amounts since the last entry
        self._open: Entry | None = None  # the entry that they may belong to
        self._listed: set[tuple[str, int]] = set()
        self._has_indented_titles = self._ends_on_amounts = False
        headings = {row.index: found for row in layout.rows if (found := heading_at(layout, row))}
        for row in layout.rows[min(headings, default=0) :]:
            if row.index in self.rows:
                continue
            if row.index in headings:
                self._start(row, headings[row.index])
            else:
                self._take(line_of(layout, row, self._heading))
        self._close()
        self._drop_remarks()

    def _drop_remarks(self) -> None:
        """Where each entry has a date and a balance, an amount with neither is a remark, such as a fee within it."""
        whole = [it for it in self.entries if it.balance and any(line.date for line in it.lines)]
        bare = {it for it in self.entries if not it.balance and not any(line.date for line in it.lines)}
        if len(whole) + len(bare) == len(self.entries) and len(whole) > 2 * len(bare):
            fits = [
                abs(b.balance.value - a.balance.value) in (abs(a.amount.value), abs(b.amount.value))
                for a, b in pairwise(whole)
                if a.balance and b.balance
            ]
            if sum(fits) > len(fits) - len(bare):  # as entries, each would break the chain
                count = len(self.entries)
                self.summaries = [(len(whole) if at == count else at, line) for at, line in self.summaries]
                self.entries = whole

    def _start(self, row: Row, heading: Heading) -> None:
        self._close()
        above = list(islice(self.layout.rows_from(row, -1), 2))
        if title := next(filter(None, map(self._title, above)), None):
            self._section = _section_of(title)
        elif self._section in ("pending", "balance") and above:
            self._section = None
        self._heading, self._previous = heading, self.layout.rows[heading.last_row]
        self.rows.update(range(row.index, heading.last_row + 1))

    def _take(self, line: Line) -> None:
        row, previous = line.row, self._previous
        max_gap = (MAX_GAP if self._heading else MAX_GAP_IN_A_LIST) * self.layout.height
        if previous and previous.page == row.page and row.y - previous.y > max_gap:
            self._close()
        if not (line.amount or line.balance):
            self._take_text(line)
        elif line.is_summary or self._is_a_sum_above_a_list(line):
            self.summaries.append((len(self.entries), line))
            self._close()
            self._date = line.date or self._date
            ends = line.label.has("total", "closing") and not line.label.has("forward")
            self._previous = None if ends or not self._heading else row
        elif line.amount and line.amount.size:
            self._take_entry(line)
        elif self._open and not (self._open.balance or line.amount):
            self._open.balance = line.balance
            self._take_text(line)

    def _is_a_sum_above_a_list(self, line: Line) -> bool:
        return not (self._heading or self.entries or line.date or line.label.unknown) and line.label.known > 0

    def _take_text(self, line: Line) -> None:
        title = None if line.date else self._section_title(line.row)
        if title or self._is_another_heading(line):
            self._close()
            self._section = _section_of(title) if title else self._section
            self._previous = line.row if title and self._heading else None
            return
        if line.date and not line.words and not self._heading and self._section == "pending":
            self._section = None  # an app lists what is pending above the first day
        if self._previous or (line.date and (self._heading or not line.words)):
            self._loose.append(line)
            self._previous = line.row

    def _is_another_heading(self, line: Line) -> bool:
        labels = [self.layout.label(it.text) for it in line.words]
        return sum(it.has("balance", "debit", "credit", "total") and not it.unknown for it in labels) > 1

    def _title(self, row: Row) -> Label | None:
        items = self.layout.items[row.index]
        label = items[0].label
        is_short = label.known and label.unknown <= 2 and label.words <= MAX_TITLE_WORDS
        is_total = any(it.amount for it in items) and (label.has("total", "balance") or any(it.date for it in items))
        names_a_part = label.has("debit", "credit", "pending", "balance", "description", "statement", "paid")
        return label if is_short and names_a_part and not is_total else None

    def _section_title(self, row: Row) -> Label | None:
        """Among the descriptions, "Debit" may also be an entry's second line, unless the table opens with the like."""
        title, heading = self._title(row) if len(row.cells) == 1 else None, self._heading
        if not title:
            return None
        if heading and heading.columns[0].role in DATES and self._is_at_margin(row.cells[0]):
            return title
        self._has_indented_titles |= heading is not None and row.index == heading.last_row + 1
        is_apart = not self._open or row.y - self._open.amount.row.y > MAX_WRAP * self.layout.height
        return title if (self._has_indented_titles and not title.unknown) or (is_apart and not heading) else None

    def _is_at_margin(self, span: Span) -> bool:
        return self._heading is not None and span.left < self._heading.columns[0].span.left + span.height

    def _take_entry(self, line: Line) -> None:
        below = None if self._heading else self._second_line(line)
        own_date = line.date or (below.date if below else None)
        if not (line.amount and (own_date or self._previous)):
            return
        above = self._lines_above(line)
        self._close(keep=above)
        self._date = own_date or next((it.date for it in above if it.date), self._date)
        lines = [*above, line, *filter(None, [below])]
        self._previous = lines[-1].row
        self.rows.update(it.row.index for it in lines)
        balance = line.balance or (below.amount if below else None)
        is_pending = self._section == "pending" or any(it.label.has("pending") for it in lines)
        if self._section == "balance" or (is_pending and not balance):
            return
        if self._heading and min(self._heading.count("date"), self._heading.count("amount")) > 1:
            self._take_side_by_side(line)
        else:
            self._open = Entry(self._date, line.amount, line.side, self._section, balance, lines)
            self.entries.append(self._open)
            self._listed.add((self._date.span.text if self._date else "", line.amount.size))

    def _take_side_by_side(self, line: Line) -> None:
        """Lists of cheques have several entries to a row, and some banks repeat there what the table above has."""
        for date, amount in pairwise(it for it in self.layout.items[line.row.index] if it.is_value):
            if date.date and amount.amount and (date.span.text, amount.amount.size) not in self._listed:
                self.entries.append(Entry(date, amount.amount, line.side, self._section, None, []))

    def _second_line(self, line: Line) -> Line | None:
        """The line on which an app shows an entry's date, or the balance after it."""
        rows = [line.row, *islice(self.layout.rows_from(line.row, 1), 2)]
        gaps = [below.y - above.y for above, below in pairwise(rows)]
        if (
            line.date
            or not gaps
            or gaps[0] > MAX_WRAP * self.layout.height
            or gaps[0] > 0.9 * min(gaps[1:], default=1e9)
        ):
            return None
        below = line_of(self.layout, rows[1], None)
        is_entry = below.amount and below.words and (below.amount.marker or not (line.amount and line.amount.marker))
        return below if line.label.unknown and (below.date or below.amount) and not is_entry else None

    def _lines_above(self, line: Line) -> list[Line]:
        """Those of the loose lines that start this entry's description, and do not end the one before."""
        loose = [it for it in self._loose if it.row.page == line.row.page]
        gaps = [below.row.y - above.row.y for above, below in pairwise([*loose, line])]
        wide = [at + 1 for at, gap in enumerate(gaps) if gap > MAX_WRAP * self.layout.height]
        if wide or not loose:
            return loose[max(wide, default=0) :]
        if not line.date and (starts := [at for at, it in enumerate(loose) if it.date and it.words]):
            self._ends_on_amounts |= bool(line.words)
            return loose[starts[-1] :]
        if not self._open or self._open.amount.row.page != line.row.page:
            return loose if not self._open or not line.date else []
        gaps.insert(0, loose[0].row.y - self._open.lines[-1].row.y)
        widest = max(range(len(gaps)), key=lambda at: gaps[at])
        if gaps[widest] > 1.15 * gaps[-1]:
            return loose[widest:]
        return loose if self._ends_on_amounts and not line.date else []

    def _close(self, keep: Sequence[Line] = ()) -> None:
        """Gives the open entry the loose lines under it, except those to `keep` for the next."""
        if entry := self._open:
            for line in self._loose:
                last = entry.lines[-1].row
                is_far = line.row.page != last.page or line.row.y - last.y > MAX_WRAP * self.layout.height
                if line in keep or is_far or any(map(self._is_across_columns, line.words[:1])):
                    break
                if line.label.has("pending") and not line.label.unknown and not entry.balance:
                    self.entries.pop()
                    break
                entry.lines.append(line)
                self.rows.add(line.row.index)
        dates = [it.date for it in self._loose if it.date and (self._heading or not it.words)]
        self._date = dates[-1] if dates else self._date
        self._loose, self._open, self._previous = [], None, None

    def _is_across_columns(self, span: Span) -> bool:
        columns = self._heading.columns if self._heading else []
        return self._is_at_margin(span) and columns[0].role in DATES and span.right > columns[1].span.left


def _section_of(title: Label) -> str | None:
    if title.has("pending"):
        return "pending"
    if title.has("balance"):
        return "balance" if title.has("daily", "heading") else None
    if title.has("debit") != title.has("credit"):
        return "debit" if title.has("debit") else "credit"
    return None
