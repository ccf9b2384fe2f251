"""Finds the arithmetic that a document's layout suggests, and the one number that would mend it where it fails.

All weights are in bits: log2 of odds, or of how unlikely a coincidence is.
"""
