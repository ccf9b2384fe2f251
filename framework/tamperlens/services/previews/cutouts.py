"""Chooses what to show of each finding: an enlarged crop of its place, of its other place, or of a related page."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from typing import Literal, NamedTuple

from tamperlens.api.records import ExhibitRecord, LinkRecord, PageRecord
from tamperlens.api.result import Box
from tamperlens.config.hashing import digest
from tamperlens.services.previews import legibility
from tamperlens.services.previews.places import Place

# A crop is drawn to fit these pixels, but is never enlarged past the point where it shows only blur.
CROP_SIZE, MOST_ENLARGEMENT = (720, 480), 8
# The surroundings shown with a box, in pixels and as shares of its shorter and longer side. The largest counts.
_MARGIN_PIXELS, _MARGIN_OF_SHORTER, _MARGIN_OF_LONGER = 24, 0.4, 0.12
_NARROWEST_CROP, _WIDEST_CROP = 0.6, 4  # width over height
# A crop of a box that covers more of its page than this would only repeat the page.
_LARGEST_SHARE = 0.6
_MOST_OTHER_PLACES = 3
# The most that is shown of a line, in its own heights, which leaves it legible at half the width of a screen.
_LONGEST_LINE = 90
LINE_SIZE = (1200, 440)


@dataclass(frozen=True)
class Cutout:
    """The part `window` of a stored file's page, drawn at `size` (width, height).

    Attributes:
        outline: A box to frame.
        print_fit: On a document, the window is widened until it cuts no `words`. For a `line`, it then loses its
            blank sides too. `size` is what the window would have had without that.
        blue: The frame is not red, because the box is a finding's second place or accuses nobody.
        transform: If set, `window` and `outline` lie on another exhibit's page, and this 3×3 matrix, in rows,
            carries that page onto this one. The picture is then aligned with the other page.
        page_size: The width and height of the page on which `window` lies.
    """

    sha256: str
    page: int
    window: Box
    size: tuple[int, int]
    page_size: tuple[int, int]
    outline: Box | None = None
    print_fit: Literal["words", "line"] | None = None
    blue: bool = False
    transform: tuple[float, ...] | None = None

    @property
    def key(self) -> str:
        return digest(astuple(self))[:32]


class Captioned(NamedTuple):
    caption: str
    cutout: Cutout


def of_place(place: Place, record: ExhibitRecord, related: Mapping[str, ExhibitRecord]) -> list[Captioned]:
    """The crops that show a place, to set side by side. `related` holds linked exhibits by id."""
    page = page_numbered(record, place.page)
    if page is None or place.box is None or _share(place.box, page) > _LARGEST_SHARE:
        return []
    here = crop(record, page, place.box)
    others = [
        Captioned("The other place", replace(crop(record, page, box), blue=True))
        for box in place.other_boxes[:_MOST_OTHER_PLACES]
    ]
    if place.link and (other := related.get(place.link.id)) and (other_page := page_numbered(other, place.link.page)):
        if place.link.transform:
            return [
                Captioned("This file", here),
                Captioned("The other file", _aligned(here, other, place.link)),
                *others,
            ]
        if place.linked_box:
            there = crop(other, other_page, place.linked_box)
            return [Captioned("This file", here), Captioned("The other file", there), *others]
    return [Captioned("This place" if others else "", here), *others]


def counterpart(
    record: ExhibitRecord, page: PageRecord, link: LinkRecord, other: ExhibitRecord, longest: int
) -> Cutout | None:
    """The whole of a linked page, aligned with this one if the link says how. None if it has no such page now."""
    if (other_page := page_numbered(other, link.page)) is None:
        return None
    if link.transform:
        return _aligned(whole(record, page, longest), other, link)
    return whole(other, other_page, longest)


def whole(record: ExhibitRecord, page: PageRecord, longest: int) -> Cutout:
    size = page.width, page.height
    return Cutout(str(record.sha256), page.page, (0, 0, *size), fitted((0, 0, *size), (longest, longest), 1), size)


def crop(record: ExhibitRecord, page: PageRecord, box: Box) -> Cutout:
    """A box with some of its surroundings, enlarged."""
    x, y, width, height = box
    margin = max(_MARGIN_PIXELS, _MARGIN_OF_SHORTER * min(width, height), _MARGIN_OF_LONGER * max(width, height))
    across = max(width + 2 * margin, (height + 2 * margin) * _NARROWEST_CROP)
    down = max(height + 2 * margin, across / _WIDEST_CROP)
    (left, across), (top, down) = _span(x + width / 2, across, page.width), _span(y + height / 2, down, page.height)
    window = (left, top, across, down)
    sizes = fitted(window), (page.width, page.height)
    return Cutout(str(record.sha256), page.page, window, *sizes, box, None if page.kind == "photo" else "words")


def in_its_line(record: ExhibitRecord, number: int, box: Box | None, accuses: bool) -> Cutout | None:
    """A fact with the rest of its line, which says what it is. With no box, the whole page; None if there is none."""
    if (page := page_numbered(record, number)) is None:
        return None
    if box is None:
        return whole(record, page, CROP_SIZE[1])
    if page.kind == "photo":
        return replace(crop(record, page, box), blue=not accuses)
    x, y, width, height = box
    line = legibility.line_height(box, (page.width, page.height))
    left, across = _span(x + width / 2, max(2 * width, _LONGEST_LINE * line), page.width)
    top, down = _span(y + height / 2, height + 2 * line, page.height)
    window = (left, top, across, down)
    return Cutout(
        str(record.sha256), number, window, fitted(window), (page.width, page.height), box, "line", not accuses
    )


def page_numbered(record: ExhibitRecord, number: int) -> PageRecord | None:
    return next((page for page in record.pages if page.page == number), None)


def fitted(window: Box, room: tuple[int, int] = CROP_SIZE, most: float = MOST_ENLARGEMENT) -> tuple[int, int]:
    """The size at which a window fills the room, but is enlarged at `most` so many times."""
    scale = min(room[0] / window[2], room[1] / window[3], most)
    return max(1, round(window[2] * scale)), max(1, round(window[3] * scale))


def _aligned(here: Cutout, other: ExhibitRecord, link: LinkRecord) -> Cutout:
    transform = tuple(value for row in link.transform or () for value in row)
    return replace(here, sha256=str(other.sha256), page=link.page, transform=transform)


def _share(box: Box, page: PageRecord) -> float:
    return box[2] * box[3] / (page.width * page.height)


def _span(centre: float, length: float, page_length: int) -> tuple[int, int]:
    """The start and length of a stretch about a centre, moved and if need be shortened to lie on the page."""
    length = min(round(length), page_length)
    return max(0, min(round(centre - length / 2), page_length - length)), length
