"""Gathers what a report says."""

from __future__ import annotations

import inspect
import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any

from sqlalchemy import Row, select

from tamperlens.api.errors import TamperlensError, WrongCall
from tamperlens.api.records import ExhibitRecord, FindingRecord, PageRecord, ResultRecord
from tamperlens.api.result import Box
from tamperlens.config.registry import installed
from tamperlens.services.previews import drawing
from tamperlens.services.previews.renderer import PreviewRenderer
from tamperlens.store import arrays, audit_log, worklist
from tamperlens.store.schema import cases
from tamperlens.store.worklist import Listed

# As many as one upload may hold. Past that, nobody reads a report, and the CSV export serves better.
MOST_FILES = 1000
# About 200 kB each, and twice that when marked.
MOST_PAGES_SHOWN = 100
# 200 dpi across the text of an A4 page.
PICTURE_SIDE = 1400


@dataclass(frozen=True)
class Numbered:
    """A finding, numbered as on the pictures. It is `evidence` if it is among those that made the file suspicious."""

    number: int
    result: ResultRecord
    finding: FindingRecord
    evidence: bool


@dataclass(frozen=True)
class Figure:
    """A page as it came and, if anything is marked, marked; or else the `error` that kept it from being drawn."""

    page: PageRecord
    pictures: list[bytes]
    error: str | None = None


@dataclass
class Section:
    """One exhibit."""

    listed: Listed
    findings: list[Numbered]
    figures: list[Figure] = field(default_factory=list)


@dataclass(frozen=True)
class Method:
    """An analyzer that was used. Its own words are those of the version `installed` here, if any is."""

    name: str
    versions: list[str]
    installed: str | None = None
    summary: str = ""
    error_rates: str = ""
    limits: str = ""


@dataclass(frozen=True)
class Report:
    case: Row[Any]
    tally: dict[str, int]
    sections: list[Section]
    methods: list[Method]
    last_entry: audit_log.Entry
    made_by: str
    made_at: float
    version: str


def numbered(record: ExhibitRecord) -> list[Numbered]:
    """All of an exhibit's findings, the evidence first. The review page numbers them in the same way."""
    evidence = set(map(id, record.evidence))
    found = [(result, finding, id(finding) in evidence) for result in record.results for finding in result.findings]
    found.sort(key=lambda item: (not item[2], item[1].note))
    return [Numbered(number, *item) for number, item in enumerate(found, 1)]


def boxed(findings: Iterable[Numbered], page: int) -> dict[Box, list[Numbered]]:
    """A page's findings by their box. Several cues often mark one word, and their numbers must not hide each other."""
    found: dict[Box, list[Numbered]] = {}
    for item in findings:
        if item.finding.box and item.finding.page == page:
            found.setdefault(item.finding.box, []).append(item)
    return found


def method(name: str, versions: list[str]) -> Method:
    if (analyzer := installed().analyzers.get(name)) is None:
        return Method(name, versions)
    summary = inspect.cleandoc(type(analyzer).__doc__ or "").partition("\n")[0]
    return Method(name, versions, analyzer.version, summary, analyzer.error_rates, analyzer.limits)


def gather(renderer: PreviewRenderer, case_id: int, actor: str) -> Report:
    with renderer.store.read() as connection:
        # The case is read before its files, so that a verdict is never printed over unfinished ones.
        case = connection.execute(select(cases).where(cases.c.id == case_id)).one()
        tally = worklist.tally(connection, case_id)
        if (files := sum(tally.values())) > MOST_FILES:
            raise WrongCall(
                f"A report holds up to {MOST_FILES:,} files, and this case has {files:,}. "
                "Export it with `tamperlens results`, or submit the files that matter as a case of their own."
            )
        exhibits = worklist.of_case(connection, case_id)
        [last_entry] = audit_log.entries(connection, None, None, 1)
    exhibits.sort(key=lambda listed: 1 if listed.record.score is None else -listed.record.score)
    sections = [Section(listed, numbered(listed.record)) for listed in exhibits]
    wanted = [(rank, section, page) for section in sections for rank, page in _worth_showing(section)]
    for _, section, page in sorted(wanted, key=lambda item: item[0])[:MOST_PAGES_SHOWN]:
        section.figures.append(_figure(renderer, section, page))
    versions: dict[str, set[str]] = defaultdict(set)
    for result in (result for listed in exhibits for result in listed.record.results if result.version):
        versions[result.analyzer].add(str(result.version))
    methods = [method(name, sorted(used)) for name, used in versions.items()]
    return Report(case, tally, sections, methods, last_entry, actor, time.time(), metadata.version("tamperlens"))


def _worth_showing(section: Section) -> list[tuple[tuple[bool, int], PageRecord]]:
    """The pages with evidence, or else the first, each with its turn: no long file crowds out the others."""
    pages = section.listed.record.pages
    marked = {item.finding.page for item in section.findings if item.evidence}
    chosen = [page for page in pages if page.page in marked] or pages[:1]
    return [((section.listed.record.verdict != "suspicious", turn), page) for turn, page in enumerate(chosen)]


def _figure(renderer: PreviewRenderer, section: Section, page: PageRecord) -> Figure:
    record = section.listed.record
    with renderer.store.read() as connection:
        levels = arrays.page_map(connection, record, page, longest=PICTURE_SIDE)
    if record.verdict != "suspicious":  # A red patch would say more than the verdict does.
        levels[:] = 0
    here = boxed((item for item in section.findings if item.evidence), page.page)
    boxes = {box: ", ".join(str(item.number) for item in items) for box, items in here.items()}
    try:
        original = renderer.original(str(record.sha256))
        return Figure(page, renderer.run(drawing.plain_and_marked, original, page.page, levels, boxes, page.width))
    except TamperlensError as error:
        return Figure(page, [], str(error))
