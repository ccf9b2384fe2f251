"""What the queue costs.

python -m benchmarks.system.queue_throughput idle [--files 10000]
    An analyzer that does nothing: `tamperlens worker` against a stock Celery app, on PostgreSQL and Redis.
python -m benchmarks.system.queue_throughput real FOLDER
    The real analyzers: a bare loop on two cores, `scan --jobs 2`, and `submit` to a Celery worker.
"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path

from celery import Celery
from sqlalchemy import select

import tamperlens
from harness.pictures import counts, pictures, run, running
from harness.rig import rig
from tamperlens.config.registry import installed
from tamperlens.routing import kinds
from tamperlens.store.schema.cases import cases
from tamperlens.store.schema.jobs import jobs
from tamperlens.testing.running import analyze_pages

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def wait_for_the_end(store):
    while True:
        with store.read() as connection:
            if not any(connection.scalars(select(cases.c.open_jobs))):
                return
        time.sleep(0.2)


def steady_rate(store):
    """Jobs a second over the last nine tenths, which leaves out the workers' start."""
    wait_for_the_end(store)
    with store.read() as connection:
        times = connection.scalars(select(jobs.c.finished_at).order_by(jobs.c.finished_at)).all()
    assert counts(store) == {"done": len(times)}
    start = times[len(times) // 10]
    return sum(moment > start for moment in times) / (times[-1] - start)


def idle(files):
    rates = {}
    for name in ("stock Celery", "Tamperlens"):
        with rig() as setup:
            run("submit", pictures(setup.folder / "in", files, size=(16, 16)), "--analyzer", "moody", "--kind", "photo")
            if name == "Tamperlens":
                with running("worker", "--concurrency", "2", **QUIET):
                    rates[name] = steady_rate(setup.store)
                continue
            setup.redis.client.flushall()
            app = Celery(broker=setup.redis.url)
            for job in range(1, files + 1):
                app.send_task("screen", [job])
            command = [sys.executable, "-m", "celery", "-A", "benchmarks.system.stock_celery", "worker", "-c", "2"]
            with subprocess.Popen(command, **QUIET) as worker:
                rates[name] = steady_rate(setup.store)
                worker.terminate()
    for name, rate in rates.items():
        print(f"{name:14}{rate:8.0f} files/s {rate / rates['stock Celery']:6.2f}×")


@cache
def analyzers():
    return [analyzer.using() for analyzer in installed().analyzers.values()]


def bare(path):
    pages = list(tamperlens.read(path))
    for page in pages:
        page.kind = kinds.kind_of(page)
    for analyzer in analyzers():
        suited = [page for page in pages if not analyzer.kinds or page.kind in analyzer.kinds]
        if analyzer.can("compare"):
            list(map(analyzer.fingerprint, suited))
        elif suited:
            analyze_pages(analyzer, suited)


def real(folder):
    """Each figure runs from nothing started to the last result."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")
    seconds, started = {}, time.perf_counter()
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        list(pool.map(bare, paths))
    seconds["bare loop"] = time.perf_counter() - started
    with rig(postgres=False, redis=False, trial=False):
        started = time.perf_counter()
        run("scan", folder, "--jobs", "2", "--json")
        seconds["scan --jobs 2"] = time.perf_counter() - started
    with rig(trial=False) as setup:
        started = time.perf_counter()
        with running("worker", "--concurrency", "2", **QUIET):
            run("submit", folder)
            wait_for_the_end(setup.store)
            seconds["Celery"] = time.perf_counter() - started
    before = None
    for name, taken in seconds.items():
        print(
            f"{name:14}{len(paths) / taken:8.2f} files/s"
            + (f" {before / taken:6.0%} of the line above" if before else "")
        )
        before = taken


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("analyzers", choices=["idle", "real"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--files", type=int, default=10_000)
    call = parser.parse_args()
    if call.analyzers == "idle":
        idle(call.files)
    else:
        real(call.folder)
