"""The queue: what to do, who holds it, doing it, and writing down how it ended."""

import logging

# `scan` reports failures in its results. Without a handler, Python would also print each warning bare.
logging.getLogger(__name__).addHandler(logging.NullHandler())
