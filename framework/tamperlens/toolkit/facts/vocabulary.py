"""What the words of a label mean, by the tables in `languages/`.

A label's meaning is the set of its words' meanings, so "Solde précédent" and "Anfangssaldo" are both `balance` and
`opening`. All languages are looked up at once, since documents mix them.
"""

from __future__ import annotations

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from tamperlens.toolkit.text.currencies import SIGNS, is_currency
from tamperlens.toolkit.text.dates import month_of, weekday_of

MIN_MISREAD_LETTERS = 5  # a shorter word with one wrong letter is as likely another word
MIN_INFLECTED_LETTERS = 10  # a word this long may differ by a letter in exact text too, such as by its ending
MIN_COMPOUND_LETTERS, MAX_COMPOUND_LETTERS = 6, 40
MIN_PART_LETTERS, MIN_ENDING_LETTERS = 3, 7

KINDS = ("statement", "card_statement", "payslip", "invoice", "receipt", "identity")
"""The meanings of what documents call themselves."""

_WORD = re.compile(rf"(?:\b[58](?=[A-Z]{{2}}))?[^\W\d_]+(?:[015]{{1,2}}[^\W\d_]+)*|[#&{SIGNS}]")
_LOOK_ALIKES = str.maketrans("l1058", "iioss")
_SYMBOLS = {"#": frozenset({"number"}), "&": frozenset({"and"})}
_FILLER = frozenset({"filler"})
_SHORT_PARTS = frozenset({"filler", "number", "start", "end"})


class Term(NamedTuple):
    """A word or phrase at `text[start:end]`. One that no table holds has no meanings."""

    start: int
    end: int
    meanings: frozenset[str]


class Label(NamedTuple):
    """What some words mean together, with the numbers of known and unknown terms. Fillers count as neither."""

    meanings: frozenset[str] = frozenset()
    known: int = 0
    unknown: int = 0

    def has(self, *meanings: str) -> bool:
        """Whether it has any of these."""
        return not self.meanings.isdisjoint(meanings)

    def only(self, *meanings: str) -> bool:
        """Whether it has words, and each of them is known and the label means nothing but these."""
        return bool(self.known) and not self.unknown and self.meanings <= {*meanings, "filler"}

    @property
    def words(self) -> int:
        return self.known + self.unknown


@lru_cache(maxsize=8192)
def label_of(text: str, misread: bool = False) -> Label:
    """What a text means. With `misread`, as for OCR, a long word may have one wrong letter."""
    return label_from(terms_in(text, misread))


def label_from(terms: Iterable[Term]) -> Label:
    meanings = [it for term in terms if (it := term.meanings - {"also_a_name"}) != _FILLER]
    known = sum(map(bool, meanings))
    return Label(frozenset().union(*meanings), known, len(meanings) - known)


@lru_cache(maxsize=8192)
def terms_in(text: str, misread: bool = False) -> tuple[Term, ...]:
    """Each word of a text, where those of the longest known phrase are one term."""
    table, beginnings = _table(), _beginnings()
    words = list(_WORD.finditer(text))
    terms: list[Term] = []
    at = 0
    while at < len(words):
        key, last, meanings = key_of(words[at][0]), at, _meanings_of(words[at][0], misread)
        for ahead in range(at + 1, len(words)):
            gap = text[words[ahead - 1].end() : words[ahead].start()]
            if key not in beginnings or re.search(r"[\d:]|  ", gap) or not key_of(words[ahead][0]):
                break
            key += key_of(words[ahead][0])
            if key in table:
                last, meanings = ahead, table[key]
        is_between = terms and last == at < len(words) - 1
        if is_between and words[at][0].lower() == "in" and is_currency(words[at + 1][0]):
            meanings = _FILLER  # "Saldo in EUR" is no money that came in
        terms.append(Term(words[at].start(), words[last].end(), meanings))
        at = last + 1
    return tuple(terms)


def listed_meanings(word: str) -> frozenset[str]:
    """A word's meanings as the tables have it, without splitting or correcting it, which would mistake names."""
    return _table().get(key_of(word), frozenset())


