"""Measures `provenance`."""
