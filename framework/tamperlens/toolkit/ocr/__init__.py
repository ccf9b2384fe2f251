"""Optical character recognition on the CPU, with PP-OCRv6. Most analyzers want `toolkit.words.WORDS` instead."""

from tamperlens.toolkit.ocr.reading import Word, read_again, read_strip, read_words
from tamperlens.toolkit.ocr.strips import Strip

__all__ = ["Strip", "Word", "read_again", "read_strip", "read_words"]
