"""Finds the heading of a statement's table, and which column a value stands in."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from tamperlens.toolkit.facts.layout import WRAPPED_LINE, Layout, overlap, part
from tamperlens.toolkit.facts.vocabulary import Label, label_from
from tamperlens.toolkit.text.currencies import is_currency
from tamperlens.toolkit.text.rows import Row, Span

MOVEMENTS = ("debit", "credit", "amount")
MONEY = (*MOVEMENTS, "balance")
DATES = ("date", "value_date")
MAX_HEADING_WORDS = 7  # in one cell
MAX_WRAPPED_WORDS = 3  # of a name on two lines

# Roles that are two columns when one follows the other in a cell
_NEIGHBOURS = {("date", "description"), ("debit", "credit"), ("credit", "debit")}
_NEIGHBOURS |= {*((it, "balance") for it in MOVEMENTS), *(("description", it) for it in MOVEMENTS)}


class Column(NamedTuple):
    """`role` is one of `MONEY` or `DATES`, "description", or None."""

    span: Span
    role: str | None


class Heading(NamedTuple):
    """The columns from left to right, and the last row that names them."""

    columns: list[Column]
    last_row: int

    def count(self, *roles: str) -> int:
        return sum(it.role in roles for it in self.columns)

    def nearest(self, span: Span) -> Column:
        return max(self.columns, key=lambda it: overlap(it.span, span))

    def covers(self, span: Span) -> bool:
        return overlap(self.nearest(span).span, span) > 0

    def role_at(self, span: Span) -> str | None:
        """That of the column over a span. Values may lie right of their heading, but seldom left of it."""
        if self.covers(span):
            return self.nearest(span).role
        return next((it for it in reversed(self.columns) if it.span.left < span.right), self.columns[0]).role


def heading_at(layout: Layout, row: Row) -> Heading | None:
    """The heading in this row, with the lines above and below over which its names are wrapped."""
    items = layout.items[row.index]
    if not any(it.label.has("date", "description") for it in items) or not _may_be_a_heading(layout, row):
        return None
    stacks = [[span] for cell in row.cells for span in _split(layout, cell)]
    if len(row.cells) < 2:
        return None
    last = row.index
    for step in (-1, 1):
        other = next(layout.rows_from(row, step), None)
        if other and abs(other.y - row.y) < WRAPPED_LINE * layout.height and _wraps(layout, other, stacks):
            last = max(last, other.index)
            for cell in other.cells:
                stack = max(stacks, key=lambda it: overlap(it[0], cell))
                stack.append(cell) if overlap(stack[0], cell) > 0 else stacks.append([cell])
    columns, labels = [], []
    for stack in sorted(stacks, key=lambda it: it[0].left):
        text = " ".join(it.text for it in sorted(stack, key=lambda it: it.row.index))
        labels.append(layout.label(text))
        role = "amount" if is_currency(text.strip("() ")) else _role(labels[-1])
        own = _role(layout.label(stack[0].text))
        role = own if own in ("debit", "credit") and role != "balance" else role  # a title may stand close above
        widest = max(stack, key=lambda it: it.right - it.left)
        columns.append(Column(widest if labels[-1].words <= MAX_WRAPPED_WORDS else stack[0], role))
    heading = Heading(_with_implied_roles(columns), last)
    is_summary = any(it.has("due", "payable") or (it.has("opening") and it.has("balance")) for it in labels)
    is_known = sum(it.known for it in labels) > sum(it.unknown for it in labels)
    return (
        heading
        if heading.count(*MOVEMENTS) and heading.count(*DATES, "description") and is_known and not is_summary
        else None
    )


def _with_implied_roles(columns: list[Column]) -> list[Column]:
    """A column of debits has one of credits beside it, and a last one after those holds the balance."""
    roles = [it.role for it in columns]
    for known, missing, side in (("debit", "credit", 1), ("credit", "debit", -1)):
        if known in roles and missing not in roles:
            beside = [at for at in (roles.index(known) + side, roles.index(known) - side) if 0 < at < len(roles)]
            if (at := next((it for it in beside if roles[it] is None), None)) is not None:
                roles[at] = missing
    if roles[-1] is None and roles[-2] in MOVEMENTS and "balance" not in roles:
        roles[-1] = "balance"
    return [it._replace(role=role) for it, role in zip(columns, roles, strict=True)]


def _may_be_a_heading(layout: Layout, row: Row) -> bool:
    return not any(it.is_value or it.label.words > MAX_HEADING_WORDS for it in layout.items[row.index])


def _wraps(layout: Layout, row: Row, stacks: list[list[Span]]) -> bool:
    """Whether a row holds the other halves of the names, and is no title of the table or first line of an entry."""
    items = layout.items[row.index]
    over = max(stacks, key=lambda it: overlap(it[0], row.cells[0]))[0]
    is_title = len(row.cells) == 1 and (over is stacks[0][0] or layout.label(over.text).has("description"))
    is_known = sum(it.label.known for it in items) >= sum(it.label.unknown for it in items)
    return _may_be_a_heading(layout, row) and is_known and not is_title


def _split(layout: Layout, cell: Span) -> Iterator[Span]:
    """The names in a cell, since those of narrow columns run together: "Paid in Balance", but not "Debit amount"."""
    elsewhere = {_role(layout.label(it.text)) for it in cell.row.cells if it is not cell}
    start, role, end = 0, None, 0
    for term in layout.terms(cell.text):
        own = _role(label_from([term]))
        is_new = (role, own) in _NEIGHBOURS and own not in elsewhere
        if is_new and cell.text[end : term.start] == " ":
            yield part(cell, start, end)
            start, role = term.start, own
        role, end = role or own, term.end
    yield part(cell, start)


def _role(label: Label) -> str | None:
    if label.has("balance"):
        return "balance"
    if label.has("date"):
        return "value_date" if label.has("value_date", "amount") else "date"
    if label.has("debit") != label.has("credit") and not label.has("number"):
        return "debit" if label.has("debit") else "credit"
    if label.has("amount", "debit", "total") and not label.has("number"):
        return "amount"
    return next((it for it in ("description", "value_date") if label.has(it)), None)
