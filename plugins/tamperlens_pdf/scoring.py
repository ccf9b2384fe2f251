"""How strongly each trace counts. Scores rank evidence; they are not measured probabilities."""

from collections.abc import Iterable
from enum import Enum

NOTE = 0.0
HIDDEN = 0.8  # an amount is hidden, and nothing stands in its place
REPLACED = 0.95  # the file holds both the old text and the new
CONTRADICTED = 0.9  # the file's own e-invoice gives another amount
UNLIKE_ISSUER = 0.7

ALARM_POINTS = 3.0
NOTE_POINTS = 2.5
MAX_SCORE = 0.9


class Sign(Enum):
    """A way in which a number is set unlike its surroundings: its points, and how a finding words it.

    Most signs are no alarm alone, because some honest producer shows each of them.
    """

    SPLICED = 3.0, "some of its digits were added apart from the others"
    FOREIGN_FONT = 2.0, "its font is used for nothing else on the page"
    SECOND_COPY_OF_FONT = 2.0, "it uses a second copy of the page's font"
    DRAWN = 2.0, "it is a picture or outlines, unlike its line"
    NOT_ISSUERS_FONT = 1.5, "the issuer does not use that font"
    COMMENT = 2.0, "it is a comment typed onto the page"
    IMITATES = 1.0, "it is made to look like the text around it"
    OUT_OF_ORDER = 1.5, "it was not written together with its line"
    LAST = 1.0, "it was written after everything else"
    UNLIKE_COLUMN_ORDER = 0.5, "the rest of its column was written line by line"
    APPENDED = 1.5, "it is stored as an addition to the page"
    PATCH = 1.5, "it stands on a patch of its own"
    SIZE = 1.5, "its size is slightly off"
    COLOUR = 1.5, "its colour is slightly off"
    BASELINE = 1.5, "it sits slightly off its line"
    UNIFORM_COLUMN = 1.5, "the rest of its column is all alike"
    LENGTHENED = 3.0, "it sticks out of its column by just one digit"
    EDITOR = 0.5, "the file has been through an editor"
    ON_FORM = -2.0, "the page is a form"
    NO_AMOUNT = -1.5, "it is no amount"
    NO_NUMBER = -1.0, "it is a word, or a short number"
    WITH_WORDS = -1.5, "words were written with it"
    OPENLY_ADDED = -4.0, "it stands out, or fills a blank"

    def __init__(self, points: float, wording: str) -> None:
        self.points, self.wording = points, wording


def points_of(signs: Iterable[Sign]) -> float:
    return sum(sign.points for sign in signs)


def score_of(points: float) -> float:
    """0.5 at `ALARM_POINTS`, and towards `MAX_SCORE` above. Below, it still ranks pages, but stays well under 0.5."""
    if points < ALARM_POINTS:
        return 0.4 * max(points, 0) / ALARM_POINTS
    return MAX_SCORE - (MAX_SCORE - 0.5) * 0.5 ** (points - ALARM_POINTS)
