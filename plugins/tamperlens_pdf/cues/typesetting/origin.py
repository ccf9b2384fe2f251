"""Signs that a number was not made together with its page: its font, and its place in the drawing order."""

from __future__ import annotations

from collections.abc import Iterator

from tamperlens.toolkit.pdf import ARTWORK_FONT, Run
from tamperlens_pdf.cues.typesetting.surroundings import (
    EXACT,
    MAX_ADDED_LINES,
    MAX_ADDED_RUNS,
    Suspect,
    is_wording,
    similar_size,
)
from tamperlens_pdf.fonts import face_of
from tamperlens_pdf.layout import SAME_LINE, Layout, Phrase
from tamperlens_pdf.scoring import Sign

MIN_INTERVENING = 3  # runs between a number and its line, for it to be out of order
ROW_HEIGHT = 2  # font sizes, since a row's description may take two lines


def signs(suspect: Suspect) -> Iterator[Sign]:
    if suspect.phrase.is_amount and any(_is_spliced(suspect, other) for other in suspect.phrase.runs):
        yield Sign.SPLICED
    if suspect.run.layer == "comment":
        yield Sign.COMMENT
        return
    if suspect.run.font == ARTWORK_FONT:
        yield Sign.DRAWN
    elif suspect.run.font.number in suspect.page.rare_fonts and len(suspect.page.fonts) > 1:
        yield from _of_rare_font(suspect)
    if suspect.run.order in suspect.page.appended:
        yield Sign.APPENDED
    yield from _of_order(suspect)


def _is_spliced(suspect: Suspect, other: Run) -> bool:
    """Producers may split a number between fonts that they use throughout, but they draw its parts in one go."""
    run, phrase = suspect.run, suspect.phrase
    if other is run or not similar_size(other, run):
        return False
    apart = suspect.layout.drawn_between(other.order, run.order) > len(phrase.runs)
    one_word = any(other in word.runs and run in word.runs for word in phrase.words)
    one_is_rare = (other.font.number in suspect.page.rare_fonts) != (run.font.number in suspect.page.rare_fonts)
    # Some programs start a new subset of a font in the middle of a word, as soon as they meet a new character.
    is_subset = all(each.font.embedded for each in (run, other)) and face_of(run.font.name) == face_of(other.font.name)
    return (apart and (one_word or _is_last(suspect))) or (
        one_word and one_is_rare and (suspect.page.context.edited or not is_subset)
    )


def _of_rare_font(suspect: Suspect) -> Iterator[Sign]:
    font, page = suspect.run.font, suspect.page
    face, others = face_of(font.name), [face_of(other.name) for other in page.fonts if other.number != font.number]
    # Producers turn to another font, or another copy of one, for a character that the usual encoding lacks.
    needed = any(run.text != run.text.encode("cp1252", "replace").decode("cp1252") for run in suspect.written_with)
    if face.family and not needed and font.number in page.copied_fonts:
        yield Sign.SECOND_COPY_OF_FONT
    elif face.family and not needed and all(face.family != other.family for other in others):
        yield Sign.FOREIGN_FONT
    issuers = page.context.issuer_fonts
    if face.family and face.family not in issuers and any(other.family in issuers for other in others):
        yield Sign.NOT_ISSUERS_FONT


def _of_order(suspect: Suspect) -> Iterator[Sign]:
    run, layout = suspect.run, suspect.layout
    before = layout.drawn_before(run.order)
    if before is None or abs(before.baseline - run.baseline) < SAME_LINE * run.size:
        return
    latest = max((other.order for other in suspect.line), default=None)
    if latest is not None and layout.drawn_between(latest, run.order) < MIN_INTERVENING:
        return
    if _continues_column(suspect, before):
        return
    if latest is not None:
        yield Sign.OUT_OF_ORDER
        if suspect.column and all(_follows_its_line(peer, layout) for peer in suspect.column):
            yield Sign.UNLIKE_COLUMN_ORDER
    if run.baseline < before.baseline and _is_last(suspect):
        yield Sign.LAST


def _continues_column(suspect: Suspect, before: Run) -> bool:
    """Whether the page is drawn column by column here, with the run before it as the cell above."""
    area, baseline = suspect.phrase.area, suspect.run.baseline
    above = before.area.left < area.right and before.area.right > area.left and before.baseline < baseline
    between = any(before.baseline + EXACT < peer.latest.baseline < baseline for peer in suspect.column)
    return above and not between and before not in suspect.written_with


def _follows_its_line(peer: Phrase, layout: Layout) -> bool:
    before = layout.drawn_before(min(run.order for word in peer.words for run in word.runs))
    return before is not None and abs(before.baseline - peer.latest.baseline) < ROW_HEIGHT * peer.latest.size


def _is_last(suspect: Suspect) -> bool:
    """Whether nothing is drawn after it but other numbers that the same edit may have changed."""
    after = [run for run in suspect.layout.drawn_after(suspect.run.order, MAX_ADDED_RUNS) if run.layer == "page"]
    return len(after) < MAX_ADDED_LINES and not any(map(is_wording, after))
