"""Where a file came from, by whether its structure fits what it claims to be. No single tag earns it an origin."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from tamperlens.api.page import Exhibit, PageSummary

Origin = Literal["camera", "scanner", "issuer", "resaved", "screenshot", "generator", "unknown"]


def origin_of(exhibit: Exhibit, pages: Sequence[PageSummary]) -> Origin:
    if exhibit.format == "pdf":
        from tamperlens.toolkit.origin.pdfs import origin_of_pdf

        return origin_of_pdf(exhibit, pages)
    from tamperlens.toolkit.origin.pictures import origin_of_picture

    return origin_of_picture(exhibit, pages[0])
