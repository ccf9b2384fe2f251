"""What a case's page and its report show of the case's own findings, gathered once for both."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from tamperlens.api.records import CaseFindingRecord, PlaceRecord
from tamperlens.services.previews import cutouts
from tamperlens.services.previews.cutouts import Cutout
from tamperlens.store.cases import case_list, overview, worklist
from tamperlens.store.cases.case_list import Case
from tamperlens.store.cases.worklist import Listed
from tamperlens.store.db.database import Store
from tamperlens.store.results import case_findings

# Of the findings and of the agreements, each. A finding's further places are named, but not drawn.
MOST_SHOWN, MOST_CROPS = 100, 4


class Cited(NamedTuple):
    """A place that a finding cites, with its exhibit and its crop where it is drawn."""

    place: PlaceRecord
    listed: Listed | None
    cutout: Cutout | None


class Statement(NamedTuple):
    """A finding or an agreement, with its places."""

    finding: CaseFindingRecord
    cited: list[Cited]

    @property
    def further_values(self) -> dict[str, str]:
        """The finding's values that its sentence does not give."""
        said = self.finding.summary.replace(",", "")
        return {name: value for name, value in self.finding.values.items() if value.replace(",", "") not in said}


@dataclass(frozen=True)
class CaseEvidence:
    """`findings` accuse, and `notes` do not. It is `cut_short` if there are more of a kind than were asked for."""

    findings: list[Statement]
    notes: list[Statement]
    agreements: list[Statement]
    cut_short: bool

    @classmethod
    def of(cls, store: Store, case: Case, reader: str | None, most: int | None = MOST_SHOWN) -> CaseEvidence:
        """`reader` is the owner that the account is confined to, if it is."""
        with store.read() as connection:
            read = partial(case_findings.read, connection, [case.id], reader=reader, limit=most and most + 1)
            found, agreed = read()[case.id], read(agreements=True)[case.id]
        said = _statements(store, found[:most], reader)
        return cls(
            [statement for statement in said if not statement.finding.note],
            [statement for statement in said if statement.finding.note],
            _statements(store, agreed[:most], reader),
            most is not None and max(len(found), len(agreed)) > most,
        )

    @property
    def asks(self) -> list[str]:
        """What to ask the applicant for, each thing once."""
        return list(dict.fromkeys(finding.ask for finding, _ in (*self.findings, *self.notes) if finding.ask))


def citing(store: Store, listed: Listed, reader: str | None) -> list[Statement]:
    """The findings against an exhibit's case that cite it."""
    with store.read() as connection:
        if not overview.accused(connection, [id := listed.record.id]):
            return []
        case_id = case_list.find(connection, listed.case_id, reader).id
        found = case_findings.read(connection, [case_id], reader=reader)[case_id]
    own = [it for it in found if not it.note and any(place.exhibit == id for place in it.places)]
    return _statements(store, own[:MOST_SHOWN], reader)


def _statements(store: Store, findings: Sequence[CaseFindingRecord], reader: str | None) -> list[Statement]:
    ids = {place.exhibit for finding in findings for place in finding.places[:MOST_CROPS]}
    with store.read() as connection:
        exhibits = worklist.find_exhibits(connection, list(ids), reader) if ids else {}
    return [Statement(finding, list(_cited(finding, exhibits))) for finding in findings]


def _cited(finding: CaseFindingRecord, exhibits: Mapping[str, Listed]) -> Iterator[Cited]:
    for number, place in enumerate(finding.places):
        listed = exhibits.get(place.exhibit) if number < MOST_CROPS else None
        cutout = cutouts.in_its_line(listed.record, place.page, place.box, not finding.note) if listed else None
        yield Cited(place, listed, cutout)
