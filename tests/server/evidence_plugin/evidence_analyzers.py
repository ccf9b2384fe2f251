"""Analyzers whose findings have values, second boxes and links. Putting this folder on the path installs them."""

from itertools import pairwise

import numpy as np

from tamperlens import Analyzer, CaseAnalyzer, CaseFinding, CaseResult, Finding, Fingerprint, Link, Result, hookimpl

# The blue level of a picture's first pixel tells `scripted` what to say.
AMOUNT, COPY, UNSEEN = 11, 12, 13
AMOUNT_BOX, COPY_BOX, SOURCE_BOX = (12, 21, 28, 15), (100, 30, 40, 40), (20, 90, 40, 40)


class Scripted(Analyzer):
    """Says what it is told to."""

    name, version = "scripted", "1.0"

    def analyze(self, page):
        cue = page.rgb[0, 0, 2]
        if cue == AMOUNT:
            return Result(
                0.9, [Finding("The total was changed.", AMOUNT_BOX, values={"was": "120.00", "now": "420.00"})]
            )
        if cue == COPY:
            copy = Finding("This is a copy of the other place.", COPY_BOX, other_box=SOURCE_BOX)
            return Result(0.9, [copy, Finding("This was copied.", SOURCE_BOX, other_box=COPY_BOX)])
        return Result(0.1, unchecked=["The form's fields could not be read."] if cue == UNSEEN else [])


class Mirror(Analyzer):
    """Finds a picture that is an earlier one mirrored, with a part changed."""

    name, version, judges_pixels = "mirror", "1.0", False

    def fingerprint(self, page):
        return Fingerprint([(page.width * page.height) << 28])  # Only a code's high bits must match exactly.

    def compare(self, page, fingerprint, candidates):
        for candidate in candidates:
            differs = (page.load().rgb != candidate.load().rgb[:, ::-1]).any(axis=2)
            if 0 < differs.mean() < 0.5:
                ys, xs = np.nonzero(differs)
                box = x, y, width, height = xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1
                link = Link(candidate, "altered", np.array([[-1, 0, page.width - 1], [0, 1, 0], [0, 0, 1]], float))
                there = (page.width - x - width, y, width, height)
                return Result(0.95, [Finding("An earlier file differs here.", box, other_box=there, link=link)])
        return Result(0.0)


class FollowOn(CaseAnalyzer):
    """Holds each statement's closing balance against the next one's opening, in a case that declares a person."""

    name, version = "follow-on", "1.0"

    def analyze_case(self, case):
        findings, agreements = [], []
        statements = [exhibit for exhibit in case.exhibits if case.declared.person and exhibit.facts.first("account")]
        for one, following in pairwise(statements):
            closing, opening = one.facts.first("closing_balance"), following.facts.first("opening_balance")
            places = [one.place(closing), following.place(opening)]
            if closing.amount == opening.amount:
                agreements.append(CaseFinding(f"{closing.value} is carried over.", places))
            else:
                summary = f"<b>{closing.value}</b> became {opening.value}."
                findings.append(CaseFinding(summary, places, "gap", ask="the bank's own statements"))
        return CaseResult(findings, agreements)


@hookimpl
def tamperlens_analyzers():
    return [Scripted(), Mirror(), FollowOn()]
