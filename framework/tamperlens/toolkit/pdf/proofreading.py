"""Holds the characters that a PDF states against those that its rendering shows.

A file may give any glyph any meaning: by its font's codes, its ToUnicode map or /ActualText. So each glyph is compared
with the letter that it is said to be, and OCR reads the few words in which one looks more like another letter.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tamperlens.toolkit.pdf.glyphs import UNKNOWN
from tamperlens.toolkit.pdf.letterforms import DIGITS, LETTERS, likeness
from tamperlens.toolkit.pdf.model import Area
from tamperlens.toolkit.pdf.rendering import Rendering

MIN_PIXELS = 8  # the height of a glyph whose shape can be told
UNLIKE, UNLIKE_DIGIT = 0.15, 0.07  # by which a glyph is more like another character than like its own
MIN_LIKENESS = 0.6  # a glyph that is like nothing has a rule or a pattern behind it
# In pixels. PDFium puts each glyph on whole pixels, so one in doubt is also looked for a little to each side.
SHIFTS = np.tile([(x, y) for x in (-0.3, -1, 0.4, 1.1) for y in (0.3, -0.4, 0.9)], 2)
NO_LIKENESS = 0.3  # with its own letter; a font may also be wrong about where its glyphs lie
ANYTHING = len(LETTERS)
OTHER_SCRIPT = 0.7  # stands for a character's likeness with itself, where there is no specimen of it
WORD_GAP, OTHER_LINE = 0.32, 0.6  # between glyphs' ink, as shares of the font's size
MOST = 0.5  # of a word's glyphs
SAME_WORD = 0.8
TRIES = 2  # words that are read for one look of a glyph
MAX_READINGS = 80  # a scrambled alphabet takes about 40
MAX_MISSTATED = 12  # words; a page with more has a font whose codes mean nothing
MAX_DOUBTFUL = 0.2  # of the glyphs, that OCR changes or cannot confirm
_LOOK_ALIKES = str.maketrans("OoQDlI|!SsZzB,’'", "0000111155228...")


class Proof(NamedTuple):
    """What the glyphs really are.

    Attributes:
        letters: The text of each. Where a word has another length than stated, its first glyph has it all.
        legible: The file states its characters truly, but for a few words.
    """

    letters: np.ndarray
    legible: bool


def proofread(
    letters: np.ndarray, ink: np.ndarray, fonts: np.ndarray, sizes: np.ndarray, shown: np.ndarray, rendering: Rendering
) -> Proof:
    """Each array has a row for each glyph. `ink` is in upright points, and `shown` marks those that can be seen."""
    sides = ink[:, 2:] - ink[:, :2]
    kinds = _numbered(letters.view(np.uint32), fonts, *np.rint(50 * sides / sizes[:, None]).T)
    guesses = _guesses(letters, ink, kinds, shown & (sides[:, 1] * rendering.scale >= MIN_PIXELS), rendering)
    doubtful = guesses >= 0
    if not doubtful.any():
        return Proof(letters, legible=True)

    looks = kinds * (ANYTHING + 2) + guesses + 1  # glyphs that are stated alike, and also look alike
    starts = _word_starts(ink[shown], sizes[shown])
    words = _doubtful_words(np.flatnonzero(shown), starts, letters, doubtful)
    proved, learnt, finished = _read(words, letters, ink, guesses, looks, rendering)
    is_learnt = shown & np.isin(looks, list(learnt)) & (proved == letters)
    proved[is_learnt] = [learnt[look] for look in looks[is_learnt].tolist()]
    for kind in np.unique(kinds[proved != letters]).tolist():
        # A hidden glyph is what the same glyph is where it shows.
        if len(meanings := set(proved[shown & (kinds == kind)])) == 1 and len(letter := min(meanings)) == 1:
            proved[~shown & (kinds == kind)] = letter
    misstated = int(np.logical_or.reduceat((proved != letters)[shown], starts).sum())
    scrambled_font = ((doubtful & ~is_learnt) | (shown & (proved != letters))).sum() > max(
        MAX_MISSTATED, MAX_DOUBTFUL * shown.sum()
    )
    return Proof(proved, finished and misstated <= MAX_MISSTATED and not scrambled_font)


def _read(
    words: list[np.ndarray],
    letters: np.ndarray,
    ink: np.ndarray,
    guesses: np.ndarray,
    looks: np.ndarray,
    rendering: Rendering,
) -> tuple[np.ndarray, dict[int, str], bool]:
    """The letters with each word that has another length, the letter of each look, and whether all were read."""
    proved, learnt, tries, readings = letters.astype(object), dict[int, str](), Counter[int](), 0
    for word in words:
        doubtful = guesses[word] >= 0
        stated, scrambled = "".join(letters[word]), doubtful.mean() > MOST
        unknown = {look for look in looks[word[doubtful | scrambled]].tolist() if look not in learnt}
        if all(tries[look] >= TRIES for look in unknown):
            continue
        if (readings := readings + 1) > MAX_READINGS:
            return proved, learnt, False
        tries.update(unknown)
        read = rendering.read(Area(*ink[word, :2].min(axis=0), *ink[word, 2:].max(axis=0)))
        if _is_same_word(read, stated):
            learnt |= dict(zip(looks[word].tolist(), stated, strict=True))
        elif len(unspaced := read.replace(" ", "")) == len(word):
            for look, guess, letter in zip(looks[word].tolist(), guesses[word].tolist(), unspaced, strict=True):
                # One doubtful digit is changed only if its shape does not gainsay OCR.
                if scrambled or guess == ANYTHING or (guess >= 0 and _alike(letter)[guess]):
                    learnt.setdefault(look, letter)
        elif read and scrambled:
            proved[word] = [read] + [""] * (len(word) - 1)
    return proved, learnt, True


def _numbered(*columns: np.ndarray) -> np.ndarray:
    """The same number for rows that are the same."""
    key = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        key = key * 4099 + column.clip(0, 1 << 21).astype(np.int64)
    return np.unique(key, return_inverse=True)[1]


def _guesses(
    letters: np.ndarray, ink: np.ndarray, kinds: np.ndarray, clear: np.ndarray, rendering: Rendering
) -> np.ndarray:
    """For each glyph the index of the other letter that it looks like, or `ANYTHING`, or -1 if it passes for its own.

    Every digit is looked at, and one glyph of each other kind.
    """
    guesses, is_digit = np.full(len(letters), -1), np.strings.isdecimal(letters)
    same_place = (ink[1:] == ink[:-1]).all(axis=1) & ~is_digit[1:] & ~is_digit[:-1]
    is_ligature = np.r_[same_place, False] | np.r_[False, same_place]
    if not len(at := np.flatnonzero(clear & ~is_ligature)):
        return guesses
    _, firsts, inverse = np.unique(np.where(is_digit[at], -1 - at, kinds[at]), return_index=True, return_inverse=True)
    boxes, stated = ink[at[firsts]] * rendering.scale, letters[at[firsts]].tolist()
    own = np.array([_alike(letter) for letter in stated])
    is_figure = own[:, :DIGITS].any(axis=1) & is_digit[at[firsts]]
    has_specimen, categories = own.any(axis=1), np.array([unicodedata.category(letter) for letter in stated])
    rivals = np.ones_like(own)
    rivals[is_figure, DIGITS:] = False
    # Other scripts have letters that look Latin or like a zero, and digits that look like other digits.
    rivals[~has_specimen & np.strings.startswith(categories, "L")] = [letter in "123456789" for letter in LETTERS]
    rivals[~has_specimen & (categories == "Nd")] = False

    def lead(seen: np.ndarray) -> np.ndarray:
        """By how much each is more like another character than like its own."""
        seen *= rivals | own
        return seen.max(axis=1) - np.where(has_specimen, (seen * own).max(axis=1), OTHER_SCRIPT)

    seen = likeness(rendering.gray, boxes + SHIFTS[0])
    if len(again := np.flatnonzero(lead(seen) > 0)):
        shifted = likeness(rendering.gray, (boxes[again, None] + SHIFTS).reshape(-1, 4))
        seen[again] = shifted.reshape(len(again), len(SHIFTS), -1).max(axis=1)
    unlike = (lead(seen) > np.where(is_figure, UNLIKE_DIGIT, UNLIKE)) & (seen.max(axis=1) > MIN_LIKENESS)
    meaningless = np.strings.startswith(categories, "C") | np.equal(stated, UNKNOWN)
    unlike |= meaningless & (seen.max(axis=1) > OTHER_SCRIPT)
    shapeless = has_specimen & ((seen * own).max(axis=1) < NO_LIKENESS)
    guesses[at] = np.select([unlike, shapeless], [seen.argmax(axis=1), ANYTHING], -1)[inverse]
    return guesses


@lru_cache(4096)
def _alike(letter: str) -> np.ndarray:
    """Which of `LETTERS` may pass for this one."""
    return np.equal(_FOLDED_LETTERS, _folded(letter))


def _folded(text: str) -> str:
    """Without the differences that shapes alone do not show, or that OCR gets wrong."""
    bare = (letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return "".join(bare).replace(" ", "").translate(_LOOK_ALIKES).lower()


_FOLDED_LETTERS = np.array([_folded(letter) for letter in LETTERS])


def _is_same_word(read: str, stated: str) -> bool:
    """OCR may miss a letter or a comma, but the digits must agree."""
    one, other = _folded(read), _folded(stated)
    alike = (
        re.sub(r"\D", "", read) == re.sub(r"\D", "", stated) and SequenceMatcher(None, one, other).ratio() > SAME_WORD
    )
    return one == other or alike


def _word_starts(ink: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Where each stretch of glyphs starts that follow each other closely in one line."""
    one, other, size = ink[:-1], ink[1:], sizes[1:]
    apart = (other[:, 0] - one[:, 2] > WORD_GAP * size) | (other[:, 0] < one[:, 0])
    return np.flatnonzero(np.r_[True, apart | (np.abs(other[:, 3] - one[:, 3]) > OTHER_LINE * size)])


def _doubtful_words(at: np.ndarray, starts: np.ndarray, letters: np.ndarray, doubtful: np.ndarray) -> list[np.ndarray]:
    """The indices of those with a doubtful digit, or mostly doubtful letters: many a typeface has an odd letter."""
    ends, digit = np.r_[starts[1:], len(at)], doubtful & (letters >= "0") & (letters <= "9")
    chosen = np.add.reduceat(doubtful[at].astype(int), starts) > np.maximum(1, MOST * (ends - starts))
    chosen |= np.logical_or.reduceat(digit[at], starts)
    return [at[start:end] for start, end in zip(starts[chosen], ends[chosen], strict=True)]
