"""Reads what screening computed."""
