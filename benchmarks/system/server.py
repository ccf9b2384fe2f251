"""Times the worklist and a case among 100,000 exhibits, and checks that 20 clients uploading at once lose nothing.

    python -m benchmarks.system.server [--exhibits N] [--samples N] [--postgres]

The exhibits' rows are generated, with no files behind them. Uploads are screened by the tests' quick analyzers.
"""

import argparse
import hashlib
import os
import random
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import httpx
from sqlalchemy import Table

from harness.pictures import picture
from harness.rig import rig
from harness.servers import until
from harness.serving import serving
from tamperlens.store.accounts import users
from tamperlens.store.db.database import Store
from tamperlens.store.files import ownership
from tamperlens.store.schema.cases import cases, exhibits
from tamperlens.store.schema.jobs import jobs, plans, steps
from tamperlens.store.schema.results import results
from tamperlens.store.schema.reviews import reviews

FILES_PER_CASE, SUBMITTERS = 5, 10
CLIENTS, CASES_PER_CLIENT = 20, 3


def public_id(kind: str, number: int) -> str:
    return hashlib.sha256(f"{kind}{number}".encode()).hexdigest()[:32]


def rows_of(number: int, score: float) -> Iterator[tuple[Table, dict[str, Any]]]:
    """One screened exhibit, with two analyzers' results. Most suspicious ones have been decided on."""
    case, sha256 = (number - 1) // FILES_PER_CASE + 1, public_id("file", number) * 2
    verdict, owner = "suspicious" if score >= 0.5 else "no_traces", f"office{case % SUBMITTERS}"
    times = {"created_at": time.time() - 86400}
    ended = times | {"finished_at": times["created_at"], "verdict": verdict}
    if (number - 1) % FILES_PER_CASE == 0:
        named = {"public_id": public_id("case", case), "reference": f"CLM-{case:06}", "owner": owner}
        yield cases, {"id": case, "metadata": {}, **named, **ended}
    named = {"public_id": public_id("exhibit", number), "name": f"IMG_{number:06}.jpg", "file_key": sha256[:32]}
    yield exhibits, {"id": number, "case_id": case, "sha256": sha256, "size": 1, **named, **times}
    job = {"id": number, "exhibit_id": number, "case_id": case, "plan_id": "seeded", "state": "done", "priority": 1}
    yield jobs, job | {"kind": "photo", "score": score, "rank": score, **ended}
    page = {"page": 1, "part": 0, "size": [4000, 3000], "kind": "photo", "family": None, "score": score}
    finding = {"summary": "This region repeats another.", "page": 1, "box": [1, 2, 3, 4], "cue": None, "note": False}
    for name in ("routing", "first", "second"):
        result = {"key": public_id(name, number) * 2, "owner": owner, "sha256": sha256, "analyzer": name}
        result |= {"version": "1", "decoder": "1", "settings": {}, "score": score, "pages": [page]}
        yield results, result | {"findings": [finding] * 2 * (score >= 0.5)}
        step = {"job_id": number, "name": name, "deciding": True, "clears_pages": True, "kinds": [], "attempts": 1}
        yield steps, step | {"state": "done", "result_key": result["key"]}
    if score >= 0.6:
        review = {"standing": True, "reviewer": "reviewer", "decision": "confirmed", "note": "", "salt": ""}
        yield reviews, review | {"job_id": number}


def seed(store: Store, count: int) -> None:
    ownership.check(store)  # Marks the storage, which would look unmounted with rows but no files.
    chance = random.Random(0)
    with store.write() as connection:
        if not store.shared:
            connection.exec_driver_sql("PRAGMA cache_size = -1000000")
        connection.execute(plans.insert().values(id="seeded", plan={}))
        for start in range(1, count + 1, 5000):
            batch: dict[Table, list[dict[str, Any]]] = {}
            for number in range(start, min(start + 5000, count + 1)):
                for table, row in rows_of(number, chance.betavariate(1, 4)):
                    batch.setdefault(table, []).append(row)
            for table, rows in batch.items():
                connection.execute(table.insert(), rows)
        if store.shared:  # The ids were given by hand, and autovacuum would soon gather these statistics itself.
            for name in ("cases", "exhibits", "jobs"):
                connection.exec_driver_sql(f"SELECT setval('{name}_id_seq', {count})")
            connection.exec_driver_sql("ANALYZE")


