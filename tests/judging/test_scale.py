import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tamperlens.api.rarity import rarity_sentence
from tamperlens.screening.judging.cases import judge_case
from tamperlens.screening.judging.evidence import Screening, StepOutcome
from tamperlens.screening.judging.policy import Calibration, Policy
from tamperlens.screening.judging.scale import ALARM_RARITY, Scale, log_odds
from tamperlens.screening.judging.verdicts import Outcome, judge

# Among honest files, `even` is spread evenly from 0 to 1, and one in five shows `common` at 0.6.
EVEN = [(log_odds(1 - 1 / rarity), math.log(rarity)) for rarity in np.geomspace(1.001, 1e6, 80)]
CUES = {"one": {"even": EVEN, "common": [(log_odds(0.6), math.log(5))]}, "two": {"even": EVEN, "odd": EVEN}}
POLICY = Policy(scale=Scale({"photo": CUES}, {}))
HERE, THERE = [10, 10, 40, 20], [200, 10, 40, 20]


def step(name, cue, strengths, box=None, **more):
    pages = [{"page": n, "part": 0, "score": s, "strengths": {cue: s}, **more} for n, s in enumerate(strengths, 1)]
    findings = [{"page": n, "cue": cue, "box": box, "note": s < 0.5} for n, s in enumerate(strengths, 1) if box]
    return StepOutcome(name, True, pages, findings, "1")


def judged(*steps, policy=POLICY):
    routes = [{"page": page["page"], "part": 0, "kind": "photo", "family": None} for page in steps[0].pages]
    return judge(Screening(routes, steps), policy)


def test_a_strength_becomes_its_rarity_among_honest_files():
    assert judged(step("one", "even", [1 - 1 / 400])).rarity == pytest.approx(400, rel=0.01)
    common = judged(step("one", "common", [0.6], HERE))
    assert (common.verdict, common.rarity, common.alarms) == ("no_traces", pytest.approx(5, abs=1), [])


def test_a_cue_that_no_honest_file_showed_alarms_where_its_analyzer_says():
    assert [judged(step("one", "new", [strength])).verdict for strength in (0.49, 0.5)] == ["no_traces", "suspicious"]


@given(st.floats(0, 1))
def test_the_score_of_an_analyzer_that_was_not_measured_is_taken_as_it_is(score):
    assert judged(step("plugin", "any", [score, 0.0, 0.0])).score == score


def test_cues_add_up_only_where_they_doubt_the_same_place():
    together, apart = (
        judged(step("one", "even", [0.98], HERE), step("two", "odd", [0.98], box)) for box in (HERE, THERE)
    )
    assert (together.verdict, apart.verdict) == ("suspicious", "no_traces")
    assert together.rarity > ALARM_RARITY > apart.rarity


def test_one_cue_counts_once_though_two_analyzers_have_it():
    assert judged(step("one", "even", [0.98], HERE), step("two", "even", [0.98], HERE)).verdict == "no_traces"


def test_a_sign_of_unknown_place_adds_only_to_a_finding_about_the_whole_picture():
    weak, other = step("one", "even", [0.98]), step("two", "odd", [0.98])
    whole = other._replace(findings=[{"page": 1, "cue": "odd", "box": None, "note": True}])
    assert [judged(weak, each).verdict for each in (other, whole)] == ["no_traces", "suspicious"]


def test_a_remark_on_how_a_check_went_adds_nothing():
    policy = Policy(scale=Scale({"photo": {**CUES, "three": {"sums": [(log_odds(0.1), math.log(50))]}}}, {}))
    remark = step("three", "sums", [0.1])._replace(findings=[{"page": 1, "cue": "sums", "box": None, "note": True}])
    assert judged(step("one", "even", [0.98]), remark, policy=policy).rarity == pytest.approx(50, abs=1)


def test_a_proof_outweighs_the_length_of_its_file_and_any_calibration():
    strict = Policy(calibration=Calibration(1e-6, {"photo": 1 - 1e-9}, {}), scale=POLICY.scale)
    proven = judged(step("one", "common", [0.6] + [0.0] * 999, proofs=["common"]), policy=strict)
    assert proven.verdict == "suspicious"
    files = [Outcome("", proven.verdict, proven.score, proven.rarity), *[Outcome("", "no_traces", 0.0, 1)] * 99_999]
    assert judge_case(files, [], []).verdict == "suspicious"


@pytest.mark.parametrize("size", [1, 10, 50])
def test_long_honest_files_and_large_honest_cases_are_flagged_no_more_often(size):
    draws = np.random.default_rng(size).random((40_000 // max(size, 10), size)).tolist()
    files = [judged(step("one", "even", strengths)).verdict for strengths in draws]
    singles = ([judged(step("one", "even", [strength])) for strength in strengths] for strengths in draws)
    cases = [judge_case([Outcome("", j.verdict, j.score, j.rarity) for j in each], [], []).verdict for each in singles]
    assert max(files.count("suspicious"), cases.count("suspicious")) < 2.5 * len(draws) / ALARM_RARITY


def test_an_alarm_that_length_or_size_explains_is_still_not_cleared():
    long_file = judged(step("one", "even", [0.997] + [0.0] * 19))
    assert long_file.verdict == "inconclusive" and "Page 1 " in long_file.unchecked[0]
    assert judged(step("one", "even", [0.997] * 20)).verdict == "suspicious"
    case = judge_case([Outcome("", "suspicious", 0.6, 300), *[Outcome("", "no_traces", 0.0, 1)] * 19], [], [])
    assert case.verdict == "inconclusive" and "1 of the 20 files is suspicious" in case.unchecked[0]


def test_a_calibration_lapses_with_a_new_version_of_an_analyzer():
    def verdict(version):
        calibration = Calibration(0.001, {"photo": 0.9}, {"one": version})
        return judged(step("one", "new", [0.55]), policy=Policy(calibration=calibration, scale=POLICY.scale)).verdict

    assert (verdict("1"), verdict("0.9")) == ("no_traces", "suspicious")


def test_a_rarity_is_said_plainly():
    assert rarity_sentence(412) == "About 1 honest file in 400 shows as much."
    assert "Fewer than 1" in rarity_sentence(10**6) and rarity_sentence(None) is None
