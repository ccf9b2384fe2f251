"""Whether an added number is meant to pass for the page's own, or is a stamp, a remark or an answer on a form."""

from __future__ import annotations

from collections.abc import Sequence

from tamperlens.toolkit.pdf import Area
from tamperlens_pdf.cues.typesetting.surroundings import EXACT, MAX_ADDED_LINES, Suspect, is_wording, similar_size
from tamperlens_pdf.fonts import face_of
from tamperlens_pdf.layout import WHITE, Layout, Phrase
from tamperlens_pdf.scoring import Sign

ALIGNED = 0.3  # points
PATCH_MARGIN = 1.2  # font sizes
BLANK_REACH = 0.6
MIN_ON_PATCH = 0.5  # of the number's area


def imitates(suspect: Suspect, added: Sequence[Sign]) -> bool:
    run = suspect.run
    if run.layer == "comment":  # a remark in the margin is near a line too, but not on its very baseline
        return shares_baseline(suspect) or any(similar_size(peer.latest, run) for peer in suspect.column)
    if suspect.page.context.edited or not set(added).isdisjoint((Sign.OUT_OF_ORDER, Sign.LAST, Sign.APPENDED)):
        return any(similar_size(other, run) for other in suspect.around)
    # Designers and TeX give numbers a typeface of their own, so it must differ from amounts that are set as it is.
    bold, fonts = face_of(run.font.name).bold, {other.font for other in suspect.around if similar_size(other, run)}
    amounts = (other.latest for other in suspect.layout.amounts if other.latest.font in fonts)
    return any(similar_size(other, run) and (not bold or face_of(other.font.name).bold) for other in amounts)


def fits_in(suspect: Suspect) -> bool:
    """Whether it and the words written with it fill a gap in a line, or make a table's row. A stamp lies anywhere."""
    layout, whole = suspect.layout, Area.around(run.area for run in suspect.written_with)
    if any(word.area.share_in(whole) for word in layout.objects.overprinted):
        return False
    ends_alike = any(abs(peer.area.right - suspect.phrase.area.right) < ALIGNED for peer in suspect.column)
    starts = (run.area.left for run in layout.runs if run.font != suspect.run.font and is_wording(run))
    return shares_baseline(suspect, EXACT) or (ends_alike and any(abs(left - whole.left) < EXACT for left in starts))


def shares_baseline(suspect: Suspect, tolerance: float = ALIGNED) -> bool:
    run = suspect.run
    return any(abs(other.baseline - run.baseline) < tolerance and similar_size(other, run) for other in suspect.line)


def has_own_patch(suspect: Suspect) -> bool:
    layout = suspect.layout
    return _is_patched(suspect.phrase, layout) and not any(_is_patched(peer, layout) for peer in suspect.column)


def stands_out(suspect: Suspect) -> bool:
    """Whether it has a vivid colour that the rest of the page has not."""
    own_runs = len(suspect.written_with | set(suspect.phrase.runs)) + 1  # its currency may be a run of its own
    return suspect.run.is_vivid and suspect.layout.colours[suspect.run.colour] <= own_runs


def fills_blank(suspect: Suspect) -> bool:
    """Whether it is written on a form's blank: on a row of dots or, where no amount is printed, on a line."""
    phrase, area, reach = suspect.phrase, suspect.phrase.area, BLANK_REACH * suspect.run.size
    middle = (area.left + area.right) / 2

    def is_under(rule: Area) -> bool:
        return rule.left < middle < rule.right and -reach < rule.bottom - area.bottom < 2 * reach

    if any(map(is_under, suspect.page.blanks)):
        return True
    printed = (
        peer for peer in suspect.layout.amounts if peer is not phrase and peer.latest not in suspect.written_with
    )
    if phrase.is_amount and any(printed):
        return False
    return any(
        is_under(shape.area)
        for shape in suspect.layout.objects.shapes
        if shape.order < suspect.run.order and (shape.kind == "line" or shape.area.height < reach)
    )


def _is_patched(phrase: Phrase, layout: Layout) -> bool:
    """Whether it stands on a fill that is hardly larger than itself, in the colour that was there already."""
    run = phrase.latest
    under = layout.shapes_at(run.area, MIN_ON_PATCH)
    patch = next((shape for shape in reversed(under) if shape.kind == "fill" and shape.order < run.order), None)
    if patch is None or layout.drawn_between(patch.order, run.order) > MAX_ADDED_LINES:
        return False
    margin = PATCH_MARGIN * run.size
    tight = patch.area.width < phrase.area.width + 2 * margin and patch.area.height < run.area.height + margin
    return tight and patch.colour in (layout.paper_under(run.area, patch.order), WHITE)
