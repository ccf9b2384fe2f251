"""Whose document it is, where they live, and who issued it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tamperlens.toolkit.facts import names
from tamperlens.toolkit.facts.fields import Field
from tamperlens.toolkit.facts.layout import Layout, Reading, part
from tamperlens.toolkit.facts.vocabulary import KINDS, label_of
from tamperlens.toolkit.text.dates import months_in
from tamperlens.toolkit.text.rows import Span

MAX_ADDRESS_LINES, MAX_LINES_BEFORE_ADDRESS = 5, 1
LINE_REACH = 2.3  # in heights, between the lines of an address
LARGE = 1.3  # times the usual height
TOP_ROWS = 6

_SEPARATOR = re.compile(r" ?[|·•] ?| [-–—] |, (?=.*\d)")
_PEOPLE = ("holder", "recipient", "employee", "customer")


class Party(NamedTuple):
    """One or more lines of names, with the address under them."""

    score: float
    names: list[Span]
    address: list[Span]


def party_facts(layout: Layout, fields: Sequence[Field], rows: Sequence[int], kind: str) -> Iterator[Reading]:
    cells = [cell for index in rows if layout.rows[index].page < 2 for cell in layout.rows[index].cells]
    named_issuer = _labelled_issuer(fields, kind)
    if kind == "receipt":  # whose "Name" is a card's or a waiter's
        fields = [it for it in fields if it.label.has("recipient", "customer")]
    parties = [*_labelled_people(layout, fields), *(_blocks(layout, cells, named_issuer) if kind != "receipt" else ())]
    if kind == "payslip" and not any(it.score > 0 for it in parties):
        parties += _only_name(layout, cells, named_issuer or _issuer(layout, cells, [], kind))
    party = max(parties, key=lambda it: it.score, default=None)
    if split := person_in_two_fields(layout, fields):
        yield split
    elif party and party.score > 0:
        yield from (Reading("person", name, [span]) for line in party.names for name, span in names.holders(line))
    party = party if party and party.score > 0 else None
    address = _address(layout, fields, party, parties) if party else []
    if address and kind != "receipt":
        yield Reading("address", ", ".join(it.text.strip(", ") for it in address), address)
    taken = [*address, *(party.names if party else []), *(split.spans if split else [])]
    if issuer := named_issuer or _issuer(layout, cells, taken, kind):
        yield Reading("issuer", issuer.text, [issuer])


def person_in_two_fields(layout: Layout, fields: Sequence[Field]) -> Reading | None:
    """From a field for the surname and one for the given names. A plain "Name" is whichever the other is not."""
    found: dict[str, Span] = {}
    for field in fields:
        side = next((it for it in ("surname", "given", "name") if field.label.has(it)), None)
        if (
            side
            and not field.is_in_a_sentence
            and field.starts
            and not (field.label.has("surname") and field.label.has("given"))
        ):
            values = (_leading_name(layout, it, at_least=1) for it in field.values if len(it.text.split()) < 8)
            if value := next((it for it in values if it and it.text[0].isupper() and not _is_label(layout, it)), None):
                found.setdefault(side, value)
    given = found.get("given") or (found.get("name") if "surname" in found else None)
    surname = found.get("surname") or (found.get("name") if "given" in found else None)
    if not (given and surname) or given.page != surname.page or given.text == surname.text:
        return None
    return Reading("person", f"{given.text} {surname.text}", [given, surname])


def _is_label(layout: Layout, span: Span) -> bool:
    label = layout.label(span.text)
    return (
        label.known > 0
        and not label.unknown
        and label.has("name", "surname", "given", "date", "identity", "heading", "number")
    )


def _leading_name(layout: Layout, value: Span, at_least: int = 2) -> Span | None:
    """The start of a value, after any staff number, and up to a digit, a separator or the next label."""
    found = re.match(
        r"(?:[A-Z]{0,3}-?\d[\w/-]* (?:[-–] )?)?([^\W\d_](?:(?! [-–—] )(?:[^\d|·•:;(]|(?<=[A-Z])0))*)", value.text
    )
    if not found:
        return None
    start, end = found.span(1)
    if end < len(value.text):
        terms = [it for it in layout.terms(value.text[:end]) if it.start >= start]
        while len(terms) > at_least and terms[-1].meanings and "also_a_name" not in terms[-1].meanings:
            end = terms.pop().start
        end = end if value.text[end - 1] == " " or not value.text[end].isdigit() else value.text.rfind(" ", 0, end)
    text = value.text[start : max(start, end)].rstrip(" ,-")
    return part(value, start, start + len(text)) if text else None


def _labelled_people(layout: Layout, fields: Sequence[Field]) -> Iterator[Party]:
    for field in fields:
        label = field.label
        is_other = label.has("employer", "business", "other_number", "seller", "till", "description", "date", "period")
        is_addressed = (
            label.has("addressee") and label.words == 1 and field.span.row.text.startswith(":", field.span.end)
        )
        if not field.starts or not (is_addressed or label.has(*_PEOPLE, "name")) or is_other or field.span.page > 1:
            continue
        if field.is_in_a_sentence or (label.has("number", "tax", "deductions", "other_pay") and not label.has("name")):
            continue
        for value in field.values:
            if value is field.below and label_of(value.text).only("title", "and"):
                value = layout.cell_below(value) or value  # past a line that holds only a title
            name = _leading_name(layout, value)
            if name and names.is_name(name.text, labelled=not label.has("heading", "address")):
                party = _block(layout, name, value)
                yield party._replace(score=6 if label.has(*_PEOPLE) else 5)
                break


def _block(layout: Layout, name: Span, cell: Span) -> Party:
    """A name with the lines under it, as far as they are further holders and an address."""
    people = [name]
    if rest := re.match(r"\W+(?=\w)", cell.text[name.end - cell.start :]):
        return Party(0, people, _address_from(layout, part(cell, name.end - cell.start + rest.end()), cell))
    line = layout.cell_below(cell, LINE_REACH)
    if line and names.is_name(line.text) and (names.has_title(line.text) or not names.is_street(line.text)):
        people.append(line)
        line = layout.cell_below(line, LINE_REACH)
    for _ in range(MAX_LINES_BEFORE_ADDRESS + 1):  # such as a firm's name or a staff number
        if line and (address := _address_from(layout, line, line)):
            return Party(0, people, address)
        line = layout.cell_below(line, LINE_REACH) if line else None
    return Party(0, people[:1], [])


def _address_from(layout: Layout, first: Span, cell: Span) -> list[Span]:
    """The address that starts with these words of a cell, down to its postcode."""
    if not _may_be_an_address(layout, first) or not (names.is_street(first.text) or names.has_postcode(first.text)):
        return []
    lines = [first]
    while len(lines) < MAX_ADDRESS_LINES:
        has_postcode = names.has_postcode(lines[-1].text)
        below = layout.cell_below(cell, LINE_REACH)
        if not below or not _may_be_an_address(layout, below) or (has_postcode and len(lines) > 1):
            break
        if has_postcode and not names.has_postcode(below.text):  # a long house number looks like a postcode
            break
        lines.append(cell := below)
    if names.has_postcode(lines[-1].text):
        return lines if len(lines) > 1 or layout.label(first.text).has("street") or "," in first.text else []
    return [first] if re.search(r"\d", first.text) and layout.label(first.text).has("street") else []


def _may_be_an_address(layout: Layout, line: Span) -> bool:
    values = [it for it in layout.items[line.row.index] if line.start <= it.span.start < line.end]
    has_value = any(
        it.has_year or (it.amount and it.amount.notation.decimals and " " not in it.span.text) for it in values
    )
    has_value |= any(line.start <= it.span.start < line.end for it in months_in([line.row]))
    is_prose = sum(it.islower() and len(it) > 2 for it in line.text.split()) > 3
    return not (has_value or is_prose or re.search(r"\d{7}|(?:\d{4} ){3}", line.text))


def _blocks(layout: Layout, cells: Sequence[Span], issuer: Span | None) -> Iterator[Party]:
    """Names without a label. An address or a title speaks for one, and the print of a letterhead against it."""
    within: set[Span] = set()
    is_first = True
    for cell in cells:
        separator = _SEPARATOR.search(cell.text)
        name = part(cell, 0, separator.start()) if separator and separator.start() else cell
        is_firm = names.is_firm(name.text) or (issuer is not None and issuer.text == name.text)
        if cell in within or not (is_firm or names.is_name(name.text)) or names.has_postcode(name.text):
            continue
        party = _block(layout, name, cell)
        within.update(party.address, party.names if party.address and not is_firm else ())
        if is_firm:
            is_first = False
            continue
        above = next(
            (
                it
                for row in layout.rows_from(cell.row, -1)
                for it in row.cells
                if layout.cell_below(it, LINE_REACH) is cell
            ),
            None,
        )
        is_titled = names.has_title(name.text) or (above is not None and layout.label(above.text).only("title", "and"))
        if not party.address and (not is_titled or names.is_street(name.text)):
            is_first = is_first and not _is_large(layout, cell)
            continue
        is_letterhead = is_first and cell.row.index < TOP_ROWS
        score = 2 + 2 * is_titled + 0.5 * bool(party.address) - 2.5 * cell.page - 0.01 * cell.row.index
        score -= is_letterhead * (3 if _is_large(layout, cell) or cell.row.index == 0 else 1)
        score -= 1.5 * (len(party.address) == 1 and party.address[0].row is cell.row)  # as a sender's line is
        score -= 2.5 * any(re.search(r"(?i)p\.? ?o\.? box|postfach|postbus", it.text) for it in party.address)
        yield party._replace(score=score)
        is_first = False


def _only_name(layout: Layout, cells: Sequence[Span], issuer: Span | None) -> list[Party]:
    """A payslip must name someone, so a lone name above its figures needs no label."""
    first = layout.amounts[0].row.index
    heads = [_first_part(it) for it in cells if it.row.index < first and it.start == 0]
    found = [
        it
        for it in heads
        if names.is_name(it.text) and not layout.label(it.text).known and (not issuer or it.text != issuer.text)
    ]
    return [Party(1, found, [])] if len(found) == 1 and issuer else []


def _is_large(layout: Layout, span: Span) -> bool:
    return span.height > LARGE * layout.height


def _address(layout: Layout, fields: Sequence[Field], party: Party, parties: Sequence[Party]) -> list[Span]:
    same = (it.address for it in parties if _surname(it) == _surname(party))
    later = [it for it in fields if it.span.row.index >= party.names[0].row.index]
    return (
        party.address or next(filter(None, same), []) or labelled_address(layout, later) or _lone_address(layout, party)
    )


def _surname(party: Party) -> str:
    return party.names[0].text.split()[-1].casefold()


def _lone_address(layout: Layout, party: Party) -> list[Span]:
    """The first address after the fields that name the person, unless it stands under another name."""
    for row in layout.rows_from(party.names[0].row, 1):
        if any(it.amount and it.amount.alone for it in layout.items[row.index]):
            break
        for cell in row.cells:
            address = _address_from(layout, cell, cell)
            if address and names.has_postcode(address[-1].text):
                above = layout.cell_above(cell, LINE_REACH)
                is_anothers = names.is_firm(cell.text) or (
                    above and (names.is_firm(above.text) or names.is_name(above.text))
                )
                return [] if is_anothers else address
    return []


def labelled_address(layout: Layout, fields: Sequence[Field]) -> list[Span]:
    for field in fields:
        if field.label.has("address") and not field.label.has("employer", "business", "other_number", "seller"):
            for value in field.values:
                if address := _address_from(layout, value, value):
                    return address
    return []


def _labelled_issuer(fields: Sequence[Field], kind: str) -> Span | None:
    for field in fields:
        label = field.label
        is_own = label.has("employer" if kind == "payslip" else "seller") and field.starts
        if is_own and not label.has(
            "number", "other_number", "other_pay", "deductions", "tax", "reference", "address", "total"
        ):
            for value in field.values:
                name = _first_part(value)
                known = label_of(name.text)
                if name.text[0].isupper() and (names.is_firm(name.text) or known.unknown > known.known):
                    return name
    return None


def _first_part(span: Span) -> Span:
    separator = _SEPARATOR.search(span.text)
    return part(span, 0, separator.start()) if separator and separator.start() else span


def _issuer(layout: Layout, cells: Sequence[Span], taken: Sequence[Span], kind: str) -> Span | None:
    """The firm in the letterhead: high on the first page, in large print, or with a legal form."""
    ranked: list[tuple[float, Span]] = []
    for cell in cells:
        has_amount = any(it.amount for it in layout.items[cell.row.index]) and kind == "receipt"
        if cell.page or has_amount or any(it.row is cell.row and cell.start <= it.start < cell.end for it in taken):
            continue
        name = _firm_in(layout, cell)
        if not name:
            continue
        is_firm, is_top = names.is_firm(name.text), cell.row.index < TOP_ROWS
        is_bank = kind != "bank_statement" and not is_top and re.search(r"(?i)ban[kcq]|kasse", name.text)
        score = 2 * is_firm + names.has_legal_form(name.text) * (1 if kind == "receipt" else 0.3) - 2 * bool(is_bank)
        score += is_top * (1.5 - 0.2 * cell.row.index + 1.5 * _is_large(layout, name)) - 0.004 * cell.row.index
        if any(it[0] >= 1.5 for it in ranked) and _block(layout, name, cell).address and kind != "receipt":
            score -= 2  # a second firm with an address is the customer
        ranked.append((score, name))
    score, name = max(ranked, key=lambda it: it[0], default=(0, None))
    return name if score >= 1 else None


def _firm_in(layout: Layout, cell: Span) -> Span | None:
    """The part of a cell that could be a firm's name, without a title, an address or a registration number."""
    start = 0
    for separator in [*re.finditer(rf"{_SEPARATOR.pattern}| ?\((?=\d)|: ", cell.text), None]:
        end = separator.start() if separator else len(cell.text)
        terms = layout.terms(cell.text[start:end])
        titles = [it for it in terms if it.meanings.intersection(KINDS) and it.end - it.start > 3]
        text = cell.text[start : start + titles[0].start if titles else end].rstrip(" ,")
        label = label_of(text)
        is_prose = any(it.islower() and len(it) > 4 for it in text.split()[1:]) and not names.has_legal_form(text)
        is_prose |= (
            (text[:1].islower() and " " in text)
            or label.words > 7
            or text.endswith(":")
            or (separator is not None and separator[0] == ": ")
        )
        is_firm = names.is_firm(text) and (label.unknown or label.known > 1)
        is_plain = label.unknown > label.known and not re.search(r"\d", text) and not label.has("street")
        if len(text) > 2 and not is_prose and (is_firm or is_plain) and not re.search(r"@|www|\d{3}", text):
            return part(cell, start + len(text) - len(text.lstrip(".,*• ")), start + len(text))
        start = separator.end() if separator else end
    return None
