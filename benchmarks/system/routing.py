"""How often routing is right, and what it costs: `python -m benchmarks.system.routing FOLDER`.

The folder holds `photo/` and `document/`, each with one folder of files per set. A file's first page counts.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from tamperlens import read
from tamperlens.routing.kinds import kind_of, other_kinds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder, seconds = parser.parse_args().folder, []
    print(f"{'':22} files  routed so  got that kind  got both")
    for kind in ("photo", "document"):
        for group in sorted((folder / kind).iterdir()):
            rows = []
            for path in sorted(path for path in group.rglob("*") if path.is_file()):
                page, start = next(read(path)), time.process_time()
                kinds = [kind_of(page), *other_kinds(page)]
                seconds.append(time.process_time() - start)
                rows.append((kinds[0] == kind, kind in kinds, len(kinds) > 1))
            first, any_of_them, both = np.sum(rows, axis=0)
            print(f"{kind:9} {group.name:12} {len(rows):5} {first:10} {any_of_them:14} {both:9}", flush=True)
    median, slow = np.percentile(seconds, [50, 99]) * 1000
    print(f"A page takes {median:.1f} ms at the median, and {slow:.1f} ms at the 99th percentile.")


if __name__ == "__main__":
    main()
