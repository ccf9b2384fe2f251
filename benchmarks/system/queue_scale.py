"""How the queue grows.

python -m benchmarks.system.queue_scale submit     rate and memory of `submit`, for 10,000 and 100,000 small files
python -m benchmarks.system.queue_scale million    claiming a job and reading results, among 1,000 and 1,000,000 jobs
"""

import argparse
import os
import statistics
import subprocess
import time
from itertools import islice

from sqlalchemy import text

from benchmarks.system.against import peak_memory
from harness.pictures import COMMAND, counts, drain, picture, submit
from harness.rig import rig
from tamperlens.store.jobs import leases
from tamperlens.store.results import reading

STEPS = ("routing", "red", "moody", "shade")
ROUNDS = 200

# Copies of one real, finished job: half of them ended, and half a backlog of bulk work.
GROW = """
INSERT INTO exhibits SELECT n, md5(n::text), 1, n || '.png', md5(n::text) || md5('s' || n), 1, md5(n::text), 0
FROM generate_series(2, :count) n;
INSERT INTO jobs (id, exhibit_id, case_id, plan_id, is_current, state, priority, next_step, ready_at, isolated,
                  verdict, score, rank, created_at, finished_at)
SELECT n, n, 1, plan_id, true, CASE WHEN ended THEN 'done' ELSE 'queued' END, 1, CASE WHEN NOT ended THEN 'routing' END,
       0, false, CASE WHEN ended THEN verdict END, CASE WHEN ended THEN drawn END,
       CASE WHEN ended THEN drawn ELSE -1 END, 0, CASE WHEN ended THEN n END
FROM jobs, (SELECT n, n <= :count / 2 AS ended, random() AS drawn FROM generate_series(2, :count) n) numbers;
INSERT INTO results SELECT md5(n::text) || md5(analyzer), owner, md5(n::text) || md5('s' || n), analyzer, version,
       decoder, model, settings, score, pages, findings, 0 FROM results, generate_series(2, :count / 2) n;
INSERT INTO steps SELECT n, name, deciding, judges_pixels, kinds, state, attempts, error, md5(n::text) || md5(name)
FROM steps, generate_series(2, :count / 2) n;
UPDATE cases SET open_jobs = :count / 2;
ANALYZE
"""


def intake(sizes):
    for postgres in (False, True):
        for count in sizes:
            with rig(postgres=postgres, redis=postgres, trial=False) as setup:
                sample = picture(setup.folder / "sample.jpg", size=(256, 192)).read_bytes()
                for number in range(count):
                    folder = setup.folder / "in" / str(number // 1000)
                    folder.mkdir(parents=True, exist_ok=True)
                    (folder / f"{number}.jpg").write_bytes(sample + number.to_bytes(4))
                os.sync()
                started, peak = time.perf_counter(), 0
                with subprocess.Popen([COMMAND, "submit", setup.folder / "in"], stderr=subprocess.DEVNULL) as process:
                    while process.poll() is None:
                        peak = max(peak, peak_memory(process.pid))
                        time.sleep(0.05)
                rate = count / (time.perf_counter() - started)
                assert counts(setup.store) == {"queued": count}
                database = setup.store.engine.dialect.name
                print(
                    f"{database:11}{count:8,} files of {len(sample) >> 10} KiB{rate:7.0f} files/s{peak >> 10:5} MiB",
                    flush=True,
                )


def median_ms(action):
    times = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


def costs(setup, count):
    store = setup.store
    submit(store, picture(setup.folder / "a.png", red=True))
    drain(store)
    with store.write() as connection:
        for statement in GROW.split(";"):
            connection.execute(text(statement.replace(":count", str(count))))
    with store.read() as connection:
        connection.execute(text("CHECKPOINT"))

    def claim():
        with store.write() as connection:
            assert leases.claim(connection, "benchmark", STEPS, 3600)

    def read():
        assert len(list(islice(reading.ranked(store), reading.PAGE))) == reading.PAGE

    return median_ms(claim), median_ms(read)


def million(sizes):
    for count in sizes:
        with rig(redis=False) as setup:
            claim, read = costs(setup, count)
        print(f"{count:10,} jobs: claim {claim:5.2f} ms, a page of {reading.PAGE} results {read:6.2f} ms", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["submit", "million"])
    parser.add_argument("--sizes", type=int, nargs="+")
    call = parser.parse_args()
    if call.what == "submit":
        intake(call.sizes or [10_000, 100_000])
    else:
        million(call.sizes or [1000, 1_000_000])
