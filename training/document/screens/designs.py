"""Invented statements, invoices, payslips and app screens, as lists of fills and text that any renderer can draw."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from training.document.synthetic.artwork import Colour, Typeface, ink_colour, invented_word, pick

LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0


@dataclass(frozen=True)
class Style:
    typeface: Typeface
    size: float
    colour: Colour


@dataclass(frozen=True)
class Text:
    """One run of text. `anchor` is the share of its width that lies to the left of `x`."""

    text: str
    x: float
    baseline: float
    style: Style
    anchor: float = LEFT


@dataclass(frozen=True)
class Fill:
    """A rectangle, given as left, top, right and bottom."""

    sides: tuple[float, float, float, float]
    colour: Colour
    radius: float = 0


@dataclass
class Design:
    """A page, in pixels."""

    width: int
    height: int
    ground: Colour
    fills: list[Fill] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)


def font_pairs_in(folder: Path) -> list[tuple[Typeface, Typeface]]:
    """The regular and bold face of each font in a folder of NAME-Regular.ttf and NAME-Bold.ttf."""
    regulars = sorted(folder.glob("*-Regular.ttf"))
    return [(Typeface(path), Typeface(path.with_name(path.name.replace("Regular", "Bold")))) for path in regulars]


def invented_design(rng: Generator, fonts: Sequence[tuple[Typeface, Typeface]]) -> Design:
    """A sheet or a phone's screen, with all that is honest yet stands out: totals, chips, colours, second fonts."""
    writer = _Writer(rng, fonts, phone=rng.random() < 0.3)
    writer.heading()
    blocks = [writer.fields, writer.table, writer.table, writer.prose, writer.large_amount]
    bottom = writer.design.height * rng.uniform(0.55, 0.9)
    while writer.y < bottom:
        pick(rng, blocks)()
        writer.y += writer.step * rng.uniform(0.5, 2)
    return writer.design


def _mixed(one: Colour, other: Colour, share: float) -> Colour:
    return tuple(round(a + (b - a) * share) for a, b in zip(one, other, strict=True))


