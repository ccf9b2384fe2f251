"""Measures the text of screenshots and other pictures that were never paper."""
