import threading
import time
from pathlib import Path

import pytest
from sqlalchemy import func, select

from harness.pictures import counts, drain, outcomes, picture, pictures, submit, tune, worker
from harness.servers import until
from harness.trial_plugin.trial_analyzers import CRASH, GORGE, HANG, RAISE, WAIT
from tamperlens.config.plans import BULK, AnalyzerSpec
from tamperlens.queue import control, reaper
from tamperlens.screening.outcomes import Failed
from tamperlens.store.jobs import completion, leases, queue_status, worker_registry
from tamperlens.store.results import reading
from tamperlens.store.schema.jobs import jobs, steps
from tamperlens.store.schema.results import results

STEPS = ("routing", "red", "moody", "shade")


def claim(store, seconds=60, most=1):
    with store.write() as connection:
        return leases.claim(connection, "somebody", STEPS, seconds, most)


def attempts(store, job):
    with store.read() as connection:
        return dict(connection.execute(select(steps.c.name, steps.c.attempts).where(steps.c.job_id == job)).all())


def case(store):
    with store.read() as connection:
        return reading.case_record(connection, reading.named_cases(connection, "case")[0])


@pytest.mark.parametrize(
    ("mood", "cause"),
    [(RAISE, "raised ValueError: in a mood"), (HANG, "time_limit"), (CRASH, "SIGSEGV"), (GORGE, "out of memory")],
)
def test_a_misbehaving_analyzer_fails_alone_after_its_attempts(sqlite_store, tmp_path, mood, cause):
    store = sqlite_store
    tune(store, attempts=2, analyzers={**store.settings.analyzers, "moody": {"time_limit": 1 if mood == HANG else 60}})
    guilty, _ = submit(store, picture(tmp_path / "a.png", mood=mood), picture(tmp_path / "b.png", 1))
    drain(store)

    found = {Path(record.file).name: record for record in outcomes(store)}
    said = {result.analyzer: result for result in found["a.png"].results}
    assert cause in said["moody"].error and said["moody"].error.startswith("moody ")
    assert said["red"].score == 0.1
    assert (found["a.png"].state, found["a.png"].verdict) == ("failed", "inconclusive")
    assert attempts(store, guilty.job) == {"routing": 1, "moody": 2, "red": 1, "shade": 1}
    assert found["b.png"].verdict == "no_traces"


def test_a_failure_is_not_reused_and_hides_no_suspicion(store, tmp_path):
    submit(store, picture(tmp_path / "a.png", mood=RAISE, red=True), picture(tmp_path / "b.png"))
    drain(store)
    assert outcomes(store)[0].verdict == "suspicious"
    assert queue_status.status(store).failures == [("moody raised ValueError: in a mood", 1)]

    assert control.retry(store, "tester") == 1
    drain(store)
    assert attempts(store, outcomes(store)[0].job)["moody"] == 3


def test_interactive_work_overtakes_a_backlog(store, tmp_path):
    submit(store, pictures(tmp_path / "bulk", 5), case="night", priority=BULK)
    (urgent,) = submit(store, picture(tmp_path / "urgent.png", 99))
    assert [job.id for job in claim(store)] == [urgent.job]


def test_a_job_whose_task_was_lost_runs_although_other_tasks_keep_coming(store, tmp_path):
    _, told = submit(store, picture(tmp_path / "a.png"), picture(tmp_path / "b.png", 1))
    with worker(store) as working:
        working._next_sweep = 0  # as a lease's time after it started
        working.run([told.job])
    assert counts(store) == {"done": 2}


