"""The stretches of time that a case's statements, payslips and bills cover."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

from tamperlens.store.cases.overview import FileFacts

# Statements may end and begin on working days, and then leave a weekend between them.
_LONGEST_PAUSE = timedelta(4)


class Period(NamedTuple):
    """The first and the last day that the exhibit with this id covers."""

    start: date
    end: date
    id: str
    file: str


@dataclass(frozen=True)
class Series:
    """The files of one type, issuer and account, the earliest first."""

    type: str
    issuer: str
    account: str
    periods: list[Period]

    @property
    def covered(self) -> list[tuple[date, date]]:
        """The periods, joined wherever one follows on from another."""
        joined: list[tuple[date, date]] = []
        for start, end, *_ in self.periods:
            if joined and start - joined[-1][1] <= _LONGEST_PAUSE:
                joined[-1] = joined[-1][0], max(joined[-1][1], end)
            else:
                joined.append((start, end))
        return joined

    @property
    def gaps(self) -> list[tuple[date, date]]:
        return [(end + timedelta(1), start - timedelta(1)) for (_, end), (start, _) in pairwise(self.covered)]


def series_of(files: Iterable[FileFacts]) -> list[Series]:
    """Groups the files that state a period. The longest series is first."""
    groups: dict[tuple[str, ...], list[tuple[Period, dict[str, str]]]] = defaultdict(list)
    for id, file, values in files:
        if "period_start" in values and "period_end" in values:
            start, end = sorted(date.fromisoformat(values[name]) for name in ("period_start", "period_end"))
            # An account is printed with and without spaces, and its issuer is not read alike on every page.
            whose = "".join(filter(str.isalnum, values.get("account") or values.get("issuer", ""))).casefold()
            groups[values.get("type", "other"), whose].append((Period(start, end, id, file), values))
    found = [
        Series(type, group[0][1].get("issuer", ""), group[0][1].get("account", ""), sorted(p for p, _ in group))
        for (type, _), group in groups.items()
    ]
    return sorted(found, key=lambda series: (-len(series.periods), series.type))
