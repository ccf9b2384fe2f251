"""Signs that a number almost has the style of its neighbours. A designer makes a difference that shows."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator

from tamperlens.toolkit.text.numbers import digits
from tamperlens_pdf.cues.typesetting.surroundings import EXACT, MIN_PEERS, Suspect
from tamperlens_pdf.fonts import face_of
from tamperlens_pdf.layout import Layout, Phrase, colour_distance
from tamperlens_pdf.scoring import Sign

SLIGHT_COLOUR = 64  # levels
# Distances are shares of the font's size.
SLIGHT_SIZE = 0.12
SLIGHT_SHIFT = 0.25
FLUSH = 0.06


def signs(suspect: Suspect) -> Iterator[Sign]:
    run, layout = suspect.run, suspect.layout
    own_runs = len(suspect.phrase.runs) + 1  # its currency may be a run of its own
    slight = {
        Sign.SIZE: layout.sizes[run.size] <= own_runs and _is_size_off(suspect),
        Sign.COLOUR: layout.colours[run.colour] <= own_runs
        and 1 < min((colour_distance(other.colour, run.colour) for other in suspect.around), default=0) < SLIGHT_COLOUR,
        Sign.BASELINE: 2 * EXACT < _shift(suspect.phrase, layout) < SLIGHT_SHIFT * run.size
        and len(suspect.column) >= MIN_PEERS
        and all(_shift(peer, layout) < EXACT for peer in suspect.column),
    }
    yield from (sign for sign, holds in slight.items() if holds)
    if any(slight.values()) and _is_in_uniform_column(suspect):
        yield Sign.UNIFORM_COLUMN
    if layout.ends[round(suspect.phrase.area.right)] <= MIN_PEERS <= len(suspect.column) and _is_lengthened(suspect):
        yield Sign.LENGTHENED


def _is_size_off(suspect: Suspect) -> bool:
    run, around = suspect.run, suspect.around
    bolder = face_of(run.font.name).bold and not any(face_of(other.font.name).bold for other in around)
    return (
        EXACT < min((abs(other.size - run.size) for other in around), default=0) < SLIGHT_SIZE * run.size and not bolder
    )


def _is_in_uniform_column(suspect: Suspect) -> bool:
    """Whether it stands between amounts that are all set alike, and in its own typeface, as no total does."""
    run, peers = suspect.run, [peer.latest for peer in suspect.column]
    if len(peers) <= MIN_PEERS or len({(face_of(peer.font.name), peer.size, peer.colour) for peer in peers}) > 1:
        return False
    inside = min(peer.baseline for peer in peers) < run.baseline < max(peer.baseline for peer in peers)
    # A spreadsheet shrinks a number that is too long for its cell.
    shrunk = run.size < peers[0].size and all(len(peer.text) < len(run.text) for peer in peers)
    return inside and face_of(peers[0].font.name) == face_of(run.font.name) and not shrunk


def _shift(phrase: Phrase, layout: Layout) -> float:
    """How far it lies off the baseline that the rest of its line shares in its size. NaN if there is none."""
    run = phrase.latest
    others = [word.main for word in layout.line_at(run.baseline, run.size) if word not in phrase.words]
    baselines = [other.baseline for other in others if abs(other.size - run.size) < SLIGHT_SIZE * run.size]
    return abs(baselines[0] - run.baseline) if baselines and max(baselines) - min(baselines) < EXACT else math.nan


def _is_lengthened(suspect: Suspect) -> bool:
    """Whether it sticks out of a column that ends on one edge, and begins where an amount one digit shorter does."""
    phrase, column, slack = suspect.phrase, suspect.column, FLUSH * suspect.run.size
    ends, widths = [peer.runs[-1].area.right for peer in column], [peer.area.width for peer in column]
    return (
        max(ends) - min(ends) < slack < max(widths) - min(widths)
        and 2 * slack < phrase.runs[-1].area.right - ends[0] < suspect.run.size
        and all(_ending(peer) == _ending(phrase) for peer in column)
        and any(
            abs(peer.area.left - phrase.area.left) < slack and len(digits(peer.text)) == len(digits(phrase.text)) - 1
            for peer in column
        )
    )


def _ending(phrase: Phrase) -> str:
    """What follows the whole units, with each digit as 0, such as ".00-"."""
    return re.sub(r"\d", "0", re.sub(r"^.*\d(?=[.,]\d+\D*$)", "", phrase.runs[-1].text))
