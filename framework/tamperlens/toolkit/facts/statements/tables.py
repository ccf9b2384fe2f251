"""Finds the entries of a statement whose columns have a heading."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice, pairwise

from tamperlens.toolkit.facts.layout import Item, Layout
from tamperlens.toolkit.facts.statements.columns import DATES, Heading, heading_at
from tamperlens.toolkit.facts.statements.ledger import MAX_WRAP, Entry, Ledger
from tamperlens.toolkit.facts.statements.lines import Line, line_of, section_of, title_of
from tamperlens.toolkit.facts.statements.wrapped_dates import wrapped_date
from tamperlens.toolkit.facts.vocabulary import Label
from tamperlens.toolkit.text.rows import Row, Span

MAX_GAP = 4.5  # in heights; after a wider one, a row without a date is no longer part of the table


def read_tables(layout: Layout) -> Ledger | None:
    """The entries under all the headings, or None if there is no heading."""
    headings = {row.index: found for row in layout.rows if (found := heading_at(layout, row))}
    if not headings:
        return None
    reader = _Reader(layout, headings[min(headings)])
    for row in layout.rows[min(headings) :]:
        if row.index in headings and row.index not in reader.ledger.rows:
            reader.start(row, headings[row.index])
        elif row.index not in reader.ledger.rows:
            reader.take(row)
    reader.close()
    reader.ledger.entries = _without_remarks(reader.ledger.entries)
    return reader.ledger


def _without_remarks(entries: list[Entry]) -> list[Entry]:
    """Where each entry has a date and a balance, an amount with neither is a remark, such as a fee within it."""
    whole = [it for it in entries if it.balance and any(line.date for line in it.lines)]
    bare = sum(not it.balance and not any(line.date for line in it.lines) for it in entries)
    if len(whole) + bare < len(entries) or len(whole) <= 2 * bare:
        return entries
    breaks = sum(
        abs(one.balance.value - other.balance.value) not in (abs(one.amount.value), abs(other.amount.value))
        for one, other in pairwise(whole)
        if one.balance and other.balance
    )
    return whole if breaks < bare else entries  # as entries, each would break the chain of the others


class _Reader:
    """Walks through a table's rows. Each row with an amount in an amount's column is one entry."""

    def __init__(self, layout: Layout, heading: Heading) -> None:
        self.layout, self._heading = layout, heading
        self.ledger = Ledger()
        self._section: str | None = None
        self._date: Item | None = None  # which holds for entries without one
        self._date_pieces: list[Span] = []
        self._previous: Row | None = None  # the last row of an unbroken table
        self._loose: list[Line] = []  # the lines without amounts since the last entry
        self._open: Entry | None = None  # the entry that they may belong to
        self._listed: set[tuple[str, int]] = set()
        self._has_indented_titles = self._ends_on_amounts = False

    def start(self, row: Row, heading: Heading) -> None:
        self.close()
        above = list(islice(self.layout.rows_from(row, -1), 2))
        if title := next(filter(None, (title_of(self.layout, it) for it in above)), None):
            self._section = section_of(title)
        elif self._section in ("pending", "balance") and above:
            self._section = None
        self._heading, self._previous = heading, self.layout.rows[heading.last_row]
        self.ledger.rows.update(range(row.index, heading.last_row + 1))

    def take(self, row: Row) -> None:
        line, previous = self._line(row), self._previous
        if previous and previous.page == row.page and row.y - previous.y > MAX_GAP * self.layout.height:
            self.close()
        first = self.layout.items[row.index][0]
        if first.amount and first.amount.notation.decimals and self._heading.role_at(first.span) in DATES:
            self.close()  # a row of sums under the table
        elif not (line.amount or line.balance):
            self._take_text(line)
        elif line.is_summary:
            self.ledger.summaries.append(line)
            self.close()
            self._date = line.date or self._date
            ends = line.label.has("total", "closing") and not line.label.has("forward")
            self._previous = None if ends else row
        elif line.amount and line.amount.size:
            self._take_entry(line)
        elif self._open and not (self._open.balance or line.amount):
            self._open.balance = line.balance
            self._take_text(line)

    def _line(self, row: Row) -> Line:
        date = None
        if row.cells[0] not in self._date_pieces and (wrapped := wrapped_date(self.layout, row, self._heading)):
            date, self._date_pieces = wrapped
        line = line_of(self.layout, row, self._heading, first_cell=int(row.cells[0] in self._date_pieces))
        line.date = date or line.date
        return line

    def _take_text(self, line: Line) -> None:
        title = None if line.date or not line.words else self._section_title(line.row)
        if title or self._is_another_heading(line):
            self.close()
            self._section = section_of(title) if title else self._section
            self._previous = line.row if title else None
        elif self._previous or line.date:
            self._loose.append(line)
            self._previous = line.row

    def _is_another_heading(self, line: Line) -> bool:
        labels = [self.layout.label(it.text) for it in line.words]
        return sum(it.has("balance", "debit", "credit", "total") and not it.unknown for it in labels) > 1

    def _section_title(self, row: Row) -> Label | None:
        """Among the descriptions, "Debit" may also be an entry's second line, unless the table opens with the like."""
        title, heading = title_of(self.layout, row) if len(row.cells) == 1 else None, self._heading
        if not title:
            return None
        if heading.columns[0].role in DATES and self._is_at_margin(row.cells[0]):
            return title
        self._has_indented_titles |= row.index == heading.last_row + 1
        return title if self._has_indented_titles and not title.unknown else None

    def _is_at_margin(self, span: Span) -> bool:
        return span.left < self._heading.columns[0].span.left + span.height

    def _take_entry(self, line: Line) -> None:
        if not (line.amount and (line.date or self._previous)):
            return
        lines = [*self._lines_above(line), line]
        self.close(keep=lines)
        self._date, self._previous = line.date or self._date, line.row
        self.ledger.rows.update(it.row.index for it in lines)
        is_pending = self._section == "pending" or any(it.label.has("pending") for it in lines)
        if self._section == "balance" or (is_pending and not line.balance):
            return
        if min(self._heading.count("date"), self._heading.count("amount")) > 1:
            self._take_side_by_side(line)
        else:
            self._open = Entry(self._date, line.amount, line.side, self._section, line.balance, lines)
            self.ledger.entries.append(self._open)
            self._listed.add((self._date.span.text if self._date else "", line.amount.size))

    def _take_side_by_side(self, line: Line) -> None:
        """Lists of cheques have several entries to a row, and some banks repeat there what the table above has."""
        for date, amount in pairwise(it for it in self.layout.items[line.row.index] if it.is_value):
            if date.date and amount.amount and (date.span.text, amount.amount.size) not in self._listed:
                self.ledger.entries.append(Entry(date, amount.amount, line.side, self._section, None, []))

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

    def close(self, keep: Sequence[Line] = ()) -> None:
        """Gives the open entry the loose lines under it, except those to `keep` for the next."""
        if entry := self._open:
            for line in self._loose:
                last = entry.lines[-1].row
                is_far = line.row.page != last.page or line.row.y - last.y > MAX_WRAP * self.layout.height
                if line in keep or is_far or any(map(self._is_across_columns, line.words[:1])):
                    break
                if line.label.has("pending") and not line.label.unknown and not entry.balance:
                    self.ledger.entries.pop()
                    break
                entry.lines.append(line)
                self.ledger.rows.add(line.row.index)
        dates = [it.date for it in self._loose if it.date]
        self._date = dates[-1] if dates else self._date
        self._loose, self._open, self._previous = [], None, None

    def _is_across_columns(self, span: Span) -> bool:
        columns = self._heading.columns
        return self._is_at_margin(span) and columns[0].role in DATES and span.right > columns[1].span.left
