"""Properties of the rules that turn steps' outcomes into a verdict, and of boxes and maps carried onto a page."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tamperlens import Page, Placement
from tamperlens.config.plans import AnalyzerSpec, Plan, Request
from tamperlens.screening import heatmaps
from tamperlens.screening.collector import on_sheet
from tamperlens.screening.judging.cases import judge_case
from tamperlens.screening.judging.evidence import Screening, StepOutcome
from tamperlens.screening.judging.policy import Policy
from tamperlens.screening.judging.verdicts import Outcome, judge
from tamperlens.screening.outcomes import Done, Failed
from tamperlens.store.jobs.job_state import Job

PAGES = 2
scores = st.lists(st.none() | st.floats(0, 1), min_size=PAGES, max_size=PAGES)
analyzers = st.lists(st.tuples(st.booleans(), st.booleans(), st.none() | scores), max_size=4)


@given(analyzers, st.integers(1, 4))
def test_a_job_always_ends_and_is_cleared_only_if_every_page_was_judged_and_nothing_failed(drawn, attempts):
    offers = [AnalyzerSpec(str(n), [], deciding, pixels) for n, (deciding, pixels, _) in enumerate(drawn)]
    job = Job(1, 1, "local", "hash", Plan(Request(), offers, [], True), "lease", "routing", isolated=True)
    routes = [{"page": n + 1, "part": 0, "kind": "photo", "family": None} for n in range(PAGES)]
    job.advance({"routing": Done("routes", routes)}, attempts)
    for _ in range(attempts * len(drawn)):
        if job.next_step is not None:
            said = drawn[int(job.next_step)][2]
            pages = [{"page": n + 1, "part": 0, "score": score} for n, score in enumerate(said or ())]
            job.advance({job.next_step: Done(job.next_step, pages) if said else Failed("No.")}, attempts)

    outcomes = [StepOutcome(name, step.spec.clears_pages, job.known.get(name)) for name, step in job.steps.items()]
    judged = judge(Screening(routes, [step for step in outcomes if job.steps[step.name].spec.deciding]), Policy())
    deciding = [(pixels, said) for decides, pixels, said in drawn if decides]
    given_scores = [score for _, said in deciding for score in said or () if score is not None]
    assert job.next_step is None
    assert judged.score == max(given_scores, default=None)
    assert (judged.verdict == "suspicious") == any(score >= 0.5 for score in given_scores)
    if judged.verdict == "no_traces":
        assert all(said for _, said in deciding)
        assert all(any(pixels and said[n] is not None for pixels, said in deciding) for n in range(PAGES))


def test_a_case_is_cleared_only_when_every_file_is():
    def case_verdict(verdicts):
        scores = {"no_traces": 0.0, "suspicious": 0.6}
        return judge_case([Outcome("", verdict, scores.get(verdict), None) for verdict in verdicts], [], []).verdict

    assert case_verdict(["no_traces", "no_traces"]) == "no_traces"
    assert case_verdict(["no_traces", None]) == case_verdict(["inconclusive"]) == case_verdict([]) == "inconclusive"
    assert case_verdict([None, "suspicious", "no_traces"]) == "suspicious"


@given(st.integers(0, 30), st.integers(0, 20), st.integers(1, 10), st.integers(1, 10), st.integers(1, 3))
def test_a_box_and_its_map_land_on_the_same_place_of_the_sheet(x, y, width, height, scale):
    place = Placement((200, 150), (17, 9, 40 * scale, 30 * scale))
    marked = np.zeros((30, 40))
    marked[y : y + height, x : x + width] = 1

    box = on_sheet((x, y, width, height), Page(np.zeros((30, 40, 3), np.uint8), placement=place))
    ys, xs = np.nonzero(heatmaps.compose([(heatmaps.pack(marked, 100), place.box)], place.size) >= heatmaps.MARKED)

    assert box == [xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1]


def test_one_half_is_the_lowest_value_that_marks_a_pixel():
    packed = heatmaps.pack(np.array([[0.499, 0.5]]), 10)
    assert heatmaps.compose([(packed, (0, 0, 2, 1))], (2, 1)).tolist() == [[127, 128]]
