"""The smallest page and the fewest enrolled pages that both analyzers accept."""

from __future__ import annotations

from collections.abc import Sized

from tamperlens import CannotCheck, Page, WrongCall

FEWEST_PAGES = 10
SHORTEST_SIDE = 64  # pixels: two lines of small print
LONGEST_SHAPE = 25  # length over width; a till roll of 150 items has about 12
TOO_SMALL = str(CannotCheck("The page is too small or too narrow to examine.", "a picture of the whole page"))


def too_small(page: Page) -> bool:
    short, long = sorted([page.width, page.height])
    return short < SHORTEST_SIDE or long > LONGEST_SHAPE * short


def require_enough_pages(pages: Sized) -> None:
    if len(pages) < FEWEST_PAGES:
        raise WrongCall(f"A family needs at least {FEWEST_PAGES} known-good pages, and {len(pages)} were given.")
