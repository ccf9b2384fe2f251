"""Small generated files for the trial analyzers, and ways to run the product on them."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from tamperlens.config.plans import Request
from tamperlens.queue.worker import Worker
from tamperlens.sandbox import warm_sandboxes
from tamperlens.services.ingest.submission import Submission
from tamperlens.store.jobs import queue_status
from tamperlens.store.results import reading

COMMAND = str(Path(sys.executable).with_name("tamperlens"))
TRIAL_PLUGIN = Path(__file__).parent / "trial_plugin"
TRIAL_STEPS = Path(__file__).parent / "trial_steps"
TRIAL_CASES = Path(__file__).parent / "trial_cases"
BUILT_INS_OFF = {
    f"TAMPERLENS_ANALYZERS__{name}__ENABLED": "false"
    for name in (
        "SPLICING",
        "BENFORD",
        "DOCUMENT",
        "COLOUR_SVM",
        "PROVENANCE",
        "PDF",
        "CONTENT",
        "REUSE",
        "FACTS",
        "CONSISTENCY",
    )
}
RED_BOX = (10, 20, 30, 15)


def picture(path, seed=0, *, red=False, mood=0, level=100, size=(64, 48), **saving):
    """Writes grey noise about a `level`, perhaps with red in RED_BOX and a `mood` for the moody analyzer."""
    rgb = np.random.default_rng(seed).integers(level - 20, level + 20, (size[1], size[0], 3), np.uint8)
    rgb[0, 0, 2] = mood
    if red:
        x, y, width, height = RED_BOX
        rgb[y : y + height, x : x + width] = (255, 0, 0)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(rgb).save(path, **saving)
    return path


def pictures(folder, count, first=0, **how):
    for seed in range(first, first + count):
        picture(folder / f"{seed:05}.png", seed, **how)
    return folder


def submit(store, *paths, case="case", priority=0, **request):
    return [a for batch in Submission(store, case, Request(**request), priority).take_paths(paths) for a in batch]


@contextmanager
def worker(store, queues=()):
    """A worker with no background duties, on a child that stays warm from test to test."""
    with warm_sandboxes(1, store.settings.memory_limit_mb) as sandboxes:
        yield Worker(store, 1, queues, sandboxes=sandboxes)


def drain(store, queues=()):
    with worker(store, queues) as working:
        working.drain()


def counts(store):
    with store.read() as connection:
        return {state: count for state, count in queue_status.counts(connection).items() if count}


def outcomes(store, **how):
    return list(reading.ranked(store, **how))


def tune(store, **changes):
    store.settings = type(store.settings)(**{**store.settings.model_dump(), **changes})


def run(*arguments, expect=0, **how):
    done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True, **how)
    assert done.returncode == expect, done.stdout + done.stderr
    return done


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


@contextmanager
def running(*arguments, **how):
    # A child inherits an ignored SIGINT, as a shell's background job has, but not a handled one.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen([COMMAND, *map(str, arguments)], **how)
    try:
        yield process
    finally:
        process.kill()
        process.wait()
