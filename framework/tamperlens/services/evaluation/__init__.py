"""Measures analyzers on labelled files."""
