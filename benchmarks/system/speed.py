"""Times the product as users call it, with the real analyzers and SQLite.

python -m benchmarks.system.speed files FOLDER... [--enrol FOLDER]
    Each folder's files through `tamperlens.scan`, routing, comparing and storage included, in yardsticks. The files
    should be alike in size and all different, or `reuse` would time its matches. The first only warms the child up.
python -m benchmarks.system.speed interfaces FOLDER
    One folder from a cold start to the last verdict, through the command line, Python and HTTP.
python -m benchmarks.system.speed commands PHOTO
    Whole commands, from start to exit.
"""

import argparse
import statistics
import subprocess
import time
from itertools import count
from pathlib import Path

import cv2
import httpx

import tamperlens
from benchmarks.system.against import measured, scan
from harness.pictures import run, running
from harness.rig import rig
from harness.servers import free_port, listens, until
from harness.yardstick import yardstick

ROUNDS = 5
A4 = 1654, 2339
_copies = count()


def unseen(path, folder):
    """The same picture under a new hash, so that no stored result is reused."""
    number = next(_copies)
    copy = folder / f"{number}{path.suffix}"
    copy.write_bytes(path.read_bytes() + number.to_bytes(4))
    return copy


def seconds(action, *arguments):
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def yardstick_seconds(path):
    """On each page's pixels. A page that is drawn from a PDF counts as A4 at 200 dpi."""
    total = 0
    for page in (page for page in tamperlens.read(path) if page.part == 0):
        rgb = cv2.resize(page.rgb, A4) if page.rendered else page.rgb
        started = time.process_time()
        yardstick(rgb)
        total += time.process_time() - started
    return total


def files(folders, enrol):
    with rig(postgres=False, redis=False, trial=False):
        if enrol:
            print(f"enrol {enrol}: {seconds(run, 'enrol', 'timed', enrol):.1f} s")
        for paths, pages, taken, peak in measured(folders):
            megapixels = statistics.mean(page.width * page.height for page in pages) / 1e6
            print(
                f"{len(pages):4} pages of{megapixels:6.1f} MP{taken / len(pages):7.2f} s a page"
                f"{taken / sum(map(yardstick_seconds, paths)):6.2f} yardsticks{peak:6} MiB peak so far"
                f"  {paths[0].parent.name}",
                flush=True,
            )


def over_http(folder):
    token, port = run("token", "create", "timed", "--role", "submitter").stdout.strip(), free_port()
    with (
        running("serve", "--port", port, stderr=subprocess.DEVNULL),
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers={"Authorization": f"Bearer {token}"}, timeout=60
        ) as client,
    ):
        until(lambda: listens(port))
        uploads = [("files", (path.name, path.read_bytes())) for path in sorted(folder.iterdir())]
        case = client.post("/api/v1/cases", data={"reference": "timed"}, files=uploads).json()["id"]
        while client.get(f"/api/v1/cases/{case}?exhibits=false").json()["state"] != "done":
            time.sleep(0.25)


def interfaces(folder):
    ways = {
        "command line": lambda: run("scan", folder),
        "Python": lambda: scan(folder, None),
        "HTTP": lambda: over_http(folder),
    }
    for name, way in ways.items():
        with rig(postgres=False, redis=False, trial=False):
            print(f"{name:14}{seconds(way):7.1f} s", flush=True)


def commands(photo):
    with rig(postgres=False, redis=False, trial=False) as setup:
        run("scan", photo, "--case", "timed")
        calls = {
            "--help": lambda: ["--help"],
            "scan of a new photo": lambda: ["scan", unseen(photo, setup.folder)],
            "scan of a known photo": lambda: ["scan", photo, "--case", "timed"],
            "submit": lambda: ["submit", unseen(photo, setup.folder)],
            "status": lambda: ["status", "--json"],
            "results": lambda: ["results", "--json"],
            "cases": lambda: ["cases", "--json"],
            "models list": lambda: ["models", "list"],
            "plugins list": lambda: ["plugins", "list"],
            "report": lambda: ["report", "timed", "--output", setup.folder / "report.pdf"],
            "verify": lambda: ["verify"],
            "doctor": lambda: ["doctor"],
        }
        for name, call in calls.items():
            if name == "doctor":  # It would rightly complain of jobs that no worker takes.
                run("cancel", "--all")
            print(f"{name:24}{statistics.median(seconds(run, *call()) for _ in range(ROUNDS)):6.2f} s", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["files", "interfaces", "commands"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--enrol", type=Path)
    call = parser.parse_args()
    if call.what == "files":
        files(call.paths, call.enrol)
    else:
        {"interfaces": interfaces, "commands": commands}[call.what](call.paths[0])
