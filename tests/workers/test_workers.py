"""`tamperlens worker` as a process, on Celery over a real Redis and on the embedded pool."""

import signal
import subprocess

import pytest

from harness.pictures import counts, json_lines, picture, pictures, run, running, submit, tune
from harness.servers import until
from harness.trial_plugin.trial_analyzers import WAIT
from tamperlens.queue.worker import Worker
from tamperlens.sandbox import parent as sandbox


@pytest.fixture(params=["embedded", "celery"])
def either_pool(request, monkeypatch):
    if request.param == "celery":
        monkeypatch.setenv("TAMPERLENS_BROKER_URL", request.getfixturevalue("redis_url"))


def test_a_worker_told_to_stop_when_idle_first_does_all_the_work(store, either_pool, tmp_path):
    run("submit", pictures(tmp_path / "in", 9), "--bulk")
    run("worker", "--until-idle", "--concurrency", "2", timeout=300)
    assert counts(store) == {"done": 9}


def test_a_stopped_worker_finishes_the_file_in_hand_and_takes_no_more(sqlite_store, either_pool, tmp_path, home):
    first, _ = submit(sqlite_store, picture(tmp_path / "a.png", mood=WAIT), picture(tmp_path / "b.png", 1))
    with running("worker", "--concurrency", "1", stderr=subprocess.PIPE, text=True) as worker:
        until(lambda: counts(sqlite_store).get("running"))
        worker.send_signal(signal.SIGTERM)
        next(line for line in worker.stderr if "stopping" in line)
        (home / "go").touch()
        log = json_lines(worker.stderr.read())
        assert worker.wait() == 0
    assert counts(sqlite_store) == {"done": 1, "queued": 1}
    assert [line["job"] for line in log if line["event"] == "job ended"] == [first.job]


def test_a_second_ctrl_c_puts_the_file_in_hand_back(sqlite_store, either_pool, tmp_path):
    submit(sqlite_store, picture(tmp_path / "a.png", mood=WAIT))
    with running("worker", "--concurrency", "1", stderr=subprocess.PIPE, text=True) as worker:
        until(lambda: counts(sqlite_store).get("running"))
        worker.send_signal(signal.SIGINT)
        next(line for line in worker.stderr if "stopping" in line)
        # Python misses a signal that comes just as it begins to wait for a lock, so it is repeated.
        until(lambda: counts(sqlite_store) == {"queued": 1} or worker.send_signal(signal.SIGINT))
        assert worker.wait(120) == 0


def test_an_abort_while_the_sandbox_starts_is_not_missed(sqlite_store, tmp_path, monkeypatch):
    submit(sqlite_store, picture(tmp_path / "a.png", mood=WAIT))
    tune(sqlite_store, time_limit=20)
    working, pool = Worker(sqlite_store, 1), sandbox.ProcessPoolExecutor
    monkeypatch.setattr(sandbox, "ProcessPoolExecutor", lambda **how: working.abort() or pool(**how))
    monkeypatch.setattr(sandbox.Stopped, "__init__", lambda _, cause, *where: causes.append(cause))
    causes = []
    working.drain()
    working.close()
    assert (counts(sqlite_store), causes) == ({"queued": 1}, ["was abandoned."])


def test_a_stuck_child_ends_without_its_parent_s_help(monkeypatch):
    monkeypatch.setattr(sandbox, "_ORPHAN_SECONDS", -59)  # so that its own limit comes before the parent's
    with pytest.raises(sandbox.Stopped, match="SIGALRM"):
        sandbox.Sandbox(4096).run(sum, range(10**18), time_limit=60)


def test_another_worker_finishes_what_a_killed_one_dropped(sqlite_store, either_pool, tmp_path, home, monkeypatch):
    monkeypatch.setenv("TAMPERLENS_LEASE_SECONDS", "3")
    submit(sqlite_store, picture(tmp_path / "a.png", mood=WAIT))
    with running("worker", "--concurrency", "1"):
        until(lambda: counts(sqlite_store).get("running"))
    (home / "go").touch()
    with running("worker", "--concurrency", "1"):
        until(lambda: counts(sqlite_store) == {"done": 1})
