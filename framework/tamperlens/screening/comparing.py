"""In the sandbox: hands a file's pictures and their candidates to a comparing analyzer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import cast

from tamperlens.api.comparison import Candidate, Link
from tamperlens.api.page import Page, PageSummary
from tamperlens.api.result import Result
from tamperlens.api.roles import ComparingAnalyzer
from tamperlens.sandbox import doing
from tamperlens.screening import steps
from tamperlens.screening.collector import Picture, ResultCollector, answer_of
from tamperlens.screening.decoding import DecodedFile
from tamperlens.screening.outcomes import Done, Failed, IndexedPicture, Outcomes
from tamperlens.screening.steps import JobSteps
from tamperlens.screening.work_orders import Comparison, Neighbour, Order, StepContext

_OTHER_FILES_KEPT = 4


def run_comparisons(
    comparisons: Sequence[Comparison], orders: Mapping[int, Order], context: StepContext
) -> dict[int, Outcomes]:
    """Follows `run_orders` in the same sandbox, and frees the pages that it kept. `orders` are by job."""
    outcomes: dict[int, Outcomes] = {}
    try:
        for comparison in comparisons:
            job, name = comparison.job, comparison.analyzer
            if job not in steps.waiting_to_compare:  # The child retired while the worker looked up a long file's pages.
                steps.waiting_to_compare[job] = JobSteps(orders[job], context)
                steps.waiting_to_compare[job].run()
            doing(job, name)
            try:
                with closing(_Comparer(steps.waiting_to_compare[job], name)) as comparer:
                    outcome: Done | Failed = comparer.run(comparison)
            except (Exception, SystemExit) as error:
                outcome = steps.failure(error, name)
            outcomes.setdefault(job, {})[name] = outcome
    finally:
        steps.release_waiting()
    return outcomes


class _Comparer:
    """Keeps the last few candidates' files open, so that two long files are compared in one pass over each."""

    def __init__(self, job: JobSteps, name: str) -> None:
        self._job, self._name = job, name
        self._files: dict[str, DecodedFile] = {}
        self._neighbours: dict[Candidate, Neighbour] = {}

    def run(self, comparison: Comparison) -> Done:
        job, collector, later_matches = self._job, ResultCollector(), set()
        own = job.gathered[self._name]
        for summary, picture, earlier, later in zip(
            own.summaries, own.fingerprints, comparison.earlier, comparison.later, strict=True
        ):
            if earlier:
                collector.add(summary, *self._compare(summary, picture, earlier), partial(self._linked, summary))
            if later:
                links = [finding.link for finding in self._compare(summary, picture, later)[0].findings]
                later_matches |= {self._neighbours[link.candidate].exhibit_id for link in links if link}
        spec = next(spec for spec in job.order.analyzers if spec.name == self._name)
        job.fill_in(spec, collector)
        done = job.done(self._name, comparison.key, collector)
        done.later_matches = sorted(later_matches)
        return done

    def close(self) -> None:
        for file in self._files.values():
            file.close()

    def _compare(
        self, summary: PageSummary, picture: IndexedPicture, neighbours: Sequence[Neighbour]
    ) -> tuple[Result, str | None]:
        doing(self._job.order.job, self._name)
        while len(self._files) > _OTHER_FILES_KEPT:
            self._files.pop(next(iter(self._files))).close()
        self._neighbours = {self._candidate(other): other for other in neighbours}
        analyzer, model = self._job.analyzer(self._name, summary.family)
        with self._job.file.declaring(analyzer.requires):
            compare = cast(ComparingAnalyzer, analyzer).compare
            return answer_of(partial(compare, summary, picture.fingerprint, list(self._neighbours))), model

    def _candidate(self, other: Neighbour) -> Candidate:
        return Candidate(
            fingerprint=other.picture.fingerprint,
            identical=other.sha256 == self._job.order.sha256,
            same_case=other.same_case,
            same_party=other.same_party,
            load=partial(self._load, other),
        )

    def _linked(self, summary: PageSummary, link: Link) -> tuple[int, Picture]:
        other = self._neighbours[link.candidate]
        same = link.candidate.identical and (other.picture.page, other.picture.part) == (summary.number, summary.part)
        return other.exhibit_id, summary if same else self._load(other)

    def _load(self, other: Neighbour) -> Page:
        # Putting it back makes it the most recently used.
        file = self._files.pop(other.sha256, None) or DecodedFile(
            self._job.context, other.sha256, password=other.password
        )
        self._files[other.sha256] = file
        return file.page(other.picture.page, other.picture.part)
