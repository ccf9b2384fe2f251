"""Takes an Outlook message (.msg) apart. It is a compound file with a stream for each property ([MS-OXMSG])."""

from __future__ import annotations

import io
import struct
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import olefile

from tamperlens.formats.mail.mime import content_ids, files_in_text
from tamperlens.formats.mail.parts import ASK_AGAIN, ASK_FOR_FILE, Envelope, Forwarded, Part

_PROPERTIES, _ATTACHMENT, _VALUE = "__properties_version1.0", "__attach_version1.0_", "__substg1.0_"
_LONG_NAME, _SHORT_NAME, _DISPLAY_NAME, _CONTENT_ID = "3707", "3704", "3001", "3712"
_SUBJECT, _BODY, _HTML = "0037", "1000", "1013"
_SENDER_NAME, _SENDER_SMTP_ADDRESS, _SENDER_ADDRESS = "0c1a", "5d01", "0c1f"
_DATA, _OBJECT, _BINARY = "37010102", "3701000d", "0102"
_SENT_AT, _ATTACHMENT_FLAGS = 0x00390040, 0x37140003
_RENDERED_IN_BODY = 4  # among an attachment's flags
_MESSAGE_HEADER_BYTES, _ATTACHMENT_HEADER_BYTES = 32, 8  # before the properties of fixed length
_PROPERTY = struct.Struct("<I4xQ")  # its tag, flags and value
_EPOCH = datetime(1601, 1, 1, tzinfo=UTC)  # times count tenths of a microsecond from here
_TEXT_CODINGS = {"001f": "utf-16-le", "001e": "cp1252"}
_PASTED_OBJECT_STREAM = "contents"  # of a picture or a PDF that was pasted into a mail in rich text


def is_message(source: Path | bytes) -> bool:
    """Tells a message from the office documents that are compound files too."""
    try:
        with _open(source) as file:
            return file.exists(_PROPERTIES)
    except (OSError, ValueError):
        return False


def envelope(path: Path) -> Envelope:
    with _open(path) as file:
        message, sent = _Storage(file, file.root, []), None
        name, address = message.text(_SENDER_NAME), message.text(_SENDER_SMTP_ADDRESS) or message.text(_SENDER_ADDRESS)
        sender = f"{name} <{address}>" if "@" in address and name not in ("", address) else name or address
        if ticks := message.number(_SENT_AT, _MESSAGE_HEADER_BYTES):
            with suppress(OverflowError):
                sent = (_EPOCH + timedelta(seconds=ticks // 10_000_000)).isoformat()
        return Envelope(sender or None, message.text(_SUBJECT) or None, sent)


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
        html = self._stream(_VALUE + _HTML + _BINARY) or self.text(_HTML).encode()
        yield from files_in_text(html or self.text(_BODY).encode())
        shown = content_ids(html)
        for name in sorted(self.entries):
            if name.startswith(_ATTACHMENT):
                yield self._folder(name).as_part(shown)

    def as_part(self, shown: Collection[str]) -> Part | Forwarded:
        name = self.text(_LONG_NAME) or self.text(_SHORT_NAME) or self.text(_DISPLAY_NAME)
        if _VALUE + _DATA in self.entries:
            data = self._stream(_VALUE + _DATA)
            if len(data) < self.entries[_VALUE + _DATA].size:
                return Part(name, error=f"The attachment is cut short. {ASK_AGAIN}")
            # Outlook may keep the text only as compressed rich text, and then the flag alone tells.
            flagged = self.number(_ATTACHMENT_FLAGS, _ATTACHMENT_HEADER_BYTES) & _RENDERED_IN_BODY
            return Part(name, data, in_text=bool(flagged) or self.text(_CONTENT_ID) in shown)
        if _VALUE + _OBJECT not in self.entries:
            return Part(name, error=f"The e-mail holds only a link to this file. {ASK_FOR_FILE}")
        inner = self._folder(_VALUE + _OBJECT)
        if _PROPERTIES in inner.entries:
            return Forwarded(name, inner.parts())
        if data := inner._stream(_PASTED_OBJECT_STREAM):
            return Part(name, data, in_text=True)
        return Part(name, error=f"This is an embedded office object, which is not supported. {ASK_FOR_FILE}")

    def _folder(self, name: str) -> _Storage:
        return _Storage(self.file, self.entries[name], [*self.path, name])

    def _stream(self, name: str) -> bytes:
        return self.file.openstream([*self.path, name]).read() if name in self.entries else b""

    def number(self, tag: int, header_bytes: int) -> int:
        """A property of fixed length, or 0."""
        table = self._stream(_PROPERTIES)[header_bytes:]
        return dict(_PROPERTY.iter_unpack(table[: len(table) - len(table) % _PROPERTY.size])).get(tag, 0)

    def text(self, tag: str) -> str:
        texts = (self._stream(_VALUE + tag + type).decode(coding, "replace") for type, coding in _TEXT_CODINGS.items())
        return "".join(texts).strip("\0")
