"""Fits the common scale on real honest files."""
