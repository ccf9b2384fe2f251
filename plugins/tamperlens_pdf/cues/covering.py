"""Text that the file still holds, but that is covered, clipped away or typed over."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from tamperlens.toolkit.evidence import Evidence
from tamperlens.toolkit.pdf import Area, Patch, PdfWord, Run, Shape
from tamperlens.toolkit.pdf.words import CAPITAL_HEIGHT
from tamperlens.toolkit.text.numbers import digits, has_amount, is_amount, is_number
from tamperlens.toolkit.wording import quoted
from tamperlens_pdf.layout import SAME_LINE, WHITE, Layout, colour_distance
from tamperlens_pdf.scoring import HIDDEN, NOTE, REPLACED

CUE = "hidden-text"
# Distances are shares of the font's size.
PHRASE_GAP = 0.8
TOUCHING = 0.2
PATCH_HEIGHT = 2.5  # a cover this low was fitted to one line of text
PATCH_SLACK = 3.2  # by which it may be wider than the old text and the new
SIMILAR_SIZE = 1.5  # the ratio of sizes up to which one text can pass for another

SAME_SETTING = 0.2  # points
MIN_COVERED = 0.5  # of a text's area
OTHER_COLOUR = 96  # levels
MAX_UNCOVERED = 6  # phrases hidden with no patch; more are a layout's leftovers or an OCR layer
MIN_DIGITS = 4  # of a number that is no amount; shorter ones are page numbers, which merging tools replace
MIN_LETTERS = 3
MAX_MISSTATED = 3  # words; more are the mistakes of a font, or of the OCR that made it
BAND_WIDTH, BAND_REACH = 0.6, 0.15  # of the page: how wide a running header or footer is, and how near the edge
STAMP_RUNS = 4
SAME_WORDS = 0.85  # the likeness of two texts


def evidence(layout: Layout) -> Iterator[Evidence]:
    hidden = _phrases(layout.objects.hidden)
    for phrase in hidden:
        yield from _of_hidden(phrase, layout, alone=len(hidden) <= MAX_UNCOVERED)
    for phrase in _phrases(layout.objects.overprinted):
        yield from _of_overprinted(phrase, layout)
    for patch in layout.objects.patches:
        yield from _of_patch(patch, layout)
    for word, stated in layout.objects.misstated if len(layout.objects.misstated) <= MAX_MISSTATED else ():
        if is_amount(word.text) and is_amount(stated) and digits(word.text) != digits(stated):
            summary = f"The page shows {quoted(word.text)}, but the file gives that text as {quoted(stated)}."
            yield Evidence(CUE, summary, HIDDEN, word.box, values={"was": stated, "now": word.text})


def _phrases(words: Sequence[PdfWord]) -> list[list[PdfWord]]:
    """Words that follow each other in one line."""
    phrases: list[list[PdfWord]] = []
    for word in (word for word in words if word.upright):
        last = phrases[-1][-1] if phrases else None
        if (
            last
            and abs(last.main.baseline - word.main.baseline) < TOUCHING * word.size
            and -TOUCHING < (word.area.left - last.area.right) / word.size < PHRASE_GAP
        ):
            phrases[-1].append(word)
        else:
            phrases.append([word])
    return phrases


class _Change:
    """What stood at a place, and what stands there instead.

    Attributes:
        new: The runs that are drawn in the old text's place, after it.
        was: The old text, with what still shows of the words that it is a part of.
    """

    def __init__(
        self, phrase: list[PdfWord], layout: Layout, cover: Shape | None = None, *, in_any_order: bool = False
    ) -> None:
        old = [run for word in phrase for run in word.runs]
        self.area, self.size = Area.around(word.area for word in phrase), phrase[0].size
        self.order, self.first = max(run.order for run in old), old[0]
        self.hides_digits = any(digits(run.text) for run in old)
        reach = TOUCHING * self.size
        shown = sorted(
            (
                word
                for word in layout.line_at(phrase[0].main.baseline, 2 * self.size)
                if word.area.left < self.area.right + reach
                and word.area.right > self.area.left - reach
                and min(word.area.bottom, self.area.bottom) - max(word.area.top, self.area.top) > self.area.height / 3
                and 1 / SIMILAR_SIZE < word.size / self.size < SIMILAR_SIZE
            ),
            key=lambda word: word.area.left,
        )
        runs = [run for word in shown for run in word.runs]
        self.new = [run for run in runs if self._replaces(run, in_any_order)]
        rest = [
            run
            for run in runs
            if run not in self.new
            and (
                run.order < cover.order if cover else layout.drawn_between(*sorted((run.order, self.order))) < len(runs)
            )
        ]
        self.was = _read(old + rest)
        shown = _with_continuation(shown, self.new, layout)
        self.now = " ".join(word.text for word in shown)
        self.box = layout.objects.sheet.box(Area.around([self.area, *(word.area for word in shown)]))

    def _replaces(self, run: Run, in_any_order: bool) -> bool:
        shared = min(run.area.right, self.area.right) - max(run.area.left, self.area.left)
        later = run.order > self.order or (in_any_order and run.order < self.order)
        return later and shared > MIN_COVERED * min(run.area.width, self.area.width)

    @property
    def changes_amount(self) -> bool:
        differs = digits(self.was) != digits(self.now) and not self._is_drawn_twice
        return self.hides_digits and has_amount(self.was) and differs

    @property
    def _is_drawn_twice(self) -> bool:
        """Where a text is drawn on itself, PDFium loses a few of the lower one's letters and leaves gaps."""
        return len(self.was) == len(self.now) and all(
            old in (new, " ") for old, new in zip(self.was, self.now, strict=True)
        )

    @property
    def rewords(self) -> bool:
        """Whether other words or another date took the old text's very place, in its colour. A stamp has its own."""
        was, now = ("".join(filter(str.isalnum, text.casefold())) for text in (self.was, self.now))
        long_enough = len(was) >= (MIN_DIGITS if is_number(was) else MIN_LETTERS)
        same = digits(was) == digits(now) and SequenceMatcher(None, was, now).ratio() > SAME_WORDS
        fitted = all(
            colour_distance(run.colour, self.first.colour) < OTHER_COLOUR
            and abs(run.baseline - self.first.baseline) < SAME_LINE * self.size
            for run in self.new
        )
        return long_enough and bool(now) and not same and fitted

    @property
    def is_imitated(self) -> bool:
        """Whether the new text has the old one's very baseline and size."""
        return any(
            max(abs(run.baseline - self.first.baseline), abs(run.size - self.size)) < SAME_SETTING for run in self.new
        )

    def evidence(self, summary: str, score: float) -> Evidence:
        return Evidence(CUE, summary, score, self.box, values={"was": self.was, "now": self.now})


