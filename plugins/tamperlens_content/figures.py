"""Finds the numbers in rows of words, and tells amounts of money from quantities, rates and codes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from tamperlens_content import numbers
from tamperlens_content.layout import Row, Span
from tamperlens_content.numbers import Number, Style

_SIGNS = "$€£¥₹₩₽₺₪₫₱฿₦₴円元"
_CODES = (
    "EUR|Euro|USD|GBP|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|INR|JPY|CNY|KRW|IDR|MYR|SGD|HKD|ZAR|AED|BRL|MXN"
    "|RM|Rs|Rp|kr|Kr|Fr|Ft|Kč|zł"
)
_CURRENCY = rf"(?:[{_SIGNS}]|(?<![^\W\d])(?:{_CODES})(?![^\W\d])\.?)"
_MINUS = r"\-−–\u00ad‐‑"

_NUMBER = re.compile(
    rf"""(?<![\d.,/])\d{{1,3}}(?:\ \d{{3}})+(?:[.,]\d{{1,2}})?(?![\d/%]|[.,]\d)  # spaces between thousands
    | (?:(?<=[{_SIGNS}])|(?<=^[{_SIGNS}]\ )|(?<=\ \ [{_SIGNS}]\ ))\d{{1,3}}
      (?:(?:\ \d{{1,2}})+(?:[.,]\d\d?)? | \ \ [.,]\d\d)(?!\S)  # what is left after a currency once digits are erased
    | \d+[.,]\ \d\d(?![\d.,/:%]|\ \d) | \d+[.,]?\ [.,]\d\d(?!\d)  # a stray space at the decimal mark
    | (?<![\d.,])\d{{1,3}}(?:,\ \d{{3}}\.|\.\ \d{{3}},)\d\d(?!\d)  # or after the first thousands
    | \d+(?:[.,'’٫٬]\d+)* | (?<![^\s{_SIGNS}{_MINUS}])[.,]\d\d(?!\d)""",
    re.VERBOSE,
)
_CODE_BEFORE = re.compile(r"(?:\d[-/:]|[#*]{2})$")
_CODE_AFTER = re.compile(r"[-/:]\d")
_CURRENCY_BEFORE = re.compile(rf"{_CURRENCY} ?[{_MINUS}]?$")
_CURRENCY_AFTER = re.compile(rf"(?:[.,]-)? ?{_CURRENCY}(?! ?\d)|[.,/]-")
_NEGATIVE_BEFORE = re.compile(rf"(?:(?<![\w{_MINUS}])|{_CURRENCY})[{_MINUS}] ?(?:{_CURRENCY} ?)?$")
_NEGATIVE_AFTER = re.compile(rf" ?(?:{_CURRENCY} ?)?(?:[{_MINUS}](?:$|  | ?[A-Z]\b)|(?:DR|Dr|OD)\b)")
_BRACKETS = re.compile(rf"(?:^|  )\((?:{_CURRENCY} ?)?$")
_UNIT_AFTER = re.compile(r" ?(?:[kK][gG]|[kK]m|[cm]m|ml|[lL]tr?|l|lbs?|oz|h|hrs?|Uhr|[kM]Wh|[GM]Hz|[ap]m)\b")
_ALONE_BEFORE = re.compile(rf"(?:  |: )[{_MINUS}(]?(?:{_CURRENCY} ?)?[{_MINUS}]?$")
_ALONE_AFTER = re.compile(rf"(?: ?{_CURRENCY})?[{_MINUS})]?(?:$|  )")
CONTEXT = 10  # characters on either side that say what a number is
MAX_PLAIN_DIGITS = 7  # of a whole number with no separator or currency; a longer one is a code
ALIGNED, NEXT_ROWS = 0.6, 4.5  # in heights
MAX_PLAIN_AMOUNT = 10_000 * numbers.ONE  # among amounts that have separators


@dataclass(eq=False, slots=True)
class Figure:
    """A printed number.

    Attributes:
        value: Its size, in units of 1/`numbers.ONE`.
        sign: -1 if it is printed as negative, and otherwise 1.
        money: It is an amount, and not a quantity or a rate.
        alone: No other word shares its cell.
        step: The value of its last printed place.
    """

    span: Span
    number: Number
    value: int
    sign: int
    percent: bool
    money: bool
    alone: bool
    step: int

    @property
    def row(self) -> Row:
        return self.span.row

    def is_above_or_below(self, other: Figure) -> bool:
        one, two = self.span, other.span
        return min(one.right, two.right) > max(one.left, two.left)


def figures_in(rows: Sequence[Row]) -> tuple[list[Figure], Style]:
    """All numbers in reading order, and the way in which the document writes its amounts."""
    matches = [(row, match) for row in rows for match in _NUMBER.finditer(row.text)]
    style = numbers.style_of(match[0] for _, match in matches)
    figures = [figure for row, match in matches if (figure := _figure(row, match, style))]
    for _, on_page in groupby(figures, lambda figure: figure.row.page):
        for figure in list(_plain_numbers_among_amounts(list(on_page))):
            figure.money = True
    return figures, style


def _figure(row: Row, match: re.Match[str], style: Style) -> Figure | None:
    start, end = match.span()
    before, after = f"  {row.text}"[max(0, start + 2 - CONTEXT) : start + 2], row.text[end : end + CONTEXT]
    number = numbers.parse(match[0], style) or numbers.parse(re.sub(r"[.,]? (?=[.,])| ", "", match[0]), style)
    if number is None:
        return None
    currency = bool(_CURRENCY_BEFORE.search(before) or _CURRENCY_AFTER.match(after))
    if _CODE_BEFORE.search(before) or _CODE_AFTER.match(after) or re.match(r"0\d", match[0]):
        return None
    plain = not (number.decimals or number.grouping.strip() or currency)
    if plain and (len(match[0]) > MAX_PLAIN_DIGITS + match[0].count(" ") or re.search(r"[^\W\dxX]$", before)):
        return None
    percent = after.lstrip(" ").startswith("%") and not after.startswith("  ")
    alone = bool(_ALONE_BEFORE.search(before) and _ALONE_AFTER.match(after))
    looks_like_money = currency or number.decimals in (2, style.decimals or 2) or (alone and not style.decimals)
    is_day_and_month = after.startswith(".") and re.fullmatch(r"[0-3]\d\.[01]\d", match[0])
    money = (looks_like_money or bool(number.grouping.strip())) and not (percent or is_day_and_month)
    negative = _NEGATIVE_BEFORE.search(before) or _NEGATIVE_AFTER.match(after) or _BRACKETS.search(before)
    money = money and not _UNIT_AFTER.match(after)
    step = 10 ** (numbers.PLACES - number.decimals)
    return Figure(row.span(start, end), number, number.value, -1 if negative else 1, percent, money, alone, step)


def _plain_numbers_among_amounts(figures: list[Figure]) -> Iterator[Figure]:
    """Numbers without decimals that stand in a column of amounts, such as "500" under "1,200"."""
    nearest = 12  # figures before and after, in reading order
    for index, figure in enumerate(figures):
        is_a_field = figure.row.text[: figure.span.start].rstrip().endswith(":")  # such as "Receipt no.: 6892"
        if figure.alone and not is_a_field and figure.value < MAX_PLAIN_AMOUNT and not (figure.money or figure.percent):
            near, span = figures[max(0, index - nearest) : index + nearest], figure.span
            if any(
                other.money
                and other.row is not figure.row
                and abs(other.row.y - figure.row.y) < NEXT_ROWS * span.height
                and min(abs(other.span.left - span.left), abs(other.span.right - span.right)) < ALIGNED * span.height
                for other in near
            ):
                yield figure
