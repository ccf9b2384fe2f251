"""A number that is not set as its line and column are, when the old text is gone."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import cached_property

from tamperlens.toolkit.evidence import Evidence
from tamperlens.toolkit.figures import CURRENCY, digits, is_number
from tamperlens.toolkit.pdf_objects import Area, Run
from tamperlens.toolkit.wording import quoted
from tamperlens_pdf.fonts import face_of
from tamperlens_pdf.layout import SAME_LINE, Figure, Layout, colour_distance
from tamperlens_pdf.scoring import ALARM_POINTS, NOTE_POINTS, Sign, points_of, score_of

CUE = "typesetting"
MAX_ADDED_RUNS = 8  # an edit adds a few; a font or an ending with more is the producer's, or a filled form's
MAX_ADDED_LINES = 3
MIN_INTERVENING = 3  # runs between a number and its line, for it to be out of order
MIN_DIGITS = 4  # of a number that is no amount; shorter ones count pages, notes and items
MIN_PEERS = 2
MAX_REASONS = 3
MARGIN = 0.1  # of the page's height, where page numbers and running heads are
MIN_FIELDS = 4  # of a form, whose fixed values are often drawn last and in the fields' font

EXACT = 0.06  # points
ALIGNED = 0.3
# The other distances are shares of the font's size.
SIMILAR_SIZE = 0.2
SLIGHT_SIZE = 0.12
SLIGHT_SHIFT = 0.25
RAGGED = 0.12
PATCH_MARGIN = 1.2
BLANK_REACH = 0.6
SLIGHT_COLOUR = 64  # levels
_BLANK = re.compile(r"_{3}|\.{5}|…{2}")


@dataclass(frozen=True)
class Context:
    """What is known beside the page's objects.

    Attributes:
        appended_texts: How many of the page's last text objects are stored as an addition.
        edited: An editor has touched the file.
        issuer_fonts: The families that an enrolled issuer uses.
    """

    appended_texts: int = 0
    edited: bool = False
    issuer_fonts: Set[str] = frozenset()


def evidence(layout: Layout, context: Context) -> Iterator[Evidence]:
    for figure, signs in signs_of(layout, context):
        if (points := points_of(signs)) > 0:
            box = layout.objects.sheet.box(figure.area)
            summary = _summary(figure, signs, points) if points >= NOTE_POINTS else ""
            yield Evidence(CUE, summary, score_of(points), box, values={"now": figure.text})


def signs_of(layout: Layout, context: Context) -> Iterator[tuple[Figure, list[Sign]]]:
    """Each number that matters, with the ways in which it differs. A form's fields are there to be filled."""
    page = _Page(layout, context)
    for figure in layout.figures:
        if figure.latest.layer != "field" and (figure.is_amount or len(digits(figure.text)) >= MIN_DIGITS):
            yield figure, list(_Suspect(figure, page).signs())
    for phrase in _insertions(page):
        signs = [sign for sign in _Suspect(phrase, page).signs() if sign is not Sign.WITH_WORDS]
        yield phrase, [*signs, Sign.NO_NUMBER]


def _insertions(page: _Page) -> Iterator[Figure]:
    """Words and short numbers that are alone in their font, and stand inside a line of the page's own text."""
    by_font = defaultdict(list)
    for word in page.layout.words:
        if word.main.font.number in page.rare_fonts and word.main.layer == "page":
            by_font[word.main.font.number, round(word.main.baseline)].append(word)
    height = page.layout.objects.sheet.size[1]
    for words in by_font.values():
        phrase = Figure(tuple(sorted(words, key=lambda word: word.area.left)))
        if len(digits(phrase.text)) >= MIN_DIGITS or phrase.is_amount or not any(map(str.isalnum, phrase.text)):
            continue
        area, run, beside = phrase.area, phrase.latest, page.layout.beside(phrase)
        in_body = MARGIN < run.baseline / height < 1 - MARGIN
        if in_body and beside and not beside[0].text.endswith(":"):  # a label is there to be written after
            gap = max(beside[0].area.left - area.right, area.left - beside[0].area.right)
            if abs(beside[0].main.baseline - run.baseline) < SLIGHT_SHIFT * run.size and (
                0 < gap < run.size or is_number(phrase.text)
            ):
                yield phrase


def _summary(figure: Figure, signs: list[Sign], points: float) -> str:
    ranked = sorted((sign for sign in signs if sign.points > 0), key=lambda sign: -sign.points)
    *first, last = (sign.wording for sign in ranked[:MAX_REASONS])
    reasons = f"{', '.join(first)}, and {last}" if first else last
    verdict = "looks typed in afterwards" if points >= ALARM_POINTS else "is set unlike the text around it"
    return f"{quoted(figure.text)} {verdict}: {reasons}."


