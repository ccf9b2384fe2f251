"""Fits the shipped scale: `python -m training.scale CACHE FOLDER…`, where each folder holds real honest files."""

import json
import sys
from pathlib import Path

from tamperlens.screening.judging.scale import REFERENCE
from training.scale.evidence import screened
from training.scale.fitting import fit


def main(cache: Path, *folders: Path) -> None:
    scale, files = fit(found for folder in folders for found in screened(folder, cache).values())
    REFERENCE.write_text(json.dumps({"files": files, "cues": scale.cues, "pages": scale.pages}) + "\n")
    print(f"Fitted on {files}.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
