"""Times this checkout against another that has its own .venv: `python -m benchmarks.system.against CHECKOUT FOLDER…`

Each folder's files go through `tamperlens.scan`, with routing, comparing and storage. They should be alike in size and
all different, or `reuse` would time its matches. The first of each only warms the child up. Folders of mixed files
show whether the child's peak memory stays flat. The other checkout runs this file too, so it imports nothing of ours.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tamperlens

ALONE = "--alone"


def processor_seconds():
    """What this process and its children have used, which other load on the machine hardly changes."""
    children = (Path(f"/proc/{child.pid}/stat").read_text() for child in multiprocessing.active_children())
    ticks = sum(int(count) for stat in children for count in stat.rpartition(")")[2].split()[11:13])
    return time.process_time() + ticks / os.sysconf("SC_CLK_TCK")


def peak_memory(pid):
    status = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) for line in status if line.startswith("VmHWM")), 0)


def scan(paths, jobs=1):
    records = list(tamperlens.scan(paths, jobs=jobs))
    assert all(record.state == "done" for record in records), [record.failures for record in records]
    return records


def measured(folders):
    """For each folder, the paths that were timed, their pages, the processor seconds and the child's peak in MiB."""
    listed = [sorted(folder.iterdir()) for folder in folders]
    scan([paths[0] for paths in listed])
    for _, *paths in listed:
        started = processor_seconds()
        pages = [page for record in scan(paths) for page in record.pages]
        taken = processor_seconds() - started
        yield paths, pages, taken, max(peak_memory(child.pid) for child in multiprocessing.active_children()) >> 10


def alone(*folders):
    with tempfile.TemporaryDirectory() as home:
        os.environ["TAMPERLENS_HOME"] = home
        for paths, _, taken, peak in measured(folders):
            print(taken / len(paths), peak, flush=True)


def against(checkout, *folders):
    """Both run at once, and so under the same load."""
    theirs, ours = (
        subprocess.Popen([python, __file__, ALONE, *folders], stdout=subprocess.PIPE, text=True)
        for python in (checkout / ".venv/bin/python", sys.executable)
    )
    with theirs, ours:
        for folder, *lines in zip(folders, theirs.stdout, ours.stdout, strict=True):
            (their_time, their_peak), (our_time, our_peak) = (map(float, line.split()) for line in lines)
            print(
                f"{folder.name:16}{their_time:6.3f} →{our_time:6.3f} s a file ({our_time / their_time:.2f})"
                f"{their_peak:7.0f} →{our_peak:5.0f} MiB peak so far ({our_peak / their_peak:.2f})",
                flush=True,
            )


if __name__ == "__main__":
    alone(*map(Path, sys.argv[2:])) if sys.argv[1] == ALONE else against(*map(Path, sys.argv[1:]))