def _with_continuation(shown: list[PdfWord], new: list[Run], layout: Layout) -> list[PdfWord]:
    """The words in the old text's place, and those that were written with them and stick out of it."""
    if not new:
        return shown
    shown, size = list(shown), new[0].size
    line = sorted(layout.line_at(new[0].baseline, size), key=lambda word: word.area.left)
    for word in line + line[::-1]:
        area = Area.around(other.area for other in shown)
        gap = max(word.area.left - area.right, area.left - word.area.right)
        end = shown[-1] if word.area.left > area.left else shown[0]
        together = layout.drawn_between(*sorted((word.main.order, end.runs[-1].order))) <= len(word.runs)
        if 0 < gap < PHRASE_GAP * size and together and word.main.font == end.main.font == new[0].font:
            shown.insert(len(shown) if end is shown[-1] and word.area.left > area.left else 0, word)
    return shown


def _of_hidden(phrase: list[PdfWord], layout: Layout, *, alone: bool) -> Iterator[Evidence]:
    area, order = Area.around(word.area for word in phrase), phrase[-1].main.order
    covers = [shape for shape in layout.shapes_at(area, MIN_COVERED) if shape.order > order]
    cover = min(covers, key=lambda shape: shape.area.extent, default=None)
    change = _Change(phrase, layout, cover, in_any_order=cover is None)
    patched = cover is not None and cover.area.height < PATCH_HEIGHT * change.size and not _is_stamp(cover, layout)
    if cover and _is_running_band(cover.area, layout) and not change.is_imitated:
        return
    if cover and cover.layer == "field" and not (change.changes_amount and digits(change.was).strip("0")):
        return  # A form's field lies over its printed hint.
    if cover and not change.new and _is_open_redaction(cover, change, layout):
        summary = "Text is blacked out here. It is still in the file, and can be copied from it."
        yield Evidence(CUE, summary, NOTE, change.box)
    elif change.new:
        amount_for_amount = change.changes_amount and has_amount(change.now)
        reworded = cover and patched and alone and change.rewords and _is_fitted(cover, change)
        if reworded or (patched and change.changes_amount) or (alone and amount_for_amount):
            how = "was covered" if cover else "was made invisible"
            yield change.evidence(_replaced(change.was, how, change.now), REPLACED)
    elif patched and change.changes_amount:
        rest = f", so that it reads {quoted(change.now)}" if change.now else ""
        yield change.evidence(f"A patch hides {'a part of ' * bool(rest)}{quoted(change.was)}{rest}.", HIDDEN)
    elif (patched or (alone and has_amount(change.was))) and not change.now and len(change.was) >= MIN_LETTERS:
        yield change.evidence(f"The file holds text here that does not show: {quoted(change.was)}.", NOTE)


