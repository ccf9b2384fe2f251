"""Reads a CSV manifest of paths, case references and families, as spreadsheets save it."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

from tamperlens.api.errors import WrongCall

_HEADINGS = {
    "path": {"path", "file", "filepath", "filename"},
    "reference": {"case", "casereference", "reference", "caseref", "ref", "caseid"},
    "family": {"family", "documentfamily"},
    "party": {"party", "partyid"},
}
_DELIMITERS = ",;\t|"
# A title, or Excel's "sep=;", may stand above the header.
_HEADER_WITHIN_LINES = 20


@dataclass(frozen=True)
class Row:
    path: Path
    reference: str | None = None
    family: str | None = None
    party: str | None = None
    line: int = 0


def rows(manifest: Path) -> Iterator[Row]:
    """Each row that names a file. Paths are relative to the manifest."""
    try:
        with manifest.open(encoding="utf-8-sig", newline="") as file:
            header_line, delimiter, columns = _header(file, manifest)
            reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
            for cells in reader:
                said = {name: cells[index].strip() for name, index in columns.items() if index < len(cells)}
                line = header_line + reader.line_num
                if said.get("path"):
                    path = manifest.parent / said["path"].replace("\\", "/")  # Windows writes backslashes.
                    yield Row(path, *(said.get(n) or None for n in ("reference", "family", "party")), line)
                elif any(said.values()):
                    raise WrongCall(f"{manifest}, line {line}: the row has no path.")
    except UnicodeDecodeError:
        raise WrongCall(f'{manifest} is not UTF-8. Save it as "CSV UTF-8".') from None
    except csv.Error as error:
        raise WrongCall(f"{manifest} is not well-formed CSV: {error}.") from None


def _header(file: IO[str], manifest: Path) -> tuple[int, str, dict[str, int]]:
    """The header's line, the delimiter that splits it into the most known headings, and their columns."""
    for number, line in enumerate(islice(file, _HEADER_WITHIN_LINES), 1):
        readings = {d: _columns(next(csv.reader([line], delimiter=d), [])) for d in _DELIMITERS}
        delimiter = max(readings, key=lambda d: ("path" in readings[d], len(readings[d]), line.count(d)))
        if "path" in readings[delimiter]:
            return number, delimiter, readings[delimiter]
    raise WrongCall(f"{manifest} has no header with a `path` column; `case` and `family` may stand beside it.")


def _columns(headings: list[str]) -> dict[str, int]:
    plain = [re.sub(r"[\W_]", "", heading).casefold() for heading in headings]
    found = {name: [i for i, heading in enumerate(plain) if heading in names] for name, names in _HEADINGS.items()}
    # Where a sheet has both "file name" and "path", the plainest heading wins.
    return {name: min(places, key=lambda i: plain[i] != name) for name, places in found.items() if places}
