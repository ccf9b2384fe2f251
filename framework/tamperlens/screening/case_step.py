"""In the sandbox: hands a case to a case analyzer, and turns its answer into rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import Any, TypeVar, cast

from tamperlens.api.case import Case, CaseExhibit, CaseFinding, CaseResult, EarlierExhibit, Place
from tamperlens.api.errors import CannotCheck
from tamperlens.api.extractor import Extractor
from tamperlens.api.facts import Facts
from tamperlens.api.page import Page
from tamperlens.api.result import SUSPICIOUS_FROM
from tamperlens.api.roles import CaseAnalyzer
from tamperlens.config.hashing import digest
from tamperlens.sandbox import doing
from tamperlens.screening import loading
from tamperlens.screening.collector import on_sheet
from tamperlens.screening.decoding import DecodedFile
from tamperlens.screening.outcomes import CaseDone, Failed
from tamperlens.screening.steps import failure
from tamperlens.screening.work_orders import CaseOrder, Match, ScreenedFile, StepContext

T = TypeVar("T")
Matches = Mapping[int, Sequence[Match]]
"""By the id of the case's own exhibit."""

_FILES_KEPT_OPEN = 4


def find_keys(order: CaseOrder, name: str, context: StepContext) -> dict[int, set[int]] | Failed:
    """The hashes of an analyzer's keys, by exhibit."""
    return _run(order, name, context, lambda step: {id: set(step.keys(each)) for id, each in step.exhibits.items()})


def judge(order: CaseOrder, name: str, context: StepContext, matches: Matches) -> CaseDone | Failed:
    return _run(order, name, context, lambda step: step.judge(matches))


def validate(result: object) -> None:
    """Raises unless this is a `CaseResult` that can be stored."""
    if not isinstance(result, CaseResult):
        raise TypeError(f"A case analyzer must return a CaseResult, not {type(result).__name__}.")
    if isinstance(result.unchecked, str):
        raise TypeError("`unchecked` must be a list of sentences.")
    for finding in (*result.findings, *result.agreements):
        if not isinstance(finding, CaseFinding) or not all(isinstance(place, Place) for place in finding.places):
            raise TypeError("Each finding and agreement must be a CaseFinding, and each of its places a Place.")
        if any((place.page, place.part) not in place.exhibit.pictures for place in finding.places):
            raise ValueError("A finding cites a page that its file does not have.")
    if not all(finding.note or SUSPICIOUS_FROM <= finding.score <= 1 for finding in result.findings):
        raise ValueError("The score of a finding that is no note must be from 0.5 to 1.")


def answer(analyzer: CaseAnalyzer, case: Case) -> CaseResult:
    try:
        result = analyzer.analyze_case(case)
    except CannotCheck as gap:
        return CaseResult(unchecked=[str(gap)])
    validate(result)
    return result


def _run(order: CaseOrder, name: str, context: StepContext, work: Callable[[_Step], T]) -> T | Failed:
    doing(order.job, name, len(order.files))
    try:
        with closing(_Step(order, name, context)) as step:
            return work(step)
    except (Exception, SystemExit) as error:
        return failure(error, name)


class _Step:
    def __init__(self, order: CaseOrder, name: str, context: StepContext) -> None:
        self._order, self._context = order, context
        self._analyzer = cast(CaseAnalyzer, loading.analyzer_for(context, name, None))
        self._files: dict[CaseExhibit, ScreenedFile] = {}
        self._decoded: dict[int, DecodedFile] = {}
        self._unread: set[int] = set()
        self.exhibits = {file.exhibit_id: self._exhibit(file) for file in order.files}

    def keys(self, exhibit: CaseExhibit) -> dict[int, str]:
        """A file's keys by their hashes, which differ between scopes and analyzers."""
        named = self._order.scope, self._analyzer.name
        return {int(digest(*named, key)[:15], 16): key for key in map(str, self._analyzer.keys(exhibit))}

    def judge(self, matches: Matches) -> CaseDone:
        others = {match.file.exhibit_id: match.file for found in matches.values() for match in found}
        earlier = {id: self._exhibit(file) for id, file in others.items()}
        for id, found in matches.items():
            keys = self.keys(self.exhibits[id])
            self.exhibits[id].earlier = [
                EarlierExhibit(
                    earlier[m.file.exhibit_id], frozenset(map(keys.__getitem__, m.keys)), m.other_party, m.declared
                )
                for m in found
            ]
        order = self._order
        result = answer(self._analyzer, Case(list(self.exhibits.values()), order.declared, order.party is not None))
        rows = [self._row(finding, False) for finding in result.findings]
        rows += [self._row(agreement, True) for agreement in result.agreements]
        unchecked = list(map(str, result.unchecked))
        if unread := len(self._unread & self.exhibits.keys()):
            unchecked.append(
                f"What {unread:,} of the files say{'s' * (unread == 1)} has not been read, and so was not compared. "
                "Screen the case again, and ask the sender for another copy of any file that fails."
            )
        return CaseDone(self._analyzer.version, rows, unchecked)

    def close(self) -> None:
        for file in self._decoded.values():
            file.close()

    def _exhibit(self, file: ScreenedFile) -> CaseExhibit:
        pictures = [(route["page"], route["part"]) for route in file.routes]
        reading = partial(self._facts, file), partial(self._load, file)
        exhibit = CaseExhibit(file.sha256, pictures, *reading, _extracted=partial(self._extract, file))
        self._files[exhibit] = file
        return exhibit

    def _facts(self, file: ScreenedFile) -> Facts:
        if file.facts is None:
            self._unread.add(file.exhibit_id)
        return file.facts.read() if file.facts else Facts()

    def _load(self, file: ScreenedFile, page: int = 1, part: int = 0) -> Page:
        return self._open(file).routed_page(page, part)

    def _extract(self, file: ScreenedFile, extractor: Extractor[Any], page: int, part: int) -> Any:
        decoded = self._open(file)
        with decoded.declaring(self._analyzer.requires):
            return decoded.extract(extractor, page, part)

    def _open(self, file: ScreenedFile) -> DecodedFile:
        """Keeps the last few files open, so that memory does not grow with the case."""
        decoded = self._decoded.pop(file.exhibit_id, None)
        decoded = decoded or DecodedFile(self._context, file.sha256, file.extracts, file.password)
        decoded.routes = file.routes
        if len(self._decoded) >= _FILES_KEPT_OPEN:
            self._decoded.pop(next(iter(self._decoded))).close()
        self._decoded[file.exhibit_id] = decoded
        return decoded

    def _row(self, finding: CaseFinding, agrees: bool) -> dict[str, Any]:
        return {
            "summary": str(finding.summary),
            "cue": finding.cue and str(finding.cue),
            "agrees": agrees,
            "score": 0.0 if agrees or finding.note else float(finding.score),
            "values": {str(name): str(value) for name, value in finding.values.items()},
            "ask": finding.ask and str(finding.ask),
            "places": [self._place(place) for place in finding.places],
        }

    def _place(self, place: Place) -> dict[str, Any]:
        file, box = self._files[place.exhibit], None
        if place.box is not None:
            where = place.page, place.part
            box = on_sheet(place.box, file.facts.frame(*where) if file.facts else self._load(file, *where))
        return {"exhibit_id": file.exhibit_id, "page": int(place.page), "box": box}
