"""The built-in analyzers' error rates, which reports take from the manual's page on accuracy."""

from pathlib import Path

PAGE = Path(__file__).with_suffix(".md")
_CAUTION = "Most of these count the whole verdict. Many of the files guided the thresholds, so others may fare worse."


def error_rates(analyzer: str) -> str:
    """The page's rows that name this analyzer in their first cell, as sentences."""
    rows = (line.strip("| ").split(" | ") for line in PAGE.read_text(encoding="utf-8").splitlines())
    measured = [f"{cells[1]}: {cells[2]} flagged." for cells in rows if len(cells) > 2 and f"`{analyzer}`" in cells[0]]
    return " ".join([*measured, _CAUTION])
