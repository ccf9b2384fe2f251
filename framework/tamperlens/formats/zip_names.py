"""The names of a ZIP archive's members. Many programs write them in an encoding that the archive does not state."""

from __future__ import annotations

import re
import struct
import unicodedata
import zlib
from collections.abc import Sequence
from zipfile import ZipInfo

_UTF8_FLAG = 1 << 11
_UNICODE_PATH_FIELD = 0x7075
_NAMES_SAMPLED = 1000

_WESTERN = ("cp850", "cp1252")
_LATIN_LETTERS = re.compile("[À-ÖØ-öø-ÿŒœŠšŽž]{1,2}")
# The bytes of the everyday characters in each of Windows's other common code pages. The first wins a tie.
_EVERYDAY = {
    "cp932": re.compile(rb"[\x81-\x83\x88-\x98].", re.DOTALL),  # punctuation, kana and the first level of kanji
    "cp866": re.compile(rb"[\x80-\xaf\xe0-\xf1\xfc]"),
    "cp949": re.compile(rb"[\xb0-\xc8][\xa1-\xfe]"),
    "gbk": re.compile(rb"[\xa1\xa3\xb0-\xd7][\xa1-\xfe]"),
    "cp950": re.compile(rb"[\xa1\xa4-\xc6].", re.DOTALL),
}
_JAPANESE_WORD = re.compile("[ぁ-ー一-鿿]{2}")


def decode(entries: Sequence[ZipInfo]) -> list[str]:
    """Each entry's name as its writer saw it, with forward slashes and composed accents."""
    names = [_stated(entry) for entry in entries]
    undecoded = [name for name in names if isinstance(name, bytes)]
    # One program wrote them all, and together they say more than each alone.
    encoding = _code_page(b"\n".join(undecoded[:_NAMES_SAMPLED])) if undecoded else "ascii"
    texts = (name.decode(encoding, "replace") if isinstance(name, bytes) else name for name in names)
    # In Shift-JIS a backslash's byte may be half of a character, so slashes are turned only after decoding.
    return [unicodedata.normalize("NFC", text).replace("\\", "/") for text in texts]


def _stated(entry: ZipInfo) -> str | bytes:
    """The name, if the entry gives it in UTF-8, or else its bytes. macOS and `zip` use UTF-8 without the flag."""
    if entry.flag_bits & _UTF8_FLAG:
        return entry.filename
    raw = entry.orig_filename.encode("cp437")
    try:
        return (_unicode_path(entry.extra, raw) or raw).decode()
    except UnicodeDecodeError:
        return raw


def _unicode_path(extra: bytes, raw_name: bytes) -> bytes | None:
    """Info-ZIP's extra field, unless the entry was renamed by a program that left the field as it was."""
    header, start = struct.pack("<BI", 1, zlib.crc32(raw_name)), 0
    while start + 4 <= len(extra):
        kind, length = struct.unpack_from("<HH", extra, start)
        field = extra[start + 4 : start + 4 + length]
        if kind == _UNICODE_PATH_FIELD and field.startswith(header):
            return field.removeprefix(header)
        start += 4 + length
    return None


def _code_page(raw: bytes) -> str:
    shares = {encoding: _everyday_share(raw, encoding) for encoding in _EVERYDAY}
    # Katakana read as Western text are accented letters between plain ones, so Japanese is asked about first.
    if shares["cp932"] == 1 and _JAPANESE_WORD.search(raw.decode("cp932")):
        return "cp932"
    for encoding in _WESTERN:
        if _reads_as_western(raw.decode(encoding, "replace")):
            return encoding
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] > 1 / 2 and re.search(rb"[\x80-\xff][\x80-\xff\\]", raw) else _WESTERN[0]


def _everyday_share(raw: bytes, encoding: str) -> float:
    """The share of the characters beyond ASCII that are everyday ones, or 0 if the bytes are not in this encoding."""
    try:
        encoded = [character.encode(encoding) for character in raw.decode(encoding) if not character.isascii()]
    except UnicodeError:
        return 0
    return sum(bool(_EVERYDAY[encoding].fullmatch(character)) for character in encoded) / len(encoded)


def _reads_as_western(text: str) -> bool:
    """Whether all beyond ASCII is accented letters, one or two at a time, in words that also have plain ones."""
    for run in re.finditer(r"[^\x00-\x7f]+", text):
        before, after = text[max(run.start() - 1, 0) : run.start()], text[run.end() : run.end() + 2]
        in_word = before.isalpha() or after[:1].isalpha()
        if not _LATIN_LETTERS.fullmatch(run[0]) or not in_word or after == "\\.":
            return False
    return True
