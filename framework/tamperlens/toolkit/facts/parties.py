"""Whose document it is, where they live, and who issued it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tamperlens.toolkit.facts import names
from tamperlens.toolkit.facts.fields import Field
from tamperlens.toolkit.facts.layout import Layout, Reading, part
from tamperlens.toolkit.facts.vocabulary import label_of
from tamperlens.toolkit.text.rows import Span

MAX_BLOCK_LINES = 6
LINE_REACH = 2.3  # in heights, between the lines of an address
LARGE = 1.3  # times the usual height
TOP_ROWS = 6

_SEPARATOR = re.compile(r" ?[|·•] ?| [-–—] |, (?=.*\d)")
_PEOPLE = ("holder", "recipient", "employee", "customer")
_KINDS = ("statement", "card_statement", "payslip", "invoice", "receipt", "identity")


class Party(NamedTuple):
    """One or more lines of names, with the address under them."""

    score: float
    names: list[Span]
    address: list[Span]


def party_facts(layout: Layout, fields: Sequence[Field], rows: Sequence[int], kind: str) -> Iterator[Reading]:
    cells = [cell for index in rows if layout.rows[index].page < 2 for cell in layout.rows[index].cells]
    named_issuer = _labelled_issuer(fields, kind)
    parties = list(_labelled_people(layout, fields))
    if kind != "receipt":
        parties += _blocks(layout, cells, named_issuer)
    party = max(parties, key=lambda it: it.score, default=None)
    if split := person_in_two_fields(layout, fields):
        yield split
    elif party and party.score > 0:
        yield from (Reading("person", name, [span]) for line in party.names for name, span in names.holders(line))
    party = party if party and party.score > 0 else None
    address = _address(layout, fields, party, parties)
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
        if side and not (field.label.has("surname") and field.label.has("given")):
            values = (_leading_name(layout, it, at_least=1) for it in field.values)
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
        while len(terms) > at_least and terms[-1].meanings:
            end = terms.pop().start
        end = end if value.text[end - 1] == " " or not value.text[end].isdigit() else value.text.rfind(" ", 0, end)
    text = value.text[start : max(start, end)].rstrip(" ,-")
    return part(value, start, start + len(text)) if text else None


def _labelled_people(layout: Layout, fields: Sequence[Field]) -> Iterator[Party]:
    for field in fields:
        label = field.label
        is_other = label.has("employer", "business", "other_number", "seller", "till", "description", "date", "period")
        if not field.starts or not label.has(*_PEOPLE, "name") or is_other or field.span.page > 1:
            continue
        if label.has("number", "tax", "deductions", "other_pay") and not label.has("name"):
            continue
        for value in field.values:
            if value is field.below and not layout.label(value.text).unknown and not names.has_title(value.text):
                value = layout.cell_below(value) or value  # past a line that holds only a title or a label
            name = _leading_name(layout, value)
            if name and names.is_name(name.text, labelled=not label.has("heading", "address")):
                party = _block(layout, name, value)
                yield party._replace(score=6 if label.has(*_PEOPLE) else 5)
                break


def _block(layout: Layout, name: Span, cell: Span) -> Party:
    """A name with the lines under it, as far as they are further holders and an address."""
    people, lines = [name], []
    if rest := re.match(r"\W+(?=\w)", cell.text[name.end - cell.start :]):
        lines.append(part(cell, name.end - cell.start + rest.end()))
        lines = [it for it in lines if names.is_street(it.text) or names.has_postcode(it.text)]
    line: Span | None = cell
    for _ in range(MAX_BLOCK_LINES):
        line = layout.cell_below(line, LINE_REACH) if line else None
        if not line or (lines and names.has_postcode(lines[-1].text) and not names.is_street(lines[-1].text)):
            break
        is_address = names.is_street(line.text) or names.has_postcode(line.text)
        if not lines and not is_address and len(people) < 2 and names.is_name(line.text):
            people.append(line)
        elif is_address or lines or line.text[0].isdigit() or not layout.label(line.text).known:
            lines.append(line)
    ends = [at for at, it in enumerate(lines) if names.has_postcode(it.text)]
    ends = [at for at in ends if not names.is_street(lines[at].text)][:1] or ends
    if not ends:
        return Party(
            0,
            people if lines and names.is_street(lines[0].text) else [name],
            [it for it in lines[:1] if names.is_street(it.text)],
        )
    starts = next((at for at, it in enumerate(lines) if names.is_street(it.text) or re.search(r"\d", it.text)), 0)
    return Party(0, people, lines[starts : ends[-1] + 1])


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
        score = 2 + 2 * is_titled + 0.5 * bool(party.address) - 0.5 * cell.page - 0.01 * cell.row.index
        score -= is_letterhead * (3 if _is_large(layout, cell) or cell.row.index == 0 else 1)
        score -= 1.5 * (len(party.address) == 1 and party.address[0].row is cell.row)  # as a sender's line is
        yield party._replace(score=score)
        is_first = False


def _is_large(layout: Layout, span: Span) -> bool:
    return span.height > LARGE * layout.height


def _address(layout: Layout, fields: Sequence[Field], party: Party | None, parties: Sequence[Party]) -> list[Span]:
    if party and party.address:
        return party.address
    for other in parties:
        if party and other.address and other.names[0].text.casefold() == party.names[0].text.casefold():
            return other.address
    return labelled_address(layout, [it for it in fields if party and it.span.row.index >= party.names[0].row.index])


def labelled_address(layout: Layout, fields: Sequence[Field]) -> list[Span]:
    for field in fields:
        if field.label.has("address") and not field.label.has("employer", "business", "other_number", "seller"):
            for value in field.values:
                lines = [value]
                while len(lines) < 4 and not names.has_postcode(lines[-1].text):
                    if not (below := layout.cell_below(lines[-1], LINE_REACH)):
                        break
                    lines.append(below)
                if names.has_postcode(lines[-1].text):
                    return lines
                if names.is_street(value.text):
                    return [value]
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
    ranked = []
    for cell in cells:
        if cell.page or any(it.row is cell.row and cell.start <= it.start < cell.end for it in taken):
            continue
        name = _firm_in(layout, cell)
        if not name:
            continue
        is_firm, is_top = names.is_firm(name.text), cell.row.index < TOP_ROWS
        is_bank = kind == "payslip" and re.search(r"(?i)ban[kcq]|kasse", name.text)
        score = 2 * is_firm + names.has_legal_form(name.text) * (1 if kind == "receipt" else 0.3) - 2 * bool(is_bank)
        score += is_top * (1.5 - 0.2 * cell.row.index + 1.5 * _is_large(layout, name)) - 0.004 * cell.row.index
        ranked.append((score, name))
    score, name = max(ranked, key=lambda it: it[0], default=(0, None))
    return name if score >= 1.5 else None


def _firm_in(layout: Layout, cell: Span) -> Span | None:
    """The part of a cell that could be a firm's name, without a title, an address or a registration number."""
    start = 0
    for separator in [*re.finditer(rf"{_SEPARATOR.pattern}| ?\((?=\d)|: ", cell.text), None]:
        end = separator.start() if separator else len(cell.text)
        terms = layout.terms(cell.text[start:end])
        titles = [it for it in terms if it.meanings.intersection(_KINDS) and it.end - it.start > 3]
        text = cell.text[start : start + titles[0].start if titles else end].rstrip(" ,")
        label = layout.label(text)
        is_prose = sum(it.islower() and len(it) > 4 for it in text.split()) > 1 or label.words > 7
        is_firm = names.is_firm(text) and (label.unknown or label.known > 1)
        is_plain = label.unknown > label.known and not re.search(r"\d", text) and not label.has("street")
        if len(text) > 2 and not is_prose and (is_firm or is_plain) and not re.search(r"@|www|\d{3}", text):
            return part(cell, start, start + len(text))
        start = separator.end() if separator else end
    return None
