"""An embedded e-invoice (ZUGFeRD, Factur-X, XRechnung or UBL) whose totals are not those on the page."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, suppress
from decimal import Decimal, InvalidOperation
from difflib import SequenceMatcher
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple
from xml.etree import ElementTree

from tamperlens.toolkit.evidence import Evidence
from tamperlens.toolkit.pdf.documents import Pages
from tamperlens.toolkit.pdf.reading import read_page
from tamperlens.toolkit.text.numbers import digits, possible_values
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
MAX_PAGES = 100
MAX_MISSING = 20
MIN_AGREEING = 2  # other amounts that are printed, which shows that the e-invoice is this page's and no specimen
ROUNDING = Decimal("0.05")
LARGEST = Decimal(10) ** 15


class Invoice(NamedTuple):
    """What the e-invoice says.

    Attributes:
        amounts: All its numbers, without their signs.
        missing: The totals that no page prints, each with its name.
        agreeing: How many of its amounts are printed.
    """

    amounts: set[Decimal]
    missing: dict[Decimal, str]
    agreeing: int
    pages: int


def invoice_of(exhibit: Exhibit) -> Invoice | None:
    values = next(filter(None, map(_values, exhibit.cached(Container).attached_xml())), None)
    if not values:
        return None
    printed: set[Decimal] = set()
    totals = {value for name, value in values if name in TOTALS}
    with closing(Pages(exhibit)) as pages:
        if (count := len(pages.document)) > MAX_PAGES:
            return None
        # PDFium's own text is quick, but may break a number apart.
        for read in (_quick_text, _exact_text):
            for index in range(count):
                if not totals <= printed:
                    printed |= possible_values(read(pages, index))
    missing: dict[Decimal, str] = {}
    for tag, name in TOTALS.items():  # so that a value has its most telling name
        missing |= {value: name for at, value in values if at == tag and value not in printed and value not in missing}
    agreeing = {value for name, value in values if name.endswith("Amount")} & printed
    return Invoice({value for _, value in values}, missing, len(agreeing), count)


def evidence(layout: Layout, invoice: Invoice | None, *, first_page: bool) -> Iterator[Evidence]:
    if invoice is None:
        return
    strays = [phrase for phrase in layout.amounts if not possible_values(phrase.text) & invoice.amounts]
    for value, name in islice(invoice.missing.items(), MAX_MISSING):
        expected = f"{value:,.2f}"
        changed = {phrase: _changed_digits(digits(expected), digits(phrase.text)) for phrase in strays}
        phrase = min(strays, key=changed.__getitem__, default=None)
        rounded = any(abs(reading - value) <= ROUNDING for stray in strays for reading in possible_values(stray.text))
        # Many an amount is not printed, so only the total counts by its mere absence, and only if all else agrees.
        only_total = name == "total" and len(invoice.missing) == 1 and invoice.pages == 1
        if phrase and not rounded and invoice.agreeing >= MIN_AGREEING and (only_total or changed[phrase] == 1):
            summary = f"The page reads {phrase.text}, but the e-invoice in the file gives the {name} as {expected}."
            values = {"printed": phrase.text, "expected": expected}
            yield Evidence(CUE, summary, CONTRADICTED, layout.objects.sheet.box(phrase.area), values=values)
        elif first_page and name == "total":
            summary = f"The e-invoice in the file gives the total as {expected}, which no page prints."
            yield Evidence(CUE, summary, NOTE, values={"expected": expected})


def _quick_text(pages: Pages, index: int) -> str:
    with pages.page(index) as page:
        return page.get_textpage().get_text_range()


def _exact_text(pages: Pages, index: int) -> str:
    return " ".join(word.text for word in read_page(pages, index, (1, 1)).words)


def _values(data: bytes) -> list[tuple[str, Decimal]]:
    """The names and unsigned values of the elements that hold a number other than 0, if the XML is an invoice."""
    try:
        root = ElementTree.fromstring(data)
    except (ElementTree.ParseError, LookupError, ValueError):  # the last two are for an unknown encoding
        return []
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
