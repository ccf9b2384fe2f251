"""Measures `benford`."""