def cpu_seconds(pid: int) -> float:
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def time_reads(reviewer: httpx.Client, submitter: httpx.Client, count: int, samples: int, server: int) -> None:
    chance = random.Random(1)

    def case() -> str:
        return public_id("case", chance.randint(1, count // FILES_PER_CASE))

    def exhibit() -> str:
        return public_id("exhibit", chance.randint(1, count))

    requests: dict[str, tuple[httpx.Client, Callable[[], str]]] = {
        "worklist": (reviewer, lambda: "/"),
        "worklist, a late page": (reviewer, lambda: f"/?cursor=0.0{chance.randint(1, 9)}_{exhibit()}"),
        "worklist, not decided": (reviewer, lambda: "/?review=none"),
        "worklist, a filter that nothing fits": (reviewer, lambda: "/?verdict=inconclusive"),
        "worklist, a decision that nothing has": (reviewer, lambda: "/?review=referred"),
        "worklist, search for one file": (reviewer, lambda: f"/?q=img_{chance.randint(1, count):06}"),
        "worklist, search by case and file": (reviewer, lambda: f"/?q=clm-{chance.randint(1, 999):06}+jpg"),
        "worklist, seen before": (reviewer, lambda: "/?related=true"),
        "worklist, search that all fit": (reviewer, lambda: "/?q=clm"),
        "worklist of one submitter": (submitter, lambda: "/"),
        "worklist as JSON": (reviewer, lambda: "/api/v1/exhibits"),
        "case": (reviewer, lambda: f"/cases/{case()}"),
        "case as JSON": (reviewer, lambda: f"/api/v1/cases/{case()}"),
        "exhibit": (reviewer, lambda: f"/exhibits/{exhibit()}"),
        "the next exhibit": (reviewer, lambda: f"/exhibits/{exhibit()}/next?undecided=true"),
    }
    print(f"{'Request':40} median ms   95% ms   server CPU ms")
    for name, (client, path) in requests.items():
        client.get(path()).raise_for_status()
        before = cpu_seconds(server)
        times = [client.get(path()).raise_for_status().elapsed.total_seconds() * 1000 for _ in range(samples)]
        cpu, slow = (cpu_seconds(server) - before) * 1000 / samples, statistics.quantiles(times, n=20)[-1]
        print(f"{name:40} {statistics.median(times):9.1f} {slow:8.1f} {cpu:15.1f}", flush=True)


def upload_at_once(client: httpx.Client, folder: Path) -> None:
    def send(number: int) -> tuple[str, list[bytes]]:
        # One file of each case is every client's, so that they also race to store the same bytes.
        files = [picture(folder / f"{number}.png", seed, size=(256, 256)).read_bytes() for seed in (0, number + 1)]
        parts = [("files", (f"{n}.png", data)) for n, data in enumerate(files)]
        answer = client.post("/api/v1/cases", data={"reference": str(number)}, files=parts)
        return answer.raise_for_status().json()["id"], files

    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        sent = list(clients.map(send, range(CLIENTS * CASES_PER_CLIENT)))
    seconds, whole = time.perf_counter() - started, 0
    for id, files in sent:
        until(lambda: client.get(f"/api/v1/cases/{id}").json()["state"] == "done")  # noqa: B023
        for exhibit, data in zip(client.get(f"/api/v1/cases/{id}").json()["exhibits"], files, strict=True):
            kept = client.get(f"/api/v1/exhibits/{exhibit['id']}/original").content
            whole += kept == data and exhibit["verdict"] == "no_traces"
    print(f"{CLIENTS} clients sent {len(sent)} cases in {seconds:.1f} s.")
    print(f"{whole} of {2 * len(sent)} files came back whole and screened.")
    if whole != 2 * len(sent):
        raise SystemExit(1)


def measure(store: Store, folder: Path, count: int, samples: int) -> None:
    with ExitStack() as stack:
        url, server = stack.enter_context(serving("--jobs", 1))
        tokens = [users.create_token(store, "office1", role, "benchmark")[1] for role in ("reviewer", "submitter")]
        reviewer, submitter = (
            stack.enter_context(
                httpx.Client(
                    base_url=url, headers={"Authorization": f"Bearer {token}"}, timeout=120, follow_redirects=True
                )
            )
            for token in tokens
        )
        time_reads(reviewer, submitter, count, samples, server.pid)
        print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")
        upload_at_once(submitter, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exhibits", type=int, default=100_000)
    parser.add_argument("--samples", type=int, default=100)
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    with rig(postgres=options.postgres, redis=False) as made:
        seed(made.store, options.exhibits)
        measure(made.store, made.folder, options.exhibits, options.samples)


if __name__ == "__main__":
    main()
