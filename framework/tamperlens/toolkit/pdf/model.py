"""What a PDF's page draws, as plain data."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from tamperlens.api.result import Box

VIVID = 96  # levels between a colour's channels
PAGE_PICTURE = 0.5  # a picture over half the page is the page
MIN_WORDS_OVER_PICTURE = 20  # fewer are a stamp or a caption on a scan, and more a letter on a letterhead
MANY_DRAWN_WORDS = 40  # fewer are read one by one, and only where they stand in a line of text
MAX_SHAPES_OF_BLANK_PAGE = 20  # rules and frames; more may be letters drawn as outlines

Colour = tuple[int, int, int]
Layer = Literal["page", "field", "comment"]
"""What draws an object: the page's own content, a form field, or any other annotation."""


class Area(NamedTuple):
    """A rectangle in points from the page's top left corner. In `PdfObjects`, most of the text is upright."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, areas: Iterable[Area]) -> Area:
        lefts, tops, rights, bottoms = zip(*areas, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def extent(self) -> float:
        return max(self.width, 0) * max(self.height, 0)

    def grown(self, margin: float) -> Area:
        return Area(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def within(self, other: Area) -> Area:
        """What the two have in common, which has no extent if they lie apart."""
        return Area(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def share_in(self, other: Area) -> float:
        """How much of this area lies in the other, from 0 to 1."""
        across = min(self.right, other.right) - max(self.left, other.left)
        down = min(self.bottom, other.bottom) - max(self.top, other.top)
        return across * down / self.extent if across > 0 and down > 0 else 0.0


class Font(NamedTuple):
    """One font object of the file. Two objects with the same `name` have different numbers."""

    number: int
    name: str
    embedded: bool


ARTWORK_FONT = Font(-2, "", embedded=False)
"""Of a number in a line of text that is a picture or outlines, and was read by OCR. Its style is that of its line."""


class Run(NamedTuple):
    """Characters without a space that are drawn one after another, in one style and on one baseline.

    Attributes:
        area: As wide as the characters advance, and as high as their ink.
        size: The font's size as it is drawn, in points.
        order: Its place among all that the page draws. What has a higher one is drawn over it.
    """

    text: str
    area: Area
    baseline: float
    font: Font
    size: float
    colour: Colour
    order: int
    layer: Layer

    @property
    def is_vivid(self) -> bool:
        """It has a strong colour, such as a stamp's red or blue."""
        return max(self.colour) - min(self.colour) > VIVID


@dataclass(eq=False, slots=True)
class PdfWord:
    """Runs that touch, and so read as one word, whenever each was drawn.

    Attributes:
        box: In pixels of `page.rgb`.
        upright: It reads in the direction of most of the page's text.
        main: The longest run, whose style stands for the word's.
    """

    text: str
    area: Area
    box: Box
    runs: tuple[Run, ...]
    upright: bool
    main: Run = field(init=False)

    def __post_init__(self) -> None:
        self.main = self.runs[0] if len(self.runs) == 1 else max(self.runs, key=lambda run: len(run.text))

    @property
    def size(self) -> float:
        return self.main.size


class Shape(NamedTuple):
    """Something drawn that is not text. A `fill` or a `line` has a colour."""

    kind: Literal["fill", "line", "picture"]
    area: Area
    colour: Colour | None
    order: int
    layer: Layer


class Patch(NamedTuple):
    """A `cover` over writing in outlines or in a picture, and what OCR reads in `area` without it and with it."""

    cover: Area
    area: Area
    was: str
    now: str


@dataclass(frozen=True)
class Sheet:
    """Carries an `Area` to the pixels of the drawn page.

    Attributes:
        size: Width and height in points, with the text upright.
        turns: Quarter turns, clockwise, from there to the page as it is shown.
        pixels: Width and height of the page as it is shown.
    """

    size: tuple[float, float]
    turns: int
    pixels: tuple[int, int]

    def box(self, area: Area) -> Box:
        (left, top, right, bottom), (width, height) = area, self.size
        for _ in range(self.turns):
            left, top, right, bottom, width, height = height - bottom, left, height - top, right, height, width
        across, down = self.pixels
        x, y = int(left / width * across), int(top / height * down)
        end_x, end_y = math.ceil(right / width * across), math.ceil(bottom / height * down)
        if not (0 <= x < end_x <= across and 0 <= y < end_y <= down):
            x, y = min(max(x, 0), across - 1), min(max(y, 0), down - 1)
            end_x, end_y = max(min(end_x, across), x + 1), max(min(end_y, down), y + 1)
        return x, y, end_x - x, end_y - y


@dataclass(frozen=True, eq=False)
class PdfObjects:
    """The text and shapes of one page, its annotations and form fields included. Each list is in drawing order.

    Attributes:
        words: What a reader sees.
        hidden: Text that leaves no mark: covered, clipped away, in the paper's colour, or an invisible OCR layer.
            A word of which only a part is hidden has that part here, and the rest in `words`.
        overprinted: Text that shows, but with other text drawn over it.
        fields: The number of form fields, filled or not.
        complete: False if the page draws too much to be read, and the lists are empty or cut short.
        legible: False if a font's codes are not its letters. The words then are OCR's guesses, or meaningless.
        drawn_words: Where outlines or pictures show what looks like words.
        misstated: Each of the `words` that the file gives as another text, with that text.
    """

    sheet: Sheet
    words: tuple[PdfWord, ...] = ()
    hidden: tuple[PdfWord, ...] = ()
    overprinted: tuple[PdfWord, ...] = ()
    shapes: tuple[Shape, ...] = ()
    fields: int = 0
    complete: bool = True
    legible: bool = True
    drawn_words: tuple[Area, ...] = ()
    patches: tuple[Patch, ...] = ()
    misstated: tuple[tuple[PdfWord, str], ...] = ()

    @cached_property
    def born_digital(self) -> bool:
        """Whether most of the page's writing is text, and not a picture or outlines. A blank page counts."""
        words = sum(word.main.layer != "comment" for word in self.words)
        pictures = [shape.area.extent for shape in self.shapes if shape.kind == "picture"]
        if not self.complete or words < len(self.drawn_words):
            return False
        if max(pictures, default=0) > PAGE_PICTURE * math.prod(self.sheet.size):
            return words >= MIN_WORDS_OVER_PICTURE
        return words > 0 or not (pictures or len(self.shapes) > MAX_SHAPES_OF_BLANK_PAGE)
