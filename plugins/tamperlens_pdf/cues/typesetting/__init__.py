"""A number or a word that is not set as its line and column are, when the old text is gone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from tamperlens.toolkit.evidence import Evidence
from tamperlens.toolkit.text.numbers import digits, is_number
from tamperlens.toolkit.wording import quoted
from tamperlens_pdf.cues.typesetting import origin, purpose, style
from tamperlens_pdf.cues.typesetting.surroundings import Context, PageHabits, Suspect, is_wording
from tamperlens_pdf.layout import Layout, Phrase
from tamperlens_pdf.scoring import ALARM_POINTS, NOTE_POINTS, Sign, points_of, score_of

CUE = "typesetting"
MIN_DIGITS = 4  # of a number that is no amount; shorter ones count pages, notes and items
MARGIN = 0.1  # of the page's height, where page numbers and running heads are
MIN_FIELDS = 4  # of a form, whose fixed values are often drawn last and in the fields' font
MAX_REASONS = 3
MAX_INEXACT = 2  # numbers that are slightly off: an amount, and the total that was made to fit it
_SLIGHT = {Sign.SIZE, Sign.COLOUR, Sign.BASELINE, Sign.UNIFORM_COLUMN}
_FROM_ELSEWHERE = {Sign.FOREIGN_FONT, Sign.SECOND_COPY_OF_FONT, Sign.COMMENT, Sign.DRAWN}


def evidence(layout: Layout, context: Context) -> Iterator[Evidence]:
    """Evidence that is too slight to be worded has no summary, and counts only in the page's score."""
    for phrase, signs in signs_of(layout, context):
        if (points := points_of(signs)) > 0:
            box = layout.objects.sheet.box(phrase.area)
            summary = _summary(phrase, signs, points) if points >= NOTE_POINTS else ""
            yield Evidence(CUE, summary, score_of(points), box, values={"now": phrase.text})


def signs_of(layout: Layout, context: Context) -> list[tuple[Phrase, list[Sign]]]:
    """Each number that matters, with the ways in which it differs. A form's fields are there to be filled."""
    page = PageHabits(layout, context)
    found = [
        (phrase, list(_signs(Suspect(phrase, page))))
        for phrase in layout.numbers
        if phrase.latest.layer != "field" and _matters(phrase)
    ]
    if sum(not _SLIGHT.isdisjoint(signs) for _, signs in found) > MAX_INEXACT:  # then the producer is not exact
        found = [(phrase, [sign for sign in signs if sign not in _SLIGHT]) for phrase, signs in found]
    for phrase in _insertions(page):
        signs = [sign for sign in _signs(Suspect(phrase, page)) if sign is not Sign.WITH_WORDS]
        found.append((phrase, [*signs, Sign.NO_NUMBER]))
    return found


def _signs(suspect: Suspect) -> Iterator[Sign]:
    is_amount, is_own = suspect.phrase.is_amount, suspect.run.layer == "page"
    added = list(origin.signs(suspect))
    unlike = list(style.signs(suspect)) if is_own and (added or is_amount) and Sign.DRAWN not in added else []
    if not (added or unlike):
        return
    with_words = any(map(is_wording, suspect.written_with))
    if with_words and not purpose.fits_in(suspect):
        return
    if not (is_amount or purpose.shares_baseline(suspect)):  # an office stamps dates and reference numbers anywhere
        return
    yield from added + unlike
    applies = {
        Sign.IMITATES: not _FROM_ELSEWHERE.isdisjoint(added) and purpose.imitates(suspect, added),
        Sign.PATCH: is_own and purpose.has_own_patch(suspect),
        Sign.EDITOR: suspect.page.context.edited,
        Sign.ON_FORM: suspect.layout.objects.fields >= MIN_FIELDS,
        Sign.NO_AMOUNT: not is_amount,
        Sign.WITH_WORDS: with_words,
        Sign.OPENLY_ADDED: purpose.stands_out(suspect) or purpose.fills_blank(suspect),
    }
    yield from (sign for sign, holds in applies.items() if holds)


def _matters(phrase: Phrase) -> bool:
    return phrase.is_amount or len(digits(phrase.text)) >= MIN_DIGITS


def _insertions(page: PageHabits) -> Iterator[Phrase]:
    """Words and short numbers that are alone in their font, and stand inside a line of the page's own text."""
    phrases = defaultdict(list)
    for word in page.layout.words:
        if word.main.font.number in page.rare_fonts and word.main.layer == "page":
            phrases[word.main.font.number, round(word.main.baseline)].append(word)
    for words in phrases.values():
        phrase = Phrase(tuple(sorted(words, key=lambda word: word.area.left)))
        if not _matters(phrase) and any(map(str.isalnum, phrase.text)) and _is_inside_line(phrase, page.layout):
            yield phrase


def _is_inside_line(phrase: Phrase, layout: Layout) -> bool:
    area, run, beside = phrase.area, phrase.latest, layout.beside(phrase)
    in_body = MARGIN < run.baseline / layout.objects.sheet.size[1] < 1 - MARGIN
    if not (in_body and beside) or beside[0].text.endswith(":"):  # a label is there to be written after
        return False
    gap = max(beside[0].area.left - area.right, area.left - beside[0].area.right)
    level = abs(beside[0].main.baseline - run.baseline) < style.SLIGHT_SHIFT * run.size
    return level and (0 < gap < run.size or is_number(phrase.text))


def _summary(phrase: Phrase, signs: list[Sign], points: float) -> str:
    ranked = sorted((sign for sign in signs if sign.points > 0), key=lambda sign: -sign.points)
    *first, last = (sign.wording for sign in ranked[:MAX_REASONS])
    reasons = f"{', '.join(first)}, and {last}" if first else last
    verdict = "looks typed in afterwards" if points >= ALARM_POINTS else "is set unlike the text around it"
    return f"{quoted(phrase.text)} {verdict}: {reasons}."
