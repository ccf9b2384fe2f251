"""All that an exhibit's page and its report show of the findings, gathered once for both."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tamperlens.api.records import ExhibitRecord, LinkRecord, PageRecord
from tamperlens.services.previews import cutouts, drawing, places
from tamperlens.services.previews.cutouts import Captioned, Cutout
from tamperlens.services.previews.places import Place
from tamperlens.services.previews.renderer import SIDES, PreviewRenderer
from tamperlens.store.cases import worklist
from tamperlens.store.cases.worklist import Listed
from tamperlens.store.db.database import Store
from tamperlens.store.results import arrays

# Further related exhibits are named, but not drawn.
MOST_RELATED = 25


class Counterpart(NamedTuple):
    """A related exhibit's page, to set beside this exhibit's `page`."""

    page: PageRecord
    link: LinkRecord
    cutout: Cutout

    @property
    def mirrored(self) -> bool:
        """Whether the other page had to be mirrored to align it."""
        return self.link.transform is not None and bool(np.linalg.det(self.link.transform) < 0)


@dataclass(frozen=True)
class Evidence:
    """An exhibit's findings by place, the `crops` of each by its number, and the exhibits that they link to."""

    places: list[Place]
    crops: dict[int, list[Captioned]]
    counterparts: list[Counterpart]
    related: dict[str, Listed]

    @classmethod
    def of(cls, store: Store, listed: Listed, longest: int = SIDES["screen"]) -> Evidence:
        """`longest` is the size of the counterparts, in pixels."""
        record, found = listed.record, places.places(listed.record)
        linked = {(place.page, place.link.id): place.link for place in found if place.link}
        ids = dict.fromkeys([*(id for _, id in linked), *(other.id for other in record.related)])
        related = {}
        if ids:
            with store.read() as connection:
                related = worklist.find_exhibits(connection, list(ids)[:MOST_RELATED], listed.owner)
        others = {id: other.record for id, other in related.items()}
        counterparts = [
            Counterpart(page, link, cutout)
            for (number, id), link in linked.items()
            if (page := cutouts.page_numbered(record, number)) and id in others
            if (cutout := cutouts.counterpart(record, page, link, others[id], longest))
        ]
        return cls(found, {p.number: cutouts.of_place(p, record, others) for p in found}, counterparts, related)

    def pages_to_see(self, record: ExhibitRecord) -> list[int]:
        """The pages with evidence, then those not fully checked, then those with a link; or else the first."""
        doubted, linked = ([p.page for p in self.places if p.evidence], [p.page for p in self.places if p.link])
        screened = [page.page for page in record.pages]
        wanted = dict.fromkeys([*doubted, *record.unchecked_pages, *linked])
        return [number for number in wanted if number in screened] or screened[:1]

    @property
    def all_crops(self) -> list[Cutout]:
        return [crop.cutout for crops in self.crops.values() for crop in crops]


def marking(store: Store, record: ExhibitRecord, page: PageRecord, longest: int) -> drawing.Marking:
    """The map and boxes to print on a page. Only a suspicious file has any, lest they say more than its verdict."""
    with store.read() as connection:
        levels = arrays.page_map(connection, record, page, longest=longest)
    if record.verdict != "suspicious":
        levels[:] = 0
    marks = [mark for mark in places.marks(places.places(record), page.page) if mark.evidence]
    return drawing.Marking(levels, marks, page.width)


def marked_png(renderer: PreviewRenderer, record: ExhibitRecord, page: PageRecord) -> bytes:
    """A page with its suspected regions and numbered findings drawn on it, at up to 2,048 pixels a side.

    Raises:
        TamperlensError: The stored file could not be read or drawn.
    """
    marks = marking(renderer.store, record, page, SIDES["screen"])
    return renderer.run(drawing.marked_png, renderer.unlocked(str(record.sha256)), page.page, marks)
