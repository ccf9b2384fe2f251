"""Compares the names of people and of firms, as different issuers print them and as OCR reads them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher
from enum import IntEnum
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from tamperlens.toolkit.text.dates import month_of

MAX_LENGTH = 200  # characters of a name that are compared
MIN_TRUNCATED = 18  # a name of this many characters may have been cut off by the width of its field


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_TITLES = _set(
    "mr mrs ms miss mx dr prof sir dame rev jr sr ii iii esq phd shri sri smt kum herr herrn frau dipl ing med eheleute"
    " mme mlle monsieur madame mademoiselle don dona dna sra srta senor senora sig sigra signor signora dott dottssa"
    " avv dhr mevr mw heer mevrouw drs ir exmo exma dra eng senhor senhora"
)
_PARTICLES = _set(
    "van von der den de del della di da das do dos du la las le los ter ten te zu el al bin binti and und et"
)
_LEGAL_FORMS = _set(
    "ltd limited plc llp llc inc incorporated corp corporation co company pvt private gmbh mbh ag kg ohg ug eg ev se"
    " sa sas sasu sarl eurl sl slu sau srl srls spa snc bv nv vof lda ltda unipessoal"
)
_PAY_WORDS = _set(
    "salary sal wages wage pay payroll ppd dir direct dep bgc bacs ref lohn gehalt salaire paie nomina stipendio"
    " emolumenti salaris loon vencimento ordenado salario"
)
_JOINERS = _set("and und et y e en the of")
# Familiar forms that do not begin as the full name does.
_FAMILIAR = (
    "william bill billy liam, robert bob bobby bert, richard dick rick, elizabeth liz lizzie beth betty libby,"
    " margaret peggy maggie meg, katherine catherine kathryn kate katie kitty, james jim jimmy, john jack johnny,"
    " edward ted ned eddie, anthony tony, michael mike mick, thomas tom tommy, joseph joe, charles chuck, henry harry,"
    " andrew andy drew, rebecca becky, alexander sandy sasha, susan sue, stephen steven steve, nicholas nick,"
    " johannes hans jan, josef sepp, jose pepe, francisco paco pancho chico, ignacio nacho, dolores lola,"
    " giuseppe beppe peppe, cornelis kees, willem wim, hendrik henk, mohammed muhammad mohamed mohd md"
)
_FAMILIAR_GROUP = {name: index for index, group in enumerate(_FAMILIAR.split(",")) for name in group.split()}
_LETTERS = str.maketrans({"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"})
_MISREAD = str.maketrans("0158l", "oisbi")
_BETWEEN_HOLDERS = re.compile(r"\s*[&+;/]\s*|\s+(?:(?i:and|or|und|oder|et|ou|en|of)|u\.|[yeo]|[YE](?= \w\w+ \w))\s+")


class Likeness(IntEnum):
    """How two people's names compare, from the least alike."""

    DIFFERENT = 0
    RELATIVE = 1  # they share a surname, and no given name
    UNCLEAR = 2  # they are in different scripts, or one may be the other misread
    OTHER_SURNAME = 3
    SAME = 4


class _Name(NamedTuple):
    words: tuple[str, ...]  # the given names first, as far as the print shows which they are
    truncated: bool
    surnames: frozenset[str]  # the words that follow a particle, such as De


def words_of(text: str) -> list[str]:
    """The words in lower case, without accents or apostrophes."""
    text = unicodedata.normalize("NFKD", text.casefold().translate(_LETTERS))
    return re.findall(r"[^\W_]+", re.sub(r"[\u0300-\u036f'’`]", "", text))


@lru_cache(maxsize=8192)
def _skeleton(word: str) -> str:
    """What stays of a word whether Ü is spelt UE or U, and whichever look-alikes OCR took."""
    word = re.sub(r"(?<=[aou])e", "", word.translate(_MISREAD).replace("rn", "m")).replace("y", "i")
    return re.sub(r"(.)\1", r"\1", word.replace("ij", "i"))


def one_slip_apart(one: str, other: str) -> bool:
    """Whether two texts differ by at most one character changed, added or lost."""
    same = next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
    one, other = one[same:], other[same:]
    return one[1:] == other[1:] or one[1:] == other or one == other[1:]


