"""Currencies' signs and codes."""

from __future__ import annotations

import re
from functools import cache

SIGNS = "$€£¥₹₩₽₺₪₫₱฿₦₴円元원"
CANDIDATE = re.compile(
    rf"(?:(?<![^\W\d])(?:US|CA|AU|NZ|HK|MX|NT|[ACRS]))?\$|[{SIGNS}]"
    r"|(?<![^\W\d])(?:[A-Z]{3}|(?i:euros?)|RM|R[sp]|S?Fr|[Kk]r|Ft|Kč|zł|lei)(?![^\W\d])\.?"
)
"""Matches every currency, and any other three capitals. `currency_code` tells them apart."""

_AS_WRITTEN_AT_HOME = (
    "euro:EUR euros:EUR US$:USD C$:CAD AU$:AUD S$:SGD RM:MYR Rs:INR Rp:IDR Fr:CHF SFr:CHF Ft:HUF Kč:CZK zł:PLN lei:RON "
    "kr: ₽:RUB ₺:TRY ฿:THB ₦:NGN ₴:UAH 円:JPY 元:CNY 원:KRW"
)
_ALSO_WORDS = ("ALL", "AMD", "BAM", "BOB", "BTN", "CUP", "GEL", "KGS", "MOP", "PEN", "SOS", "TOP", "XXX")


def currency_code(text: str) -> str | None:
    """The ISO code of a printed sign or code, or None if it is no currency.

    A sign that countries share gives its most usual currency, as "$" gives "USD", or "" where there is none.
    """
    return _codes().get(text.removesuffix(".").upper()) if CANDIDATE.fullmatch(text) else None


def is_currency(text: str) -> bool:
    return currency_code(text) is not None


@cache
def _codes() -> dict[str, str]:
    from babel.core import Locale, get_global

    histories = get_global("territory_currencies").values()
    in_use = {code for history in histories for code, _, until, tender in history if tender and not until}
    codes = {code: code for code in in_use.difference(_ALSO_WORDS)}
    codes |= {sign: code for code, sign in Locale("en").currency_symbols.items() if not sign.isalpha()}
    return codes | dict(pair.upper().split(":") for pair in _AS_WRITTEN_AT_HOME.split())
