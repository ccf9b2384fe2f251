"""A document's own number, and the accounts that it names."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from tamperlens.toolkit.facts.fields import Field
from tamperlens.toolkit.facts.layout import Layout, Reading, part
from tamperlens.toolkit.facts.vocabulary import Label, label_of, terms_in
from tamperlens.toolkit.text.ibans import ibans_in
from tamperlens.toolkit.text.rows import Span

MIN_ACCOUNT_DIGITS = 4
BANK_DETAILS_ROWS = 3
MIN_CODE_DIGITS = 3
TITLE = 3  # the rank of a label such as "Invoice", which does not say that a number follows

_CODE = re.compile(
    r"""(?:[A-Z]{1,4}\ (?=\S*\d))?  # a series
    (?=[\w/.-]*\d)[A-Za-z0-9](?:[\w/.-]*[A-Za-z0-9])?
    (?:(?:\ |\ ?-\ ?)\d{3,10}(?![\w/.,:]|-\d\d-))*  # further groups of digits""",
    re.VERBOSE,
)
_TELEPHONE = re.compile(r"(?:1-\d{3}|8\d\d)-\d{3}-\d{4}")
_CAPITALS = re.compile(r"[A-Z]{5,12}$")
_ACCOUNT = re.compile(r"(?:[*xX•·.…]{2,}[ -]?|[A-Z]{0,4}\d+[A-Z]?(?:[ ./-](?=[\d*xX•]))?)*\d[A-Z]?(?![\w,])")
_OWN_NAMES = {
    "invoice": ("invoice", "receipt", "statement"),
    "receipt": ("invoice", "receipt"),
    "bank_statement": ("statement",),
    "payslip": ("payslip",),
    "identity": ("identity", "card"),
}
_OTHER_NUMBERS = (
    *("other_number", "customer", "account", "tax", "date", "employee", "till", "deductions", "amount", "total"),
    *("quantity", "period", "payable", "paid", "address", "street", "opening", "employer", "tendered"),
)


def number_of(layout: Layout, fields: Sequence[Field], kind: str) -> Reading | None:
    ranked = []
    for field in fields:
        rank = _rank_as_number(field, kind)
        codes = (_code_in(layout, field, value, rank) for value in field.values if rank)
        if code := next(filter(None, codes), None):
            ranked.append((rank, code))
    best = max(ranked, key=lambda it: it[0])[1] if ranked else None
    return Reading("number", best.text, [best]) if best else None


def _code_in(layout: Layout, field: Field, value: Span, rank: float) -> Span | None:
    """The less its label says, the more a code must look like one."""
    is_named = rank > TITLE
    code = _CODE.match(value.text) or (_CAPITALS.match(value.text) if is_named or field.label.has("order") else None)
    if not code or not _is_a_code(layout, span := part(value, *code.span())):
        return None
    is_in_its_cell = value.row is field.span.row and "  " not in value.row.text[field.span.end : value.start]
    is_long = (
        sum(map(str.isdigit, span.text)) >= MIN_CODE_DIGITS
        or is_named
        or field.label.has("order")
        or (rank == TITLE and is_in_its_cell)
    )
    is_apart = (is_named and value is field.beside) or _stands_alone(layout, value, code.end())
    return span if is_long and is_apart else None


def _rank_as_number(field: Field, kind: str) -> float:
    label = field.label
    if label_of(field.span.row.text[: field.span.start]).has("balance"):  # which names the statement before
        return 0
    if label.has(*_OWN_NAMES[kind]):
        is_another = label.has(*_OTHER_NUMBERS) and not (label.has("number") and label.has("account", "tax", "date"))
        is_sort_code = label.has("statement") and not label.has("number") and not _is_a_serial(field)
        if is_another or is_sort_code or re.search(r"(?i)checking|(?<!of )account +n|savings", field.span.text):
            return 0
        return TITLE if not label.has("number", "reference") else 5 if label.has(_OWN_NAMES[kind][0]) else 4
    before = label_of(field.span.row.text[: field.span.start].rpartition("  ")[2])
    if label.only("number") and before.only(*_OWN_NAMES[kind]):  # "Invoice (copy 2) no."
        return 4
    if (
        label.has("order")
        and label.has("number", "reference")
        and kind in ("invoice", "receipt")
        and not label.has("date")
    ):
        return 0.5  # which is all that many shops and airlines print
    if label.has(*_OTHER_NUMBERS) or not field.starts or kind in ("bank_statement", "payslip"):
        return 0
    if label.has("reference"):
        return 2 if label.has("number") else 1
    return 1.5 if label.known == 1 and "number" in terms_in(field.span.text)[0].meanings else 0


def _is_a_serial(field: Field) -> bool:
    """Whether a statement's title is followed by the like of "9/2026"."""
    return field.beside is not None and bool(re.fullmatch(r"[1-9]\d{0,2}/20\d\d", field.beside.text))


def _is_a_code(layout: Layout, span: Span) -> bool:
    values = [it for it in layout.items[span.row.index] if it.span.start <= span.start and span.end <= it.span.end]
    is_dated = any(it.has_year for it in values)
    return (
        not is_dated
        and not _TELEPHONE.fullmatch(span.text)
        and not any(it.amount and it.amount.notation.decimals for it in values)
    )


def _stands_alone(layout: Layout, value: Span, end: int) -> bool:
    """Whether a code is not followed by a name, as a house's number is by its street."""
    terms = layout.terms(value.text[end:])
    return not terms or (bool(terms[0].meanings) and "street" not in terms[0].meanings and value.text[end] != ",")


def accounts_of(layout: Layout, fields: Sequence[Field], rows: Sequence[int], kind: str) -> Iterator[Reading]:
    """A statement's account, those that a payslip is paid to, or the customer's account with a biller."""
    spans = [] if kind == "invoice" else [it.span for it in ibans_in([layout.rows[index] for index in rows])]
    for field in fields:
        if _names_an_account(layout, field, kind):
            spans += [it for value in field.values if (it := _account_in(layout, value))][:1]
    kept: list[Span] = []
    for span in sorted(spans, key=lambda it: (it.row.index, it.start, -len(it.text))):
        is_within = kept and kept[-1].row is span.row and span.start < kept[-1].end
        if not is_within and all(it.text.replace(" ", "") != span.text.replace(" ", "") for it in kept[:8]):
            kept.append(span)
    return (Reading("account", it.text, [it]) for it in (kept[:1] if kind == "invoice" else kept))


def _names_an_account(layout: Layout, field: Field, kind: str) -> bool:
    label = field.label
    if label.has("other_number", "balance", "date", "period", "holder", "amount", "total", "deductions"):
        return False
    if kind == "invoice":
        rows = layout.rows[max(0, field.span.row.index - BANK_DETAILS_ROWS) : field.span.row.index + BANK_DETAILS_ROWS]
        is_the_sellers = any(
            re.search(r"(?i)ban[kcq]|iban|bic\b|swift|sort code|ifsc|routing|blz", it.text) for it in rows
        )
        is_customers = label.has("customer") and (label.has("number", "account", "reference") or label.known == 1)
        return is_customers or (label.has("account") and not is_the_sellers)
    return label.has("account") or (kind == "bank_statement" and _names_a_card(label))


def _names_a_card(label: Label) -> bool:
    return label.has("card", "tendered") and (label.has("number", "end") or label.known == 1)


def _account_in(layout: Layout, value: Span) -> Span | None:
    found = _ACCOUNT.match(value.text)
    if not found or sum(map(str.isdigit, found[0])) < MIN_ACCOUNT_DIGITS:
        return None
    span = part(value, *found.span())
    return span if _is_a_code(layout, span) else None
