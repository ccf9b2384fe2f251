"""What a statement's table or list holds."""

from __future__ import annotations

from dataclasses import dataclass, field

from tamperlens.toolkit.facts.layout import Item
from tamperlens.toolkit.facts.statements.lines import Line
from tamperlens.toolkit.text.numbers import Number

MAX_WRAP = 2.2  # in heights, between the lines of one entry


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


@dataclass
class Ledger:
    """The booked entries, in printed order.

    Attributes:
        summaries: The lines among them that give a balance or a total.
        rows: The indices of the rows that are entries, booked or pending, or their heading.
    """

    entries: list[Entry] = field(default_factory=list)
    summaries: list[Line] = field(default_factory=list)
    rows: set[int] = field(default_factory=set)
