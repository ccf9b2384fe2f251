"""Finds the picture in a screenshot of a gallery, so that the screen around it is not taken for a part of it.

Such a screenshot is one solid rectangle on a plain black or white ground, with nothing else but the bars at its top
and bottom. Anything more could be what was edited, so any other screenshot is judged whole.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from tamperlens.api.page import Page, Placement
from tamperlens.api.result import Box
from tamperlens.toolkit.boxes import slices

MIN_SIDE, MAX_SIDE = 400, 6144  # of a screen, in pixels
PHONE_SHAPE = 1.7  # the long side over the short one, from which a picture is shaped like a screen and not like paper
DARK_BELOW, LIGHT_FROM = 48, 240  # the levels of a gallery's ground
TOP_BAR, BOTTOM_BAR, SIDE_MARGIN = 0.15, 0.22, 0.06  # the shares of a screen where buttons and thumbnails may lie
MIN_COVER, MAX_COVER = 0.1, 0.9  # the picture's share of the screen
MIN_PICTURE_SIDE = 200
_GROUND_SHARE = 0.3  # of the screen's outline that the ground must have
_NOISE_LEVELS = 3  # by which a JPEG moves a plain ground
_MARK_LEVELS = 40  # by which text stands out from the ground, and the ripples around an edge do not
_SOLID_SHARE = 0.3  # of a row or column that must differ from the ground, for it to cross the picture
_FLAT_SHARE = 0.5  # of a rectangle in one level, from which it is a panel of an app
_RIPPLE_PIXELS = 16  # how far from an edge a JPEG's ripples reach
_STRAIGHT_SHARE = 0.5  # of each edge of the picture along which it must stand out from the ground


def picture_inside(page: Page) -> Page:
    """The picture that a screenshot of a gallery shows, with its place on the screen. Any other page stays as it is."""
    if page.transparent or not MIN_SIDE <= min(page.width, page.height) <= max(page.width, page.height) <= MAX_SIDE:
        return page
    for ground in _grounds(page.rgb):
        if box := _picture_on(page, ground):
            jpeg = page.jpeg and replace(page.jpeg, crop=box)
            return replace(
                page, rgb=page.rgb[slices(box)], jpeg=jpeg, placement=Placement((page.width, page.height), box)
            )
    return page


def _grounds(rgb: np.ndarray) -> list[int]:
    """The dark and light levels that are common along the screen's outline. A photograph has none."""
    outline = np.concatenate([rgb[0], rgb[-1], rgb[:, 0], rgb[:, -1]])
    counts = np.bincount(outline[np.ptp(outline, axis=1) <= 2 * _NOISE_LEVELS, 1])
    levels = np.flatnonzero(counts >= _GROUND_SHARE * len(outline))
    return [int(level) for level in levels if not DARK_BELOW <= level < LIGHT_FROM]


def _picture_on(page: Page, ground: int) -> Box | None:
    is_dark = ground < DARK_BELOW
    is_phone = max(page.width, page.height) >= PHONE_SHAPE * min(page.width, page.height)
    if not (is_dark or is_phone):
        return None
    contrast = np.maximum(page.gray, ground) - np.minimum(page.gray, ground)
    top, bottom = _longest_run(
        (contrast > _NOISE_LEVELS).mean(axis=1) >= _SOLID_SHARE * min(1, page.height / page.width)
    )
    if bottom - top < MIN_PICTURE_SIDE:
        return None
    left, right = _longest_run((contrast[top:bottom] > _NOISE_LEVELS).mean(axis=0) >= _SOLID_SHARE)
    if right - left < MIN_PICTURE_SIDE:
        return None
    top, bottom = _sharpened(contrast[:, left:right].mean(axis=1), top, bottom)
    left, right = _sharpened(contrast[top:bottom].mean(axis=0), left, right)
    inside = contrast[top:bottom, left:right]
    if not (MIN_COVER <= inside.size / contrast.size <= MAX_COVER and _is_rectangle(inside > _NOISE_LEVELS)):
        return None
    marks = contrast > _MARK_LEVELS
    marks[max(0, top - 2) : bottom + 2, max(0, left - 2) : right + 2] = False
    below_bar, above_bar = round(TOP_BAR * page.height), round((1 - BOTTOM_BAR) * page.height)
    margin = round(SIDE_MARGIN * page.width)
    if marks[below_bar:above_bar, margin:-margin].any():
        return None
    has_bars = marks[:below_bar].any() and marks[above_bar:].any()
    if is_dark:
        is_gallery = has_bars or is_phone
    else:
        is_gallery = has_bars and np.bincount(inside[::4, ::4].ravel()).max() < _FLAT_SHARE * inside[::4, ::4].size
    return (left, top, right - left, bottom - top) if is_gallery else None


def _longest_run(flags: np.ndarray) -> tuple[int, int]:
    runs = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()
    start, stop = max(runs, key=lambda run: run[1] - run[0], default=(0, 0))
    return start, stop


def _sharpened(profile: np.ndarray, start: int, stop: int) -> tuple[int, int]:
    """Moves the ends of a run inwards, past a JPEG's ripples, to where the contrast with the ground jumps."""
    steps = np.diff(profile, prepend=0, append=0)
    first, last = steps[start : start + _RIPPLE_PIXELS], -steps[stop : stop - _RIPPLE_PIXELS : -1]
    return start + int(np.argmax(first >= first.max() / 2)), stop - int(np.argmax(last >= last.max() / 2))


def _is_rectangle(filled: np.ndarray) -> bool:
    """Whether the edges are straight and the corners square, unlike those of an object or of an app's rounded panel."""
    edges = filled[0], filled[-1], filled[:, 0], filled[:, -1]
    corners = filled[[1, 1, -2, -2], [1, -2, 1, -2]]
    return bool(min(edge.mean() for edge in edges) >= _STRAIGHT_SHARE and corners.any())
