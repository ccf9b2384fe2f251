import threading

import pytest
from PIL import Image
from sqlalchemy import func, select

import tamperlens
from harness.pictures import counts, drain, json_lines, picture, run, running, tune
from harness.servers import until
from harness.trial_cases.trial_cases import BOX, Levels
from tamperlens import CaseAnalyzer, CaseFinding, CaseResult, Place, testing
from tamperlens.config.plans import BULK, Request
from tamperlens.queue import control, reaper
from tamperlens.services.ingest.submission import Submission
from tamperlens.store import erasure
from tamperlens.store.accounts import webhooks
from tamperlens.store.cases import amendments, case_list
from tamperlens.store.jobs import leases
from tamperlens.store.results import reading
from tamperlens.store.reviews import case_decisions
from tamperlens.store.schema.case_results import case_findings, case_keys, case_places, case_results
from tamperlens.store.schema.jobs import jobs, outbox

pytestmark = pytest.mark.usefixtures("trial_cases")


@pytest.fixture
def send(store, tmp_path):
    """Submits a picture of each grey level, from 3 to 22, to a case."""
    sent = []

    def to(case, *levels, party="ann", priority=0, **declared):
        paths = []
        for level in levels:
            sent.append(level)
            paths.append(picture(tmp_path / f"{len(sent)}.png", len(sent), level=10 * level))
        list(Submission(store, case, Request(), priority, party=party, declared=declared).take_paths(paths))

    return to


def id_of(store, reference):
    with store.read() as connection:
        return reading.one_case(connection, reference).id


def amend(store, reference, party="ann", **declared):
    case_id = id_of(store, reference)
    with store.write() as connection:
        amendments.amend(connection, case_id, "rita", party, declared)


def rows(store, table):
    with store.read() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def cues(reference):
    case = tamperlens.case(reference)
    return case.verdict, [finding.cue for finding in case.findings]


def test_files_that_are_each_cleared_can_make_their_case_suspicious(store, send):
    send("loan", 10, 10, 14)
    drain(store)
    case = tamperlens.case("loan")
    assert {exhibit.verdict for exhibit in case.exhibits} == {"no_traces"}
    assert (case.state, case.verdict, case.score) == ("done", "suspicious", 0.8)
    (finding,), (agreement,) = case.findings, case.agreements
    first, second, third = (exhibit.id for exhibit in case.exhibits)
    assert [(place.exhibit, place.page, place.box) for place in finding.places] == [(first, 1, BOX), (third, 1, None)]
    assert [place.exhibit for place in agreement.places] == [first, second]
    assert counts(store) == {"done": 3}


def test_the_case_is_announced_only_after_its_step(store, send, home):
    webhooks.add(store, "http://127.0.0.1:1/", None, "rita")
    send("loan", 10, person="wait")
    working = threading.Thread(target=drain, args=(store,))
    working.start()
    until((home / "judged").exists)
    waiting = tamperlens.case("loan"), rows(store, outbox)
    (home / "go").touch()
    working.join()
    assert (waiting[0].state, waiting[0].verdict, waiting[1]) == ("running", None, 0)
    assert (cues("loan"), rows(store, outbox)) == (("no_traces", []), 1)


def test_the_step_runs_again_when_files_or_declared_facts_change(store, send, home):
    send("loan", 10, total="2")
    drain(store)
    assert cues("loan") == ("suspicious", ["total"])
    case_decisions.decide(store, id_of(store, "loan"), "rita", "dismissed", "")
    send("loan", 10)
    drain(store)
    assert (cues("loan"), tamperlens.case("loan").decision) == (("no_traces", []), None)
    amend(store, "loan", total="3")
    assert tamperlens.case("loan").verdict is None
    drain(store)
    assert cues("loan") == ("suspicious", ["total"])
    assert (home / "judged").read_text().split() == ["1", "2", "2"]


def test_a_change_during_the_step_is_not_missed(store, send, home):
    send("loan", 10, person="wait")
    working = threading.Thread(target=drain, args=(store,))
    working.start()
    until((home / "judged").exists)
    send("loan", 15)
    (home / "go").touch()
    working.join()
    assert cues("loan") == ("suspicious", ["level"])


def test_a_finished_case_is_judged_before_the_rest_of_a_backlog(store, send, home):
    send("first", 10, priority=BULK, person="wait")
    send("second", *[10] * 8, priority=BULK)
    working = threading.Thread(target=drain, args=(store,))
    working.start()
    until((home / "judged").exists)
    left = counts(store).get("queued")
    (home / "go").touch()
    working.join()
    assert left == 8


@pytest.mark.parametrize(
    ("person", "said"), [("crash", "levels failed"), ("give up", "Ask the sender for plainer files")]
)
def test_a_case_whose_step_fails_is_not_cleared(store, send, home, person, said):
    tune(store, attempts=2)
    send("loan", 10, person=person)
    send("other", 10)
    drain(store)
    case = tamperlens.case("loan")
    assert (case.state, case.verdict) == ("done", "inconclusive") and said in case.unchecked[0]
    assert cues("other") == ("no_traces", [])
    (home / "go").touch()
    assert (control.retry if person == "crash" else control.rescreen)(store, "rita", reading.with_case_id(1)) == 1
    drain(store)
    assert (cues("loan"), counts(store)) == (("no_traces", []), {"done": 2})


