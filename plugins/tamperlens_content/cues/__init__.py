"""The checks. Each takes the rows of a document, and yields the index of a page with evidence on that page."""

from tamperlens.toolkit.evidence import Evidence

Sighting = tuple[int, Evidence]
