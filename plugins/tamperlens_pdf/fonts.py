"""Compares fonts by their names, which each producer spells in its own way."""

import re
from functools import lru_cache
from typing import NamedTuple

_SUBSET = re.compile(r"^(?:[A-Z]{6}\+)+")
_MADE_UP = re.compile(r"(?:cidfont|font|f|t|tt|r|msmincho|mstt|t3font|unnamed|generic)?[\d_a-f]*(?:o\d+)?(?:t\d+)?")
_BOLD = re.compile(r"(?:semi|demi|extra|ultra)?bold|black|heavy|demi|medium|medi|bd$")
_ITALIC = re.compile(r"italic|oblique|ital|it$")
_PLAIN = re.compile(r"regular|regu|roman|normal|identity[hv]|psmt|mt|ps")
_OTHER_STYLES = re.compile(r"(?:semi|extra|ultra)?light|book|thin|condensed|narrow|display")


class Face(NamedTuple):
    """A typeface. `family` is empty where the producer made up the font's name, or gave none.

    Attributes:
        style: Whatever else its name says, such as "light" or a foundry's "55rg".
    """

    family: str
    bold: bool
    style: str


@lru_cache(1024)
def face_of(font_name: str) -> Face:
    name = _SUBSET.sub("", font_name).lower()
    # PostScript names give the style after a hyphen, in abbreviations that differ from one foundry to the next.
    whole, stem = (_PLAIN.sub("", re.sub(r"[^a-z\d]", "", part)) for part in (name, re.split(r"[-,]", name)[0]))
    family = _OTHER_STYLES.sub("", _ITALIC.sub("", _BOLD.sub("", stem)))
    family = "" if _MADE_UP.fullmatch(family) else family.rstrip("0123456789")
    return Face(family, bool(_BOLD.search(whole)), whole.replace(family, "", 1))
