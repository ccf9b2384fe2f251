"""An embedded e-invoice (ZUGFeRD, Factur-X, XRechnung or UBL) whose totals are not those on the page."""

from __future__ import annotations

import re
from collections.abc import Iterator, Set
from contextlib import closing, suppress
from decimal import Decimal, InvalidOperation
from difflib import SequenceMatcher
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple
from xml.etree import ElementTree

from tamperlens.toolkit.evidence import Evidence, not_checked
from tamperlens.toolkit.pdf.documents import Pages
from tamperlens.toolkit.pdf.reading import read_page
from tamperlens.toolkit.text.numbers import digits, possible_values
from tamperlens.toolkit.wording import quoted
from tamperlens_pdf.container import Container
from tamperlens_pdf.layout import Layout
from tamperlens_pdf.scoring import CONTRADICTED, NOTE

if TYPE_CHECKING:
    from tamperlens import Exhibit

CUE = "e-invoice"
ROOTS = {"CrossIndustryInvoice", "CrossIndustryDocument", "Invoice", "CreditNote"}
TOTALS = {
    "GrandTotalAmount": "total",
    "TaxInclusiveAmount": "total",
    "DuePayableAmount": "amount due",
    "PayableAmount": "amount due",
    "TaxBasisTotalAmount": "net total",
    "TaxExclusiveAmount": "net total",
    "TaxTotalAmount": "tax",
    "LineTotalAmount": "amount",
    "LineExtensionAmount": "amount",
}
MAX_BYTES = 64 << 20  # an XRechnung may hold its annexes
MAX_MISSING = 20  # the totals come first, and a page that lacks more does not print the lines at all
MIN_AGREEING = 2  # other amounts that are printed, which shows that the e-invoice is this page's and no specimen
SMALLEST_COIN = Decimal("0.05")
LARGEST = Decimal(10) ** 15
_INVOICE_NAME = re.compile(r"(?i)(factur-x|zugferd-invoice|xrechnung)\.xml")


class Invoice(NamedTuple):
    """What the e-invoice says.

    Attributes:
        amounts: All its numbers, without their signs.
        missing: The totals that no page prints, each with its name.
        agreeing: Those of its amounts that are printed.
        beside_total: Its net total and its tax, which stand on the page that has the total. Empty for a single page.
        due_is_printed: After a prepayment or rounding, the amount due is often the only total that is printed.
    """

    amounts: set[Decimal]
    missing: dict[Decimal, str]
    agreeing: set[Decimal]
    beside_total: set[Decimal]
    due_is_printed: bool


def invoices_of(exhibit: Exhibit) -> list[Invoice | Evidence]:
    """Each e-invoice in the file, or why it was not checked."""
    found: list[Invoice | Evidence] = []
    for file in exhibit.cached(Container).attachments():
        named = _INVOICE_NAME.fullmatch(file.name)
        if not (named or any(root.encode() in (file.read(4096) or b"").replace(b"\0", b"") for root in ROOTS)):
            continue
        data = file.read(MAX_BYTES + 1) or b""
        if values := _values(data):
            found.append(_invoice(exhibit, values))
        elif values is None and (named or file.name.lower().endswith(".xml")):
            fault = f"is larger than {MAX_BYTES:,} bytes" if len(data) > MAX_BYTES else "is damaged"
            reason = f"The e-invoice {quoted(file.name)} {fault}, and was not compared with the pages."
            found.append(not_checked(CUE, reason, "the invoice as its issuer sent it"))
    return found


def evidence(layout: Layout, invoices: list[Invoice | Evidence], *, first_page: bool) -> Iterator[Evidence]:
    for invoice in invoices:
        if isinstance(invoice, Invoice):
            yield from _contradictions(layout, invoice, first_page=first_page)
        elif first_page:
            yield invoice


