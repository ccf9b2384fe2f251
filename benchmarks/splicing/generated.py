"""Error rates of the generator cues: `python -m benchmarks.splicing.generated --honest DIR… --generated DIR…`.

Every picture is first passed through a messenger, so that its format and its tables say nothing of the truth.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from harness.photo_sets import pages
from tamperlens import Page
from tamperlens.services.evaluation import figures
from tamperlens.toolkit.vision.generated.cues import generated_picture, generator_mark

LONGEST_SIDE, QUALITY = 1600, 75


def by_messenger(page: Page) -> Page:
    scale = min(1, LONGEST_SIDE / max(page.rgb.shape))
    return Page(cv2.resize(page.rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)).resaved(QUALITY)


def measure(folder: Path, most: int) -> tuple[np.ndarray, str]:
    """The texture's scores, and a line with the alarms of each cue."""
    sent = (by_messenger(page) for page, _ in pages(folder, most))
    scores, marked = np.transpose([(generated_picture(page).score, bool(generator_mark(page))) for page in sent])
    either = np.maximum(scores, marked) >= 0.5
    counts = f"texture {np.sum(scores >= 0.5)}, mark {marked.sum():.0f}, either {either.sum()} of {len(scores)}"
    return scores, f"{folder.name}: {counts}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--honest", type=Path, nargs="+", required=True)
    parser.add_argument("--generated", type=Path, nargs="+", required=True)
    parser.add_argument("--most", type=int, default=100, help="files per folder")
    arguments, honest = parser.parse_args(), []
    cv2.setNumThreads(1)
    for folder in arguments.honest:
        scores, line = measure(folder, arguments.most)
        honest.append(scores)
        print(line, flush=True)
    for folder in arguments.generated:
        scores, line = measure(folder, arguments.most)
        against_all, against_first = (figures.auc(each, scores).value for each in (np.concatenate(honest), honest[0]))
        print(f"{line}; the texture's AUC {against_all:.2f}, and {against_first:.2f} against the first", flush=True)
