"""Times the pages of a very large case, and of a very long statement in it.

    python -m benchmarks.system.large_pages [--files N] [--pages N] [--postgres]

The rows are generated, with no files behind them: each file is a statement, and one in ten disagrees with the next.
"""

import argparse
import statistics

import httpx

from benchmarks.system.server import cpu_seconds, public_id, seed
from harness.rig import rig
from harness.serving import serving
from tamperlens import Fact, Facts
from tamperlens.screening.facts import row_of
from tamperlens.store.accounts import users
from tamperlens.store.db.database import Store
from tamperlens.store.schema.case_results import case_findings, case_places, case_results
from tamperlens.store.schema.cases import exhibits
from tamperlens.store.schema.jobs import jobs, steps
from tamperlens.store.schema.results import facts

SAMPLES, ROWS_PER_PAGE, BOX = 7, 40, (100, 100, 800, 30)


def statement(number: int, pages: int) -> dict[str, object]:
    month = f"2026-{number % 12 + 1:02}"
    said = {"type": "bank_statement", "account": str(number // 12), "period_start": f"{month}-01"}
    items = [Fact(name, value, 1, box=BOX) for name, value in (said | {"period_end": f"{month}-28"}).items()]
    paid = {"date": f"{month}-02", "description": "Card payment", "amount": "-25.00", "balance": None}
    items += [Fact("transaction", paid, page, box=BOX) for page in range(1, pages + 1) for _ in range(ROWS_PER_PAGE)]
    frames = [[page, 0, 4000, 3000, 4000, 3000, 0, 0, 4000, 3000] for page in range(1, pages + 1)]
    return row_of(Facts(tuple(items)), []) | {"frames": str(frames), "result_key": public_id("first", number) * 2}


def seed_one_case(store: Store, files: int, pages: int) -> None:
    seed(store, files)
    own, cited = {"case_id": 1, "analyzer": "consistency"}, range(1, files, 10)
    finding = own | {"summary": "The balances differ.", "agrees": False, "score": 0.9, "values": {}}
    with store.write() as connection:
        for table in (exhibits, jobs):
            connection.execute(table.update().values(case_id=1))
        connection.execute(steps.update().where(steps.c.name == "first").values(name="facts", deciding=False))
        connection.execute(facts.insert(), [statement(n, pages if n == 1 else 1) for n in range(1, files + 1)])
        connection.execute(case_results.insert().values(**own, version="1", deciding=True, unchecked=[]))
        connection.execute(case_findings.insert(), [finding | {"id": n} for n in cited])
        places = [{"finding_id": n, "position": k, "exhibit_id": n + k} for n in cited for k in (0, 1)]
        connection.execute(case_places.insert(), [place | {"page": 1, "box": BOX} for place in places])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--pages", type=int, default=500)
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    case, exhibit = f"/cases/{public_id('case', 1)}", f"/exhibits/{public_id('exhibit', 1)}"
    paths = {"files": "/", "cases": "/cases", "case": case, "its periods": f"{case}/periods"}
    paths |= {"exhibit": exhibit, "its facts": f"{exhibit}/facts?page=1"}
    with rig(postgres=options.postgres, redis=False) as made:
        seed_one_case(made.store, options.files, options.pages)
        headers = {"Authorization": f"Bearer {users.create_token(made.store, 'desk', 'reviewer', 'benchmark')[1]}"}
        with serving("--jobs", 0) as (url, server), httpx.Client(base_url=url, headers=headers, timeout=120) as client:
            print(f"{'Page':12} median ms   server CPU ms      kB")
            for name, path in paths.items():
                size, before = len(client.get(path).raise_for_status().content), cpu_seconds(server.pid)
                seconds = statistics.median(client.get(path).elapsed.total_seconds() for _ in range(SAMPLES))
                cpu = (cpu_seconds(server.pid) - before) / SAMPLES
                print(f"{name:12} {seconds * 1000:9.0f} {cpu * 1000:15.0f} {size / 1000:7.0f}", flush=True)


if __name__ == "__main__":
    main()
