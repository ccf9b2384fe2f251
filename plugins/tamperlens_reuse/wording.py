"""What a page's words say of it: the numbers that tell it from others of its template, and whether it has any."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence

import numpy as np

from tamperlens import Fingerprint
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

AMOUNT = re.compile(
    r"(?<![\d.,/-])(?:\d{1,3}(?:[ ,.']\d{3})+|\d+)[.,]\d\d(?![.,/-]?\d| ?%)|[$€£¥₹₩] ?\d|\d ?[$€£円元원]"
)
_MONTH = r"(?:jan|f[eé][bv]|m[aä]r|a[pbv]r|ma[iy]|ju[nil]|a[uog]|sep|o[ck]t|nov|d[eéi][cz]|ene)[^\W\d]{0,7}\.?"
_DATE = re.compile(
    r"(?<![\d.])(?:\d{1,2} ?([./-]) ?\d{1,2} ?\1 ?(?:19|20)?\d\d"
    r"|(?:19|20)\d\d ?[./年-] ?\d{1,2} ?[./月-] ?\d{1,2})(?!\d)"
    rf"|\b\d{{1,2}}(?:st|nd|rd|th|\.)?[ -]?{_MONTH}[ ,-]*\d{{2,4}}\b|\b{_MONTH} \d{{1,2}}(?:st|nd|rd|th)?,? \d{{4}}\b"
    r"|<<<",  # a passport's machine-readable lines, which hold dates
    re.IGNORECASE,
)
_EDITION = re.compile(
    r"\b(?:rev|revised|revision|version|edition|effective|updated|stand|fassung|gültig ab)\b\W*(?:\w+\W+)?$",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\d(?:[\d.,:/-]*\d)?")
_TERMS = re.compile(
    r"\b(?:terms|conditions?|liab|privacy|warrant|hereby|agreement|shall|clause|polic[yi]|agb|\w*bedingungen|haftung"
    r"|widerruf|datenschutz|responsabili|condiciones|condizioni|voorwaarden)",
    re.IGNORECASE,
)


def is_particular(words: Sequence[Word]) -> bool:
    """Whether a page has an amount or a date and is not small print. The date of a form's edition does not count."""
    text = " ".join(word.text for word in words)
    dates = [date for date in _DATE.finditer(text) if not _EDITION.search(text[: date.start()][-EDITION_REACH:])]
    figures, legal = len(AMOUNT.findall(text)) + len(dates), len(_TERMS.findall(text)) >= MIN_TERMS
    if figures > MAX_FIGURES_IN_TERMS and figures >= PROSE_FIGURE_SHARE * len(words):
        return True
    return figures > 0 and not legal and len(words) < LONG_PROSE_FROM_WORDS


def is_unread(words: Sequence[Word]) -> bool:
    """Whether OCR fails on a page, as it does on handwriting and on mirrored or tiny print."""
    return len(words) >= MIN_WORDS_TO_TELL and len(sure(words)) < UNREAD_BELOW_SHARE * len(words)


def has_date(text: str) -> bool:
    return bool(_DATE.search(text))


def sure(words: Sequence[Word]) -> list[Word]:
    return [word for word in words if word.confidence is None or word.confidence >= SURE_FROM]


def numbers(words: Sequence[Word]) -> tuple[np.ndarray, np.ndarray]:
    """The codes and places of a page's different numbers. Long ones, such as dates and references, come first."""
    places: dict[str, tuple[float, float]] = {}
    for word in [*sure(words), *words]:
        for number in _NUMBER.findall(word.text):
            if len(digits := digits_of(number)) >= MIN_DIGITS:
                places.setdefault(digits, (word.strip.x, word.strip.y))
    # Among equals the hash decides, which spreads the chosen ones over the page.
    chosen = sorted(places, key=lambda digits: (len(digits) < LONG_NUMBER_DIGITS, _code(digits)))[:MAX_SEARCHED]
    codes = np.array([_code(digits) for digits in chosen], np.uint64)
    return codes, np.array([places[digits] for digits in chosen]).reshape(-1, 2)


def signature(words: Sequence[Word]) -> bytes:
    """Two Bloom filters of a PDF's own text: of its words with digits, and of its amounts. Empty if OCR was needed."""
    if not words or any(word.confidence is not None for word in words):
        return b""
    bits = np.zeros((2, 4 * SIGNATURE_BYTES), bool)
    for text in {word.text for word in words if digits_of(word.text)}:
        bits[int(bool(AMOUNT.search(text))), _code(text) % bits.shape[1]] = True
    return np.packbits(bits).tobytes()


def contradict(signature: bytes, other: bytes) -> bool:
    """Whether each page has a date or a reference that the other lacks, or more amounts than an edit would change."""
    if not signature or not other:
        return False
    one, two = (np.frombuffer(bits, np.uint8).reshape(2, -1) for bits in (signature, other))
    references, amounts = np.minimum(np.bitwise_count(one & ~two).sum(1), np.bitwise_count(two & ~one).sum(1))
    return bool(references > 0 or amounts > MAX_CHANGED_AMOUNTS)


def digits_of(text: str) -> str:
    return "".join(filter(str.isdecimal, text))


def _code(digits: str) -> int:
    return int.from_bytes(hashlib.blake2b(digits.encode(), digest_size=Fingerprint.CODE_BITS // 8).digest())
