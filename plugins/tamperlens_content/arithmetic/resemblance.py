"""How much a printed amount looks like an altered copy of the expected one."""

from __future__ import annotations

from tamperlens.toolkit.text.notation import ONE
from tamperlens.toolkit.text.numbers import Number
from tamperlens_content.arithmetic.relation import Relation

DIGIT_BITS = 3.3
LEADING_DIGIT_BITS = 2.2  # amounts that differ by a small fee also begin alike
TRAILING_ZERO_BITS = 0.4
USUAL_CENTS = ("99", "95", "90", "50", "49", "98")
USUAL_CENT_BITS = 1.5
CHANGE_BITS = 1.5  # for the choice of each digit that was changed
MAX_BITS = 10.0
WHICH_TERM_BITS = 1.0
# What each digit becomes when it loses or gains a stroke
WORN = {
    "0": "1689",
    "1": "47",
    "2": "17",
    "3": "1589",
    "4": "1",
    "5": "369",
    "6": "058",
    "7": "12",
    "8": "03569",
    "9": "03458",
}


def digits_of(value: int, step: int) -> str:
    return str(round(value / step))


def is_one_digit(miss: int) -> bool:
    """Whether changing a single digit makes this difference."""
    return len(str(abs(miss)).rstrip("0")) == 1


def likeness(number: Number, expected: int, relation: Relation) -> float:
    """The resemblance of an amount to the value that would mend a relation."""
    step, total = relation.step, relation.result
    wanted, has_cents = digits_of(expected, step), step < ONE
    bits = resemblance(digits_of(number.size, step), wanted, has_cents)
    if number.step > step:  # its cents may have been erased
        bits = max(bits, resemblance(digits_of(number.size, number.step), wanted, False))
    if (
        relation.kind in ("column", "balance", "stated")
        and number is not total
        and is_one_digit(number.size - expected)
    ):
        # A small term says little, but its total then misses by one digit of many.
        of_total = resemblance(digits_of(total.size, step), digits_of(abs(relation.implied(total)), step), has_cents)
        bits = max(bits, of_total - WHICH_TERM_BITS)
    return min(MAX_BITS, bits)


def resemblance(printed: str, expected: str, has_cents: bool) -> float:
    """The log odds that one string of digits came from the other by an edit, against their being unrelated."""
    worth = [DIGIT_BITS] * len(expected)
    zeros = len(expected) - len(expected.rstrip("0"))
    if has_cents and expected[-2:] in USUAL_CENTS:
        worth[-2:] = [USUAL_CENT_BITS] * 2
    worth[len(expected) - zeros :] = [TRAILING_ZERO_BITS] * zeros
    head = _shared_start(printed, expected)
    if len(printed) == len(expected):
        worth[:head] = [min(bits, LEADING_DIGIT_BITS) for bits in worth[:head]]
        kept = [at for at, digit in enumerate(expected) if digit == printed[at]]
        changes = len(expected) - len(kept)
    else:
        tail = _shared_start(printed[head:][::-1], expected[head:][::-1])
        if has_cents and tail < 2:  # no edit moves the decimal mark
            head = 0
        kept = [*range(head), *range(len(expected) - tail, len(expected))]
        changes = 1 + min(len(printed), len(expected)) - len(kept)
    return max(0.0, sum(worth[at] for at in kept) - CHANGE_BITS * changes)


def _shared_start(one: str, other: str) -> int:
    shorter = min(len(one), len(other))
    return next((at for at in range(shorter) if one[at] != other[at]), shorter)


def could_be_worn(printed: str, expected: str) -> bool:
    """Whether faded or smudged print could turn the expected digits into the printed ones."""
    if len(printed) == len(expected):
        return all(got == wanted or got in WORN.get(wanted, "") for got, wanted in zip(printed, expected, strict=True))
    remaining = iter(expected)
    return all(digit in remaining for digit in printed) or printed in (f"1{expected}", f"{expected}1")
