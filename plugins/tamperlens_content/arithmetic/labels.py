"""Words that hint at what an amount is. They add weight; no check depends on them."""

import re
from functools import lru_cache

from tamperlens.toolkit.text.numbers import Number

_TOTAL = re.compile(
    r"total|totaal|totalt|\bsum\b|summ[ae]|\bsuma\b|\bsoma\b|gesamt|betrag|bedrag|montant|importe|importo|razem|celkem"
    r"|összesen|yhteensä|kokku|ukupno|toplam|jumlah|i alt|att betala|zu zahlen|te betalen|[àa] pa[yg][ea]r|do zapłaty"
    r"|\bdue\b|payable|to pay|\bnet\b|netto|gross|brut|\bttc\b|take.home|auszahlung|итого|всего|σύνολο"
    r"|合計|合计|总计|總計|小計|小计|합계",
    re.IGNORECASE,
)


def label(number: Number) -> str:
    """The letters between a number and the amount or edge before it."""
    return _label_in(number.row.text[: number.span.start])


def names_a_total(number: Number) -> bool:
    return _names_a_total(number.row.text[: number.span.start])


@lru_cache(maxsize=1024)
def _label_in(before: str) -> str:
    cells = [re.sub(r"[\W\d_]+", " ", it).strip().lower() for it in re.split(r"\d[.,]\d\d\b(?! ?%)", before)]
    return next((cell for cell in reversed(cells) if len(cell) > 1), "")


@lru_cache(maxsize=1024)
def _names_a_total(before: str) -> bool:
    return bool(_TOTAL.search(_label_in(before)))