def test_racing_workers_never_lease_the_same_job(store, tmp_path):
    ids = [admitted.job for admitted in submit(store, pictures(tmp_path, 60))]
    taken = []

    def take():
        while held := claim(store, most=2):
            taken.extend(job.id for job in held)

    threads = [threading.Thread(target=take) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(taken) == sorted(ids)


def test_a_worker_that_lost_its_lease_cannot_write(store, tmp_path):
    submit(store, picture(tmp_path / "a.png"))
    (stale,) = claim(store, seconds=-1)
    reaper.reap_lapsed(store)
    (fresh,) = claim(store, seconds=-1)

    stale.advance({"routing": Failed("Too late.", "never")}, 3)
    with store.write() as connection:
        leases.renew(connection, [stale], 1000)
        assert completion.settle(connection, [stale], {}) == []
    reaper.reap_lapsed(store)
    drain(store)
    assert [(record.job, record.verdict) for record in outcomes(store)] == [(fresh.id, "no_traces")]


def test_a_renewed_lease_is_not_reaped(store, tmp_path):
    submit(store, picture(tmp_path / "a.png"))
    held = claim(store, seconds=-1)
    with store.write() as connection:
        leases.renew(connection, held, 1000)
    reaper.reap_lapsed(store)
    assert counts(store) == {"running": 1}


def test_a_file_that_keeps_killing_workers_fails_with_that_cause(store, tmp_path):
    submit(store, picture(tmp_path / "a.png"))
    for _ in range(store.settings.attempts + 1):
        assert claim(store, seconds=-1)
        reaper.reap_lapsed(store)
    assert [record.error for record in outcomes(store)] == ["The worker died or fell silent during routing."]
    assert (case(store).state, case(store).verdict) == ("done", "inconclusive")


def test_cancelling_a_running_job_discards_its_work_and_retry_brings_it_back(store, tmp_path, home):
    submit(store, picture(tmp_path / "a.png", mood=WAIT), picture(tmp_path / "b.png", 1))
    with worker(store) as working:
        thread = threading.Thread(target=working.drain)
        thread.start()
        until(lambda: counts(store).get("running"))
        assert control.cancel(store, "tester") == 2
        (home / "go").touch()
        thread.join()
    assert counts(store) == {"cancelled": 2}
    with store.read() as connection:
        assert connection.scalar(select(func.count()).select_from(results)) == 0

    control.retry(store, "tester")
    assert case(store).verdict is None
    drain(store)
    assert (counts(store), case(store).verdict) == ({"done": 2}, "no_traces")


def test_an_analyzer_with_its_own_queue_waits_for_a_worker_that_serves_it(store, tmp_path):
    tune(store, analyzers={**store.settings.analyzers, "red": {"queue": "gpu"}})
    submit(store, picture(tmp_path / "a.png", red=True))
    drain(store, ["gpu"])
    drain(store, ["default"])
    assert counts(store) == {"queued": 1}
    assert queue_status.status(store).unserved == ["red"]

    drain(store, ["gpu"])
    assert case(store).verdict == "suspicious"


def test_an_analyzer_that_no_worker_has_fails_by_name_and_is_never_skipped(store, tmp_path):
    submit(store, picture(tmp_path / "a.png", red=True))
    tune(store, unserved_seconds=0.01, analyzers={**store.settings.analyzers, "red": {"enabled": False}})
    drain(store)
    assert counts(store) == {"queued": 1}

    time.sleep(0.05)
    reaper.fail_unserved(store, ["routing"])
    (record,) = outcomes(store)
    assert record.verdict == "inconclusive"
    assert record.failures[0].startswith("No worker offered red")


def test_an_analyzer_that_only_another_worker_has_is_owed_too(store, tmp_path):
    with store.write() as connection:
        worker_registry.sign_in(connection, "far", 1, [AnalyzerSpec("rare", [], True, True)], ["rare"], stopped=True)
    submit(store, picture(tmp_path / "a.png"))
    drain(store)
    with store.read() as connection:
        assert connection.execute(select(jobs.c.state, jobs.c.next_step)).all() == [("queued", "rare")]


def test_a_stored_file_that_changed_is_never_judged(sqlite_store, tmp_path):
    tune(sqlite_store, attempts=1)
    submit(sqlite_store, picture(tmp_path / "a.png", red=True))
    stored = next(path for path in Path(sqlite_store.exhibits.root).rglob("*") if path.is_file())
    picture(stored, format="PNG")
    drain(sqlite_store)
    assert [record.error for record in outcomes(sqlite_store)] == ["The stored file no longer matches its hash."]


def test_storage_that_is_away_postpones_the_job(sqlite_store, tmp_path):
    submit(sqlite_store, picture(tmp_path / "a.png"))
    Path(sqlite_store.exhibits.root).rename(tmp_path / "unmounted")
    drain(sqlite_store)
    assert counts(sqlite_store) == {"queued": 1}
    assert claim(sqlite_store) == []


def test_results_are_ranked_across_pages_of_the_listing(store, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "PAGE", 2)
    pictures(tmp_path, 3), pictures(tmp_path, 2, first=3, red=True), pictures(tmp_path, 3, first=5, size=(4, 4))
    for name, content in (("x", b""), ("y", b"words"), ("z", b"")):
        (tmp_path / name).write_bytes(content)
    submit(store, tmp_path)
    drain(store)

    found = outcomes(store)
    assert [r.verdict for r in found] == ["suspicious"] * 2 + ["no_traces"] * 3 + ["inconclusive"] * 3 + [None] * 3
    assert "".join(Path(r.file).name for r in found[-3:]) in ("xzy", "yxz")
