"""Joins characters into runs as they were drawn, and runs into words as they are read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from ctypes import create_string_buffer
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from tamperlens.toolkit.pdf.bulk import function, returned
from tamperlens.toolkit.pdf.drawing import LAYERS, Drawing, colours_of, transformed
from tamperlens.toolkit.pdf.model import Area, Font, PdfWord, Run, Sheet

# Distances are shares of the font's size.
WORD_GAP = 0.16  # narrower than any space
LETTER_SPACING = 0.6  # the widest gap inside one object that PDFium takes for no space, and that is believed
MAX_KERNING = 0.3
SAME_BASELINE = 0.01
SAME_LINE = 0.25
RAISED, RAISED_SIZE = 0.1, 0.8  # of cents or a footnote's number, which are a word of their own
CAPITAL_HEIGHT = 0.72
PLAUSIBLE_HEIGHTS = (0.3, 1.6)  # of a font's taller characters; a Type 3 font may have units of its own
MAX_NAME_BYTES = 256


@dataclass(frozen=True)
class Styles:
    """For each object of a `Drawing` that has characters: its font's number, its size, colour and layer."""

    fonts: list[Font]
    numbers: np.ndarray
    sizes: np.ndarray
    colours: np.ndarray
    layers: np.ndarray


def styles_of(drawing: Drawing, glyphs: np.ndarray, to_upright: np.ndarray) -> Styles:
    orders = np.unique(glyphs["order"])
    handles, count = drawing.handles[orders].tolist(), len(drawing.handles)
    numbers, sizes, colours = np.zeros(count, int), np.ones(count), np.zeros((count, 3), int)
    font_handles = returned("FPDFTextObj_GetFont", handles).tolist()
    numbering = {handle: number for number, handle in enumerate(dict.fromkeys(font_handles))}
    numbers[orders], colours[orders] = [numbering[handle] for handle in font_handles], colours_of(handles)
    axes = drawing.axes[orders]
    sizes[orders] = np.abs(np.linalg.det(axes) / np.hypot(*axes[:, 0].T).clip(1e-9)).clip(1e-3)

    ink = transformed(glyphs["ink"], to_upright)
    heights, font_of_glyph = (ink[:, 3] - ink[:, 1]) / sizes[glyphs["order"]], numbers[glyphs["order"]]
    fonts = [_font(number, handle) for handle, number in numbering.items()]
    for font in fonts:
        if not font.name:
            tall = heights[font_of_glyph == font.number].max()
            if tall > 0 and not PLAUSIBLE_HEIGHTS[0] < tall < PLAUSIBLE_HEIGHTS[1]:
                sizes[numbers == font.number] *= tall / CAPITAL_HEIGHT
    return Styles(fonts, numbers, sizes.round(2).clip(0.01), colours, drawing.layers)


def words_of(
    glyphs: np.ndarray, letters: np.ndarray, styles: Styles, upright: np.ndarray, to_upright: np.ndarray, sheet: Sheet
) -> tuple[PdfWord, ...]:
    """`upright` says for each object of the drawing whether it reads from left to right under `to_upright`."""
    if not len(glyphs):
        return ()
    runs, spaced = _runs(glyphs, letters, styles, upright, to_upright)
    words = [word_of(chain, sheet, upright=bool(upright[chain[0].order])) for chain in _chains(runs, spaced, upright)]
    return tuple(sorted((word for word in words if word.text), key=lambda word: word.main.order))


def word_of(runs: Sequence[Run], sheet: Sheet, *, upright: bool = True) -> PdfWord:
    area = runs[0].area if len(runs) == 1 else Area.around(run.area for run in runs)
    return PdfWord("".join([run.text for run in runs]), area, sheet.box(area), tuple(runs), upright)


def _font(number: int, handle: int) -> Font:
    name = create_string_buffer(MAX_NAME_BYTES)
    function("FPDFFont_GetBaseFontName")(handle, name, len(name))
    return Font(number, name.value.decode(errors="replace"), function("FPDFFont_GetIsEmbedded")(handle) == 1)


