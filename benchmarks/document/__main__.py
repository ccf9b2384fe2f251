"""Measures `document` on real scans: `python -m benchmarks.document FOLDER`.

FOLDER holds a folder for each family, with enrol/, authentic/, forged/ (named NUMBER-KIND), masks/ and perhaps stamps/.
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from benchmarks.document.figures import UNEDITED, Outcome, kind_of_edit, pages_in, report
from tamperlens import Page, read
from tamperlens.toolkit.boxes import slices
from tamperlens_document import Document
from tamperlens_document.regions import regions_of
from training.document.synthetic import Family

FAMILIES_TO_ROUTE = 5


def _mask(path: Path, page: Page) -> np.ndarray | None:
    mask = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) if path.exists() else None
    return None if mask is None else cv2.resize(mask, (page.width, page.height)) > 127


def detection(folder: Path, analyzers: dict[str, Document]) -> None:
    """With the family claimed and with none; and, on the unedited pages, routing."""
    outcomes, right, strangers = defaultdict(list), [], []
    for family in sorted(folder.iterdir()):
        for part in ("authentic", "forged"):
            for path, page in pages_in(family / part):
                kind = kind_of_edit(path) if part == "forged" else UNEDITED
                mask = _mask(family / "masks" / f"{path.stem}.png", page)
                page.family, page.family_claimed = family.name, True
                for how, analyzer in (("enrolled", analyzers[family.name]), ("no family", Document().using())):
                    result = analyzer.analyze(page)
                    outcomes[family.name, how].append(outcome := Outcome.of(result, kind, mask))
                    if (kind == UNEDITED) == (outcome.score >= 0.5):
                        cues = sorted({finding.cue for finding in result.findings if finding.cue})
                        print(f"  wrong, {how}: {family.name}/{path.name} {outcome.score:.2f}", *cues)
                if kind == UNEDITED:
                    fits = {name: analyzer.match(page) for name, analyzer in analyzers.items()}
                    right.append(fits[family.name] == max(fits.values()) >= 0.5)
                    strangers += [fit < 0.5 for name, fit in fits.items() if name != family.name]
    for how in ("enrolled", "no family"):
        chosen = {name: each for (name, way), each in outcomes.items() if way == how}
        for name, each in chosen.items():
            report(f"{name}, {how}", each)
        report(f"all, {how}", [outcome for each in chosen.values() for outcome in each], by_kind=True)
    print(f"Matched to the right one of {len(analyzers)} families: {sum(right)}/{len(right)}")
    print(f"Strangers known as such: {sum(strangers)}/{len(strangers)}")


def stamps(folder: Path) -> None:
    """A stamp is found if boxes hold half of its ink. A box that holds no stamp's ink is a wrong one."""
    held, wrong = [], 0
    for truth in sorted(folder.glob("*/stamps/*.png")):
        scan = next(
            path for part in ("enrol", "authentic") for path in (truth.parents[1] / part).glob(f"{truth.stem}.*")
        )
        page = next(iter(read(scan)))
        regions, ink = regions_of(page), _mask(truth, page)
        assert ink is not None
        boxed = np.zeros_like(ink)
        for box in map(regions.on_page, regions.marks["stamp"]):
            boxed[slices(box)] = True
            wrong += not ink[slices(box)].any()
        held.append(boxed[ink].mean())
    if held:
        found = sum(share >= 0.5 for share in held)
        print(f"Stamps found on {found}/{len(held)} pages, {np.mean(held):.0%} of their ink; {wrong} wrong boxes")


def main(folder: Path) -> None:
    cv2.setNumThreads(1)
    enrolled = {family.name: [page for _, page in pages_in(family / "enrol")] for family in sorted(folder.iterdir())}
    for issuer in range(FAMILIES_TO_ROUTE - len(enrolled)):
        enrolled[f"synthetic {issuer}"] = [Page(Family("receipt", issuer).page(number)) for number in range(10)]
    analyzers = {}
    for name in list(enrolled):
        model = Document().using().enrol(enrolled.pop(name))
        analyzers[name] = Document().using(model)
        print(name, {key: value for key, value in model.card.items() if key != "summary"}, flush=True)
    detection(folder, analyzers)
    stamps(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(**vars(parser.parse_args()))