def _of_overprinted(phrase: list[PdfWord], layout: Layout) -> Iterator[Evidence]:
    change = _Change(phrase, layout)
    typed = [run for run in change.new if run.layer == "comment" and is_amount(run.text) and not run.is_vivid]
    if typed and change.changes_amount and phrase[0].main.layer == "page":
        yield change.evidence(f"{quoted(typed[0].text)} was typed over {quoted(change.was)}.", REPLACED)


def _of_patch(patch: Patch, layout: Layout) -> Iterator[Evidence]:
    """Over writing that OCR had to read, so only an amount's digits count."""
    box, values = layout.objects.sheet.box(patch.area), {"was": patch.was, "now": patch.now}
    fitted = patch.cover.height < PATCH_HEIGHT * patch.area.height / CAPITAL_HEIGHT
    if not (fitted and has_amount(patch.was)) or _is_running_band(patch.cover, layout):
        return
    if not patch.now:
        yield Evidence(CUE, f"A patch hides {quoted(patch.was)}.", HIDDEN, box, values=values)
    elif digits(patch.now) and digits(patch.was) != digits(patch.now):
        yield Evidence(CUE, _replaced(patch.was, "was covered", patch.now), REPLACED, box, values=values)


def _replaced(was: str, how: str, now: str) -> str:
    return f"{quoted(was)} {how}, and {quoted(now)} was written in its place."


def _is_running_band(cover: Area, layout: Layout) -> bool:
    """Whether it is a header or footer with words of its own. A browser prints a fixed one over each page's rows."""
    width, height = layout.objects.sheet.size
    at_edge = cover.bottom < BAND_REACH * height or cover.top > (1 - BAND_REACH) * height
    words = (word for word in layout.words if word.area.share_in(cover) > MIN_COVERED)
    return cover.width > BAND_WIDTH * width and at_edge and any(word.text.isalpha() for word in words)


def _is_open_redaction(cover: Shape, change: _Change, layout: Layout) -> bool:
    """A bar that anyone sees, as against a patch in the paper's colour."""
    if cover.colour is None:
        return False
    paper = layout.paper_under(change.area, change.order)
    black_on_dark_text = max(*cover.colour, *change.first.colour) < OTHER_COLOUR
    return black_on_dark_text or bool(
        paper and colour_distance(cover.colour, paper) > OTHER_COLOUR and cover.colour != WHITE
    )


def _is_stamp(cover: Shape, layout: Layout) -> bool:
    """Whether the cover is the label of a stamp, with coloured words on it."""
    return any(
        run.is_vivid and run.text.isalpha() and run.area.share_in(cover.area) > MIN_COVERED
        for run in layout.drawn_after(cover.order, STAMP_RUNS)
    )


def _is_fitted(cover: Shape, change: _Change) -> bool:
    texts = Area.around([change.area, *(run.area for run in change.new)])
    return cover.area.width < texts.width + PATCH_SLACK * change.size


def _read(runs: list[Run]) -> str:
    text, end = "", None
    for run in sorted(runs, key=lambda run: run.area.left):
        text += " " * (end is not None and run.area.left - end > TOUCHING * run.size) + run.text
        end = run.area.right
    return text
