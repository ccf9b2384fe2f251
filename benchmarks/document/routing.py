"""Routes pages among 10 and 1,000 families: `python -m benchmarks.document.routing FOLDER WORK`.

FOLDER is laid out as for `benchmarks.document`. Its families and some synthetic ones are enrolled in full, and the
pages routed are theirs. Enrolling the others would take hours, so each of those is a template made of the fixed
print of one synthetic page, in the same layouts and font. The models are kept in WORK for the next run.
"""

from __future__ import annotations

import argparse
import resource
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import lru_cache
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np

from tamperlens import Analyzer, Model, Page, read
from tamperlens.config.plans import ModelFiles
from tamperlens.routing.families import Families
from tamperlens_document import Document
from tamperlens_document.family import Family
from tamperlens_document.ink import shrunk
from tamperlens_document.landmarks import find_landmarks
from training.document import synthetic

ENROLLED, ALL = 10, 1000
PAGES_EACH = 10
LAYOUTS = ("receipt", "id-card", "receipt", "certificate")
MODELS_KEPT = 48  # as a worker does


def _synthetic(issuer: int) -> synthetic.Family:
    return synthetic.Family(LAYOUTS[issuer % len(LAYOUTS)], issuer)


def _enrol(name: str, pages: list[Page], to_route: Iterator[np.ndarray], work: Path) -> Model:
    model = Document().using().enrol(pages)
    (work / "models" / name).write_bytes(model.to_bytes())
    for number, rgb in enumerate(to_route):
        cv2.imwrite(str(work / "pages" / f"{name} {number}.png"), rgb[..., ::-1])
    return model


def _prepare(folder: Path, work: Path) -> None:
    cv2.setNumThreads(1)
    for part in ("models", "pages"):
        (work / part).mkdir(parents=True)
    real = [path.parent for path in sorted(folder.glob("*/enrol"))]
    for family in real:
        pages = [next(iter(read(path))) for path in sorted((family / "enrol").iterdir())]
        others = (next(iter(read(path))).rgb for path in sorted((family / "authentic").iterdir()))
        _enrol(f"a-{family.name}", pages, others, work)
    for issuer in range(ENROLLED - len(real)):
        pages = [Page(_synthetic(issuer).page(number)) for number in range(PAGES_EACH)]
        model = _enrol(f"b-{issuer}", pages, map(_synthetic(issuer).page, range(20, 25)), work)
    like = Family.from_model(model)
    for issuer in range(ENROLLED, ALL):
        gray = cv2.cvtColor(_synthetic(issuer).digital(0), cv2.COLOR_RGB2GRAY)
        landmarks = find_landmarks(shrunk((gray < 128) * np.uint8(255), max(1, np.sqrt(gray.size / 150_000))), 400)
        template = replace(like, references=[landmarks], originals=None).to_model({})
        (work / "models" / f"c-{issuer}").write_bytes(template.to_bytes())


def _route(work: Path, count: int) -> None:
    cv2.setNumThreads(1)

    def stored(name: str) -> bytes:
        return (work / "models" / name).read_bytes()

    @lru_cache(MODELS_KEPT)
    def ready(_: str, model: ModelFiles) -> Analyzer:
        return Document().using(Model.from_bytes(stored(model.hash)))

    names = sorted(path.name for path in (work / "models").iterdir())[:count]
    models = {("document", name): ModelFiles(name, None) for name in names}
    families, seconds, right = Families({"document": Document().using()}, models, ready, stored), [], []
    for path in sorted((work / "pages").iterdir()):
        page, start = next(iter(read(path))), time.process_time()
        right.append(families.best(page, any_kind=True) == path.name.split()[0])
        seconds.append(time.process_time() - start)
    mebibytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{count} families: {sum(right)}/{len(right)} matched, {np.mean(seconds[1:]):.3f} s a page, "
        f"{seconds[0]:.1f} s for the first, {mebibytes:.0f} MiB"
    )


def main(folder: Path, work: Path) -> None:
    # Each step has a process of its own, so that its peak memory is its own.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as processes:
        if not work.exists():
            processes.submit(_prepare, folder, work).result()
        for count in (ENROLLED, ALL):
            processes.submit(_route, work, count).result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("work", type=Path)
    main(**vars(parser.parse_args()))