def _same_word(one: str, other: str) -> bool:
    if min(len(one), len(other)) < 2:
        return False
    first, second = _skeleton(one), _skeleton(other)
    return first == second or (max(len(one), len(other)) >= 5 and one_slip_apart(first, second))


def _short_for(one: str, other: str) -> bool:
    """Whether either given name is the other's initial, beginning or familiar form."""
    short, long = sorted((one, other), key=len)
    return long.startswith(short) or _FAMILIAR_GROUP.get(one, -1) == _FAMILIAR_GROUP.get(other)


def holders(text: str) -> list[str]:
    """Each person in a line such as "Mr J and Mrs A Smith". One with no surname takes the last one's."""
    parts = [part for part in _BETWEEN_HOLDERS.split(text[:MAX_LENGTH]) if _name(part).words]
    if len(parts) < 2:
        return [text]
    surname = parts[-1].split()[-1]
    lacking = [len(words := _name(part).words) == 1 or max(map(len, words)) == 1 for part in parts[:-1]]
    return [f"{part} {surname}" if lacks else part for part, lacks in zip(parts, lacking, strict=False)] + parts[-1:]


def _are_initials(word: str) -> bool:
    return bool(re.fullmatch(r"[A-Z]{2}|[^\W\dAEIOUYa-z]{3}", word, re.ASCII)) and word.lower() not in _PARTICLES


@lru_cache(maxsize=4096)
def _name(text: str) -> _Name:
    text = re.sub(r"^\s*(?:(?i:sig\.ra|dott\.ssa|d\.ª)|[MD]\.(?= [^\sa-z]\S* \S))", "", text[:MAX_LENGTH])
    surname, _, given = text.replace("<<", ",", 1).partition(",")
    pieces = [piece for piece in f"{given} {surname}".split() if not _TITLES.issuperset(words_of(piece))]
    pieces[:-1] = [" ".join(piece) if _are_initials(piece) else piece for piece in pieces[:-1]]
    if not text.isupper():  # among words in lower case, one in capitals is the surname
        pieces.sort(key=lambda piece: piece.isupper() and len(piece) > 2 and not re.search(r"[. ]", piece))
    words = [word for word in words_of(re.sub(r"['’]t\b", "", " ".join(pieces))) if not word.isdigit()]
    surnames = frozenset(word for before, word in pairwise(words) if before in _PARTICLES)
    kept = [word for word in words if word not in _PARTICLES]
    return _Name(tuple(kept or words), len(text) >= MIN_TRUNCATED, surnames)


@lru_cache(maxsize=16384)
def compare_people(one: str, other: str) -> Likeness:
    """The likeness of two names. Where either names several holders, it is that of the most alike."""
    return max(_compare(_name(first), _name(second)) for first in holders(one) for second in holders(other))


def _compare(one: _Name, other: _Name) -> Likeness:
    first, second = "".join(one.words), "".join(other.words)
    if not first or not second or first.isascii() != second.isascii():
        return Likeness.UNCLEAR
    if _within(one, other) or _within(other, one):
        return Likeness.SAME
    shared = [(a, b) for a in one.words for b in other.words if _same_word(a, b)]
    same_surname = any(a == one.words[-1] and b == other.words[-1] for a, b in shared)
    given = [(a, b) for a, b in shared if a not in one.surnames and b not in other.surnames]
    if _short_for(one.words[0], other.words[0]) or any(a == one.words[0] or b == other.words[0] for a, b in given):
        return Likeness.SAME if same_surname and one.words[0][0] == other.words[0][0] else Likeness.OTHER_SURNAME
    if len(one.words) == 1 or len(other.words) == 1:
        return Likeness.UNCLEAR
    later = [(a, b) for a, b in shared if a != one.words[0] and b != other.words[0]]
    if any(a == one.words[-1] or b == other.words[-1] for a, b in later):
        garbled = SequenceMatcher(None, one.words[0], other.words[0]).ratio() >= 0.7
        may_be_title = not {"m", "d"}.isdisjoint((one.words[0], other.words[0]))  # Monsieur and Don
        return Likeness.UNCLEAR if garbled or may_be_title else Likeness.RELATIVE
    return Likeness.UNCLEAR if SequenceMatcher(None, first, second).ratio() >= 0.7 else Likeness.DIFFERENT


