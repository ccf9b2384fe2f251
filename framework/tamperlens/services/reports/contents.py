"""Gathers what a report says."""

from __future__ import annotations

import inspect
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import metadata

from tamperlens.api.errors import Missing, TamperlensError, WrongCall
from tamperlens.api.records import PageRecord
from tamperlens.config.registry import installed
from tamperlens.formats.mail import Envelope
from tamperlens.screening.judging.policy import Calibration
from tamperlens.services import policy
from tamperlens.services.previews import cutouts, drawing, evidence, places
from tamperlens.services.previews.evidence import Counterpart, Evidence
from tamperlens.services.previews.renderer import PreviewRenderer
from tamperlens.services.previews.tags import Capture
from tamperlens.services.reports import case_section
from tamperlens.store.accounts import audit_log
from tamperlens.store.cases import case_list, worklist
from tamperlens.store.cases.worklist import Listed
from tamperlens.store.policy import versions as policy_versions

# As many as one upload may hold. Past that, nobody reads a report, and the CSV export serves better.
MOST_FILES = 1000
# About 200 kB each, and twice that when marked.
MOST_PAGES_SHOWN = 100
MOST_CROPS_PER_PAGE, MOST_COUNTERPARTS_PER_PAGE = 24, 3
# 200 dpi across the text of an A4 page.
PICTURE_SIDE = 1400


@dataclass(frozen=True)
class ShownPage:
    """A page as it came and, if anything is marked, marked; or else the `error` that kept it from being drawn."""

    page: PageRecord
    pictures: list[bytes]
    error: str | None = None


@dataclass
class Section:
    """One exhibit. `crops` holds the JPEG of each crop that is shown, and `pairs` each related page beside its own."""

    listed: Listed
    evidence: Evidence
    capture: Capture
    envelope: Envelope | None = None
    pages: list[ShownPage] = field(default_factory=list)
    crops: dict[cutouts.Cutout, bytes] = field(default_factory=dict)
    pairs: list[tuple[Counterpart, bytes, bytes]] = field(default_factory=list)


@dataclass(frozen=True)
class Method:
    """An analyzer that was used. The descriptions are those of the version `installed` here, if there is one."""

    name: str
    versions: list[str]
    installed: str | None = None
    summary: str = ""
    error_rates: str = ""
    limits: str = ""


@dataclass(frozen=True)
class Report:
    case: case_list.Case
    tally: dict[str, int]
    whole: case_section.CaseSection
    sections: list[Section]
    timeline: list[tuple[Listed, Capture]]
    methods: list[Method]
    last_entry: audit_log.Entry
    made_by: str
    made_at: float
    version: str
    rules_version: int | None
    calibration: Calibration | None
    lapsed: list[str]

    @property
    def numbers(self) -> dict[str, int]:
        """Each exhibit's number in the report, by its id."""
        return {section.listed.record.id: number for number, section in enumerate(self.sections, 1)}

    @property
    def attachments(self) -> dict[str, list[int]]:
        """The numbers of each e-mail's or portfolio's attachments, by its id."""
        found: dict[str, list[int]] = {}
        for number, section in enumerate(self.sections, 1):
            if container := section.listed.record.container:
                found.setdefault(container, []).append(number)
        return found


def method(name: str, versions: list[str]) -> Method:
    if (analyzer := installed().analyzers.get(name)) is None:
        return Method(name, versions)
    summary = inspect.cleandoc(type(analyzer).__doc__ or "").partition("\n")[0]
    return Method(name, versions, analyzer.version, summary, analyzer.error_rates, analyzer.limits)


def timeline(renderer: PreviewRenderer, exhibits: Sequence[Listed]) -> list[tuple[Listed, Capture]]:
    """The exhibits that say when, with what or where they were taken: the earliest first, and the undated last."""
    opened = [listed for listed in exhibits if listed.record.pages]
    captures = renderer.captures([str(listed.record.sha256) for listed in opened])
    found = [(listed, capture) for listed in opened if (capture := captures[str(listed.record.sha256)]) != Capture()]
    return sorted(found, key=lambda pair: (pair[1].taken is None, str(pair[1].taken)))