def _contradictions(layout: Layout, invoice: Invoice, *, first_page: bool) -> Iterator[Evidence]:
    readings = {phrase: possible_values(phrase.text) for phrase in layout.amounts} if invoice.missing else {}
    printed = set[Decimal]().union(*readings.values())
    strays = [phrase for phrase, values in readings.items() if not values & invoice.amounts]
    for value, name in islice(invoice.missing.items(), MAX_MISSING):
        if any(_follows_from(value, reading, printed) for stray in strays for reading in readings[stray]):
            continue
        expected = f"{value:,.2f}"
        changed = {phrase: _changed_digits(digits(expected), digits(phrase.text)) for phrase in strays}
        phrase = min(strays, key=changed.__getitem__, default=None)
        absent = name == "total" and not invoice.due_is_printed
        # Many an amount is not printed, so only the total counts by its mere absence, and only if all else agrees.
        only_total = absent and len(invoice.missing) == 1 and invoice.beside_total <= printed
        is_its_page = len(invoice.agreeing) >= MIN_AGREEING and (name != "amount" or printed & invoice.agreeing)
        if phrase and is_its_page and (only_total or changed[phrase] == 1):
            summary = f"The page reads {phrase.text}, but the e-invoice in the file gives the {name} as {expected}."
            values = {"printed": phrase.text, "expected": expected}
            yield Evidence(CUE, summary, CONTRADICTED, layout.objects.sheet.box(phrase.area), values=values)
        elif first_page and absent:
            summary = f"The e-invoice in the file gives the total as {expected}, which no page prints."
            yield Evidence(CUE, summary, NOTE, values={"expected": expected})


def _follows_from(value: Decimal, reading: Decimal, printed: Set[Decimal]) -> bool:
    """Whether the page gives the value rounded, or less a prepayment or a discount that it also prints."""
    is_rounded = abs(reading - value) <= SMALLEST_COIN or (abs(reading - value) < 1 and reading % SMALLEST_COIN == 0)
    return is_rounded or (2 * reading != value and value - reading in printed)


def _invoice(exhibit: Exhibit, values: list[tuple[str, Decimal]]) -> Invoice:
    named = {value: name for tag, name in reversed(TOTALS.items()) for at, value in values if at == tag}
    printed: set[Decimal] = set()
    with closing(Pages(exhibit)) as pages:
        count = len(pages.document)
        for index in range(count):
            if not (sought := named.keys() - printed):
                break
            with pages.page(index) as page:
                text = page.get_textpage().get_text_range()
            printed |= possible_values(text)
            # PDFium's own text is quick, but may break a number apart, and leaves out what form fields hold.
            joined = digits(text)
            if sought - printed and (count == 1 or any(digits(f"{it:.2f}") in joined for it in sought - printed)):
                printed |= possible_values(" ".join(word.text for word in read_page(pages, index, (1, 1)).words))
    rank = list(TOTALS.values()).index
    missing = {value: named[value] for value in sorted(named.keys() - printed, key=lambda it: (rank(named[it]), it))}
    agreeing = {value for tag, value in values if tag.endswith("Amount")} & printed
    beside_total = {value for value, name in named.items() if name in ("net total", "tax")} or agreeing
    due_is_printed = any(TOTALS.get(tag) == "amount due" and value in printed for tag, value in values)
    return Invoice(
        {value for _, value in values}, missing, agreeing, beside_total if count > 1 else set(), due_is_printed
    )


def _values(data: bytes) -> list[tuple[str, Decimal]] | None:
    """The names and unsigned values of an invoice's elements that hold a number other than 0, or None for no XML."""
    try:
        root = ElementTree.fromstring(data)
    except (ElementTree.ParseError, LookupError, ValueError):  # the last two are for an unknown encoding
        return None
    values = []
    for element in root.iter() if root.tag.rpartition("}")[2] in ROOTS else ():
        with suppress(InvalidOperation):
            if 0 < (value := Decimal(element.text or "").copy_abs()) < LARGEST:
                values.append((element.tag.rpartition("}")[2], value))
    return values


def _changed_digits(one: str, other: str) -> int:
    if len(one) == len(other):
        return sum(a != b for a, b in zip(one, other, strict=True))
    kept = sum(block.size for block in SequenceMatcher(None, one, other).get_matching_blocks())
    return max(len(one), len(other)) - kept
