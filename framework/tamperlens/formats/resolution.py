"""The resolution that a file states, and square pixels for a fax, whose pixels are twice as high as wide."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tamperlens.api.limits import Limits
from tamperlens.api.orientation import TURNS
from tamperlens.api.page import Page
from tamperlens.formats.bounds import check_pixels

MIN_DPI, MAX_DPI = 10, 20_000  # outside these, the figure is a mere aspect ratio or nonsense
# A fine fax's 204×196 dpi is left as it is, and the coarsest mode is 408×98.
MIN_STRETCH, MAX_STRETCH = 1.4, 4.5

Resolution = tuple[float | None, float | None]
"""Dots per inch across and down the upright picture."""


def stated(densities: Sequence[float], units_per_inch: float = 1, orientation: int = 1) -> Resolution:
    """The resolution from a file's densities across and down its stored picture."""
    across, down = (float(density) * units_per_inch for density in densities)
    if TURNS[orientation].transpose:
        across, down = down, across
    return across if MIN_DPI <= across <= MAX_DPI else None, down if MIN_DPI <= down <= MAX_DPI else None


def applied(page: Page, resolution: Resolution, limits: Limits) -> Page:
    """The page with its `dpi`, and with square pixels if it is a fax.

    Rows or columns are repeated, and no new grey level appears. A picture in colour is left alone, since viewers
    ignore its resolution and stretching would destroy its traces.
    """
    across, down = resolution
    page.dpi = across
    if not (across and down and MIN_STRETCH < max(across / down, down / across) < MAX_STRETCH):
        return page
    if (page.rgb[..., 0] != page.rgb[..., 2]).any():
        return page
    dpi = max(across, down)
    width, height = round(page.width * dpi / across), round(page.height * dpi / down)
    check_pixels(width, height, limits)
    axis, stored, shown = (0, page.height, height) if down < across else (1, page.width, width)
    sources = ((np.arange(shown) + 0.5) * stored / shown).astype(int)
    return replace(page, rgb=page.rgb.take(sources, axis), jpeg=None, dpi=dpi)