def gather(renderer: PreviewRenderer, case_id: int, actor: str, reader: str | None) -> Report:
    with renderer.store.read() as connection:
        # The case is read before its files, so that a verdict is never printed over unfinished ones.
        if (case := case_list.get(connection, case_id)) is None:
            raise Missing("There is no such case.")
        tally = case_list.tallies(connection, [case_id])[case_id]
        if (files := sum(tally.values())) > MOST_FILES:
            raise WrongCall(
                f"A report holds up to {MOST_FILES:,} files, and this case has {files:,}. "
                "Export it with `tamperlens results`, or submit the files that matter as a case of their own."
            )
        exhibits = worklist.of_case(connection, case_id, reader)
        [last_entry] = audit_log.entries(connection, None, None, 1)
        rules = next(iter(policy_versions.history(connection, "rules")), None)
    exhibits.sort(key=lambda listed: 1 if listed.record.score is None else -listed.record.score)
    taken: list[tuple[Listed, Capture]] = []
    with suppress(TamperlensError):  # A file that crashes its sandbox must not cost the whole report.
        taken = timeline(renderer, exhibits)
    captures = {listed.record.id: capture for listed, capture in taken}
    sections = [
        Section(listed, Evidence.of(renderer.store, listed, PICTURE_SIDE), captures.get(listed.record.id, Capture()))
        for listed in exhibits
    ]
    for section in sections:
        with suppress(TamperlensError):
            section.envelope = renderer.envelope(section.listed.record)
    wanted = [(turn, section, page) for section in sections for turn, page in _worth_showing(section)]
    for _, section, page in sorted(wanted, key=lambda item: item[0])[:MOST_PAGES_SHOWN]:
        _draw(renderer, section, page)
    version = metadata.version("tamperlens")
    whole = case_section.gather(renderer, case, reader)
    methods = _methods(exhibits) + [method(name, [used]) for name, used in whole.versions.items()]
    in_force = policy.in_force(renderer.store)
    steering = (
        rules.version if rules and in_force.rules else None,
        in_force.calibration,
        policy.lapsed_analyzers(in_force),
    )
    return Report(case, tally, whole, sections, taken, methods, last_entry, actor, time.time(), version, *steering)


def _methods(exhibits: Sequence[Listed]) -> list[Method]:
    versions: dict[str, set[str]] = defaultdict(set)
    for listed in exhibits:
        for result in places.shown_results(listed.record):
            if result.version:
                versions[result.analyzer].add(result.version)
    return [method(name, sorted(used)) for name, used in versions.items()]


def _worth_showing(section: Section) -> list[tuple[tuple[bool, int], PageRecord]]:
    """The pages to show, each with its turn. Files take turns, so that no long one crowds out others."""
    record = section.listed.record
    chosen = set(section.evidence.pages_to_see(record))
    pages = [page for page in record.pages if page.page in chosen]
    return [((record.verdict != "suspicious", turn), page) for turn, page in enumerate(pages)]


def _draw(renderer: PreviewRenderer, section: Section, page: PageRecord) -> None:
    """Adds a page's pictures to its section."""
    record, owner, found = section.listed.record, section.listed.owner, section.evidence
    marking = evidence.marking(renderer.store, record, page, PICTURE_SIDE)
    try:
        pictures = renderer.run(drawing.plain_and_marked, renderer.unlocked(str(record.sha256)), page.page, marking)
    except TamperlensError as error:
        section.pages.append(ShownPage(page, [], str(error)))
        return
    section.pages.append(ShownPage(page, pictures))
    crops = [crop.cutout for place in found.places if place.page == page.page for crop in found.crops[place.number]]
    crops = crops[:MOST_CROPS_PER_PAGE]
    # A related file that cannot be drawn is still named in its finding.
    for crop in crops:
        with suppress(TamperlensError):
            section.crops[crop] = renderer.cutout(owner, crop, crops)
    for other in [other for other in found.counterparts if other.page == page][:MOST_COUNTERPARTS_PER_PAGE]:
        with suppress(TamperlensError):
            section.pairs.append((other, pictures[0], renderer.cutout(owner, other.cutout)))
