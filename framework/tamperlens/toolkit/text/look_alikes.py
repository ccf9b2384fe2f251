"""Letters and digits that OCR cannot tell apart in a code."""

from collections.abc import Iterator
from itertools import islice, product

_GROUPS = ("0OQD", "1IL", "2Z", "5S", "6G", "8B")
_OTHERS = {it: group for group in _GROUPS for it in group}
_AS_DIGITS = str.maketrans({it: group[0] for it, group in _OTHERS.items()})
MAX_READINGS = 64


def as_digits(text: str) -> str:
    """The text with each letter that looks like a digit replaced by that digit."""
    return text.translate(_AS_DIGITS)


def readings(code: str, keep: int = 0) -> Iterator[str]:
    """The code as it was read, and as it may be printed. The first `keep` characters are certain.

    A letter may be the digit that it looks like. A digit is doubted only beside a letter, since each further reading
    is another chance for a wrong check digit to fit.
    """

    def options(at: int, character: str) -> str:
        if at < keep or character not in _OTHERS:
            return character
        if character.isalpha():
            return character + _OTHERS[character][0]
        beside_a_letter = any(map(str.isalpha, code[max(keep, at - 1) : at + 2]))
        return _OTHERS[character][:2] if beside_a_letter and character in "01" else character

    return map("".join, islice(product(*(options(*it) for it in enumerate(code))), MAX_READINGS))


def with_one_letter(code: str) -> Iterator[str]:
    """The code with any one of its digits as the letter that it looks like."""
    return (code[:at] + _OTHERS[it][1] + code[at + 1 :] for at, it in enumerate(code) if it in _OTHERS and it.isdigit())
