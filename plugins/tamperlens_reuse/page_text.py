"""What a page's words say of it: the numbers that tell it from others of its template, and whether it has any."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence

import numpy as np

from tamperlens import Fingerprint
from tamperlens.toolkit.text.dates import dates_in
from tamperlens.toolkit.text.numbers import amounts_in, digits, has_amount
from tamperlens.toolkit.text.rows import rows_from, rows_of
from tamperlens.toolkit.words import Word

SURE_FROM = 0.9  # OCR's confidence in a word
MIN_DIGITS = 3
LONG_NUMBER_DIGITS = 5
MAX_SEARCHED = 300
SIGNATURE_BYTES = 96
MAX_CHANGED_AMOUNTS = 2  # on a born-digital page; a corrected invoice has more

# OCR is sure of at least 85% of printed words, and of under 70% of handwritten or mirrored ones.
UNREAD_BELOW_SHARE, MIN_WORDS_TO_TELL = 0.72, 12
LONG_PROSE_FROM_WORDS = 350
PROSE_FIGURE_SHARE = 0.025
MIN_TERMS, MAX_FIGURES_IN_TERMS = 3, 2
EDITION_REACH = 24  # characters before a date

_EDITION = re.compile(
    r"\b(?:rev|revised|revision|version|edition|effective|updated|stand|fassung|gültig ab)\b\W*(?:\w+\W+)?$",
    re.IGNORECASE,
)
_MRZ = "<<<"  # in a passport's machine-readable lines, which hold dates
_NUMBER = re.compile(r"\d(?:[\d.,:/-]*\d)?")
_TERMS = re.compile(
    r"\b(?:terms|conditions?|liab|privacy|warrant|hereby|agreement|shall|clause|polic[yi]|agb|\w*bedingungen|haftung"
    r"|widerruf|datenschutz|responsabili|condiciones|condizioni|voorwaarden)",
    re.IGNORECASE,
)


def has_figures(words: Sequence[Word]) -> bool:
    """Whether a page has an amount or a date and is not small print. The date of a form's edition does not count."""
    rows, text = rows_of([words]), " ".join(word.text for word in words)
    dates = [it for it in dates_in(rows) if not _EDITION.search(it.span.row.text[: it.span.start][-EDITION_REACH:])]
    figures, legal = len(amounts_in(rows)) + len(dates) + text.count(_MRZ), len(_TERMS.findall(text)) >= MIN_TERMS
    if figures > MAX_FIGURES_IN_TERMS and figures >= PROSE_FIGURE_SHARE * len(words):
        return True
    return figures > 0 and not legal and len(words) < LONG_PROSE_FROM_WORDS


def is_unread(words: Sequence[Word]) -> bool:
    """Whether OCR fails on a page, as it does on handwriting and on mirrored or tiny print."""
    return len(words) >= MIN_WORDS_TO_TELL and len(sure(words)) < UNREAD_BELOW_SHARE * len(words)


def has_date(text: str) -> bool:
    return _MRZ in text or bool(dates_in(rows_from(text)))


def sure(words: Sequence[Word]) -> list[Word]:
    return [word for word in words if word.confidence is None or word.confidence >= SURE_FROM]


def numbers(words: Sequence[Word]) -> tuple[np.ndarray, np.ndarray]:
    """The codes and places of a page's different numbers. Long ones, such as dates and references, come first."""
    places: dict[str, tuple[float, float]] = {}
    for word in [*sure(words), *words]:
        for number in map(digits, _NUMBER.findall(word.text)):
            if len(number) >= MIN_DIGITS:
                places.setdefault(number, (word.strip.x, word.strip.y))
    # Among equals the hash decides, which spreads the chosen ones over the page.
    chosen = sorted(places, key=lambda number: (len(number) < LONG_NUMBER_DIGITS, _code(number)))[:MAX_SEARCHED]
    codes = np.array([_code(number) for number in chosen], np.uint64)
    return codes, np.array([places[number] for number in chosen]).reshape(-1, 2)


def signature(words: Sequence[Word]) -> bytes:
    """Two Bloom filters of a PDF's own text: of its words with digits, and of its amounts. Empty if OCR was needed."""
    if not words or any(word.confidence is not None for word in words):
        return b""
    bits = np.zeros((2, 4 * SIGNATURE_BYTES), bool)
    for text in {word.text for word in words if digits(word.text)}:
        bits[int(has_amount(text)), _code(text) % bits.shape[1]] = True
    return np.packbits(bits).tobytes()


def contradict(signature: bytes, other: bytes) -> bool:
    """Whether each page has a date or a reference that the other lacks, or more amounts than an edit would change."""
    if not signature or not other:
        return False
    one, two = (np.frombuffer(bits, np.uint8).reshape(2, -1) for bits in (signature, other))
    references, amounts = np.minimum(np.bitwise_count(one & ~two).sum(1), np.bitwise_count(two & ~one).sum(1))
    return bool(references > 0 or amounts > MAX_CHANGED_AMOUNTS)


def _code(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=Fingerprint.CODE_BITS // 8).digest())
