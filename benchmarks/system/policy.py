"""Times trying and applying rules on many stored files, and look-ups across many cases.

    python -m benchmarks.system.policy [--files N] [--cases N] [--postgres]

The rows are generated, with no files behind them. Each file has six deciding results, with four cues in each.
"""

import argparse
import time
from collections.abc import Callable

from sqlalchemy import select

from benchmarks.system.server import public_id, seed
from harness.rig import rig
from tamperlens.services import policy
from tamperlens.store.db.database import Store, chunks
from tamperlens.store.links import case_keys
from tamperlens.store.schema.case_results import case_keys as keys_table
from tamperlens.store.schema.jobs import steps
from tamperlens.store.schema.results import facts, results

RULES = '[[rule]]\nname = "One issuer"\nwhen = { issuer = "*bank 7" }\nthen = "note"\n'
KEYS_PER_CASE, LOOK_UPS = 5, 50


def seconds(work: Callable[[], object]) -> str:
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return f"{time.perf_counter() - wall:.3f} s, with {time.process_time() - cpu:.3f} s of this process's CPU time"


def seed_evidence(store: Store, files: int) -> None:
    seed(store, files)
    strengths = {"copy-move": 0.02, "localiser": 0.1, "demosaicing": 0.0, "double-quantisation": 0.01}
    page = {"page": 1, "part": 0, "score": 0.1, "model": None, "strengths": strengths}
    with store.write() as connection:
        connection.execute(steps.update().where(steps.c.name == "routing").values(deciding=False))
        for name in ("splicing", "provenance", "reuse", "content", "facts"):
            for some in chunks(range(1, files + 1), 5000):
                row = {"owner": "", "sha256": "", "analyzer": name, "version": "1", "decoder": "1", "settings": {}}
                keyed = [row | {"key": public_id(name, n) * 2, "pages": [page], "findings": []} for n in some]
                connection.execute(results.insert(), keyed)
                step = {"name": name, "deciding": name != "facts", "clears_pages": False, "kinds": [], "attempts": 1}
                done = [step | {"job_id": n, "state": "done", "result_key": public_id(name, n) * 2} for n in some]
                connection.execute(steps.insert(), done)
        said = [{"type": ["invoice"], "issuer": [f"Bank {n % 50}"], "total": ["1.00"]} for n in range(files + 1)]
        rows = [{"result_key": public_id("facts", n) * 2, "texts": said[n]} for n in range(1, files + 1)]
        connection.execute(facts.insert().values(frames="[]", packed=b""), rows)
    policy.apply_rules(store, "", "benchmark")


def time_look_ups(store: Store, cases: int) -> None:
    """Every case has some keys of its own, and one that all the others have too."""
    with store.write() as connection:
        case_keys.replace(connection, 2, "trial", None, {6: set(range(KEYS_PER_CASE))})
        analyzer = connection.scalar(select(keys_table.c.analyzer))
    indexed = 0
    for size in (cases // 1000, cases):
        with store.write() as connection:
            common = {"exhibit_id": 1, "analyzer": analyzer, "party": 0, "followed_up": True}
            for some in chunks(range(indexed, size), 5000):
                rows = [{"key": k * n * 7919, "case_id": -n - 1} for n in some for k in (0, 1_000_003, 1_000_033)]
                unique = {tuple(row.values()): common | row for row in rows}
                connection.execute(keys_table.insert(), list(unique.values()))
        indexed = size
        with store.read() as connection:
            took = seconds(lambda: [case_keys.holders(connection, 2, "trial") for _ in range(LOOK_UPS)])
        print(f"{LOOK_UPS} look-ups among {size:,} cases: {took}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--cases", type=int, default=1_000_000)
    parser.add_argument("--postgres", action="store_true")
    arguments = parser.parse_args()
    with rig(postgres=arguments.postgres, redis=False) as installed:
        store = installed.store
        seed_evidence(store, arguments.files)
        print(f"Trying a rule on {arguments.files:,} files:", seconds(lambda: list(policy.try_rules(store, RULES))))
        print("Applying it:", seconds(lambda: policy.apply_rules(store, RULES, "benchmark")))
        time_look_ups(store, arguments.cases)


if __name__ == "__main__":
    main()