def _runs(
    glyphs: np.ndarray, letters: np.ndarray, styles: Styles, upright: np.ndarray, to_upright: np.ndarray
) -> tuple[list[Run], np.ndarray]:
    """The runs, and whether each follows a space in the same object."""
    orders, ink = glyphs["order"], transformed(glyphs["ink"], to_upright)
    level, sizes = upright[orders], styles.sizes[orders]
    lefts, baselines = (glyphs["origin"] @ to_upright[:2, :2] + to_upright[2, :2]).T
    rights = np.where(level, transformed(glyphs["advance"], to_upright)[:, 2], ink[:, 2])
    lefts = np.where(level, np.minimum(lefts, rights), ink[:, 0])

    style = np.column_stack([styles.numbers, styles.sizes, styles.colours, styles.layers])[orders]
    steps, gaps = np.diff(orders), (lefts[1:] - rights[:-1]) / sizes[1:]
    ligature = (steps == 0) & (np.diff(lefts) == 0)
    touching = (gaps < np.where(steps == 0, LETTER_SPACING, WORD_GAP)) & ((gaps > -MAX_KERNING) | ligature)
    in_line = level[1:] & level[:-1] & touching & (np.abs(np.diff(baselines)) < SAME_BASELINE * sizes[1:])
    follows = np.where(level[1:], in_line & (steps >= 0) & (steps <= 1), steps == 0)
    # Between objects PDFium guesses at spaces and line breaks, and may put one after every letter.
    spaced = glyphs["after_space"] & np.r_[False, steps == 0]
    continued = follows & ~spaced[1:] & (style[1:] == style[:-1]).all(axis=1)
    starts = np.flatnonzero(np.r_[True, ~continued])

    low, high = np.minimum.reduceat, np.maximum.reduceat
    areas = np.column_stack([low(lefts, starts), low(ink[:, 1], starts), high(rights, starts), high(ink[:, 3], starts)])
    text, first = letters.tolist(), orders[starts]
    columns = (starts, np.r_[starts[1:], len(glyphs)], areas, baselines[starts], first)
    styling = (column[first] for column in (styles.numbers, styles.sizes, styles.colours, styles.layers))
    runs = [
        Run(
            "".join(text[start:end]),
            Area(*area),
            baseline,
            styles.fonts[font],
            size,
            tuple(colour),
            order,
            LAYERS[layer],
        )
        for start, end, area, baseline, order, font, size, colour, layer in zip(
            *(column.tolist() for column in (*columns, *styling)), strict=True
        )
    ]
    return runs, spaced[starts]


def _chains(runs: list[Run], spaced: np.ndarray, upright: np.ndarray) -> Iterator[list[Run]]:
    """Runs of which each begins where the one before it ends."""
    lefts, rights, baselines, sizes, orders = np.array(
        [(run.area.left, run.area.right, run.baseline, run.size, run.order) for run in runs]
    ).T
    level = upright[orders.astype(int)]
    after = KDTree(np.column_stack([lefts, baselines])).query(np.column_stack([rights, baselines]))[1]
    size = np.minimum(sizes, sizes[after])
    gaps = (lefts[after] - rights) / size
    joined = (gaps < WORD_GAP) & (gaps > -MAX_KERNING) & (np.abs(baselines[after] - baselines) < SAME_LINE * size)
    joined &= level & level[after] & (lefts[after] > lefts) & ~(spaced[after] & (orders == orders[after]))
    raised = (sizes[after] <= RAISED_SIZE * sizes) & (baselines - baselines[after] > RAISED * sizes)
    joined &= ~(raised & np.array([run.text.isdecimal() for run in runs])[after])
    before = dict(zip(after[joined].tolist(), np.flatnonzero(joined).tolist(), strict=True))
    following = {first: second for second, first in before.items()}
    for at in range(len(runs)):
        if at not in before:
            chain = [at]
            while chain[-1] in following:
                chain.append(following[chain[-1]])
            yield [runs[link] for link in chain]
