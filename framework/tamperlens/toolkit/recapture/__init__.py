"""Notes a photograph of a screen or a print, which washes out the traces of an edit. card.md has the figures."""

from __future__ import annotations

from operator import gt
from pathlib import Path
from typing import TYPE_CHECKING

from tamperlens.toolkit import subject
from tamperlens.toolkit.evidence import Evidence
from tamperlens.toolkit.recapture.pixel_grid import grid_strengths

if TYPE_CHECKING:
    from tamperlens.api.page import Page

CUE = "recapture"
HEAD = Path(__file__).with_name("head.npz")
MIN_SIDE = 400  # pixels; no camera takes a smaller picture, and shrinking one this far removes the grid
# All were chosen on the sets in card.md. Print has regular patterns of its own, so a document needs a stronger grid.
FRAMED_FROM = 3.0
GRID_FROM, GRID_ON_DOCUMENT_FROM = (0.42, 0.33), (0.7, 0.4)  # in the grid's first direction, or in its second
_CONSEQUENCE = "An edit made before it was taken would leave few traces, so ask for the original."


def recapture(page: Page) -> list[Evidence]:
    """A note if a screen's pixel grid or the edge of a screen or a print shows, and else nothing."""
    if page.rendered or page.layers or min(page.width, page.height) < MIN_SIDE:
        return []
    if subject.log_odds(page, HEAD) > FRAMED_FROM:
        return [Evidence(CUE, f"This looks like a photograph of a screen or a print. {_CONSEQUENCE}")]
    thresholds = GRID_ON_DOCUMENT_FROM if page.kind == "document" else GRID_FROM
    if any(map(gt, grid_strengths(page.gray), thresholds)):
        seen = "A fine regular pattern covers the picture, as when a screen or a print is photographed."
        return [Evidence(CUE, f"{seen} {_CONSEQUENCE}")]
    return []
