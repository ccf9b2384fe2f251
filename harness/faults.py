"""Breaks things under a working queue, in a seeded order, and checks that every file still ends exactly once.

    python -m harness.faults [--jobs 5000] [--faults 50] [--embedded] [--disk DIR]

`--disk` names a small file system of its own, such as a 1 GiB tmpfs. The database and the stored files then live
there, and filling it joins the faults.
"""

import argparse
import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError

from harness.pictures import COMMAND, counts, picture, running
from harness.rig import rig
from harness.servers import until
from harness.trial_plugin.trial_analyzers import CRASH, GORGE, HANG, RAISE
from tamperlens.queue import dispatch
from tamperlens.store.results import reading
from tamperlens.store.schema.cases import cases
from tamperlens.store.schema.jobs import jobs

LARGEST_DISK = 4 << 30
PATIENCE = 120  # seconds after which a command is taken to hang
POISONS = (CRASH, RAISE, GORGE, HANG)


class Storm:
    """Two workers, and what can happen to them. Each `fault_` method is one kind of fault."""

    def __init__(self, setup, folder, seed, disk):
        self.rig, self.folder, self.disk, self.random = setup, folder, disk, random.Random(seed)
        self.logs, self.expected, self.thawing = {}, {}, []
        self.workers = [self.start_worker(), self.start_worker()]

    def start_worker(self):
        path = self.folder / f"worker-{len(self.logs)}.log"
        with path.open("w") as log:
            worker = subprocess.Popen([COMMAND, "worker", "--concurrency", "2"], stderr=log)
        self.logs[worker] = path
        return worker

    def files(self, count, poison=0):
        """A new folder of files, whose verdicts are known by construction."""
        folder = self.folder / f"in-{len(self.expected)}"
        for number in range(count):
            red, mood = self.random.random() < 0.3, 0 if number else poison
            path = picture(folder / f"{number}.png", len(self.expected), red=red, mood=mood)
            self.expected[str(path)] = "suspicious" if red else "inconclusive" if mood else "no_traces"
        return folder

    def submit(self, folder):
        subprocess.run([COMMAND, "submit", folder, "--bulk"], check=True, capture_output=True, timeout=PATIENCE)

    def busy_worker(self):
        """The index of a worker that holds a job now, or of any worker if none does."""
        with self.rig.store.read() as connection:
            held = connection.scalars(select(jobs.c.worker).where(jobs.c.lease.is_not(None))).all()
        busy = [index for index, worker in enumerate(self.workers) if any(f"-{worker.pid}-" in name for name in held)]
        return self.random.choice(busy or [0, 1])

    def fault_killed_worker(self):
        index = self.busy_worker()
        self.workers[index].kill()
        self.workers[index].wait()
        self.workers[index] = self.start_worker()

    def fault_killed_child(self):
        parent = str(self.workers[self.busy_worker()].pid)
        subprocess.run(["pkill", "-KILL", "-P", parent, "-f", "popen_loky"], check=False)

    def fault_frozen_worker(self):
        """It wakes after its lease has passed to another, and must then write nothing."""
        index = self.busy_worker()
        frozen, self.workers[index] = self.workers[index], self.start_worker()
        frozen.send_signal(signal.SIGSTOP)

        def thaw():
            frozen.send_signal(signal.SIGCONT)
            frozen.terminate()
            frozen.wait(PATIENCE)

        self.thawing.append(threading.Timer(1.5 * self.rig.store.settings.lease_seconds, thaw))
        self.thawing[-1].start()

    def fault_interrupted_submit(self):
        folder, exhibits = self.files(20), Path(self.rig.store.exhibits.root)
        stored = set(exhibits.glob("*/*"))
        with running("submit", folder, "--bulk", stderr=subprocess.DEVNULL) as submitting:
            while submitting.poll() is None and set(exhibits.glob("*/*")) == stored:
                time.sleep(0.002)
            submitting.send_signal(self.random.choice([signal.SIGINT, signal.SIGKILL]))
            submitting.wait(PATIENCE)
        self.submit(folder)

    def fault_database_crash(self):
        self.rig.postgres.stop()
        time.sleep(self.random.uniform(0, 3))
        self.rig.postgres.start()

    def fault_redis_down(self):
        self.rig.redis.stop()
        self.submit(self.files(5))
        self.rig.redis.start()

    def fault_redis_emptied(self):
        self.rig.redis.client.flushall()

    def fault_redis_duplicates(self):
        with self.rig.store.read() as connection:
            newest = connection.scalars(select(jobs.c.id).order_by(jobs.c.id.desc()).limit(200)).all()
        for _ in range(10):
            dispatch.send(self.rig.store.settings, newest)

    def fault_full_disk(self):
        folder, filler = self.files(20), self.rig.folder / "filler"
        with suppress(OSError), filler.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(1 << 20))
        subprocess.run([COMMAND, "submit", folder, "--bulk"], check=False, capture_output=True)
        time.sleep(2)
        filler.unlink()
        if self.rig.postgres:  # It stops itself when it cannot write its log.
            self.fault_database_crash()
        self.submit(folder)

    def kinds(self):
        absent = {"redis": not self.rig.redis, "database": not self.rig.postgres, "disk": not self.disk}
        names = [name for name in dir(self) if name.startswith("fault_")]
        return [name for name in names if not any(part in name for part, lacking in absent.items() if lacking)]

    def end(self):
        """Stops the workers, and gives the last words of those that had died already."""
        for timer in self.thawing:
            timer.join()
        dead = [self.logs[worker].read_text()[-200:] for worker in self.workers if worker.poll() is not None]
        for worker in self.workers:
            worker.terminate()
            worker.wait(PATIENCE)
        return dead


