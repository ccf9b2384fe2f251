"""Tells a photograph from a document by what the page shows. card.md describes the network."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tamperlens.toolkit import subject

if TYPE_CHECKING:
    from tamperlens.api.page import Page

VERSION = "2"
HEAD = Path(__file__).with_name("head.npz")
# In log odds, chosen on the files in docs/formats.md. The middle is above 0 because real photographs stray further
# from the training pictures than real documents do.
UNSURE_FROM, DOCUMENT_FROM, SURE_FROM = -1.0, 1.0, 2.0


def kind_of(page: Page) -> Literal["photo", "document"]:
    """A document is a picture whose subject is a sheet, a card or an app's screen: scanned, photographed or drawn."""
    return "document" if page.cached(document_log_odds) > DOCUMENT_FROM else "photo"


def other_kinds(page: Page) -> list[str]:
    """The kind that the page may be instead, if the network is unsure."""
    if not UNSURE_FROM < page.cached(document_log_odds) < SURE_FROM:
        return []
    return ["photo" if kind_of(page) == "document" else "document"]


def document_log_odds(page: Page) -> float:
    return math.inf if page.rendered or page.layers else subject.log_odds(page, HEAD)