def _is_wording(run: Run) -> bool:
    return any(map(str.isalpha, run.text)) and not is_number(run.text) and not CURRENCY.fullmatch(run.text)


class _Page:
    """What is worked out once for all of a page's numbers."""

    def __init__(self, layout: Layout, context: Context) -> None:
        self.layout, self.context = layout, context
        own = sorted({run.order for run in layout.runs if run.layer == "page"})
        self.appended = set(own[-context.appended_texts :]) if 0 < context.appended_texts <= MAX_ADDED_RUNS else set()
        self.rare_fonts = {
            number
            for number, runs in layout.runs_by_font.items()
            if len(runs) <= MAX_ADDED_RUNS and len({round(run.baseline) for run in runs}) <= MAX_ADDED_LINES
        }
        self.fonts = [runs[0].font for runs in layout.runs_by_font.values()]
        first_copies = {face_of(font.name): font.number for font in reversed(self.fonts)}
        copies = self.rare_fonts - set(first_copies.values())
        # A flattened form has a copy of the font for each of its fields.
        self.copied_fonts = copies if len(copies) <= MAX_ADDED_LINES else set()
        self.blanks = [
            word.area for word in (*layout.objects.words, *layout.objects.overprinted) if _BLANK.search(word.text)
        ]


class _Suspect:
    """One number, held against its line and its column."""

    def __init__(self, figure: Figure, page: _Page) -> None:
        self.figure, self.page, self.layout, self.run = figure, page, page.layout, figure.latest

    def signs(self) -> Iterator[Sign]:
        origin = [*self._splicing(), *self._font(), *self._order()]
        if self.run.layer == "comment":
            origin = [Sign.COMMENT, *(sign for sign in origin if sign is Sign.SPLICED)]
        style = list(self._style()) if self.run.layer == "page" and (origin or self.figure.is_amount) else []
        with_words = any(map(_is_wording, self.written_with))
        if not (origin or style) or (with_words and not self._fits_in()):
            return
        yield from origin + style
        if {Sign.FOREIGN_FONT, Sign.SECOND_COPY_OF_FONT, Sign.COMMENT} & set(origin) and self._imitates():
            yield Sign.IMITATES
        if {Sign.SIZE, Sign.COLOUR, Sign.BASELINE} & set(style) and self._is_in_uniform_column():
            yield Sign.UNIFORM_COLUMN
        if self.run.layer == "page" and self._has_own_patch():
            yield Sign.PATCH
        if self.page.context.edited:
            yield Sign.EDITOR
        if self.layout.objects.fields >= MIN_FIELDS:
            yield Sign.ON_FORM
        if not self.figure.is_amount:
            yield Sign.NO_AMOUNT
        if self._stands_out() or self._fills_blank():
            yield Sign.OPENLY_ADDED
        elif with_words:
            yield Sign.WITH_WORDS

    @cached_property
    def written_with(self) -> list[Run]:
        """The runs that came with it, if it was added: those of its rare font, or the rest of its comment."""
        fellows = self.layout.runs_by_font[self.run.font.number]
        if self.run.layer == "comment":
            return [run for run in fellows if run.layer == "comment"]
        if self.run.font.number in self.page.rare_fonts:
            return fellows
        return [word.main for word in self.layout.beside(self.figure) if word.main.order == self.run.order]

    @cached_property
    def line(self) -> list[Run]:
        """What else stands in its line, the nearest first."""
        others = [run for run in self.figure.runs if run.order != self.run.order]
        others += [word.main for word in self.layout.beside(self.figure) if any(map(str.isalnum, word.text))]
        return [run for run in others if run not in self.written_with and run.layer == "page"]

    @cached_property
    def column(self) -> list[Figure]:
        peers = self.layout.column_of(self.figure) if self.figure.is_amount else []
        return [peer for peer in peers if peer.latest not in self.written_with and peer.latest.layer == "page"]

    @cached_property
    def around(self) -> list[Run]:
        return self.line[:MIN_PEERS] + [peer.latest for peer in self.column]

    def _splicing(self) -> Iterator[Sign]:
        """Producers split a number between the subsets of a font, but draw its parts in one go."""
        for other in self.figure.runs:
            if self.figure.is_amount and other is not self.run and abs(other.size / self.run.size - 1) < SIMILAR_SIZE:
                apart = self.layout.drawn_between(other.order, self.run.order) > len(self.figure.runs)
                pair = {other.font.number, self.run.font.number}
                one_word = any(other in word.runs and self.run in word.runs for word in self.figure.words)
                if (apart and (one_word or self._is_last())) or (
                    one_word and len(pair & self.page.rare_fonts) == 1 < len(pair)
                ):
                    yield Sign.SPLICED
                    return

    def _font(self) -> Iterator[Sign]:
        font, face = self.run.font, face_of(self.run.font.name)
        if font.number in self.page.rare_fonts and len(self.page.fonts) > 1:
            others = [face_of(other.name) for other in self.page.fonts if other.number != font.number]
            if not face.family:
                yield Sign.OWN_FONT
            elif face in others:
                # Word and others keep a second copy of a font for the characters that lie outside Latin-1.
                needed = any(max(run.text) > "\xff" and "€" not in run.text for run in self.written_with)
                is_copy = font.number in self.page.copied_fonts and not needed
                yield Sign.SECOND_COPY_OF_FONT if is_copy else Sign.OWN_FONT
            else:
                yield Sign.OWN_FONT if any(face.family == other.family for other in others) else Sign.FOREIGN_FONT
            issuers = self.page.context.issuer_fonts
            if face.family and face.family not in issuers and any(other.family in issuers for other in others):
                yield Sign.NOT_ISSUERS_FONT

    def _order(self) -> Iterator[Sign]:
        before = self.layout.drawn_before(self.run)
        if self.run.order in self.page.appended:
            yield Sign.APPENDED
        if before is None or abs(before.baseline - self.run.baseline) < SAME_LINE * self.run.size:
            return
        earlier = [run.order for run in self.line if run.order < self.run.order]
        went_back = self.run.baseline < before.baseline
        if self.line and len(earlier) < len(self.line):
            return
        apart = bool(earlier) and self.layout.drawn_between(max(earlier), self.run.order) >= MIN_INTERVENING
        if not (apart or (went_back and not self.line)) or self._continues_column(before):
            return
        if apart:
            yield Sign.OUT_OF_ORDER
            if len(self.column) >= MIN_PEERS and all(map(self._follows_its_line, self.column)):
                yield Sign.UNLIKE_COLUMN_ORDER
        if went_back and self._is_last():
            yield Sign.LAST

    def _continues_column(self, before: Run) -> bool:
        """Whether the page is drawn column by column here, with the run before it as the cell above."""
        overlaps = before.area.left < self.figure.area.right and before.area.right > self.figure.area.left
        between = any(before.baseline + EXACT < peer.latest.baseline < self.run.baseline for peer in self.column)
        return overlaps and before.baseline < self.run.baseline and not between and before not in self.written_with

    def _follows_its_line(self, peer: Figure) -> bool:
        first = min(run.order for word in peer.words for run in word.runs)
        before = self.layout.drawn_before(peer.latest._replace(order=first))
        return before is not None and abs(before.baseline - peer.latest.baseline) < 2 * peer.latest.size

    def _is_last(self) -> bool:
        after = [run for run in self.layout.drawn_after(self.run, MAX_ADDED_RUNS) if run.layer == "page"]
        return len(after) < MAX_ADDED_LINES and not any(map(_is_wording, after))

    def _style(self) -> Iterator[Sign]:
        run, own = self.run, len(self.figure.runs) + 1  # its currency may be a run of its own
        size_off = min((abs(other.size - run.size) for other in self.around), default=0)
        if self.layout.sizes[run.size] <= own and EXACT < size_off < SLIGHT_SIZE * run.size and not self._is_bolder():
            yield Sign.SIZE
        colour_off = min((colour_distance(other.colour, run.colour) for other in self.around), default=0)
        if self.layout.colours[run.colour] <= own and 1 < colour_off < SLIGHT_COLOUR:
            yield Sign.COLOUR
        if len(self.column) >= MIN_PEERS:
            if self._is_off_its_line(self.figure) and not any(map(self._is_off_its_line, self.column)):
                yield Sign.BASELINE
            yield from self._misalignment()

    def _is_in_uniform_column(self) -> bool:
        """Whether it stands between amounts that are all set alike, and in its own typeface, as no total does."""
        peers = [peer.latest for peer in self.column]
        styles = {(face_of(run.font.name), run.size, run.colour) for run in peers}
        inside = any(run.baseline > self.run.baseline for run in peers) and any(
            run.baseline < self.run.baseline for run in peers
        )
        alike = len(styles) == 1 and face_of(peers[0].font.name) == face_of(self.run.font.name)
        # A spreadsheet shrinks a number that is too long for its cell.
        shrunk = (
            bool(peers) and self.run.size < peers[0].size and all(len(run.text) < len(self.run.text) for run in peers)
        )
        return inside and alike and len(peers) > MIN_PEERS and not shrunk

    def _is_bolder(self) -> bool:
        return face_of(self.run.font.name).bold and not any(face_of(run.font.name).bold for run in self.around)

    def _is_off_its_line(self, figure: Figure) -> bool:
        run = figure.latest
        shifts = [
            abs(word.main.baseline - run.baseline)
            for word in self.layout.line_at(run.baseline, run.size)
            if word not in figure.words and _similar_size(word.main, run)
        ]
        return bool(shifts) and 2 * EXACT < min(shifts) < SLIGHT_SHIFT * run.size

    def _misalignment(self) -> Iterator[Sign]:
        """In a column that ends on one edge, although its amounts are of several lengths."""
        last, tight = self.figure.runs[-1], RAGGED * self.run.size
        ends, widths = ([peer.runs[-1].area.right for peer in self.column], [peer.area.width for peer in self.column])
        alike = all(_ending(peer) == _ending(self.figure) for peer in self.column)
        if alike and max(ends) - min(ends) < tight / 2 < max(widths) - min(widths):
            off = last.area.right - ends[0]
            # The same left edge as a peer that is a digit shorter: a digit was put into the text as it stood.
            pushed = any(
                abs(peer.area.left - self.figure.area.left) < tight / 2
                and len(digits(peer.text)) == len(digits(self.figure.text)) - 1
                for peer in self.column
            )
            if pushed and tight < off < self.run.size:
                yield Sign.LENGTHENED
            elif tight < abs(off) < self.run.size:
                yield Sign.MISALIGNED

    def _imitates(self) -> bool:
        if self.run.layer == "comment":  # a remark in the margin is near a line too, but not on its very baseline
            return self._shares_baseline(ALIGNED) or any(_similar_size(peer.latest, self.run) for peer in self.column)
        return any(_similar_size(other, self.run) for other in self.around)

    def _fits_in(self) -> bool:
        """Whether it and its words fill a gap in a line, or make a row of a table. A stamp lies anywhere."""
        whole = Area.around(run.area for run in self.written_with)
        if any(word.area.share_in(whole) for word in self.layout.objects.overprinted):
            return False
        ends_alike = any(abs(peer.area.right - self.figure.area.right) < ALIGNED for peer in self.column)
        others = (run for run in self.layout.runs if run.font != self.run.font and _is_wording(run))
        return self._shares_baseline(EXACT) or (
            ends_alike and any(abs(run.area.left - whole.left) < EXACT for run in others)
        )

    def _shares_baseline(self, tolerance: float) -> bool:
        return any(
            abs(other.baseline - self.run.baseline) < tolerance and _similar_size(other, self.run)
            for other in self.line
        )

    def _has_own_patch(self) -> bool:
        return self._patched(self.figure) and not any(map(self._patched, self.column))

    def _patched(self, figure: Figure) -> bool:
        """Whether it stands on a fill that is hardly larger than itself, in the colour that was there already."""
        run, area = figure.latest, figure.latest.area
        fills = [
            shape for shape in self.layout.shapes_at(area, 0.5) if shape.kind == "fill" and shape.order < run.order
        ]
        if not fills or self.layout.drawn_between(fills[-1].order, run.order) > MAX_ADDED_LINES:
            return False
        patch, margin = fills[-1], PATCH_MARGIN * run.size
        tight = patch.area.width < figure.area.width + 2 * margin and patch.area.height < area.height + margin
        return tight and patch.colour in (self.layout.paper_under(area, patch.order), (255, 255, 255))

    def _stands_out(self) -> bool:
        """Whether it has a vivid colour that the text around it has not, as a stamp or a remark does."""
        return self.run.is_vivid and self.layout.colours[self.run.colour] <= len(self.written_with) + len(
            self.figure.runs
        )

    def _fills_blank(self) -> bool:
        """Whether it is written on a form's blank: on a row of dots or, where no amount is printed, on a line."""
        area, reach = self.figure.area, BLANK_REACH * self.run.size
        below = Area(area.left, area.bottom - reach, area.right, area.bottom + reach)
        if any(
            below.share_in(blank._replace(top=blank.top - reach, bottom=blank.bottom + reach)) > 0.25
            for blank in self.page.blanks
        ):
            return True
        if self.figure.is_amount and any(
            peer.latest not in self.written_with for peer in self.layout.amounts if peer is not self.figure
        ):
            return False
        return any(
            shape.order < self.run.order
            and below.top < shape.area.bottom < below.bottom + reach
            and shape.area.left <= area.left
            and area.right <= shape.area.right
            for shape in self.layout.objects.shapes
            if shape.kind == "line" or shape.area.height < reach
        )


def _ending(figure: Figure) -> str:
    """What follows the whole units, with each digit as 0, such as ".00-"."""
    return re.sub(r"\d", "0", re.sub(r"^.*\d(?=[.,]\d+\D*$)", "", figure.runs[-1].text))


def _similar_size(one: Run, other: Run) -> bool:
    return abs(one.size / other.size - 1) <= SIMILAR_SIZE
