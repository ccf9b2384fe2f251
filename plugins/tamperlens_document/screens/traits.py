"""How each number on a screenshot differs from itself, the page's other copies of its digits, its line and its column.

Every trait is relative to the same page, so it holds for any font and renderer. One that cannot be measured is NaN.
"""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from tamperlens import Page
from tamperlens.toolkit.boxes import around
from tamperlens_document.medium import is_black_and_white
from tamperlens_document.screens.glyphs import MEASURES, Glyphs, glyphs_of, levelled
from tamperlens_document.screens.numbers import Numbers

STYLE = MEASURES[2:]
SAME_SIZE = 0.18  # logarithm of the ratio of heights within which another digit is a copy to compare with
BLACK_AND_WHITE = -1.0
_NEIGHBOURS = 4  # in a column
_MOST_PEERS = 1500


@dataclass(frozen=True)
class Traits:
    """`values` has a row for each number, and a column for each of `names`, which read "group:trait"."""

    names: list[str]
    values: np.ndarray


def glyphs_and_coding(page: Page) -> tuple[Glyphs, float]:
    """The page's glyphs, and the mean step of its last JPEG save: 0 if it is lossless, or BLACK_AND_WHITE."""
    glyphs = page.cached(glyphs_of)
    if page.cached(is_black_and_white):
        return levelled(glyphs), BLACK_AND_WHITE
    return glyphs, float(page.jpeg.tables[0].mean()) if page.jpeg else 0.0


