"""Celery carries the work, and its own tools show it."""

import ast
import base64
import json
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from celery import Celery
from kombu.exceptions import OperationalError
from sqlalchemy import func, select

import tamperlens
from harness.pictures import COMMAND, counts, outcomes, picture, pictures, run, running, submit
from harness.servers import Redis, until
from harness.trial_plugin.trial_analyzers import WAIT
from tamperlens.config import settings
from tamperlens.config.plans import BULK
from tamperlens.queue import dispatch
from tamperlens.store.db.database import Store
from tamperlens.store.schema.jobs import jobs, steps
from tamperlens_workers.celery import CeleryDispatcher

CELERY = [sys.executable, "-m", "celery", "-A", "tamperlens_workers"]


@pytest.fixture(autouse=True)
def broker(redis, monkeypatch):
    monkeypatch.setenv("TAMPERLENS_BROKER_URL", redis.url)


@contextmanager
def celery_worker(*options):
    with subprocess.Popen([*CELERY, "worker", "--concurrency", "1", *options], stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def waiting(redis, queue):
    """The name and arguments of each interactive task on a queue, the oldest first."""
    messages = [json.loads(message) for message in reversed(redis.client.lrange(queue, 0, -1))]
    return [(m["headers"]["task"], json.loads(base64.b64decode(m["body"]))[1]) for m in messages]


def test_celery_stores_what_scan_does_however_often_a_task_is_delivered(store, tmp_path, monkeypatch):
    folder = pictures(pictures(tmp_path / "in", 6), 3, first=6, red=True)
    (folder / "broken.jpg").write_bytes(b"\xff\xd8\xff")
    run("submit", folder, "--case", "night", "--bulk")
    for _ in range(5):
        dispatch.send(store.settings, range(1, 11))

    with running("worker", "--concurrency", "2"):
        until(lambda: counts(store) == {"done": 9, "failed": 1})

    monkeypatch.delenv("TAMPERLENS_DATABASE_URL", raising=False)
    scanned = tamperlens.scan(folder, home=tmp_path / "apart", jobs=1)
    assert {r.file: (r.verdict, r.error, r.results) for r in outcomes(store)} == {
        r.file: (r.verdict, r.error, r.results) for r in scanned
    }
    with store.read() as connection:
        assert connection.scalar(select(func.max(steps.c.attempts))) == 1


def test_a_task_names_its_step_and_jobs_and_goes_to_its_analyzers_queue(sqlite_store, redis, tmp_path, monkeypatch):
    monkeypatch.setenv("TAMPERLENS_ANALYZERS__RED__QUEUE", "gpu")
    run("submit", picture(tmp_path / "a.png", red=True))
    assert waiting(redis, "default") == [("tamperlens.route", {"step": "routing", "jobs": [1]})]

    with celery_worker("--queues", "default"):
        assert until(lambda: waiting(redis, "gpu")) == [("tamperlens.analyze", {"step": "red", "jobs": [1]})]
    with celery_worker("--queues", "gpu") as worker:
        until(lambda: counts(sqlite_store) == {"done": 1} and not waiting(redis, "gpu"))
        worker.send_signal(signal.SIGTERM)
        assert worker.wait(120) == 0
    assert outcomes(sqlite_store)[0].verdict == "suspicious"


def test_inspect_and_events_show_the_task_in_hand(sqlite_store, redis, tmp_path, home):
    monitor, events = Celery(broker=redis.url, set_as_current=False), []
    receiver = monitor.events.Receiver(monitor.connection(), handlers={"*": events.append})
    thread = threading.Thread(target=receiver.capture, daemon=True)
    thread.start()

    def seen(kind):
        return [event for event in events if event["type"] == kind]

    with celery_worker():
        until(lambda: seen("worker-heartbeat"))
        run("submit", picture(tmp_path / "a.png", mood=WAIT))
        until(lambda: seen("task-started"))
        answer = subprocess.run(
            [*CELERY, "inspect", "active", "--json", "--timeout", "5"], capture_output=True, check=True
        )
        (home / "go").touch()
        until(lambda: seen("task-succeeded"))
        receiver.should_stop = True
        thread.join()

    ((active,),) = json.loads(answer.stdout).values()
    assert (active["name"], active["kwargs"]) == ("tamperlens.route", {"step": "routing", "jobs": [1]})
    assert ast.literal_eval(seen("task-received")[0]["kwargs"]) == active["kwargs"]
    assert counts(sqlite_store) == {"done": 1}


def test_interactive_work_overtakes_the_backlog_that_a_worker_holds(sqlite_store, tmp_path, home):
    pictures(tmp_path / "bulk", 12, first=1)
    picture(tmp_path / "bulk" / "00000.png", mood=WAIT)
    run("submit", tmp_path / "bulk", "--bulk")
    with running("worker", "--concurrency", "1"):
        until(lambda: counts(sqlite_store).get("running"))
        run("submit", picture(tmp_path / "urgent.png", 99))
        (home / "go").touch()
        until(lambda: counts(sqlite_store) == {"done": 14})
    with sqlite_store.read() as connection:
        order = connection.scalars(select(jobs.c.priority).order_by(jobs.c.finished_at, jobs.c.id)).all()
    assert order == [BULK, 0, *[BULK] * 12]


@pytest.mark.parametrize("down_at_the_start", [False, True])
def test_workers_go_on_from_the_database_while_redis_is_down(sqlite_store, redis, tmp_path, down_at_the_start):
    if down_at_the_start:
        redis.stop()
    with running("worker", "--concurrency", "1") as worker:
        run("submit", picture(tmp_path / "a.png"))
        until(lambda: counts(sqlite_store) == {"done": 1})
        redis.stop()
        assert "broker did not answer" in run("submit", picture(tmp_path / "b.png", 1)).stderr
        until(lambda: counts(sqlite_store) == {"done": 2})
        worker.terminate()
        assert worker.wait(120) == 0


STALE_CHANNEL = """
import sys
from celery.worker.consumer import Tasks
from tamperlens.cli import main

def fail_once(self, consumer, start=Tasks.start):
    Tasks.start = start
    raise AttributeError("'NoneType' object has no attribute 'hostname'")

Tasks.start, sys.argv = fail_once, ["tamperlens", "worker", "--concurrency", "1"]
main()
"""


def test_a_worker_reconnects_after_kombu_used_a_discarded_connection(sqlite_store, redis, tmp_path):
    run("submit", picture(tmp_path / "a.png"))
    with subprocess.Popen([sys.executable, "-c", STALE_CHANNEL]) as worker:
        try:
            until(lambda: worker.poll() is not None or not waiting(redis, "default"))
            assert worker.poll() is None
        finally:
            worker.kill()


@pytest.mark.parametrize("owner", ["'Consumer'", "'NoneType'"], ids=["another cause", "again and again"])
def test_a_worker_ends_on_an_attribute_error_that_reconnecting_does_not_mend(sqlite_store, owner):
    script = STALE_CHANNEL.replace("Tasks.start = start", "print('tried', flush=True)").replace("'NoneType'", owner)
    script = f"import tamperlens_workers.celery as app; app.QUIET_SECONDS = 0.01\n{script}"
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stdout.count("tried")) == (1, 6 if "None" in owner else 1)
    assert "has no attribute" in ended.stderr


