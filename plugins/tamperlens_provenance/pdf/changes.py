"""What was done to one page between an earlier revision and the final file, and whether that changed what it says."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from tamperlens.toolkit import boxes
from tamperlens.toolkit.evidence import Evidence
from tamperlens.toolkit.pdf import Area, PdfObjects, PdfWord, Sheet
from tamperlens.toolkit.pdf.annotations import Annotation, annotations_of
from tamperlens.toolkit.pdf.documents import Pages
from tamperlens.toolkit.pdf.drawing import shown_matrix, transformed
from tamperlens.toolkit.pdf.reading import read_page
from tamperlens.toolkit.text.numbers import has_amount, is_number
from tamperlens.toolkit.wording import quoted
from tamperlens_provenance.pdf.differences import MAX_CHANGES, MIN_DIFFERENCE, Change, changes_between, few, lies_in
from tamperlens_provenance.pdf.revisions import Revision
from tamperlens_provenance.scoring import NOTE, PROVEN, SHOWN

if TYPE_CHECKING:
    from tamperlens import Box

CUE = "revision"
SIDE = 1200  # about 100 dpi on A4, at which a changed digit of small print is still some ten pixels
MARGIN = 0.075  # of the page, where registries and libraries stamp what passes through them
BLANK_REACH = 22  # pixels, about 15 points: how far above its line a name is written
RULED = 0.4  # the share of a row of pixels that a line of dots inks
MAX_NAME_WORDS = 8
BLACKED_OUT = 0.3  # the share of a change's box, with its margin, that a bar makes dark
_UNSET = ("", "Off")
_MARKINGS = {
    raw.FPDF_ANNOT_HIGHLIGHT: "A highlight",
    raw.FPDF_ANNOT_UNDERLINE: "An underline",
    raw.FPDF_ANNOT_TEXT: "A comment",
    raw.FPDF_ANNOT_STAMP: "A stamp",
}


class Meaning(NamedTuple):
    """What was done, as the start of a sentence, and the text that stood there before and after."""

    what: str
    alarming: bool = False
    was: str = ""
    now: str = ""


def revision_evidence(
    what: str, revision: Revision, *, alarming: bool, box: Box | None = None, values: Mapping[str, str] | None = None
) -> Evidence:
    when = "after the PDF was signed" if revision.signed else "by an incremental update"
    score = (PROVEN if revision.signed else SHOWN) if alarming else NOTE
    return Evidence(CUE, f"{what} {when}.", score, box, values=values or {})


def drawn(page: pdfium.PdfPage, *, annotations: bool) -> np.ndarray:
    """The page in grey, with or without its form fields, stamps and comments."""
    scale = SIDE / max(*page.get_size(), 1)
    return page.render(scale, grayscale=True, draw_annots=annotations, may_draw_forms=annotations).to_numpy()


class _Version:
    """One state of the page, with boxes on its drawing."""

    def __init__(self, pages: Pages, index: int, page: pdfium.PdfPage, *, reframed: bool = False) -> None:
        self._source, self._reframed = (pages, index), reframed
        found = list(annotations_of(page))
        self.bare = drawn(page, annotations=False)
        self.shown = drawn(page, annotations=True) if found else self.bare
        self.size = self.bare.shape[1], self.bare.shape[0]
        sheet = Sheet(page.get_size(), 0, self.size)
        areas = transformed(np.reshape([one.rectangle for one in found], (-1, 4)), shown_matrix(page)).tolist()
        self.annotations = [(one, sheet.box(Area(*area))) for one, area in zip(found, areas, strict=True)]

    @cached_property
    def objects(self) -> PdfObjects:
        """Read only once a change is found. They would not lie on a drawing that was cropped or turned to match."""
        if self._reframed:
            return PdfObjects(Sheet((1, 1), 0, self.size), complete=False)
        return read_page(*self._source, self.size)

    def words_in(self, box: Box) -> list[PdfWord]:
        words = (word for word in (*self.objects.words, *self.objects.overprinted) if lies_in(word.box, [box]))
        return sorted(words, key=lambda word: (round(word.main.baseline / word.size), word.area.left))


class PageComparison:
    def __init__(self, earlier: Pages, then: int, final: Pages, now: int, revision: Revision) -> None:
        self.revision = revision
        with earlier.page(then) as before, final.page(now) as after:
            self.cropped = not np.allclose(before.get_bbox(), after.get_bbox(), atol=1)
            reframed = self.cropped or before.get_rotation() != after.get_rotation()
            before.set_mediabox(*after.get_bbox())
            before.set_cropbox(*after.get_bbox())
            before.set_rotation(after.get_rotation())  # which also makes PDFium take up the new boxes
            self.before, self.after = _Version(earlier, then, before, reframed=reframed), _Version(final, now, after)
        self.size = self.after.size

    def evidence(self) -> Iterator[Evidence]:
        if self.cropped:
            yield revision_evidence("This page was cropped or resized", self.revision, alarming=self.revision.signed)
        found = defaultdict[tuple[str, bool], list[tuple["Box", Meaning]]](list)
        for box, meaning in self._meanings():
            places = found[meaning.what, meaning.alarming]
            if not any(meaning == other and lies_in(box, [place]) for place, other in places):  # two digits of one word
                places.append((box, meaning))
        for (what, alarming), places in found.items():
            if len(places) > MAX_CHANGES:
                places = [(box, Meaning(what)) for box in few([box for box, _ in places])]
            for box, meaning in places:
                if meaning.was == meaning.now:
                    meaning = Meaning(what)
                values = {"was": meaning.was, "now": meaning.now} if meaning.was else {}
                detail = (
                    f", from {quoted(meaning.was)} to {quoted(meaning.now)}," if meaning.was and meaning.now else ""
                )
                yield revision_evidence(what + detail, self.revision, alarming=alarming, box=box, values=values)

    def _meanings(self) -> Iterator[tuple[Box, Meaning]]:
        before, after = self.before, self.after
        fields = list(self._field_values())
        yield from fields
        changes = changes_between(before.shown, after.shown)
        content = [change.box for change in changes_between(before.bare, after.bare)] if changes else []
        for change in changes:
            if lies_in(change.box, content):
                yield self._with_whole_words(change.box), self._of_content(change)
            elif not lies_in(change.box, [box for box, _ in fields]):
                yield self._with_whole_words(change.box), self._of_annotation(change)
        # A highlight changes the colour and hardly the grey.
        known, seen = {(one.subtype, box) for one, box in before.annotations}, [change.box for change in changes]
        for one, box in after.annotations:
            if one.subtype in _MARKINGS and (one.subtype, box) not in known and not lies_in(box, seen):
                yield box, Meaning(f"{_MARKINGS[one.subtype]} was added here")

    def _with_whole_words(self, box: Box) -> Box:
        """Often one digit differs, and the reviewer needs to see its amount."""
        return boxes.around([box, *(word.box for state in (self.before, self.after) for word in state.words_in(box))])

    def _field_values(self) -> Iterator[tuple[Box, Meaning]]:
        """Fields whose stored value changed, whether or not their appearance did: viewers may draw either."""
        values = {one.field_name: one.text for one, _ in self.before.annotations if one.field_name}
        for one, box in self.after.annotations:
            if one.field_name and not one.is_signature and (was := values.pop(one.field_name, one.text)) != one.text:
                yield box, self._of_field(was, one.text)

    def _of_field(self, was: str, now: str) -> Meaning:
        if was.strip() in _UNSET:
            return Meaning("A form field was filled in here")
        return Meaning("This form field was changed", self.revision.signed, was, now)

    def _of_content(self, change: Change) -> Meaning:
        """A change to the page itself. Stamps, seals and names are only added, and leave its writing as it was."""
        signed, box = self.revision.signed, change.box
        if not signed and self._is_in_margin(box) and np.ptp(self.before.bare[boxes.slices(box)]) < MIN_DIFFERENCE:
            return Meaning("A stamp or a page number was added in the margin")
        olds, news = self.before.words_in(box), self.after.words_in(box)
        known = {(word.text, word.box) for word in olds}
        added = [word for word in news if (word.text, word.box) not in known]
        changed = Meaning("The page's content was changed here", True, _text(olds), _text(news))
        if not (signed or added) and self._is_blacked_out(box):
            return Meaning("Something was blacked out here")
        if change.hides_writing or not (added or self._has_new_shape(box)):
            return changed
        if added and all(word.main.is_vivid for word in added) and not signed:
            return Meaning("A stamp or a remark was added here")
        if _letters(olds) - _letters(news) or (olds and added and all(is_number(word.text) for word in added)):
            return changed
        amount, on_blank = any(has_amount(word.text) for word in added), self._is_on_blank_line(box)
        if signed:
            is_name = self.revision.signed_later and on_blank and not amount and len(added) <= MAX_NAME_WORDS
            return Meaning("A later signer wrote on this blank line") if is_name else changed._replace(was="")
        if self.revision.signed_later:  # signing services print their seal on the page
            return Meaning("This was added to the page, before it was signed,")
        if amount and not on_blank:
            return Meaning("An amount was added to the page here", True)
        return Meaning("This was added to the page")

    def _of_annotation(self, change: Change) -> Meaning:
        signed = self.revision.signed
        here = [one for one, box in self.after.annotations if lies_in(change.box, [box])]
        subtypes = {one.subtype for one in here}
        if any(one.is_signature for one in here):
            return Meaning("A signature was added here")
        if not here:
            return Meaning("An annotation was removed here", signed)
        olds, news = self.before.words_in(change.box), self.after.words_in(change.box)
        was, now = _text(olds), _text(news)
        if raw.FPDF_ANNOT_WIDGET in subtypes:
            if was == now and (was or not change.hides_writing):
                return Meaning("A form field was drawn afresh here")
            if change.hides_writing and not was:
                return Meaning("This form field was changed", signed)
            return self._of_field(was, now)
        own = [word for word in olds if word.main.layer == "page"]
        retyped = any(word.main.layer != "page" for word in news) and _letters(own) - _letters(news)
        if retyped or (change.hides_writing and lies_in(change.box, self._covered)):
            return Meaning("An annotation changed what was written here", True, was, now)
        if raw.FPDF_ANNOT_FREETEXT in subtypes:
            return Meaning("Text was typed onto the page here", signed)
        return Meaning(f"{_name(here)} was added here")

    @cached_property
    def _covered(self) -> list[Box]:
        """Where the page's own writing no longer shows."""
        return [change.box for change in changes_between(self.before.bare, self.after.shown) if change.hides_writing]

    def _has_new_shape(self, box: Box) -> bool:
        """A scan that was swapped for a retouched one is no new shape, since it lies where the old one did."""
        known, objects = {shape[:2] for shape in self.before.objects.shapes}, self.after.objects
        return any(shape[:2] not in known and lies_in(box, [objects.sheet.box(shape.area)]) for shape in objects.shapes)

    def _is_blacked_out(self, box: Box) -> bool:
        return bool(np.mean(self.after.bare[boxes.slices(box)] < MIN_DIFFERENCE) > BLACKED_OUT) and self._has_new_shape(
            box
        )

    def _is_on_blank_line(self, box: Box) -> bool:
        x, y, width, height = box
        inked = self.before.bare[boxes.slices((x, y, width, height + BLANK_REACH))] < 255 - MIN_DIFFERENCE
        ruled = np.flatnonzero(inked.mean(axis=1) > RULED)
        return len(ruled) > 0 and ruled[0] > height // 2 and not inked[: max(ruled[0] - 1, 0)].any()

    def _is_in_margin(self, box: Box) -> bool:
        start, end = np.divide(box[:2], self.size), np.add(box[:2], box[2:]) / self.size
        return bool(end.min() <= MARGIN or start.max() >= 1 - MARGIN)


def _text(words: list[PdfWord]) -> str:
    return " ".join(word.text for word in words)


def _letters(words: list[PdfWord]) -> Counter[str]:
    return Counter("".join(word.text for word in words))


def _name(annotations: list[Annotation]) -> str:
    return next((_MARKINGS[one.subtype] for one in annotations if one.subtype in _MARKINGS), "An annotation")
