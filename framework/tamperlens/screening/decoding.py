"""In the sandbox: a stored file's pages, and what extractors compute from them."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from tamperlens import formats
from tamperlens.api.errors import Unreadable
from tamperlens.api.extractor import ExhibitExtractor, Extractor
from tamperlens.api.hooks import Attachment
from tamperlens.api.page import Page, PageSummary
from tamperlens.config.hashing import digest
from tamperlens.config.registry import installed
from tamperlens.routing import Route
from tamperlens.screening.outcomes import Rows
from tamperlens.screening.work_orders import StepContext, StoredExtracts


@cache
def decoder_version() -> str:
    return " ".join([formats.decoder_version(), *(f"{f.name}-{f.version}" for f in installed().formats)])


class DecodedFile(ExitStack):
    """Keeps a file's first page. A longer file is decoded again when asked, so that memory does not grow with it."""

    def __init__(
        self, context: StepContext, sha256: str, extracts: StoredExtracts | None = None, password: str | None = None
    ) -> None:
        super().__init__()
        self._context, self._sha256, self._password = context, sha256, password
        self.routes: Sequence[Route] = ()
        self._stored, self._new_extracts = dict(extracts or {}), Rows()
        self._first: list[Page] = []
        self._only_page = False
        self._reader: Iterator[Page] = iter(())
        self._reached: Page | None = None
        self._collected: dict[ExhibitExtractor[Any], list[PageSummary]] = defaultdict(list)
        self._whole: dict[ExhibitExtractor[Any], Any] = {}
        self._declared: set[Extractor[Any]] | None = None
        self.callback(self._release)

    @cached_property
    def path(self) -> Path:
        return self.enter_context(self._context.exhibits.local(self._sha256))

    def attachments(self) -> list[Attachment]:
        """The files inside this one. They are held in memory, so together they may be as large as one file."""
        limits, found, size = self._context.limits, [], 0
        for attachment in formats.unpack(self.path, limits, installed().formats, self._password):
            found.append(attachment)
            if (size := size + len(attachment.data)) > min(limits.file_bytes, limits.archive_bytes):
                limit = "file_bytes" if size > limits.file_bytes else "archive_bytes"
                raise Unreadable(
                    f"Its attachments unpack to more than {getattr(limits, limit):,} bytes (limits.{limit})."
                )
            if len(found) > limits.archive_files:
                raise Unreadable(f"It holds more than {limits.archive_files:,} files (limits.archive_files).")
        return found

    def pages(self) -> Iterator[Page]:
        if self._only_page:
            yield from self._first
            return
        first, longer = [], False
        for page in formats.read(self.path, self._context.limits, installed().formats, self._password):
            page._extracted = self._extract
            if page.exhibit:
                page.exhibit._extracted = self.whole
            if page.number == 1:
                first.append(page)
            else:
                longer = True
            yield page
        self._first, self._only_page = first, not longer

    def page(self, number: int, part: int) -> Page:
        """One picture. Asking for them in order decodes the file once."""
        for page in (*self._first, self._reached):
            if page is not None and (page.number, page.part) == (number, part):
                return page
        if self._reached is None or (self._reached.number, self._reached.part) > (number, part):
            self._reader = self.pages()
        self._reached = next((page for page in self._reader if (page.number, page.part) == (number, part)), None)
        if self._reached is None:
            raise LookupError(f"The file has no picture {part} on page {number}.")
        return self._reached

    def summary(self, page: Page, requires: Sequence[Extractor[Any]]) -> PageSummary:
        routed = {"kind": page.kind, "family": page.family, "family_claimed": page.family_claimed}
        return page.summary(requires, partial(self._routed_page, page.number, page.part, routed))

    def collect(self, extractor: ExhibitExtractor[Any], page: Page) -> None:
        """Keeps what a whole-file extractor needs of a page while it is decoded anyway. Call it with each, in order."""
        if len(self._collected[extractor]) < len(self.routes):
            with self.declaring([extractor]):
                self._collected[extractor].append(self.summary(page, extractor.requires))

    def whole(self, extractor: ExhibitExtractor[Any]) -> Any:
        """What an extractor gives for the whole file, once it is routed."""
        self._check_declared(extractor)
        if extractor not in self._whole:
            compute = partial(self._compute_whole, extractor)
            key = digest(decoder_version(), extractor.full_version, [route["kind"] for route in self.routes]), 0, 0
            self._whole[extractor] = self._stored_value(extractor, key, compute) if extractor.stored_as else compute()
        return self._whole[extractor]

    def extract(self, extractor: Extractor[Any], number: int, part: int) -> Any:
        """What an extractor gives for a picture, which is decoded only if the value is not stored."""
        if isinstance(extractor, ExhibitExtractor):
            return self.whole(extractor)
        self._check_declared(extractor)
        if stored := self._stored.get(_key(extractor, number, part)):
            return _unpack(extractor, stored)
        return self.routed_page(number, part).extract(extractor)

    def routed_page(self, number: int, part: int) -> Page:
        route = next(route for route in self.routes if (route["page"], route["part"]) == (number, part))
        return self._routed_page(number, part, _as_routed(route))

    @contextmanager
    def declaring(self, requires: Iterable[Extractor[Any]]) -> Iterator[None]:
        """Allows only these extractors meanwhile, since a result's key holds the versions of no others."""
        before = self._declared
        self._declared = {needed for extractor in requires for needed in extractor.with_requirements()}
        try:
            yield
        finally:
            self._declared = before

    def take_new_extracts(self) -> Rows:
        """The rows of what was computed since the last call, and is worth storing."""
        rows, self._new_extracts = self._new_extracts, []
        return rows

    def _release(self) -> None:
        """Pages refer back to this object, so without this their pixels and open files would wait for the collector."""
        self._first, self._only_page, self._reached, self._reader = [], False, None, iter(())
        self._collected.clear()

    def _routed_page(self, number: int, part: int, routed: dict[str, Any]) -> Page:
        page = self.page(number, part)
        vars(page).update(routed)
        return page

    def _compute_whole(self, extractor: ExhibitExtractor[Any]) -> Any:
        summaries = self._collected.pop(extractor, [])
        if len(summaries) < len(self.routes):
            summaries = []
            for page, route in zip(self.pages(), self.routes, strict=True):
                kind, page.kind = page.kind, route["kind"]  # An analyzer may hold this page as another kind.
                summaries.append(self.summary(page, extractor.requires))
                page.kind = kind
        return extractor.function(summaries[0].exhibit if summaries else None, summaries)

    def _check_declared(self, extractor: Extractor[Any]) -> None:
        if self._declared is not None and extractor not in self._declared:
            raise LookupError(f"The extractor {extractor.name} is not in the analyzer's `requires`.")

    def _extract(self, extractor: Extractor[Any], page: Page) -> Any:
        self._check_declared(extractor)
        known = vars(page).setdefault("_extracts", {})
        if extractor not in known:
            compute, key = partial(extractor.function, page), _key(extractor, page.number, page.part)
            known[extractor] = self._stored_value(extractor, key, compute) if extractor.stored_as else compute()
        return known[extractor]

    def _stored_value(self, extractor: Extractor[Any], key: tuple[str, int, int], compute: Callable[[], Any]) -> Any:
        if key not in self._stored:
            self._stored[key] = zlib.compress(_codec(extractor).dump_json(compute()))
            row = dict(zip(("extractor", "page", "part"), key, strict=True))
            self._new_extracts.append(row | {"value": self._stored[key]})
        # A fresh value is read back too, so that it cannot differ from a stored one.
        return _unpack(extractor, self._stored[key])


def _as_routed(route: Route) -> dict[str, Any]:
    return {"kind": route["kind"], "family": route["family"], "family_claimed": route["claimed"]}


def _key(extractor: Extractor[Any], number: int, part: int) -> tuple[str, int, int]:
    return digest(decoder_version(), extractor.full_version), number, part


def _unpack(extractor: Extractor[Any], stored: bytes) -> Any:
    return _codec(extractor).validate_json(zlib.decompress(stored))


@cache
def _codec(extractor: Extractor[Any]) -> TypeAdapter[Any]:
    return TypeAdapter(extractor.stored_as)