class _Writer:
    """Adds blocks to a design, from the top down."""

    def __init__(self, rng: Generator, fonts: Sequence[tuple[Typeface, Typeface]], phone: bool) -> None:
        self.rng, self.phone = rng, phone
        size = rng.uniform(20, 38) if phone else np.exp(rng.uniform(np.log(10.5), np.log(27)))
        width = int(size * rng.uniform(22, 28)) if phone else int(min(1150, size * rng.uniform(52, 66)))
        dark = rng.random() < (0.35 if phone else 0.05)
        level = pick(rng, [0, 18, 32]) if dark else pick(rng, [255, 255, 255, 255, 250, 243])
        ground = _mixed((level,) * 3, ink_colour(rng), pick(rng, [0, 0, 0, 0.05]))
        ink = (abs(255 * dark - pick(rng, [0, 0, 0, 20, 34, 51, 70])),) * 3
        self.design = Design(width, int(width * (1.9 if phone else rng.uniform(0.8, 1.3))), ground)
        (regular, self.bold), self.second = pick(rng, fonts), pick(rng, fonts)
        self.body, self.accent = Style(regular, size, ink), _mixed(ink_colour(rng), ink, 0.4 * dark)
        self.margin, self.step = size * rng.uniform(1, 4), size * rng.uniform(1.25, 2.3)
        self.y, self.variety = 3.5 * size, pick(rng, [0.05, 0.2, 0.4])
        self.separators, self.currency = pick(rng, [",.", ",.", ".,", " ,"]), pick(rng, ["{}", "{}", "${}", "{} EUR"])

    def amount(self) -> str:
        value = f"{np.exp(self.rng.uniform(0, 10)):,.2f}"
        value = value[:-2] + "00" if self.rng.random() < 0.3 else value
        return str(self.currency.format(value.translate(str.maketrans(",.", self.separators))))

    def date(self) -> str:
        day, month = self.rng.integers(1, [29, 13])
        return str(pick(self.rng, [f"{day:02}.{month:02}.2026", f"2026-{month:02}-{day:02}", f"{day} Nov 2026"]))

    def reference(self) -> str:
        groups = [str(self.rng.integers(10 ** self.rng.integers(2, 7))) for _ in range(self.rng.integers(1, 4))]
        return str(pick(self.rng, ["", "", "No ", "DE", "#"]) + pick(self.rng, " -/").join(groups))

    def words(self, most: int = 2) -> str:
        return " ".join(invented_word(self.rng) for _ in range(self.rng.integers(1, most + 1)))

    def varied(self, chance: float) -> Style:
        """The body's style, with each of its traits changed at this chance."""
        rng, style = self.rng, self.body
        if rng.random() < 1.5 * chance:
            style = replace(style, typeface=pick(rng, [self.bold] * 5 + list(self.second)))
        if rng.random() < chance:
            style = replace(style, size=style.size * pick(rng, [0.8, 0.9, 1.1, 1.2, 1.35]))
        if rng.random() < chance / 2:
            style = replace(style, colour=pick(rng, [self.accent, _mixed(style.colour, self.design.ground, 0.4)]))
        return style

    def write(self, text: str, x: float, style: Style, anchor: float = LEFT) -> None:
        self.design.texts.append(Text(text, x, self.y, style, anchor))

    def band(self, colour: Colour, left: float = 0, right: float = 0, radius: float = 0) -> None:
        middle, right = self.y - 0.35 * self.body.size, right or self.design.width - self.margin / 2
        sides = left or self.margin / 2, middle - self.step / 2, right, middle + self.step / 2
        self.design.fills.append(Fill(sides, colour, radius))

    def shade(self) -> Colour:
        return _mixed(self.design.ground, self.body.colour, pick(self.rng, [0.02, 0.04, 0.07, 0.12]))

    def heading(self) -> None:
        title = f"{self.words()} {pick(self.rng, ['', self.reference()])}"
        self.write(title, self.margin, replace(self.varied(0.5), size=self.body.size * self.rng.uniform(1.2, 2)))
        self.y += 2 * self.step

    def fields(self) -> None:
        rng, labels, values = self.rng, self.varied(self.variety), self.varied(self.variety)
        x, anchor = pick(rng, [(self.design.width - self.margin, RIGHT), (self.design.width * 0.5, LEFT)])
        inline = rng.random() < 0.3
        for _ in range(rng.integers(2, 7)):
            value = pick(rng, [self.amount, self.date, self.reference, self.words])()
            self.write(f"{self.words(1)} {value if inline else ''}", self.margin, labels)
            if not inline:
                self.write(value, x, self.varied(0.5) if rng.random() < self.variety / 2 else values, anchor)
            self.y += self.step

    def table(self) -> None:
        rng, style, width = self.rng, self.varied(self.variety / 2), self.design.width
        count = 1 if self.phone else min(rng.integers(1, 5), int(width / style.size / 16))
        columns = width - self.margin - style.size * (9 * np.arange(count) + 0.1)
        anchor = pick(rng, [RIGHT, RIGHT, RIGHT, CENTRE, LEFT])
        columns -= (1 - anchor) * 7.5 * style.size
        shade, striped, ruled, inverted = self.shade(), *(rng.random(3) < 0.3)
        figures, rows, totals = pick(rng, [style] * 4 + [self.varied(0.5)]), rng.integers(2, 12), rng.integers(1, 4)
        amount = self.amount()
        for row in range(rows + totals):
            special = row == 0 or row == rows + totals - 1 or (row >= rows and rng.random() < 0.3)
            own = self.varied(0.55) if special else style
            if special and inverted:
                self.band(self.accent)
                own = replace(own, colour=(255, 255, 255))
            elif striped and row % 2:
                self.band(shade)
            if ruled:
                y = self.y + self.step / 2 - 0.35 * style.size
                self.design.fills.append(Fill((self.margin, y, width - self.margin, y + 1), (150, 150, 150)))
            self.write(f"{self.date() if 0 < row < rows and not self.phone else ''} {self.words()}", self.margin, own)
            for x in columns[: 1 if row >= rows else None]:
                amount = amount if rng.random() < 0.25 else self.amount()
                self.write(amount if row else self.words(1), x, own if special else figures, anchor)
            self.y += self.step

    def prose(self) -> None:
        style = self.varied(self.variety * 1.5)
        for _ in range(self.rng.integers(1, 5)):
            value = pick(self.rng, [self.amount, self.date, self.reference, self.words])()
            self.write(f"{self.words(3)} {value} {self.words(5)}", self.margin, style)
            self.y += style.size * 1.35

    def large_amount(self) -> None:
        rng, middle = self.rng, self.design.width / 2
        reach = self.body.size * rng.uniform(3.5, 5)
        self.band(self.shade(), middle - reach, middle + reach, pick(rng, [0, 0.2, 0.5]) * self.step)
        self.write(pick(rng, [self.words(1), self.amount()]), middle, self.varied(0.2), CENTRE)
        style = replace(self.varied(0.5), size=self.body.size * rng.uniform(1.2, 2.2))
        self.y += self.step / 2 + 1.2 * style.size
        self.write(self.amount(), middle, style, CENTRE)
        self.y += self.step
