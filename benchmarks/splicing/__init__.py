"""Measures `splicing`."""
