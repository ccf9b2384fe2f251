"""How often `recapture` is noted, and what it costs: `python -m benchmarks.splicing.recapture FOLDER...`.

Each folder holds pictures of one sort, such as photographs of screens, or direct ones.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from harness.yardstick import yardstick
from tamperlens import read
from tamperlens.routing.kinds import kind_of
from tamperlens.toolkit.recapture import recapture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    for folder in parser.parse_args().folders:
        noted, seconds = [], []
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            page = next(read(path))
            page.kind, start = kind_of(page), time.process_time()
            noted.append(bool(recapture(page)))
            seconds.append(time.process_time() - start)
        start = time.process_time()
        yardstick(page.rgb)
        ratio = seconds[-1] / (time.process_time() - start)
        cost = f"{1000 * np.median(seconds):.1f} ms at the median; the last picture took {ratio:.2f} yardsticks"
        print(f"{folder.name:16} {sum(noted):4} of {len(noted):4}  {np.mean(noted):6.1%}  {cost}", flush=True)


if __name__ == "__main__":
    main()