def _within(part: _Name, whole: _Name) -> bool:
    """Whether each word of one name is in the other, in any order, and at least one of them in full."""
    left, wanted = list(whole.words), []
    for word in part.words:
        if found := next((other for other in left if _same_word(word, other)), None):
            left.remove(found)
        else:
            wanted.append(word)
    if len(wanted) == len(part.words):
        # OCR may have lost the spaces.
        run = _skeleton("".join(part.words))
        return len(whole.words) > 1 and all(_skeleton(word) in run for word in (whole.words[0], whole.words[-1]))
    for word in wanted:
        # A surname is not shortened, unless the field cut it off or only the given name is in full.
        may_be_short = word != part.words[-1] or len(word) == 1 or part.truncated or whole.truncated
        found = next((other for other in left if may_be_short and _short_for(word, other)), None)
        if found is None or (found == whole.words[-1] and len(word) == 1 and word != part.words[-1] and len(left) > 1):
            return False
        left.remove(found)
    return True


def mentions(lines: Sequence[str], person: str) -> bool:
    """Whether the lines name this person anywhere: the given name and another, or a surname beside the initial."""
    printed = [word for line in lines for word in words_of(line) if word not in _PARTICLES]
    for name in (_name(holder).words for holder in holders(person)):
        if len(name) < 2:
            continue
        ends = name[0], name[-1]
        places = [[at for at, word in enumerate(printed) if _same_word(word, own)] for own in name]
        if places[0] and (places[-1] or any(abs(at - given) <= 2 for given in places[0] for at in chain(*places[1:]))):
            return True
        if any(all(_skeleton(own) in _skeleton(word) for own in ends) for word in printed if len(word) > 6):
            return True
        for at in chain(*places[1:]):
            if any(_short_for(word, name[0]) for word in printed[max(0, at - 2) : at] + printed[at + 1 : at + 2]):
                return True
    return False


def _firm_words(text: str) -> list[str]:
    return words_of(re.sub(r"(?<=\b\w)\.(?=\w\b)|(?<=\b\w\.\w)\.", "", text[:MAX_LENGTH]))


def _telling_words(text: str) -> list[str]:
    return [word for word in _firm_words(text) if word not in _LEGAL_FORMS and word not in _JOINERS]


def is_firm(text: str) -> bool:
    """Whether a name ends in a legal form, such as Ltd or S.p.A. Sá is also a surname."""
    words = _firm_words(text)
    return len(words) > 1 and words[-1] in _LEGAL_FORMS and not text.casefold().endswith("sá")


@lru_cache(maxsize=8192)
def firm_key(text: str) -> tuple[str, ...]:
    """The words that tell a firm from others, spelt so that misreadings agree."""
    return tuple(map(_skeleton, _telling_words(text)))


def same_firm(one: str, other: str) -> bool:
    """Whether two names are one firm's, with or without its legal form, and cut short or not."""
    short, long = sorted(("".join(firm_key(one)), "".join(firm_key(other))), key=len)
    return bool(short) and (short == long or (len(short) >= 6 and (short in long or one_slip_apart(short, long))))


def names_firm(description: str, firm: str) -> bool:
    """Whether a statement's entry names this firm. Banks cut names short, and run their words together."""
    key, words = firm_key(firm), _telling_words(description)
    whole = _skeleton("".join(key))
    for start in range(len(words) if key else 0):
        run = ""
        for word in (*words[start:], ""):
            longer = _skeleton(run + word)
            if longer == whole or (len(whole) >= 8 and (one_slip_apart(longer, whole) or whole in longer)):
                return True
            if not word or not whole.startswith(longer):
                # The first word alone is enough only if no other firm's name goes on from it.
                ended = (
                    not word.isalpha() or word in _PAY_WORDS or month_of(word) or _abbreviates(word, whole[len(run) :])
                )
                if len(run) >= max(5, len(key[0]) + 2) or (ended and len(run) >= max(4, min(len(key[0]), 10))):
                    return True
                break
            run = longer
    return False


def _abbreviates(short: str, word: str) -> bool:
    """As FRT does Freight."""
    letters = iter(word)
    return _skeleton(short)[0] == word[:1] and all(letter in letters for letter in _skeleton(short))
