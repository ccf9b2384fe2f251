"""The comparing step: candidates, links between exhibits, and what never crosses."""

import threading

import pytest

import tamperlens
from harness.pictures import RED_BOX, counts, drain, outcomes, picture, run, submit
from harness.servers import until
from tamperlens.config.plans import Plan, Request
from tamperlens.queue import batch, control
from tamperlens.queue.candidates import plan_comparisons
from tamperlens.queue.worker import Worker
from tamperlens.sandbox import Sandbox
from tamperlens.store.cases import intake
from tamperlens.store.files.pending_writes import PendingWrite
from tamperlens.store.results import reading

pytestmark = pytest.mark.usefixtures("trial_steps")

SLOW = 206


def scan(path, **options):
    (record,) = tamperlens.scan(path, jobs=1, **options)
    return record


def by_case(store):
    return {record.case: record for record in outcomes(store)}


def test_both_exhibits_list_each_other_and_only_the_later_is_accused(store, tmp_path):
    path = picture(tmp_path / "a.png")
    first = scan(path, case="one", party="ann")
    same_party, other_party = scan(path, case="two", party="ann"), scan(path, case="three", party="bo")

    assert (first.verdict, same_party.verdict, other_party.verdict) == ("no_traces", "no_traces", "suspicious")
    assert same_party.to_json()["related"] == [
        {"id": first.id, "case": "one", "file": str(path), "relation": "identical"}
    ]
    assert [related.case for related in by_case(store)["one"].related] == ["two", "three"]
    control.rescreen(store, "tester")
    drain(store)
    assert [by_case(store)[case].verdict for case in ("one", "two", "three")] == [
        "no_traces",
        "no_traces",
        "suspicious",
    ]


def test_a_difference_is_marked_on_both(sqlite_store, tmp_path):
    scan(picture(tmp_path / "a.png", red=True), case="one", analyzer="twin")
    scan(picture(tmp_path / "b.png"), case="two", analyzer="twin")
    for case, other in (("one", "two"), ("two", "one")):
        (finding,) = by_case(sqlite_store)[case].results[0].findings
        assert (finding.box, finding.other_box, finding.note) == (RED_BOX, RED_BOX, case == "one")
        assert (finding.link.case, finding.link.relation, finding.link.transform[0]) == (other, "altered", [1, 0, 0])
    assert len(list(reading.ranked(sqlite_store, reading.RELATED))) == 2


def test_a_match_never_crosses_submitters(store, tmp_path):
    path = picture(tmp_path / "a.png")
    scan(path, case="one", party="ann")
    with PendingWrite(store) as pending, path.open("rb") as file:
        stored = pending.put(file)
        with pending.transaction() as connection:
            case = intake.open_case(connection, "theirs", "another firm", party="bo")
            item = intake.Item(case.id, "a.png", Plan.make(store.settings, Request()), *stored)
            intake.admit(store, connection, [item], "another firm", 0)
    drain(store)
    assert [(record.verdict, record.related) for record in outcomes(store)] == [("no_traces", [])] * 2


def test_erasing_a_case_takes_its_name_from_the_other_and_no_stale_result_brings_it_back(store, tmp_path):
    scan(picture(tmp_path / "secret-name.png"), case="secret-case", party="ann")
    later = picture(tmp_path / "b.png")
    assert scan(later, case="two", party="bo").related
    run("erase", "--case", "secret-case", "--yes")

    (record,) = outcomes(store)
    assert record.verdict == "suspicious" and "secret" not in str(record.to_json())
    assert scan(later, case="two").verdict == "no_traces"


def test_the_later_copy_is_accused_even_if_it_was_screened_first(store, tmp_path, home):
    run("submit", picture(tmp_path / "a.png", mood=SLOW), "--case", "one", "--party", "ann")
    run("submit", picture(tmp_path / "b.png"), "--case", "two", "--party", "bo")
    slow = Worker(store, 1)
    thread = threading.Thread(target=slow.drain)
    thread.start()
    until(lambda: counts(store).get("running"))
    drain(store)
    assert by_case(store)["two"].verdict == "no_traces"

    (home / "go").touch()
    thread.join()
    slow.close()
    assert {case: (r.verdict, len(r.related)) for case, r in by_case(store).items()} == {
        "one": ("no_traces", 1),
        "two": ("suspicious", 1),
    }


def test_copies_within_one_lease_are_linked(sqlite_store, tmp_path):
    submit(sqlite_store, *(picture(tmp_path / f"{number}.png", number // 2) for number in range(12)))
    drain(sqlite_store)
    assert [len(record.related) for record in outcomes(sqlite_store, history=True)] == [1] * 12


def test_a_comparison_outlives_a_child_that_retires_during_the_look_up(sqlite_store, tmp_path, monkeypatch):
    def slowly(*arguments):
        sandbox.close()
        return plan_comparisons(*arguments)

    sandbox = Sandbox(4096)
    monkeypatch.setattr(batch, "plan_comparisons", slowly)
    submit(sqlite_store, picture(tmp_path / "a.png"), picture(tmp_path / "b.png"), analyzers=["twin"])
    Worker(sqlite_store, 1, sandboxes=[sandbox]).drain()
    sandbox.close()
    assert [len(record.related) for record in outcomes(sqlite_store)] == [1, 1]
