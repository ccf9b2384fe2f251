import numpy as np
import pytest

from tamperlens.screening.judging.evidence import Screening, StepOutcome
from tamperlens.screening.judging.policy import Policy
from tamperlens.screening.judging.verdicts import judge
from training.scale.fitting import fit


def screening(**strengths):
    page = {"page": 1, "part": 0, "score": max(strengths.values()), "strengths": strengths}
    route = {"page": 1, "part": 0, "kind": "photo", "family": None}
    return Screening([route], [StepOutcome("one", True, [page])])


def honest(count, seed):
    """`noisy` passes its analyzer's threshold on one file in twenty, and `quiet` on none."""
    random = np.random.default_rng(seed)
    return [screening(noisy=random.beta(1, 4.3), quiet=0.3 * random.random()) for _ in range(count)]


@pytest.fixture(scope="module")
def policy():
    return Policy(scale=fit(honest(2000, 1))[0])


def test_unseen_honest_files_are_as_rare_as_the_scale_says(policy):
    judged = [judge(each, policy) for each in honest(4000, 2)]
    assert np.mean([each.rarity >= 10 for each in judged]) == pytest.approx(0.1, abs=0.025)
    assert np.mean([each.verdict == "suspicious" for each in judged]) < 0.01


def test_a_noisy_cue_must_be_stronger_to_alarm_and_a_quiet_one_need_not_be(policy):
    verdicts = [judge(screening(**{cue: 0.58}), policy).verdict for cue in ("noisy", "quiet")]
    assert verdicts == ["no_traces", "suspicious"]
    assert judge(screening(quiet=0.45), policy).verdict == "no_traces"
