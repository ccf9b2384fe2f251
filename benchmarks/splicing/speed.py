"""Time and memory of `splicing`: `python -m benchmarks.splicing.speed FOLDER MEGAPIXELS…`.

Each picture is a mosaic of the folder's photographs, saved twice so that no cue can stop early. Give sizes in rising
order, because the memory shown is the process's peak so far.
"""

import itertools
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from harness.photo_sets import pages
from harness.yardstick import yardstick
from tamperlens import Page
from tamperlens_photo.splicing.scoring import CUES

TILE = 480
# The yardstick needs too much memory beyond this many pixels, so its time is scaled up from there.
YARDSTICK_PIXELS = 4_000_000


def mosaic(folder: Path, megapixels: float) -> Page:
    height = int((megapixels * 1e6 * 2 / 3) ** 0.5)
    rgb = np.empty((height, height * 3 // 2, 3), np.uint8)
    tiles = itertools.cycle(
        cv2.resize(page.rgb, (TILE, TILE), interpolation=cv2.INTER_AREA) for page, _ in pages(folder)
    )
    for y, x in itertools.product(range(0, rgb.shape[0], TILE), range(0, rgb.shape[1], TILE)):
        part = rgb[y : y + TILE, x : x + TILE]
        part[:] = next(tiles)[: part.shape[0], : part.shape[1]]
    return Page(rgb).resaved(80).resaved(92)


def seconds(work: Callable[..., object], argument: object) -> float:
    started = time.process_time()
    work(argument)
    return time.process_time() - started


if __name__ == "__main__":
    cv2.setNumThreads(1)
    folder = Path(sys.argv[1])
    for warm_up in CUES.values():
        warm_up(mosaic(folder, 0.1))
    for megapixels in map(float, sys.argv[2:]):
        page = mosaic(folder, megapixels)
        strip = page.rgb[: YARDSTICK_PIXELS // page.width]
        unit = min(seconds(yardstick, strip) for _ in range(2)) * page.height / len(strip)
        times = {name: seconds(cue, page) for name, cue in CUES.items()}
        shares = ", ".join(f"{name} {spent / unit:.2f}" for name, spent in times.items())
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        total = sum(times.values())
        print(f"{megapixels:g} MP: {total:.2f} s, {total / unit:.1f} yardsticks ({shares}), peak {peak:.2f} GiB")