def test_a_cancelled_step_clears_nothing_and_can_be_resumed(store, send):
    send("loan", 10)
    drain(store)
    amend(store, "loan", total="5")
    assert control.cancel(store, "rita") == 1
    case = tamperlens.case("loan")
    assert (case.state, case.verdict) == ("cancelled", "inconclusive") and "resume" in case.unchecked[0]
    control.retry(store, "rita")
    drain(store)
    assert (tamperlens.case("loan").state, cues("loan")) == ("done", ("suspicious", ["total"]))


def test_a_step_whose_worker_died_is_run_by_another(store, send):
    send("loan", 10)
    drain(store)
    amend(store, "loan", total="5")
    with store.write() as connection:
        assert leases.claim(connection, "dead", ["levels"], -1)
    assert len(reaper.reap_lapsed(store)) == 1
    drain(store)
    assert cues("loan") == ("suspicious", ["total"])


def test_another_partys_earlier_case_is_found_and_the_same_partys_is_not(store, send):
    for case, party in (("first", "ann"), ("again", "ann"), ("theirs", "bob")):
        send(case, 21, party=party)
    drain(store)
    assert [cues(case)[0] for case in ("first", "again", "theirs")] == ["no_traces", "no_traces", "suspicious"]
    assert {place.case for finding in tamperlens.case("theirs").findings for place in finding.places} == {
        "first",
        "again",
        "theirs",
    }


def test_a_later_case_that_was_judged_first_is_judged_again(store, send):
    send("first", 21, priority=BULK)
    send("theirs", 21, party="bob")
    drain(store)
    assert (cues("first"), cues("theirs")) == (("no_traces", []), ("suspicious", ["again"]))


def test_a_file_that_joins_an_old_case_late_is_the_later_one(store, send):
    send("old", 10, party=None)
    send("new", 21, party="bob")
    drain(store)
    send("old", 21)
    drain(store)
    assert "again" in cues("old")[1] and cues("new") == ("no_traces", [])


def test_naming_the_earlier_party_mends_the_later_case(store, send):
    send("first", 21)
    send("theirs", 21, party="bob")
    drain(store)
    amend(store, "first", party="bob")
    drain(store)
    assert cues("theirs") == ("no_traces", [])


def test_a_finding_is_erased_with_any_file_that_it_cites(store, send):
    send("first", 21, 21)
    send("theirs", 21, party="bob")
    drain(store)
    erasure.erase_cases(store, "rita", case_list.with_id(id_of(store, "first")))
    case = tamperlens.case("theirs")
    assert (case.state, case.verdict, case.findings) == ("done", "inconclusive", []) and "erased" in case.unchecked[0]
    amend(store, "theirs", party="bob", total="1")
    erasure.erase_cases(store, "rita", case_list.with_id(id_of(store, "theirs")))
    assert not any(rows(store, table) for table in (case_findings, case_places, case_results, case_keys, jobs))


def test_scan_judges_each_case_and_prints_its_findings(tmp_path):
    for case, levels in {"honest": (100, 100), "false": (100, 150)}.items():
        for seed, level in enumerate(levels):
            picture(tmp_path / "in" / case / f"{seed}.png", seed, level=level)
    table = run("scan", tmp_path / "in", "--case-per-folder", "--party", "ann").stdout
    assert "Case false" in table and "The levels differ." in table and "Case honest" not in table
    listed = {case["reference"]: case for case in json_lines(run("cases", "--json").stdout)}
    assert (listed["honest"]["verdict"], listed["false"]["verdict"]) == ("no_traces", "suspicious")
    assert set(listed["false"]["findings"][0]) >= {"analyzer", "cue", "summary", "note", "values", "places"}
    assert "The levels differ." in run("cases", "--csv").stdout
    again = run("scan", tmp_path / "in/honest/0.png", "--case", "honest", "--declare", "total=9", "--json")
    assert len(json_lines(again.stdout)) == 1 and "Another number" in again.stderr


def test_celery_runs_the_step(store, send, redis_url, monkeypatch):
    monkeypatch.setenv("TAMPERLENS_BROKER_URL", redis_url)
    send("loan", 10, 14)
    with running("worker", "--until-idle", "--concurrency", 1) as process:
        assert process.wait() == 0
    assert cues("loan") == ("suspicious", ["level"])


def test_a_page_analyzer_gets_an_extract_of_the_whole_file(tmp_path):
    first, *rest = (Image.open(picture(tmp_path / f"{level}.png", level=level)) for level in (150, 80, 100))
    first.save(tmp_path / "three.tif", save_all=True, append_images=rest)
    (record,) = tamperlens.scan(tmp_path / "three.tif")
    assert [finding.page for finding in record.evidence] == [1]


def test_conformance_passes_a_sound_case_analyzer_and_names_a_fault(home):
    class Careless(CaseAnalyzer):
        name, version = "careless", "1"

        def analyze_case(self, case):
            places = [Place(exhibit, 1, (0, 0, 9000, 10)) for exhibit in case.exhibits]
            return CaseResult([CaseFinding(str(case.exhibits[0].facts.amount("total")), places)])

    class Sound(Levels):
        def analyze_case(self, case):
            return super().analyze_case(case) if case.exhibits else CaseResult()

    testing.check_analyzer(Sound())
    with pytest.raises(AssertionError, match=r"(?s)leaves the page.*no files"):
        testing.check_analyzer(Careless())
