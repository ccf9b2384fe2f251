"""Measures `reuse`."""
