"""Finds the numbers in rows of words, and tells amounts of money from quantities, rates and codes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import groupby

from tamperlens.toolkit.text import currencies
from tamperlens.toolkit.text.notation import ONE, PLACES, Notation, Style, parse, style_of
from tamperlens.toolkit.text.rows import Row, Span, plain, rows_from

# The patterns read a row in which each character of a currency is "¤" and every kind of minus is "-".
_MINUSES = str.maketrans(dict.fromkeys("−–\u00ad‐‑", "-"))
_NUMBER = re.compile(
    r"""(?=[\d.,])(?:
      (?<![\d.,/])\d{1,3}(?:\ \d{3})+(?:[.,]\d{1,2})?(?![\d/%]|[.,]\d)  # spaces between thousands
    | (?:(?<=(?<!¤)¤)|(?<=^¤\ )|(?<=\ \ ¤\ ))\d{1,3}
      (?:(?:\ \d{1,2})+(?:[.,]\d\d?)? | \ \ [.,]\d\d)(?!\S)  # what is left after a currency once digits are erased
    | \d+(?:[.,'’]\d{3})*(?:[.,]\ \d\d(?![\d.,/:%]|\ \d) | [.,]?\ [.,]\d\d(?!\d))  # a stray space at the decimal mark
    | (?<![\d.,])\d{1,3}(?:,\ \d{3}\.|\.\ \d{3},)\d\d(?!\d)  # or after the first thousands
    | \d+(?:[.,'’]\d+)* | (?<![^\s¤-])[.,]\d\d(?!\d))""",
    re.VERBOSE,
)
_CODE_BEFORE = re.compile(r"(?:\d[-/:]|[#*]{2})$")
_CODE_AFTER = re.compile(r"[-/:]\d")
_CURRENCY_BEFORE = re.compile(r"(¤+) ?[-+]?$")
_CURRENCY_AFTER = re.compile(r"(?:[.,]-)? ?(¤+)(?!¤| ?\d)|[.,/]-()")
_SIGN_BEFORE = re.compile(r"(?<![\w-])(?<!\d[.,/])([-+]) ?(?:¤+ ?)?$|(?:^|  )(\()(?:¤+ ?)?$")
_SIGN_AFTER = re.compile(r" ?(?:¤+ ?)?(?:([-+])(?:$|  | ?[A-Z]\b)| ?\(?((?i:[CD]R)|OD|Af|Bij|[A-Z](?=$|  ))\b)")
_UNIT_AFTER = re.compile(r" ?(?:[kK][gG]|[kK]m|[cm]m|ml|[lL]tr?|l|lbs?|oz|h|hrs?|Uhr|[kM]Wh|[GM]Hz|[ap]m)\b")
_ALONE_BEFORE = re.compile(r"(?:  |: )[-+(]?(?:¤+ ?)?-?$")
_ALONE_AFTER = re.compile(r"(?: ?¤+)?(?:[-+)]| ?(?i:[CD]R))?(?:$|  )")
_MARKERS = {"-": "-", "(": "-", "+": "+", "DR": "DR", "OD": "DR", "AF": "DR", "CR": "CR", "BIJ": "CR"}
_LETTER_MARKERS = ({"S": "DR", "H": "CR"}, {"D": "DR", "C": "CR"})  # German and Brazilian
CONTEXT = 10  # characters on either side that say what a number is
MAX_PLAIN_DIGITS = 7  # of a whole number with no separator or currency; a longer one is a code
ALIGNED, NEXT_ROWS = 0.6, 4.5  # in heights
MAX_PLAIN_AMOUNT = 10_000 * ONE  # among amounts that have separators
MAX_LETTERS = 6  # of a currency or a unit that is written without a space


@dataclass(eq=False, slots=True)
class Number:
    """A printed number.

    Attributes:
        span: Its digits and separators.
        size: Its value without the sign, in units of 1/`notation.ONE`.
        marker: "-" for a minus or brackets, "+", "DR" or "CR" for a debit or credit in any language, or "".
        currency: As printed beside it, or "". `currencies.currency_code` gives the ISO code.
        money: It is an amount, and not a quantity or a rate.
        alone: No other word shares its cell.
        step: The size of its last printed place.
    """

    span: Span
    size: int
    notation: Notation
    marker: str
    currency: str
    percent: bool
    money: bool
    alone: bool
    step: int

    @property
    def sign(self) -> int:
        """-1 if it is printed as negative or as a debit, and otherwise 1."""
        return -1 if self.marker in ("-", "DR") else 1

    @property
    def value(self) -> Decimal:
        """With its sign, and with as many decimals as are printed."""
        return Decimal(self.sign * self.size // self.step).scaleb(-self.notation.decimals)

    @property
    def row(self) -> Row:
        return self.span.row

    def is_above_or_below(self, other: Number) -> bool:
        one, two = self.span, other.span
        return one.right > two.left and two.right > one.left


def numbers_in(rows: Sequence[Row], style: Style | None = None) -> list[Number]:
    """All numbers in reading order. Give a document's rows together: they show what its separators mean."""
    matches = [(row, match) for row in rows for match in _NUMBER.finditer(_masked(row.text))]
    style = style or style_of(match[0] for _, match in matches)
    numbers = [number for row, match in matches if (number := _number(row, match, style))]
    for _, on_page in groupby(numbers, lambda number: number.row.page):
        for number in list(_plain_numbers_among_amounts(list(on_page))):
            number.money = True
    # A letter after an amount is a receipt's tax class, unless the document has just the two for debit and credit.
    letters = {it.marker for it in numbers if it.money}.difference(_MARKERS, [""])
    markers = next((_MARKERS | pair for pair in _LETTER_MARKERS if letters == set(pair)), _MARKERS)
    for number in numbers:
        number.marker = markers.get(number.marker, "")
    return numbers


def amounts_in(rows: Sequence[Row]) -> list[Number]:
    return [number for number in numbers_in(rows) if number.money]


def digits(text: str) -> str:
    """The decimal digits of a text in any script, as 0 to 9."""
    return re.sub(r"\D", "", plain(text))


def is_number(text: str) -> bool:
    """Whether a word is digits, with at most a currency or a unit attached."""
    count = sum(map(str.isdecimal, text))
    return count > 0 and sum(map(str.isalpha, text)) <= min(count, MAX_LETTERS)


def is_amount(text: str) -> bool:
    """Whether a word is an amount and no more."""
    return is_number(text) and has_amount(text)


@lru_cache(maxsize=4096)
def has_amount(text: str) -> bool:
    """Whether a text holds a number with cents, grouped thousands or a currency. Dates and percentages are none."""
    return any(map(str.isdecimal, text)) and any(it.money for it in numbers_in(rows_from(text), Style("", 2)))


def possible_values(text: str) -> set[Decimal]:
    """Every unsigned value that the numbers in a text may stand for, whichever mark the writer uses for decimals."""
    values = set()
    for number in re.findall(r"\d+(?:(?:[.,'’]|\s(?=\d{3}(?!\d)))\d+)*", plain(text)):
        for part in {number, *number.split()}:
            *whole, last = re.split(r"[.,]", part)
            values.add(Decimal(digits(part)))
            if whole:
                values.add(Decimal(f"{digits(''.join(whole))}.{digits(last)}"))
    return values


def _masked(text: str) -> str:
    text = currencies.CANDIDATE.sub(lambda it: "¤" * len(it[0]) if currencies.is_currency(it[0]) else it[0], text)
    return text if text.isascii() else text.translate(_MINUSES)


def _number(row: Row, match: re.Match[str], style: Style) -> Number | None:
    (start, end), text = match.span(), match[0]
    before = ("  " + match.string[max(0, start - CONTEXT) : start])[-CONTEXT:]
    after = match.string[end : end + CONTEXT]
    if _CODE_AFTER.match(after) or _CODE_BEFORE.search(before) or (text[0] == "0" and text[1:2].isdigit()):
        return None
    if re.fullmatch(r"\d+ \d\d", text):  # raised cents, or a decimal mark that OCR missed
        text = text.replace(" ", style.mark or ".")
    parsed = parse(text, style) or parse(re.sub(r"[.,]? (?=[.,])| ", "", text), style)
    if parsed is None:
        return None
    size, notation = parsed
    if priced := _CURRENCY_BEFORE.search(before):
        currency = row.text[start - len(before) + priced.start(1) :][: len(priced[1])]
    else:
        priced = _CURRENCY_AFTER.match(after)
        currency = row.text[end + priced.start(1) : end + priced.end(1)] if priced and priced[1] else ""
    grouped = bool(notation.grouping.strip())
    is_bare = not (notation.decimals or grouped or priced)
    if is_bare and (len(text) > MAX_PLAIN_DIGITS + text.count(" ") or re.search(r"[^\W\dxX]$", before)):
        return None
    percent = after.startswith(("%", " %"))
    alone = bool(_ALONE_AFTER.match(after) and _ALONE_BEFORE.search(before))
    money = bool(priced) or grouped or notation.decimals in (2, style.decimals or 2) or (alone and not style.decimals)
    is_day_and_month = after.startswith(".") and re.fullmatch(r"[0-3]\d\.[01]\d", text)
    money = money and not (percent or is_day_and_month or _UNIT_AFTER.match(after))
    signed = _SIGN_BEFORE.search(before) or _SIGN_AFTER.match(after)
    marker = (signed[1] or signed[2]).upper() if signed else ""
    step = 10 ** (PLACES - notation.decimals)
    return Number(row.span(start, end), size, notation, marker, currency, percent, money, alone, step)


def _plain_numbers_among_amounts(numbers: list[Number]) -> Iterator[Number]:
    """Numbers without decimals that stand in a column of amounts, such as "500" under "1,200"."""
    nearest = 12  # numbers before and after, in reading order
    for index, number in enumerate(numbers):
        if not number.alone or number.money or number.percent or number.size >= MAX_PLAIN_AMOUNT:
            continue
        near, span = numbers[max(0, index - nearest) : index + nearest], number.span
        is_a_field = span.row.text[: span.start].rstrip().endswith(":")  # such as "Receipt no.: 6892"
        if not is_a_field and any(
            other.money
            and other.row is not span.row
            and abs(other.row.y - span.row.y) < NEXT_ROWS * span.height
            and min(abs(other.span.left - span.left), abs(other.span.right - span.right)) < ALIGNED * span.height
            for other in near
        ):
            yield number
