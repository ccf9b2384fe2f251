"""Generates born-digital PDFs, honest and forged."""
