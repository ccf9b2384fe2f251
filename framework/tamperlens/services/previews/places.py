"""Groups an exhibit's findings by the place that they are about, and numbers them for pages, pictures and reports."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from tamperlens.api.records import ExhibitRecord, FindingRecord, LinkRecord, ResultRecord
from tamperlens.api.result import Box
from tamperlens.toolkit import boxes

# Two boxes are one place if this share of the smaller lies in the larger, and they are alike in area or, as a changed
# digit and its amount are, in height.
_SAME_OVERLAP, _SAME_AREA_RATIO, _SAME_HEIGHT_RATIO = 0.6, 6, 2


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


@dataclass
class Place:
    """All the findings about one place, or a single finding that has no box.

    Attributes:
        evidence: The findings are among those that made the file suspicious.
        other_boxes: Further places on the same page, such as the source of a copy.
        linked_box: The place on the page of the exhibit that `link` names.
        remarks: What methods that did not decide the verdict saw at a place of evidence.
    """

    number: int
    evidence: bool
    page: int
    box: Box | None = None
    other_boxes: list[Box] = field(default_factory=list)
    link: LinkRecord | None = None
    linked_box: Box | None = None
    items: list[Item] = field(default_factory=list)
    remarks: list[Item] = field(default_factory=list)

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

    @property
    def rules(self) -> list[str]:
        """The institution's rules that made a finding here a note or an alarm."""
        return list(dict.fromkeys(finding.rule for _, finding in (*self.items, *self.remarks) if finding.rule))

    @property
    def checks(self) -> list[tuple[str, str]]:
        """The analyzer and cue of each finding that no rule has made."""
        return list(dict.fromkeys((result.analyzer, it.cue or "") for result, it in self.items if not it.rule))

    def takes(self, finding: FindingRecord) -> bool:
        """Whether a finding is about this place, from either of its ends, or tells of the same changed value."""
        if self.link and finding.link and finding.link != self.link:
            return False
        if not (finding.box and self.box):
            return bool(finding.values) and any(finding.values == item.finding.values for item in self.items)
        if finding.link or _same(finding.box, self.box):
            return _same(finding.box, self.box)
        return _same(finding.other_box, self.box) or any(_same(finding.box, box) for box in self.other_boxes)

    def add(self, item: Item) -> None:
        self.items.append(item)
        finding = item.finding
        if finding.link:
            self.link, self.linked_box = finding.link, self.linked_box or finding.other_box
        for box in filter(None, (finding.box, None if finding.link or not finding.box else finding.other_box)):
            if self.box is None or (box is finding.box and _same(box, self.box)):
                self.box = boxes.around([self.box or box, box])
            elif not any(_same(box, known) for known in (self.box, *self.other_boxes)):
                self.other_boxes.append(box)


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
        if not (is_evidence or finding.note or finding.link):
            doubted = by_page.get((finding.page, True), ())
            if place := next((place for place in doubted if _same(finding.box, place.box)), None):
                place.remarks.append(item)
                continue
        near = by_page.setdefault((finding.page, is_evidence), [])
        if (place := next((place for place in near if place.takes(finding)), None)) is None:
            found.append(place := Place(len(found) + 1, is_evidence, finding.page))
            near.append(place)
        place.add(item)
    return found


def marks(found: Iterable[Place], page: int) -> list[Mark]:
    """The boxes to draw on a page."""
    return [
        Mark(place.number, box, other, place.evidence, place.link.id if place.link else None)
        for place in found
        if place.page == page
        for box, other in ((place.box, False), *((box, True) for box in place.other_boxes))
        if box
    ]


def _same(one: Box | None, other: Box | None) -> bool:
    if one is None or other is None:
        return False
    smaller, larger = sorted(max(1, width * height) for _, _, width, height in (one, other))
    lower, taller = sorted((one[3], other[3]))
    alike = larger <= _SAME_AREA_RATIO * smaller or taller <= _SAME_HEIGHT_RATIO * lower
    return alike and boxes.overlap(one, other) >= _SAME_OVERLAP
