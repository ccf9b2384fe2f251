"""Kinds of document. In each, `design` draws what a family's pages share and `entry` what differs between them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from numpy.random import Generator

from training.document.synthetic.artwork import (
    BLACK,
    Canvas,
    Sheet,
    Typeface,
    ink_colour,
    invented_amount,
    pick,
)


def receipt(design: Generator, entry: Generator, faces: Sequence[Typeface]) -> Sheet:
    """A till roll, as long as its list of items."""
    size, items = int(design.integers(24, 33)), int(entry.integers(3, 9))
    step = size * design.uniform(1.2, 1.5)
    canvas = Canvas(size * 21, int(step * (items + 21)), pick(design, faces))
    rows = iter(step * row for row in range(3, 99))
    for _ in range(4):
        canvas.write(size * design.uniform(2, 6), next(rows), canvas.words(design, 4), size)
    canvas.write(size, next(rows), [*canvas.words(design, 2), str(entry.integers(10**7))], size)
    canvas.write(size, next(rows), ["-" * 40], size)
    for source in [entry] * items + [design] * 4:
        y = next(rows)
        canvas.write(size, y, canvas.words(source, 2), size)
        canvas.write(size * 15.5, y, [invented_amount(entry)], size)
    canvas.barcode(size * 4, next(rows), size * 12, step * 0.9, entry)
    next(rows)
    for _ in range(2):
        canvas.write(size * design.uniform(1, 4), next(rows), canvas.words(design, 5), size)
    return canvas.sheet()


def invoice(design: Generator, entry: Generator, faces: Sequence[Typeface]) -> Sheet:
    """A stamped and signed A4 invoice at 150 dpi."""
    size, canvas = int(design.integers(21, 27)), Canvas(1240, 1754, pick(design, faces))
    margin, top = int(design.integers(80, 170)), int(design.integers(520, 720))
    canvas.logo(int(design.integers(700, 1000)), 70, 130, design)
    canvas.write(margin, 150, canvas.words(design, 2), size * 1.8, ink_colour(design))
    for row in range(6):
        canvas.write(margin, 220 + row * size * 1.6, canvas.words(design if row < 3 else entry, 4), size)
    canvas.write(margin, top - 40, canvas.words(design, 9), size)
    for row in range(3):
        canvas.write(margin, 1590 + row * size * 1.3, canvas.words(design, 10), size * 0.8)
    canvas.pen.rectangle((margin, top, 1150, top + size * 2), (225, 225, 225))
    for row in range(int(entry.integers(5, 10))):
        y = top + size * 2 * (row + 1)
        canvas.write(margin + 10, y - size * 0.6, canvas.words(entry if row else design, 4), size)
        for x in (820, 1000) if row else ():
            canvas.write(x, y - size * 0.6, [invented_amount(entry)], size)
        canvas.pen.line((margin, y, 1150, y), BLACK, 2)
    canvas.stamp(int(entry.integers(700, 900)), int(entry.integers(1240, 1320)), 210, design, entry)
    canvas.signature(margin + int(entry.integers(80)), int(entry.integers(1300, 1400)), 280, entry)
    return canvas.sheet()


def certificate(design: Generator, entry: Generator, faces: Sequence[Typeface]) -> Sheet:
    """A framed certificate with a seal and a signature."""
    size, canvas = int(design.integers(24, 31)), Canvas(1400, 990, pick(design, faces))
    colour = ink_colour(design)
    for inset in (40, 56):
        canvas.pen.rectangle((inset, inset, 1400 - inset, 990 - inset), outline=colour, width=4)
    canvas.write(design.uniform(250, 500), 190, canvas.words(design, 2), size * 2.2, colour)
    for row in range(7):
        x = canvas.write(design.uniform(120, 260), 280 + row * 56, canvas.words(design, 4), size)
        canvas.write(x, 280 + row * 56, [*canvas.words(entry, 2), str(entry.integers(10**4))], size)
    canvas.stamp(int(entry.integers(200, 320)), int(entry.integers(660, 700)), 210, design, entry)
    canvas.signature(int(entry.integers(850, 950)), int(entry.integers(720, 770)), 300, entry)
    return canvas.sheet()


def id_card(design: Generator, entry: Generator, faces: Sequence[Typeface]) -> Sheet:
    """An identity card at 300 dpi, with a portrait on a guilloche."""
    size, canvas = int(design.integers(26, 32)), Canvas(1012, 638, pick(design, faces))
    canvas.guilloche(design)
    colour, (photo, text) = ink_colour(design), pick(design, [(50, 340), (720, 50)])
    canvas.write(design.uniform(60, 300), 80, canvas.words(design, 3), size * 1.4, colour)
    canvas.portrait(photo, 140, 240, entry)
    for row in range(6):
        canvas.write(text, 170 + row * 62, canvas.words(design, 1), size * 0.8, colour)
        value = [str(entry.integers(10**8))] if row % 2 else canvas.words(entry, 2)
        canvas.write(text + 190, 170 + row * 62, value, size)
    canvas.signature(photo, 480, 240, entry)
    return canvas.sheet()


LAYOUTS: dict[str, Callable[[Generator, Generator, Sequence[Typeface]], Sheet]] = {
    "receipt": receipt,
    "invoice": invoice,
    "certificate": certificate,
    "id-card": id_card,
}
