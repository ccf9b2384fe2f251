"""The checks. Each takes the rows of a document, and yields the index of a page with evidence on that page.

Evidence without a summary is too weak to show, and only sets its cue's strength.
"""

from tamperlens.toolkit.evidence import Evidence

Sighting = tuple[int, Evidence]
