"""Groups an exhibit's findings by the place that they are about, and numbers them for pages, pictures and reports."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from tamperlens.api.records import ExhibitRecord, FindingRecord, LinkRecord, ResultRecord
from tamperlens.api.result import Box
from tamperlens.toolkit import boxes

# Two boxes are one place if this share of the smaller lies in the larger, and their areas are within this ratio.
_SAME_OVERLAP, _SAME_AREA_RATIO = 0.6, 6


class Item(NamedTuple):
    result: ResultRecord
    finding: FindingRecord


class Mark(NamedTuple):
    """A box to draw. It is `other` if it is a finding's second place, such as the source of a copy."""

    number: int
    box: Box
    other: bool
    evidence: bool
    linked_id: str | None

    @property
    def label(self) -> str:
        return f"{self.number}: the other place" if self.other else str(self.number)


@dataclass
class Place:
    """All the findings about one place, or a single finding that has no box.

    Attributes:
        evidence: The findings are among those that made the file suspicious.
        other_box: A second place on the same page or, with a `link`, on the linked exhibit's page.
    """

    number: int
    evidence: bool
    page: int
    box: Box | None
    other_box: Box | None
    link: LinkRecord | None
    items: list[Item]

    @property
    def summaries(self) -> list[str]:
        return list(dict.fromkeys(item.finding.summary for item in self.items))

    @property
    def values(self) -> list[dict[str, str]]:
        """The findings' sets of named values, such as `was` and `now`, without those that show nothing new."""
        shown: list[dict[str, str]] = []
        for values in sorted((item.finding.values for item in self.items), key=len, reverse=True):
            if values and not any(set(values.values()) <= set(fuller.values()) for fuller in shown):
                shown.append(values)
        return shown

    @property
    def methods(self) -> list[str]:
        """Each analyzer that saw something here, with the names of its checks."""
        cues: dict[str, list[str]] = {}
        for result, finding in self.items:
            known = cues.setdefault(result.analyzer + ("" if result.deciding else " (advisory)"), [])
            known += [finding.cue] if finding.cue and finding.cue not in known else []
        return [", ".join([analyzer, *names]) for analyzer, names in cues.items()]

    def takes(self, finding: FindingRecord) -> bool:
        """Whether a finding is about this place. One that is seen from the other end of the same copy is too."""
        if finding.page != self.page or finding.link != self.link:
            return False
        if _same(finding.box, self.box):
            return not (finding.other_box and self.other_box) or _same(finding.other_box, self.other_box)
        return not self.link and _same(finding.box, self.other_box) and _same(finding.other_box, self.box)


def shown_results(record: ExhibitRecord) -> list[ResultRecord]:
    """Leaves out the analyzers that had nothing to say: one with no model yet, or one that is for other files."""

    def silent(result: ResultRecord) -> bool:
        untrained = not result.deciding and result.model is None
        return result.score is None and result.error is None and (untrained or not result.findings)

    return [result for result in record.results if not silent(result)]


def places(record: ExhibitRecord) -> list[Place]:
    """An exhibit's findings by place, the evidence first and the notes last."""
    evidence = set(map(id, record.evidence))
    items = [Item(result, finding) for result in shown_results(record) for finding in result.findings]
    items.sort(key=lambda item: (id(item.finding) not in evidence, item.finding.note))
    found: list[Place] = []
    by_page: dict[tuple[int, bool], list[Place]] = {}
    for item in items:
        finding, is_evidence = item.finding, id(item.finding) in evidence
        near = by_page.setdefault((finding.page, is_evidence), [])
        if place := next((place for place in near if place.takes(finding)), None):
            place.items.append(item)
            if finding.box and place.box and _same(finding.box, place.box):
                place.box, place.other_box = (
                    boxes.around([place.box, finding.box]),
                    place.other_box or finding.other_box,
                )
        else:
            place = Place(
                len(found) + 1, is_evidence, finding.page, finding.box, finding.other_box, finding.link, [item]
            )
            found.append(place)
            near.append(place)
    return found


def marks(found: Iterable[Place], page: int) -> list[Mark]:
    """The boxes to draw on a page."""
    return [
        Mark(place.number, box, other, place.evidence, place.link.id if place.link else None)
        for place in found
        if place.page == page
        for box, other in ((place.box, False), (None if place.link else place.other_box, True))
        if box
    ]


def _same(one: Box | None, other: Box | None) -> bool:
    if one is None or other is None:
        return False
    smaller, larger = sorted(max(1, width * height) for _, _, width, height in (one, other))
    return boxes.overlap(one, other) >= _SAME_OVERLAP and larger <= _SAME_AREA_RATIO * smaller