@lru_cache(maxsize=16384)
def key_of(word: str) -> str:
    """A word's letters without accents, with those that OCR confuses made the same."""
    letters = re.sub("[^a-z0-9]", "", unicodedata.normalize("NFKD", word.casefold()))
    return letters.translate(_LOOK_ALIKES)


@lru_cache(maxsize=16384)
def _meanings_of(word: str, misread: bool) -> frozenset[str]:
    key = key_of(word)
    if meanings := _SYMBOLS.get(word) or _table().get(key):
        return meanings
    if len(key) > MAX_COMPOUND_LETTERS:
        return frozenset()
    if len(key) < 2 or is_currency(word) or month_of(word) or weekday_of(word) is not None:
        return _FILLER
    if len(key) >= MIN_COMPOUND_LETTERS and (parts := _parts(key)) and len(parts) * 3 <= len(key):
        return frozenset().union(*parts)
    endings = (_table().get(key[at:], frozenset()) for at in range(3, len(key) - MIN_ENDING_LETTERS + 1))
    if meanings := next((it for it in endings if "invoice" in it), frozenset()):  # any kind of "-rechnung"
        return meanings
    if (MIN_MISREAD_LETTERS if misread else MIN_INFLECTED_LETTERS) <= len(key):
        meanings = _nearly(key)
    for at in range(MIN_MISREAD_LETTERS, len(key) - MIN_MISREAD_LETTERS + 1) if misread and not meanings else ():
        head, tail = key[:at], key[at:]
        if head in _table() or tail in _table():  # a compound with a wrong letter in one of its halves
            halves = [_table().get(it) or _nearly(it) for it in (head, tail)]
            meanings = halves[0] | halves[1] if all(halves) else meanings
    return meanings or _table().get(key.replace("rn", "m") if misread else key, frozenset())


@lru_cache(maxsize=4096)
def _parts(key: str) -> tuple[frozenset[str], ...]:
    """The meanings of the fewest known words that make up a word, as in German or where OCR lost the spaces."""
    table, splits = _table(), []
    for length in range(len(key), 1, -1):
        head, rest = table.get(key[:length]), key[length:]
        if head and (length >= MIN_PART_LETTERS or head & _SHORT_PARTS):
            tails = [_parts(rest), _parts(rest.removeprefix("s"))]
            splits += [(head, *tail) for tail in tails if tail or not rest]
    return min(splits, key=len, default=())


def _nearly(key: str) -> frozenset[str]:
    """The meanings of all words that differ from this one by a letter."""
    return frozenset().union(*(_near_misses().get(it, ()) for it in _misses(key, added=True)))


def _misses(key: str, *, added: bool) -> list[str]:
    """Patterns that two words share if one letter differs, or if the one with `added` has one more or fewer."""
    replaced = [f"{key[:at]}?{key[at + 1 :]}" for at in range(len(key))]
    if not added:
        return [*replaced, key]
    inserted = [f"{key[:at]}?{key[at:]}" for at in range(len(key) + 1)]
    return replaced + inserted + [it.replace("?", "") for it in replaced]


@cache
def _near_misses() -> dict[str, set[str]]:
    misses: dict[str, set[str]] = defaultdict(set)
    for key, meanings in _table().items():
        for miss in _misses(key, added=False) if len(key) >= MIN_MISREAD_LETTERS else ():
            misses[miss] |= meanings
    return dict(misses)


@cache
def _beginnings() -> frozenset[str]:
    return frozenset(key[:length] for key in _table() for length in range(1, len(key)))


@cache
def _table() -> dict[str, frozenset[str]]:
    table = defaultdict(set)
    for language in (files(__package__) / "languages").iterdir():
        for meaning, phrases in tomllib.loads(language.read_text("utf-8")).items():
            for phrase in phrases.split(","):
                table[key_of(phrase)].add(meaning)
    return {key: frozenset(meanings) for key, meanings in table.items()}
