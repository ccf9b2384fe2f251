"""Measures the `content` analyzer, on real documents and on generated ones."""
