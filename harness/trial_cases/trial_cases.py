"""Quick plugins for the case step and whole-file extractors. This folder on the path installs them."""

import os
import time
from pathlib import Path

from tamperlens import (
    CannotCheck,
    CaseAnalyzer,
    CaseFinding,
    CaseResult,
    ExhibitExtractor,
    Extractor,
    Finding,
    PageAnalyzer,
    Place,
    Result,
    hookimpl,
)

LEVEL = Extractor("level", "1", lambda page: round(float(page.gray.mean()) / 10), stored_as=int)
LEVELS = ExhibitExtractor(
    "levels", "1", lambda _, pages: [page.extract(LEVEL) for page in pages], stored_as=list[int], requires=(LEVEL,)
)
BOX = (4, 6, 10, 12)


class Levels(CaseAnalyzer):
    """Wants one grey level throughout a party's case, and a level from 20 up in no other party's."""

    name, version, requires = "levels", "1.0", (LEVEL,)

    def keys(self, exhibit):
        return [str(level)] if (level := exhibit.extract(LEVEL)) >= 20 else []

    def analyze_case(self, case):
        home = Path(os.environ["TRIAL_HOME"])
        with (home / "judged").open("a") as diary:
            diary.write(f"{len(case.exhibits)}\n")
        if not (home / "go").exists():
            self._misbehave(case.declared.person, home)
        first, *rest = case.exhibits
        pairs = [(other, [Place(first, 1, BOX), Place(other)]) for other in rest if case.names_party]
        same = [(other.extract(LEVEL) == first.extract(LEVEL), places) for other, places in pairs]
        findings = [
            CaseFinding("The levels differ.", places, "level", score=0.8) for equal, places in same if not equal
        ]
        findings += [
            CaseFinding(f"Level {min(other.keys)} was sent before.", [Place(own), Place(other.exhibit)], "again")
            for own in case.exhibits
            for other in own.earlier
            if other.other_party
        ]
        if case.declared.total is not None and case.declared.total != len(case.exhibits):
            findings.append(CaseFinding("Another number of files was declared.", cue="total", ask="the other files"))
        return CaseResult(findings, [CaseFinding("The levels agree.", places) for equal, places in same if equal])

    @staticmethod
    def _misbehave(person, home):
        if person == "crash":
            os._exit(7)
        if person == "give up":
            raise CannotCheck("The levels were not compared.", "plainer files")
        while person == "wait" and not (home / "go").exists():
            time.sleep(0.02)


class Odd(PageAnalyzer):
    """Flags a page that is brighter than the file's last."""

    name, version, requires, clears_pages = "odd", "1.0", (LEVEL, LEVELS), False

    def analyze(self, page):
        odd = page.extract(LEVEL) > page.extract(LEVELS)[-1]
        return Result(float(odd), [Finding("This page is brighter than the last.")] * odd)


@hookimpl
def tamperlens_analyzers():
    return [Levels(), Odd()]