def watch_leases(store, longest, stop):
    """Notes the longest that any job stays under one lease, which bounds how long dropped work lies idle."""
    since = {}
    while not stop.wait(0.5):
        with suppress(DBAPIError), store.read() as connection:
            held = connection.scalars(select(jobs.c.lease).where(jobs.c.state == "running")).all()
            since = {lease: since.get(lease, time.monotonic()) for lease in held}
            longest[0] = max([longest[0], *(time.monotonic() - start for start in since.values())])


def measure(total=5000, faults=50, seed=0, embedded=False, disk=None, lease_seconds=30, poisons=POISONS):
    settings = {"analyzers__red__seconds": 0.05, "analyzers__moody__time_limit": 5, "lease_seconds": lease_seconds}
    servers = {"postgres": not embedded, "redis": not embedded, "within": disk}
    with rig(**servers, **settings) as setup, tempfile.TemporaryDirectory() as folder:
        storm, store, longest, stop = Storm(setup, Path(folder), seed, disk), setup.store, [0.0], threading.Event()
        threading.Thread(target=watch_leases, args=(store, longest, stop), daemon=True).start()
        order = (storm.kinds() * faults)[:faults]
        storm.random.shuffle(order)
        try:
            for number, fault in enumerate(order):
                storm.submit(
                    storm.files(total // faults, poisons[number // 4 % len(poisons)] if number % 4 == 0 else 0)
                )
                until(lambda: counts(store).keys() & {"queued", "running"} != {"queued"})
                getattr(storm, fault)()
            with suppress(AssertionError):
                until(lambda: not counts(store).keys() & {"queued", "running"}, seconds=600)
        finally:
            stop.set()
            dead = storm.end()
        found = list(reading.ranked(store, history=True))
        lines = [json.loads(line) for log in storm.logs.values() for line in log.open() if line.startswith("{")]
        with store.read() as connection:
            open_cases = connection.scalar(select(func.count()).where(cases.c.verdict.is_(None)))
        ended = Counter(line["job"] for line in lines if line["event"] == "job ended")
        return {
            "jobs": len(storm.expected),
            "faults": dict(Counter(name.removeprefix("fault_") for name in order)),
            "leases lapsed": sum(line["event"] == "lease lapsed" for line in lines),
            "stale writes refused": sum(line["event"].startswith("lease lost") for line in lines),
            "analyzer failures": sum(record.state == "failed" for record in found),
            "longest lease, s": round(longest[0], 1),
            "lost or stuck": len(storm.expected.keys() - {record.file for record in found}),
            "recorded twice": len(found) - len({record.file for record in found}) + sum(n > 1 for n in ended.values()),
            "wrong verdicts": sum(record.verdict != storm.expected[record.file] for record in found),
            "cases left open": open_cases,
            "workers that died unasked": dead,
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jobs", type=int, default=5000)
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--embedded", action="store_true", help="SQLite and the embedded pool")
    parser.add_argument("--disk", type=Path)
    call = parser.parse_args()
    if call.disk and not (os.path.ismount(call.disk) and shutil.disk_usage(call.disk).total <= LARGEST_DISK):
        parser.error("--disk will be filled, so it must be a mount point of at most 4 GiB")
    print(json.dumps(measure(call.jobs, call.faults, call.seed, call.embedded, call.disk), indent=1))
