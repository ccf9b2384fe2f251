"""Trains the head that sees a screen or a print in its frame: `python -m training.recapture PHOTOS SCANS FONTS`."""

from tamperlens.toolkit.recapture import HEAD
from training.recapture import examples
from training.router import head

EXAMPLES, STEPS = 3500, 400  # the examples are of each class

if __name__ == "__main__":
    head.main(__doc__, examples.direct, examples.recaptured, EXAMPLES, STEPS, HEAD)
