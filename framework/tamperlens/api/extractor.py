"""Work that several analyzers need, such as reading a page's words."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from tamperlens.api.page import Exhibit, Page, PageSummary

T = TypeVar("T")


@dataclass(frozen=True)
class Extractor(Generic[T]):
    """Computes something from a page, once for all the analyzers that list it in `requires`.

    Attributes:
        name: Unique among the installed extractors.
        version: Raise it whenever the output may change. It is part of the key of every result that requires it.
        function: Computes the value. It may call `page.extract` for the extractors in `requires`.
        stored_as: The value's type, such as `list[Word]`, if it is worth storing. Pydantic must be able to write it
            as JSON. A stored value is reused by later screenings of the file, and is erased with the case.
        requires: The extractors that `function` uses.
    """

    name: str
    version: str
    function: Callable[[Page], T] = field(compare=False)
    stored_as: Any = field(default=None, compare=False)
    requires: tuple[Extractor[Any], ...] = field(default=(), compare=False)

    def with_requirements(self) -> list[Extractor[Any]]:
        """This extractor, and all that it needs, directly or not."""
        return [self, *(found for needed in self.requires for found in needed.with_requirements())]

    @property
    def full_version(self) -> str:
        return " ".join(f"{extractor.name}-{extractor.version}" for extractor in self.with_requirements())


@dataclass(frozen=True)
class ExhibitExtractor(Extractor[T]):
    """Computes something from all the pages of a file together. Asking any of its pages gives the same value.

    Attributes:
        function: Is given the file, and a summary of each picture with the extracts of `requires`. A page that was
            made in memory has no file, and is taken by itself.
    """

    function: Callable[[Exhibit | None, Sequence[PageSummary]], T] = field(compare=False)  # type: ignore[assignment]
