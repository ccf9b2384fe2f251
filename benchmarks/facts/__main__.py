"""Reads the facts of a folder's files and compares them with its truth, or times the reading.

The truth is truth.jsonl as `training.applications` writes it, or truth.json with the facts of each file by its path.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

from benchmarks.facts import speed
from benchmarks.facts.scoring import Tally
from tamperlens import formats
from tamperlens.toolkit.facts import FACTS


def truths(folder):
    """Each file, with a list of the true values for each name."""
    if (folder / "truth.jsonl").exists():
        for line in (folder / "truth.jsonl").read_text("utf-8").splitlines():
            case = json.loads(line)
            yield from ((folder / case["case"] / name, facts) for name, facts in case["files"].items())
        return
    for name, facts in json.loads((folder / "truth.json").read_text("utf-8")).items():
        yield folder / name, {key: value if isinstance(value, list) else [value] for key, value in facts.items()}


def measure(folder, every, show_mistakes):
    tallies = defaultdict(Tally)
    for path, truth in list(truths(folder))[::every]:
        kind = truth.get("type", ["document"])[0]
        if kind == "photo":
            continue
        read = defaultdict(list)
        for fact in next(formats.read(path)).extract(FACTS):
            read[fact.name].append(fact.value)
        mistakes = tallies[f"{kind}, as {'a PDF' if path.suffix.lower() == '.pdf' else 'a picture'}"].add(read, truth)
        for mistake in mistakes if show_mistakes else ():
            print(path, mistake)
    for group, tally in sorted(tallies.items()):
        print(f"{group}: {tally}")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, nargs="?", help="without one, the reading is timed")
parser.add_argument("--every", type=int, default=1, help="take only one file in this many")
parser.add_argument("--mistakes", action="store_true", help="list each wrong or missing fact")
options = parser.parse_args()
measure(options.folder, options.every, options.mistakes) if options.folder else speed.measure()