@pytest.mark.parametrize("command", [[COMMAND], CELERY], ids=["tamperlens", "celery"])
def test_a_worker_that_starts_before_its_database_waits_for_it(
    trial, postgres, postgres_url, command, tmp_path, monkeypatch
):
    monkeypatch.setenv("TAMPERLENS_DATABASE_URL", postgres_url)
    log = tmp_path / "log"
    with Store(settings.load()) as store, log.open("w") as output:
        submit(store, picture(tmp_path / "a.png"))
        postgres.stop()
        with subprocess.Popen([*command, "worker", "--concurrency", "1"], stdout=output, stderr=output) as worker:
            try:
                try:
                    until(lambda: "Waiting for the database" in log.read_text() or worker.poll() is not None)
                finally:
                    postgres.start()
                assert worker.poll() is None
                until(lambda: counts(store) == {"done": 1})
            finally:
                worker.kill()


def test_a_worker_does_not_wait_for_a_database_that_is_misnamed(postgres_url, monkeypatch):
    monkeypatch.setenv("TAMPERLENS_DATABASE_URL", postgres_url + "x")
    assert "does not exist" in run("worker", expect=1, timeout=120).stderr


@pytest.mark.parametrize("url", ["amqps://127.0.0.1:{port}", "redis://127.0.0.1:{port};amqps://127.0.0.1:{port}"])
def test_a_broker_whose_certificate_would_not_be_checked_is_refused(redis, url, monkeypatch):
    monkeypatch.setenv("TAMPERLENS_BROKER_URL", url.format(port=redis.port))
    ended = subprocess.run([*CELERY, "worker"], capture_output=True, text=True, timeout=120)
    assert ended.returncode and "must name Redis" in ended.stderr


def test_another_programs_celery_broker_is_not_used(redis, monkeypatch):
    with Redis() as other:
        monkeypatch.setenv("CELERY_BROKER_URL", other.url)
        CeleryDispatcher(redis.url).send(tamperlens.Task("routing", [1], "default", 0))
        assert (redis.client.llen("default"), other.client.dbsize()) == (1, 0)


def test_rediss_checks_the_certificate_and_the_host_name(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = [
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=test",
        "-addext",
        "subjectAltName=DNS:localhost",
    ]
    subprocess.run(["openssl", *request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    with Redis(tls=(certificate, key)) as server:
        trusting = f"?ssl_ca_certs={certificate}"
        CeleryDispatcher(f"rediss://localhost:{server.port}/0{trusting}").ring()
        for url in (f"rediss://localhost:{server.port}/0", f"rediss://127.0.0.1:{server.port}/0{trusting}"):
            with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
                CeleryDispatcher(url).ring()
