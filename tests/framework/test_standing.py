"""A finished screening and its decision stand until a full new one has finished."""

import pytest

import tamperlens
from harness.pictures import counts, drain, json_lines, outcomes, picture, pictures, run, submit, tune
from tamperlens.queue import control
from tamperlens.store.models import model_versions
from tamperlens.store.results import reading
from tamperlens.store.reviews import decisions


@pytest.fixture
def decided(store, tmp_path):
    """The path of a suspicious file, which a reviewer has confirmed."""
    path = picture(tmp_path / "a.png", red=True)
    (record,) = tamperlens.scan(path, case="case")
    decisions.decide(store, record.id, "rita", "confirmed", "Seen.")
    return path


def standing(store):
    """The case's state and verdict, and its file's verdict and decisions."""
    with store.read() as connection:
        case = reading.case_record(connection, reading.one_case(connection, "case").id)
        made = decisions.by_exhibit(connection)[case.exhibits[0].id]
    return case.state, case.verdict, case.exhibits[0].verdict, [r.decision for r in made if r.standing]


AS_DECIDED = ("done", "suspicious", "suspicious", ["confirmed"])


def with_red(store, **settings):
    tune(store, analyzers={**store.settings.analyzers, "red": settings})


def test_repeating_a_scan_keeps_the_decision(store, decided):
    (again,) = tamperlens.scan(decided, case="case")
    assert standing(store) == AS_DECIDED and outcomes(store)[0].job == again.job


def test_a_new_result_with_the_same_evidence_keeps_the_decision_and_another_does_not(store, decided):
    for level, expected in ((201, AS_DECIDED), (255, ("done", "no_traces", "no_traces", []))):
        with_red(store, level=level)
        control.rescreen(store, "tester")
        drain(store)
        assert standing(store) == expected and outcomes(store)[0].results[1].settings["level"] == level


def test_cancelling_a_new_screening_leaves_the_old_one_and_retry_resumes_it(store, decided):
    control.rescreen(store, "tester")
    assert (standing(store)[2:], counts(store)) == (AS_DECIDED[2:], {"queued": 1})
    assert control.rescreen(store, "tester") == 0
    control.cancel(store, "tester")
    assert standing(store) == ("cancelled", *AS_DECIDED[1:])

    assert control.retry(store, "tester") == 1
    drain(store)
    assert (standing(store), control.retry(store, "tester")) == (AS_DECIDED, 0)


def test_one_analyzer_alone_does_not_replace_the_full_verdict(store, decided):
    (partial,) = tamperlens.scan(decided, case="case", analyzer="moody")
    assert partial.verdict == "inconclusive"
    assert standing(store) == AS_DECIDED and len(outcomes(store, history=True)) == 2


def test_a_new_screening_that_fails_does_not_replace_the_verdict(store, decided):
    with_red(store, diary="/no/such/folder/diary")
    control.rescreen(store, "tester")
    drain(store)
    assert (standing(store), counts(store)) == (AS_DECIDED, {"failed": 1})
    assert control.retry(store, "tester") == 1


def test_retry_leaves_unreadable_files_alone(store, tmp_path):
    (tmp_path / "broken.jpg").write_bytes(b"\xff\xd8\xff")
    submit(store, tmp_path / "broken.jpg")
    drain(store)
    assert (control.retry(store, "tester"), control.rescreen(store, "tester")) == (0, 1)


def test_a_page_whose_claimed_family_was_deactivated_is_not_cleared(sqlite_store, tmp_path):
    model = json_lines(run("enrol", "grey", pictures(tmp_path / "known", 3), "--json").stdout)[0]["models"][0]
    submit(sqlite_store, picture(tmp_path / "a.png", 9), family="grey")
    model_versions.switch(sqlite_store, model["hash"], "tester", on=False)
    drain(sqlite_store)
    (record,) = outcomes(sqlite_store)
    assert (record.verdict, record.family) == ("inconclusive", None)
    (reason,) = record.unchecked
    assert reason.startswith("The page was not compared with the family grey, which is no longer active.")
