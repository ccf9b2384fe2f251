"""What the PDF holds beside its drawing: who made it, how its pages are stored, and what is attached."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import pikepdf

from tamperlens.toolkit.pdf.attachments import DAMAGE, AttachedFile, attached_files
from tamperlens.toolkit.pdf.documents import open_structure, properties_of

if TYPE_CHECKING:
    from tamperlens import Exhibit

MAX_ADDITION_BYTES = 2000  # of a content stream that an editor adds for a few words
_TOUCH_UP = re.compile(rb"/TouchUp_TextEdit")
_SHOWS_TEXT = re.compile(rb"[)>\]]\s*T[jJ]")
_STARTS_AFRESH = re.compile(rb"\s*(?:[qQ]|BT)\s")


class Storage(NamedTuple):
    """How a page's content is stored.

    Attributes:
        appended_texts: The pieces of text in short streams that follow the main one, where editors put theirs.
        touched_up: It bears the mark that Acrobat leaves on text that it has edited.
    """

    appended_texts: int = 0
    touched_up: bool = False


class Container:
    """Reads what it can of a PDF. Whatever is damaged counts as absent."""

    def __init__(self, exhibit: Exhibit) -> None:
        self._pdf = pikepdf.new()
        with suppress(*DAMAGE):
            self._pdf = open_structure(exhibit)
        self._pages: list[pikepdf.Page] = []
        properties, self.version = properties_of(exhibit), self._pdf.pdf_version
        self.producer, self.creator = properties["Producer"], properties["Creator"]
        with suppress(*DAMAGE):
            self._pages = list(self._pdf.pages)

    def storage_of(self, number: int) -> Storage:
        with suppress(*DAMAGE):
            contents = self._pages[number - 1].obj.Contents
            parts = list(contents.as_list()) if isinstance(contents, pikepdf.Array) else [contents]
            streams = [part.read_bytes() for part in parts]
            main = max(range(len(streams)), key=lambda at: len(streams[at]))
            added = streams[main + 1 :]
            is_addition = all(len(data) < MAX_ADDITION_BYTES for data in added)
            texts = sum(len(_SHOWS_TEXT.findall(data)) for data in added if is_addition and _STARTS_AFRESH.match(data))
            return Storage(texts, any(map(_TOUCH_UP.search, streams)))
        return Storage()

    def attachments(self) -> Iterator[AttachedFile]:
        """The format, as it unpacks the file, reports those that cannot be reached."""
        with suppress(*DAMAGE):
            yield from attached_files(self._pdf)
