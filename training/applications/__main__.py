"""Writes invented applications and claims with their truth: python -m training.applications FOLDER"""

import argparse
from pathlib import Path

from training.applications import write_set

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--first", type=int, default=0, help="the first seed")
parser.add_argument("--count", type=int, default=180)
parser.add_argument("--held-out", action="store_true", help="also use the wordings and layouts kept for measuring")
parser.add_argument("--pictures", type=Path, help="a folder of JPEGs without EXIF, for the claims' photographs")
options = parser.parse_args()
pictures = iter(sorted(options.pictures.glob("*.jpg"))) if options.pictures else None
write_set(options.folder, range(options.first, options.first + options.count), options.held_out, pictures)
