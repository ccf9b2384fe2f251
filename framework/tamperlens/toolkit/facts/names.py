"""Tells a person's name from a firm's, and an address from other lines."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tamperlens.toolkit.facts.days import US_ADDRESS
from tamperlens.toolkit.facts.layout import part
from tamperlens.toolkit.facts.vocabulary import label_of, listed_meanings, terms_in
from tamperlens.toolkit.text.dates import month_of
from tamperlens.toolkit.text.rows import Span

MAX_NAME_WORDS, MAX_STREET_WORDS = 10, 9
MAX_SURNAME_LETTERS = 10  # a longer word is split into known ones
MAX_PARTICLE_LETTERS = 5  # "van", "della"

_NAME = re.compile(r"(?:[^\W\d_]|[ .,'’&/+-]|(?<=[A-Z])0|0(?=[A-Z]))+")
_POSTCODE = re.compile(
    r"\b[A-Z]{1,2}[\dO][A-Z\d]? ?[\dO][A-Z]{2}\b|\b[A-Z]\d[A-Z] ?\d[A-Z]\d\b"  # British, Canadian
    r"|(?<![\d./-])(?:[A-Z]{1,2} ?- ?)?\d{4,5}(?:-\d{3})?(?: ?- ?| ?)[^\W\d_]{2}"  # before the town
    r"|[^\W\d_]{2}[ ,-]+(?:\d{3} ?\d{3}|\d{4,5}(?:-\d{3,4})?)$"  # after it
)
_NO_NAMES = {"statement", "card_statement", "payslip", "receipt", "identity", "heading", "balance", "account", "total"}
_NO_NAMES |= {
    "date",
    "period",
    "number",
    "address",
    "employer",
    "employee",
    "customer",
    "holder",
    "name",
    "description",
}
_NO_NAMES |= {"amount", "gross", "net", "deductions", "payable", "pay", "tax", "invoice", "recipient", "other_number"}


def is_firm(text: str) -> bool:
    return has_legal_form(text) or any("business" in it and "also_a_name" not in it for it in _meanings(text))


def has_legal_form(text: str) -> bool:
    return any(
        "legal_form" in term.meanings
        and term.start
        and (term.end - term.start > 2 or re.fullmatch("[A-Z.]+", text[term.start : term.end]))
        for term in terms_in(text)
    )


def has_title(text: str) -> bool:
    first = re.match(r"[^\W\d_]+", text)
    is_long = first is not None and (len(first[0]) > 1 or text.startswith(("M. ", "D. ")))
    terms = terms_in(text)
    return is_long and "title" in terms[0].meanings


def is_name(text: str, *, labelled: bool = False) -> bool:
    """Whether a text could be one or two people's names. Under a label, more of its words may be common ones."""
    words = re.findall(r"[^\W_]+(?:['’-][^\W_]+)*", text)
    if not _NAME.fullmatch(text) or not 2 <= len(words) <= MAX_NAME_WORDS or has_legal_form(text):
        return False
    small = [it for it in words if it.islower()]
    if ("and" in listed_meanings(words[-1]) and len(words[-1]) > 1) or re.search(r"(?i)\w{3}['’]s\b", text):
        return False
    if words[-1] in small or 2 * len(small) > len(words) or any(len(it) > MAX_PARTICLE_LETTERS for it in small):
        return False
    proper = [it for it in words if len(it) > 1 and not listed_meanings(it) & {"title", "and"}]
    meanings = [_common_meanings(it) for it in proper]
    is_all_listed = not label_of(text).unknown and not any("also_a_name" in listed_meanings(it) for it in proper)
    if any(it & _NO_NAMES for it in meanings) or not proper or (is_all_listed and not has_title(text)):
        return False
    if labelled or has_title(text):
        return has_title(text) or "business" not in meanings[-1]
    meanings += [it.meanings for it in terms_in(text) if " " in text[it.start : it.end] and it.end - it.start > 6]
    return not any(it & {"business", *_NO_NAMES} for it in meanings)


def _common_meanings(word: str) -> frozenset[str]:
    """What a word means, unless people are called so too. Short ones are particles in some language."""
    meanings = label_of(word).meanings if len(word) > MAX_SURNAME_LETTERS else listed_meanings(word)
    if len(word) <= 3:
        meanings &= {"tax", "pay", "net", "number"}
    return frozenset() if "also_a_name" in meanings else meanings


def holders(span: Span) -> Iterator[tuple[str, Span]]:
    """Each person in a name such as "Ann Lee and Bo Ek". In "Ann and Bo Ek", both have the surname."""
    text = span.text.strip(" ,&")
    for term in terms_in(text):
        first, second = text[: term.start].strip(" ,/"), text[term.end :].strip(" /")
        is_initial = term.end - term.start == 1 and text[term.start].isupper()
        own = [it for it in first.split() if "title" not in listed_meanings(it) or len(it.strip(".")) == 1]
        own = own if first.rstrip(".") not in ("M", "D") or not has_title(second) else []
        if "and" in term.meanings and not is_initial and own and len(second.split()) >= 2:
            yield (
                first if len(own[-1].strip(".")) > 1 < len(own) else f"{first} {second.split()[-1]}",
                part(span, 0, len(first)),
            )
            yield second, part(span, span.text.index(second, term.end))
            return
    if first_and_second := re.fullmatch(r"(\S+ [^/]+?) ?/ ?(\S+ .+)", text):
        yield from ((first_and_second[it], part(span, *first_and_second.span(it))) for it in (1, 2))
    else:
        yield text, span


def has_postcode(text: str) -> bool:
    if US_ADDRESS.search(text):
        return True
    found = _POSTCODE.search(text)
    is_month = any(len(it) > 3 and month_of(it) for it in text.split()[-2:-1]) and re.search(r"20\d\d$", text)
    return bool(found) and not is_month and not _is_a_field(text)


def is_street(text: str) -> bool:
    """Whether a line has a word for a street, perhaps as the end of a longer one, or is a name with a number."""
    if _is_a_field(text) and not US_ADDRESS.search(text):
        return False
    words = re.findall(r"[^\W\d_]+", text)
    if len(words) > MAX_STREET_WORDS:
        return False
    is_numbered = bool(re.search(r"\d", text))
    endings = (word[-length:] for word in words * is_numbered for length in range(3, 8) if len(word) > length + 2)
    if (
        text.startswith("C/")
        or any("street" in it for it in _meanings(text))
        or any("street" in listed_meanings(it) for it in endings)
    ):
        return True
    return bool(re.fullmatch(r"\d{1,5}[A-Za-z]?,? \D{4,}|\D{4,},? \d{1,4} ?[A-Za-z]?", text))


def _is_a_field(text: str) -> bool:
    label = label_of(text)
    is_labelled = label.has("account", "date", "period", "other_number", "customer", "employee", "statement", "invoice")
    return (is_labelled and label.known >= label.unknown and not label.has("street")) or bool(
        re.search(r"@|www\.", text)
    )


def _meanings(text: str) -> list[frozenset[str]]:
    return [listed_meanings(text[it.start : it.end]) for it in terms_in(text)]
