"""In the sandbox: hands a file's pictures and their candidates to a comparing analyzer."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from tamperlens.api.comparison import Candidate, Link
from tamperlens.api.page import Page, PageSummary
from tamperlens.api.result import Result
from tamperlens.queue import steps
from tamperlens.queue.collector import ResultCollector
from tamperlens.queue.decoding import DecodedFile
from tamperlens.queue.orders import Comparison, Neighbour
from tamperlens.queue.steps import JobSteps
from tamperlens.sandbox import doing
from tamperlens.store.outcomes import Done, Failed, IndexedPicture, Outcomes


def run_comparisons(comparisons: Sequence[Comparison]) -> dict[int, Outcomes]:
    """Follows `run_orders` in the same sandbox, and frees the pages that it kept."""
    outcomes: dict[int, Outcomes] = {}
    try:
        for comparison in comparisons:
            job, name = comparison.job, comparison.analyzer
            doing(job, name)
            try:
                outcome: Done | Failed = _compare(steps.waiting_to_compare[job], comparison)
            except (Exception, SystemExit) as error:
                outcome = steps.failure(error, name)
            outcomes.setdefault(job, {})[name] = outcome
    finally:
        steps.release_waiting()
    return outcomes


def _compare(job: JobSteps, comparison: Comparison) -> Done:
    name = comparison.analyzer
    spec = next(spec for spec in job.order.analyzers if spec.name == name)
    collector, later_matches, own = ResultCollector(), set(), job.gathered[name]
    pictures = zip(own.summaries, own.fingerprints, comparison.earlier, comparison.later, strict=True)
    for summary, picture, earlier, later in pictures:
        if earlier:
            with _Candidates(job, earlier) as candidates:
                result, model = candidates.compare(name, summary, picture)
                collector.add(summary, result, model, candidates.linked)
        if later:
            with _Candidates(job, later) as candidates:
                links = [finding.link for finding in candidates.compare(name, summary, picture)[0].findings]
                later_matches |= {candidates.neighbours[link.candidate].exhibit_id for link in links if link}
    collector.clear(route for route in job.routes if spec.suits(route))
    done = job.done(name, comparison.key, collector)
    done.later_matches = sorted(later_matches)
    return done


class _Candidates(ExitStack):
    """One picture's neighbours as the analyzer sees them. Each is decoded at most once."""

    def __init__(self, job: JobSteps, neighbours: Sequence[Neighbour]) -> None:
        super().__init__()
        self._job, self._files = job, dict[str, DecodedFile]()
        self.neighbours = {
            Candidate(
                fingerprint=other.picture.fingerprint,
                identical=other.sha256 == job.order.sha256,
                same_case=other.same_case,
                same_party=other.same_party,
                load=partial(self._load, other),
            ): other
            for other in neighbours
        }

    def compare(self, name: str, summary: PageSummary, picture: IndexedPicture) -> tuple[Result, str | None]:
        doing(self._job.order.job, name)
        analyzer, model = self._job.analyzer(name, summary.family)
        with self._job.file.declaring(analyzer.requires):
            return analyzer.compare(summary, picture.fingerprint, list(self.neighbours)), model

    def linked(self, link: Link) -> tuple[int, Page]:
        """The id of the exhibit that a link leads to, and its picture."""
        other = self.neighbours[link.candidate]
        return other.exhibit_id, self._load(other)

    def _load(self, other: Neighbour) -> Page:
        if other.sha256 not in self._files:
            self._files[other.sha256] = self.enter_context(DecodedFile(self._job.context, other.sha256))
        return self._files[other.sha256].page(other.picture.page, other.picture.part)
