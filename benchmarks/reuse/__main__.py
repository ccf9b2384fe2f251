"""Measures `reuse` beside two perceptual hashes: disguised copies that are linked, and look-alikes that are.

    python -m benchmarks.reuse --copied FOLDER... --distinct FOLDER... [--copies 9] [--keep FILE]

Every file is a different picture. Each is looked up among those before it and then indexed, so any link between them is
false, and is printed. Then `--copies` files of each `--copied` folder are disguised and looked up. Times are CPU time.
"""

import argparse
import itertools
import pickle
import tempfile
import time
import uuid
from collections import Counter, defaultdict
from functools import lru_cache, partial
from pathlib import Path

import cv2
import imagehash
import numpy as np
import pdqhash
from PIL import Image

import tamperlens
from harness.yardstick import yardstick
from tamperlens import Candidate, Page
from tamperlens.config import settings
from tamperlens.routing.kinds import kind_of
from tamperlens.screening.outcomes import IndexedPicture
from tamperlens.store.cases import intake
from tamperlens.store.db.database import Store
from tamperlens.store.links import fingerprints
from tamperlens.store.schema.cases import exhibits
from tamperlens.toolkit.words import WORDS
from tamperlens_reuse.analyzer import Reuse
from training.reuse.disguises import DISGUISES, disguised

REUSE = Reuse().using()
OWNER, NEWEST = "benchmark", 2**40
PDQ_WITHIN, PHASH_WITHIN = 31, 10  # bits; PDQ's own advice, and the usual choice for 64 bits


def index(store, fingerprint):
    """Adds an exhibit with this fingerprint, and gives its id."""
    with store.write() as connection:
        row = {"public_id": uuid.uuid4().hex, "name": "", "sha256": uuid.uuid4().hex, "file_key": ""}
        row["case_id"] = intake.open_case(connection, "claim", OWNER).id
        id = connection.scalar(exhibits.insert().returning(exhibits.c.id), row)
        fingerprints.add(
            connection, OWNER, id, REUSE.name, REUSE.fingerprint_version, [IndexedPicture(1, 0, fingerprint)]
        )
    return id


def nearest(store, fingerprint):
    with store.read() as connection:
        return fingerprints.nearest(connection, OWNER, NEWEST, REUSE.name, REUSE.fingerprint_version, fingerprint)


@lru_cache(4)
def first_page(path):
    return next(iter(tamperlens.read(path)))


def prepared(page, path=None):
    """The page with what other steps have worked out anyway: its kind, its luma and a document's words."""
    page.kind, _ = kind_of(page), page.gray
    if page.kind == "document":
        page.extract(WORDS)
    return page


class Rivals:
    """PDQ with its eight turns and mirror images, and ImageHash's pHash. Both compare with every stored hash."""

    def __init__(self):
        self.known = {}

    def hashes(self, rgb):
        start = time.process_time()
        factor = min(1, 512 / max(rgb.shape))
        pdq = np.array(pdqhash.compute_dihedral(cv2.resize(rgb, None, None, factor, factor, cv2.INTER_AREA))[0])
        middle = time.process_time()
        phash = imagehash.phash(Image.fromarray(rgb)).hash
        return (pdq, phash), {"PDQ": middle - start, "pHash": time.process_time() - middle}

    def links(self, pdq, phash):
        return {
            "PDQ": {id for id, (other, _) in self.known.items() if (pdq != other[0]).sum(1).min() <= PDQ_WITHIN},
            "pHash": {id for id, (_, other) in self.known.items() if (phash != other).sum() <= PHASH_WITHIN},
        }


class Trial:
    def __init__(self, store):
        self.store, self.rivals, self.paths = store, Rivals(), {}

    def look_up(self, page):
        """The fingerprint and hashes, and for each method the linked ids and the seconds; and reuse's findings."""
        start = time.process_time()
        fingerprint = REUSE.fingerprint(page)
        near = nearest(self.store, fingerprint)
        ids = {
            Candidate(it.fingerprint, False, False, None, partial(first_page, self.paths[id])): id for id, it in near
        }
        findings = REUSE.compare(page.summary(), fingerprint, list(ids)).findings
        seconds = {"reuse": time.process_time() - start}
        hashes, rival_seconds = self.rivals.hashes(page.rgb)
        links = {"reuse": {ids[finding.link.candidate] for finding in findings}, **self.rivals.links(*hashes)}
        return fingerprint, hashes, links, seconds | rival_seconds, findings

    def add_folder(self, paths):
        """Indexes files, reporting the false links. Gives each one's fingerprint by its id."""
        linked, times, added = Counter(), defaultdict(list), {}
        for number, path in enumerate(paths):
            page = prepared(first_page(path), path)
            fingerprint, hashes, links, seconds, findings = self.look_up(page)
            for method in links:
                linked[method] += bool(links[method])
                times[method].append(1000 * seconds[method])
            if links["reuse"]:
                print("  linked:", path, *(self.paths[id] for id in links["reuse"]), findings[0].link.relation)
            if number % 10 == 5 and page.gray.size < 1e6:
                start = time.process_time()
                yardstick(page.rgb)
                times["yardstick"].append(1000 * (time.process_time() - start))
            id = index(self.store, fingerprint)
            self.paths[id], self.rivals.known[id], added[id] = path, hashes, fingerprint
        medians = {method: round(float(np.median(values))) for method, values in times.items()}
        print(f"{paths[0].parent}: {len(paths)} files, linked {dict(linked)}, median ms {medians}", flush=True)
        return added


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copied", nargs="+", type=Path, required=True)
    parser.add_argument("--distinct", nargs="*", type=Path, default=[])
    parser.add_argument("--copies", type=int, nargs="+", default=[9], help="one number, or one for each folder")
    parser.add_argument("--keep", type=Path, help="where to save the fingerprints, for benchmarks.reuse.scale")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    rng, disguises = np.random.default_rng(0), itertools.cycle(DISGUISES)
    tally, times, queries = defaultdict(Counter), defaultdict(list), []
    with tempfile.TemporaryDirectory() as home, Store(settings.Settings(home=Path(home))) as store:
        trial = Trial(store)
        added = [trial.add_folder(sorted(folder.iterdir())) for folder in options.copied + options.distinct]
        for ids, count in zip(added[: len(options.copied)], itertools.cycle(options.copies)):
            for id, name in zip(rng.choice(list(ids), count, replace=False).tolist(), disguises, strict=False):
                original = first_page(trial.paths[id])
                page = prepared(Page(disguised(name, original.rgb, rng)[0]))
                fingerprint, _, links, seconds, findings = trial.look_up(page)
                altered = any(finding.link.relation == "altered" for finding in findings)
                queries.append((id, fingerprint))
                for row in (name, f"all of kind {kind_of(original)}"):
                    tally[row].update(["copies", *(method for method in links if id in links[method])])
                    tally[row].update({"said altered": altered, "also another": bool(links["reuse"] - {id})})
                times[kind_of(original)].append(seconds["reuse"])
                if links["reuse"] != {id} or altered:
                    print(f"  {name} {trial.paths[id]}:", [(f.cue, f.box) for f in findings], flush=True)
    for row, counts in sorted(tally.items()):
        print(row, dict(counts))
    print("Median ms for a copy:", {kind: round(1000 * np.median(values)) for kind, values in times.items()})
    if options.keep:
        options.keep.write_bytes(pickle.dumps(({id: it for ids in added for id, it in ids.items()}, queries)))


if __name__ == "__main__":
    main()