def traits_of(glyphs: Glyphs, numbers: Numbers, coding: float) -> Traits:
    """The traits of `numbers`, of which there must be at least one."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # the median of nothing is NaN, as meant
        text = _Text(glyphs, numbers)
        groups = {
            "own": text.within_the_number(),
            "copies": text.against_other_copies(),
            "line": text.against_the_line(),
            "column": text.against_the_column(),
            "page": text.against_the_page(),
            "context": text.context() | {"coding": np.full(len(numbers.members), coding)},
        }
    named = {f"{group}:{name}": column for group, traits in groups.items() for name, column in traits.items()}
    return Traits(list(named), np.column_stack(list(named.values())).astype(np.float32))


def _named(prefix: str, table: np.ndarray, names: tuple[str, ...] = STYLE) -> dict[str, np.ndarray]:
    return {f"{prefix}{name}": column for name, column in zip(names, table.T, strict=True)}


def _median(table: np.ndarray) -> np.ndarray:
    """Along the second axis, passing over NaN. Sorting is far quicker than `nanmedian` on small tables."""
    count = np.sum(~np.isnan(table), axis=1, keepdims=True)
    middles = np.take_along_axis(np.sort(table, axis=1), np.concatenate([(count - 1) // 2, count // 2], 1), 1)
    return middles.mean(1)


class _Text:
    """Tables of numbers × digits are padded with NaN."""

    def __init__(self, glyphs: Glyphs, numbers: Numbers) -> None:
        self.glyphs, self.numbers, self.style = glyphs, numbers, glyphs.measures[:, 2:]
        self.digits = np.concatenate(numbers.members)
        self.counts = np.array([len(each) for each in numbers.members])
        self.owner = np.repeat(np.arange(len(self.counts)), self.counts)
        self.boxes = np.array([around(glyphs.boxes[each]) for each in numbers.members])
        self.top, self.bottom = (_median(self.table(glyphs.measure(edge)[self.digits])) for edge in ("top", "bottom"))
        self.height = np.maximum(self.bottom - self.top, 1)
        self.mean_style = np.nanmean(self.table(self.style[self.digits]), 1)

    def table(self, per_digit: np.ndarray) -> np.ndarray:
        filled = np.arange(self.counts.max()) < self.counts[:, None]
        table = np.full((*filled.shape, *per_digit.shape[1:]), np.nan, np.float32)
        table[filled] = per_digit
        return table

    def within_the_number(self) -> dict[str, np.ndarray]:
        glyphs, height, traits = self.glyphs, self.height[:, None], {}
        for edge in ("top", "bottom"):
            levels = self.table(glyphs.measure(edge)[self.digits])
            traits[f"{edge}_range"] = np.nanmax(levels, 1) - np.nanmin(levels, 1)
            traits[f"{edge}_share"] = traits[f"{edge}_range"] / self.height
        tops, bottoms = (np.diff(self.table(glyphs.measure(edge)[self.digits])) for edge in ("top", "bottom"))
        traits["shift"] = np.nanmax(np.minimum(np.abs(tops), np.abs(bottoms)) * (tops * bottoms > 0), 1)
        lefts, widths = (self.table(glyphs.boxes[self.digits, side]) for side in (0, 2))
        gaps, pitches = (lefts[:, 1:] - (lefts + widths)[:, :-1]) / height, np.diff(lefts + widths / 2) / height
        traits |= {"widest_gap": np.nanmax(gaps, 1), "narrowest_gap": np.nanmin(gaps, 1)}
        traits |= {"shortest_pitch": np.nanmin(pitches, 1) - np.nanmedian(np.nanmin(pitches, 1))}
        ends = pitches[np.arange(len(pitches))[:, None], (self.counts[:, None] - [3, 4]).clip(0)]
        ends[self.counts[:, None] < [3, 4]] = np.nan
        traits |= _named("pitch_before_", ends / np.nanmedian(pitches), ("last_two", "last_three"))
        traits |= {"widest_digit": np.nanmax(widths / height, 1)}
        # Each digit is held to the page's usual look of that digit, so that a 1 may be narrower than a 0.
        classes, apart = self.numbers.classes[self.digits], self.style[self.digits].copy()
        for digit in np.unique(classes):
            apart[classes == digit] -= np.median(apart[classes == digit], axis=0)
        spread = self.table(apart)
        traits |= _named("range_", np.nanmax(spread, 1) - np.nanmin(spread, 1))
        traits |= _named("usual_", np.nanmean(spread, 1))
        same = self.table(classes)
        shapes = np.nan_to_num(self.table(glyphs.shapes[self.digits]))
        lengths = np.square(shapes).sum(2)
        unlike = np.sqrt(np.maximum(lengths[:, :, None] + lengths[:, None] - 2 * shapes @ shapes.swapaxes(1, 2), 0))
        pairs = (same[:, :, None] == same[:, None]) & ~np.eye(same.shape[1], dtype=bool)
        return traits | {"unlike_repeats": np.nanmax(np.where(pairs, unlike, np.nan), (1, 2))}

    def against_other_copies(self) -> dict[str, np.ndarray]:
        digits, sizes, classes = self.digits, self.glyphs.measure("height"), self.numbers.classes
        peers = np.arange(0, len(digits), len(digits) // _MOST_PEERS + 1)
        size_gap = np.abs(sizes[digits, None] - sizes[digits[peers]])
        copies = (classes[digits, None] == classes[digits[peers]]) & (size_gap < SAME_SIZE)
        copies &= self.owner[:, None] != self.owner[peers]
        unlike = np.where(
            copies, cdist(self.glyphs.shapes[digits], self.glyphs.shapes[digits[peers]]) + size_gap, np.inf
        )
        nearest, found = peers[unlike.argmin(1)], copies.any(1)
        distance = np.where(found, np.log(unlike.min(1) + 0.003), np.nan)
        usual = np.nanmedian(distance)
        per_digit = {
            "distance": distance,
            "over_usual": distance - usual,
            "over_the_copys_own": distance - distance[nearest],
            "count": copies.sum(1),
        }
        traits = {
            "usual_distance": np.full(len(self.counts), usual),
            "share_with_a_copy": np.nanmean(self.table(found), 1),
        }
        for name, values in per_digit.items():
            table = self.table(values)
            traits |= {f"most_{name}": np.nanmax(table, 1), f"least_{name}": np.nanmin(table, 1)}
            traits[f"mean_{name}"] = np.nanmean(table, 1)
        traits["distance_range"] = traits["most_distance"] - traits["least_distance"]
        traits["share_as_odd"] = np.mean(traits["most_distance"] > traits["most_distance"][:, None] - 0.4, axis=1)
        apart = self.table(np.where(found[:, None], self.style[digits] - self.style[digits[nearest]], np.nan))
        traits |= _named("mean_", np.nanmean(apart, 1)) | _named("most_", np.nanmax(np.abs(apart), 1))
        # A digit without a twin means more, the more copies it could have been the twin of.
        close = copies & (size_gap < SAME_SIZE / 3)
        surprise = (distance - np.nanquantile(distance, 0.6)) * np.log1p(close.sum(1))
        usual_style = close.astype(np.float32) @ self.style[digits[peers]] / close.sum(1, keepdims=True)
        from_usual = self.table(self.style[digits] - usual_style)
        traits |= _named("highest_", np.nanmax(from_usual, 1)) | _named("lowest_", np.nanmin(from_usual, 1))
        traits["mean_over_usual_by_count"] = np.nanmean(self.table(surprise), 1)
        rise = self.glyphs.measure("bottom")[digits] - self.bottom[self.owner]
        traits["bottom_unlike_copy"] = np.nanmax(self.table(np.where(found, np.abs(rise - rise[nearest]), np.nan)), 1)
        oddest = np.arange(len(self.counts)), np.nan_to_num(self.table(surprise), nan=-np.inf).argmax(1)
        per_digit |= {"over_usual_by_count": surprise, "close_count": close.sum(1), "bottom": np.abs(rise)}
        traits |= {f"oddest_{name}": self.table(values)[oddest] for name, values in per_digit.items()}
        return (
            traits
            | _named("oddest_", apart[oddest])
            | _named("oddest_in_number_", from_usual[oddest] - _median(from_usual))
        )

    def against_the_line(self) -> dict[str, np.ndarray]:
        """Against the nearest other glyphs that stand on about the same baseline."""
        glyphs, height = self.glyphs, self.height[:, None]
        lefts, _, widths, heights = glyphs.boxes.T
        drop = self.bottom[:, None] - glyphs.measure("bottom")
        before, after = self.boxes[:, [0]] - lefts - widths, lefts - self.boxes[:, [0]] - self.boxes[:, [2]]
        beside = (np.abs(drop) < 0.35 * height) & (heights > 0.6 * height) & (heights < 1.5 * height)
        beside[self.owner, self.digits] = False
        gaps = np.where(beside, np.maximum(before, after) / height, np.inf)
        nearest = np.argsort(gaps, axis=1)[:, : 3 * _NEIGHBOURS]
        gap = np.take_along_axis(gaps, nearest, 1)
        missing = np.where(np.isfinite(gap), 0, np.nan)
        offset = _median(np.take_along_axis(drop, nearest, 1) + missing)
        apart = self.mean_style[:, None] - self.style[nearest] + missing[..., None]
        traits = {
            "gap": gap[:, 0] + missing[:, 0],
            "offset": np.abs(offset),
            "offset_share": np.abs(offset) / self.height,
        }
        traits["gap_before"] = np.where(before > -1, gaps, 9).min(1).clip(max=9)
        traits["digit_share"] = np.nanmean(self.numbers.digit_chances[nearest] + missing, 1)
        traits["least_height_gap"] = np.nanmin(np.abs(apart[..., 0]), 1)
        return traits | _named("", _median(apart))

    def against_the_column(self) -> dict[str, np.ndarray]:
        """Against the nearest numbers above and below."""
        left, _, width, _ = self.boxes.T
        right, height = left + width, self.height[:, None]
        rows_apart = np.abs(self.bottom[:, None] - self.bottom) / height
        in_column = (left[:, None] < right + height) & (right[:, None] > left - height) & (rows_apart > 1)
        rows_apart = np.where(in_column & (rows_apart < 25), rows_apart, np.inf)
        nearest = np.argsort(rows_apart, axis=1)[:, :_NEIGHBOURS]
        distance = np.take_along_axis(rows_apart, nearest, 1)
        missing = np.where(np.isfinite(distance), 0, np.nan)
        sides = np.column_stack([left, right, (left + right) / 2])
        astray = np.abs(sides[:, None] - sides[nearest] + missing[..., None]) / height[..., None]
        own = np.nanmin(astray, (1, 2))
        apart = self.mean_style[:, None] - self.mean_style[nearest] + missing[..., None]
        traits = {
            "astray": own,
            "others_astray": _median(own[nearest] + missing),
            "right": np.nanmin(astray[..., 1], 1),
        }
        traits |= {"distance": distance[:, 0] + missing[:, 0], "count": np.isfinite(rows_apart).sum(1)}
        traits["below"] = (np.isfinite(rows_apart) & (self.bottom > self.bottom[:, None])).sum(1)
        return traits | _named("", _median(apart)) | _named("least_", np.nanmin(np.abs(apart), 1))

    def against_the_page(self) -> dict[str, np.ndarray]:
        """Against the letters and digits of about the same height, in units of their spread."""
        peers = np.flatnonzero(self.glyphs.boxes[:, 3] >= 0.6 * self.height.min())
        peers = peers[:: len(peers) // _MOST_PEERS + 1]
        owner = np.full(len(self.style), -1)
        owner[self.digits] = self.owner
        like = np.abs(self.mean_style[:, [0]] - self.style[peers, 0]) < 2 * SAME_SIZE
        like &= owner[peers] != np.arange(len(self.counts))[:, None]
        count = like.sum(1, keepdims=True)
        mean = like @ self.style[peers] / count
        spread = np.sqrt(np.maximum(like @ np.square(self.style[peers], dtype=float) / count - mean**2, 0)) + 0.01
        # Text in a style that many numbers share is the page's own.
        looks = self.mean_style[:, [STYLE.index(name) for name in ("height", "weight", "sharp_across", "depth")]]
        others = np.sort(cdist(looks, looks) + np.diag(np.full(len(looks), np.nan)), axis=1)
        traits = {"peers": count[:, 0], "nearest_style": others[:, 0], "third_style": others[:, min(2, len(looks) - 1)]}
        return traits | _named("", self.mean_style - mean) | _named("spreads_", (self.mean_style - mean) / spread)

    def context(self) -> dict[str, np.ndarray]:
        chances = self.table(self.numbers.digit_chances[self.digits])
        return {
            "digits": self.counts,
            "height": self.height,
            "relative_height": self.height / np.median(self.height),
            "numbers": np.full(len(self.counts), len(self.counts)),
            "down_the_page": self.bottom / len(self.glyphs.mask),
            "least_digit_chance": np.nanmin(chances, 1),
            "mean_digit_chance": np.nanmean(chances, 1),
        }
