"""An equation between printed amounts, which may hold or fail."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

from tamperlens.toolkit.text.notation import CENT, ONE
from tamperlens.toolkit.text.numbers import Number

Kind = Literal["column", "row", "nearby", "product", "rate", "balance", "repeat", "stated"]
SUMS = ("column", "row", "nearby", "balance", "stated")
INEXACT_BITS = 2
MAX_ROUNDING_STEPS = 5
CASH_UNITS = (ONE, 10 * CENT, 5 * CENT)  # to which a column's total may be rounded
MANY_TERMS = 4  # add up to a sharp total even if each is round
WHOLE_AMOUNT_BITS = 1.0


@dataclass(eq=False, slots=True)
class Relation:
    """`result` = the sum of each term times its coefficient.

    Attributes:
        prior: The log odds that the issuer meant this equation, from the layout alone.
        factors: The printed quantity, rate or both that make the coefficient of a product or a rate.
        step: The last printed place of its amounts.
        miss: By how much `result` exceeds what the terms give.
        holds: Rounding explains the miss.
    """

    kind: Kind
    result: Number
    terms: tuple[Number, ...]
    coefficients: tuple[float, ...]
    prior: float
    factors: tuple[Number, ...] = ()
    step: int = field(init=False)
    miss: float = field(init=False)
    holds: bool = field(init=False)

    def __post_init__(self) -> None:
        miss, step = float(self.result.size), self.result.step
        for coefficient, term in zip(self.coefficients, self.terms, strict=True):
            miss -= coefficient * term.size
            step = term.step if term.step < step else step
        self.miss, self.step = miss, step
        self.holds = abs(miss) < ONE + MAX_ROUNDING_STEPS * step if self.kind in SUMS else True
        self.holds = self.holds and abs(miss) <= self._tolerance()

    def _tolerance(self) -> float:
        if self.kind == "repeat":
            return 0
        if self.kind == "product":
            quantity, price = self.factors[0], self.terms[0]
            of_price = quantity.size / ONE * price.step / 2 if price.size % (10 * CENT) else 0
            of_quantity = price.size / ONE * quantity.step / 2 if quantity.size % (5 * CENT) else 0
            return self.step + of_price + of_quantity
        rounding = self.step * min(MAX_ROUNDING_STEPS, 1 + len(self.terms) // 3)
        if self.kind == "column":
            return max(rounding, next((unit / 2 for unit in CASH_UNITS if self.result.size % unit == 0), 0))
        return rounding

    @property
    def members(self) -> tuple[Number, ...]:
        return (self.result, *self.terms)

    @property
    def sharpness(self) -> float:
        """For one that holds, how many bits of coincidence that would take."""
        sizes = sorted(information(it.size) for it in self.members)
        # A product or rate is only as sharp as its simpler side; a sum is as sharp as its two richer members.
        bits = sizes[-2] if self.kind in SUMS else sizes[0]
        if len(self.terms) >= MANY_TERMS:
            bits = max(bits, information(self.result.size))
        if abs(self.miss) <= self.step / 2 + 1:
            return bits
        return bits - INEXACT_BITS - math.log2(max(1, abs(self.miss) / self.step))

    @property
    def strength(self) -> float:
        """For one that holds, the log odds that it was meant."""
        return self.sharpness + self.prior

    def implied(self, number: Number) -> int:
        """The value of one member with which the equation would hold."""
        if number is self.result:
            value = number.size - self.miss
        else:
            value = number.size + self.miss / self.coefficients[self.terms.index(number)]
        return math.floor(value / self.step + 0.5) * self.step

    def implied_quantity(self) -> int | None:
        """The whole quantity with which a plain product would hold, if there is one."""
        count, remainder = divmod(self.result.size, self.terms[0].size)
        return count * ONE if self.kind == "product" and len(self.factors) == 1 and not remainder else None

    def mended(self, number: Number, value: int) -> Relation:
        """The same equation, with another value for one member."""
        result, *terms = (replace(it, size=value) if it is number else it for it in self.members)
        return replace(self, result=result, terms=tuple(terms))


@lru_cache(maxsize=4096)
def information(value: int) -> float:
    """The bits in an amount's significant digits: 1,250.00 tells less than 1,253.17."""
    return math.log2(int(str(value).rstrip("0") or 0) + 1) + WHOLE_AMOUNT_BITS * (value % ONE == 0)
