"""Compares fonts by their names, which each producer spells in its own way."""

import re
from functools import lru_cache
from typing import NamedTuple

_SUBSET = re.compile(r"^(?:[A-Z]{6}\+)+")
_MADE_UP = re.compile(r"(?:cidfont|font|f|t|tt|r|msmincho|mstt|t3font|unnamed|generic)?[\d_a-f]*(?:o\d+)?(?:t\d+)?")
_BOLD = re.compile(r"(?:semi|demi|extra|ultra)?bold|black|heavy|demi|medium|medi|bd$")
_ITALIC = re.compile(r"italic|oblique|ital|it$")
_OTHER_STYLES = re.compile(r"(?:semi|extra|ultra)?light|regular|regu|roman|book|normal|thin|identity[hv]|psmt|mt|ps")


class Face(NamedTuple):
    """A typeface. `family` is empty where the producer made up the font's name, or gave none."""

    family: str
    bold: bool
    italic: bool


@lru_cache(1024)
def face_of(font_name: str) -> Face:
    name = re.sub(r"[^a-z\d]", "", _SUBSET.sub("", font_name).lower())
    family = _OTHER_STYLES.sub("", _ITALIC.sub("", _BOLD.sub("", name)))
    family = "" if _MADE_UP.fullmatch(family) else family.rstrip("0123456789")
    return Face(family, bool(_BOLD.search(name)), bool(_ITALIC.search(name)))
