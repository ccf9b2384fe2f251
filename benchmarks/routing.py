"""How often routing is right, and what it costs: `python -m benchmarks.routing FOLDER`.

The folder holds `photo/` and `document/`, each with one folder of files per set. A file's first page counts.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from tamperlens import read
from tamperlens.routing.kinds import kind_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder, seconds = parser.parse_args().folder, []
    for kind in ("photo", "document"):
        total = []
        for group in sorted((folder / kind).iterdir()):
            right = []
            for path in sorted(path for path in group.rglob("*") if path.is_file()):
                page, start = next(read(path)), time.process_time()
                right.append(kind_of(page) == kind)
                seconds.append(time.process_time() - start)
            print(f"{kind:9} {group.name:12} {sum(right):5} of {len(right):5}  {np.mean(right):.1%}", flush=True)
            total += right
        print(f"{kind:9} {'all':12} {sum(total):5} of {len(total):5}  {np.mean(total):.1%}")
    median, slow = np.percentile(seconds, [50, 99]) * 1000
    print(f"A page takes {median:.1f} ms at the median, and {slow:.1f} ms at the 99th percentile.")


if __name__ == "__main__":
    main()
