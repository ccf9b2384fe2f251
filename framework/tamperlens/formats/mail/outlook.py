"""Takes an Outlook message (.msg) apart. It is a compound file with a stream for each property ([MS-OXMSG])."""

from __future__ import annotations

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import olefile

from tamperlens.formats.mail.mime import pictures_in_html
from tamperlens.formats.mail.parts import Forwarded, Part

_PROPERTIES, _ATTACHMENT, _VALUE = "__properties_version1.0", "__attach_version1.0_", "__substg1.0_"
_LONG_NAME, _SHORT_NAME, _DISPLAY_NAME, _CONTENT_ID = "3707", "3704", "3001", "3712"
_DATA, _OBJECT, _HTML = "37010102", "3701000d", "10130102"
_TEXT_CODINGS = {"001f": "utf-16-le", "001e": "cp1252"}
_PASTED_OBJECT_STREAM = "contents"  # of a picture or a PDF that was pasted into a mail in rich text


def is_message(source: Path | bytes) -> bool:
    """Tells a message from the office documents that are compound files too."""
    try:
        with _open(source) as file:
            return file.exists(_PROPERTIES)
    except (OSError, ValueError):
        return False


def parts(data: bytes) -> Iterator[Part | Forwarded]:
    file = _open(data)
    return _Storage(file, file.root, []).parts()


def _open(source: Path | bytes) -> olefile.OleFileIO:
    return olefile.OleFileIO(io.BytesIO(source) if isinstance(source, bytes) else str(source))


class _Storage:
    """A folder of the compound file: a message, or one of its attachments."""

    def __init__(self, file: olefile.OleFileIO, entry: Any, path: list[str]) -> None:
        self.file, self.path = file, path
        self.entries = {kid.name.lower(): kid for kid in entry.kids}

    def parts(self) -> Iterator[Part | Forwarded]:
        yield from pictures_in_html(self._stream(_VALUE + _HTML))
        for name in sorted(self.entries):
            if name.startswith(_ATTACHMENT):
                yield self._folder(name).as_part()

    def as_part(self) -> Part | Forwarded:
        name = self._text(_LONG_NAME) or self._text(_SHORT_NAME) or self._text(_DISPLAY_NAME)
        if _VALUE + _DATA in self.entries:
            data = self._stream(_VALUE + _DATA)
            if len(data) < self.entries[_VALUE + _DATA].size:
                return Part(name, error="The attachment is cut short.")
            return Part(name, data, in_text=bool(self._text(_CONTENT_ID)))
        if _VALUE + _OBJECT not in self.entries:
            return Part(name, error="The e-mail holds only a link to this file.")
        inner = self._folder(_VALUE + _OBJECT)
        if _PROPERTIES in inner.entries:
            return Forwarded(name, inner.parts())
        if data := inner._stream(_PASTED_OBJECT_STREAM):
            return Part(name, data, in_text=True)
        return Part(name, error="This is an embedded office object, which is not supported. Attach it as a file.")

    def _folder(self, name: str) -> _Storage:
        return _Storage(self.file, self.entries[name], [*self.path, name])

    def _stream(self, name: str) -> bytes:
        return self.file.openstream([*self.path, name]).read() if name in self.entries else b""

    def _text(self, tag: str) -> str:
        texts = (self._stream(_VALUE + tag + type).decode(coding, "replace") for type, coding in _TEXT_CODINGS.items())
        return "".join(texts).strip("\0")
