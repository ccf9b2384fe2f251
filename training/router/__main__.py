"""Trains the head that routes pages: `python -m training.router PHOTOS SCANS FONTS`."""

from tamperlens.routing.kinds import HEAD
from training.router import examples, head

EXAMPLES, STEPS = 6000, 1500  # the examples are of each kind

if __name__ == "__main__":
    head.main(__doc__, examples.photo, examples.document, EXAMPLES, STEPS, HEAD)
