"""Reads a CSV manifest of paths, with their cases and what is said of those, as spreadsheets save it."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import IO

from tamperlens.api.declared import Declared
from tamperlens.api.errors import WrongCall
from tamperlens.toolkit.text.dates import dates_in
from tamperlens.toolkit.text.rows import rows_from

_NUMBER = "(no|nr|num|number|id|ref|reference|code|name)?"
_FILE = "(file|image|photo|picture|scan|document|attachment)"
_DECLARED = tuple(vars(Declared()))
# The headings of each column, without spaces and punctuation. An earlier pattern wins over a later one.
_HEADINGS = {
    "path": (
        "path",
        f"(full|relative|absolute)?{_FILE}?(path|pathname)|{_FILE}location",
        "file|filename",
        _FILE + "(file|name|filename)?",
    ),
    "case": (
        "case",
        f"(case|caseref|casereference|ref|reference){_NUMBER}",
        f"(claim|claimref|claimreference){_NUMBER}",
    ),
    "family": ("family", "(doc|document)?family(name|id)?"),
    "party": ("party", f"party{_NUMBER}"),
    "password": ("password", "(pdf|file|document)password"),
    # A false alarm would follow from taking a photo's date, say, for the claim's. So only these headings count.
    **{name: (f"declared{name}", name) for name in _DECLARED},
}
_DELIMITERS = ",;\t|"
# A title, or Excel's "sep=;", may stand above the header.
_HEADER_WITHIN_LINES = 20
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_SUM_ROW = re.compile(r"(?i)(grand )?(totale?|totaal|sum|summe|gesamt):?")
_SAVE_AS_UTF8 = 'Save it as "CSV UTF-8".'
OTHER_MEANING = "If that column is not what the claim or application says, give it another heading."


@dataclass(frozen=True)
class Row:
    path: Path
    reference: str | None = None
    family: str | None = None
    party: str | None = None
    line: int = 0
    password: str | None = field(default=None, repr=False)
    declared: Mapping[str, str] = field(default_factory=dict)


def rows(manifest: Path, warn: Callable[[str], None] = lambda message: None) -> Iterator[Row]:
    """Each row that names a file. Paths are relative to the manifest.

    Args:
        warn: Told of columns that are not read, where one of them may have been meant to be.
    """
    # Only the cells that are used must be UTF-8.
    with manifest.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        line = 0
        try:
            header_line, delimiter, headings = _header(file, manifest)
            columns = _columns(headings, manifest)
            if doubt := _doubt(headings, columns):
                warn(f"{manifest}: {doubt}")
            reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
            for cells in reader:
                line = header_line + reader.line_num
                if cells != headings and (row := _row(manifest, line, cells, len(headings), columns)):
                    yield row
        except csv.Error as error:
            raise WrongCall(f"{manifest} is not well-formed CSV after line {line or 1}: {error}.") from None


def _row(manifest: Path, line: int, cells: list[str], width: int, columns: dict[str, int]) -> Row | None:
    used = {name: cells[index].strip() for name, index in columns.items() if index < len(cells)}
    is_sum = used.get("total") and _SUM_ROW.fullmatch(used.get("path", "")) and not used.get("case")
    if is_sum or not any(used.values()):
        return None
    where = f"{manifest}, line {line}"
    if not used.get("path"):
        raise WrongCall(f"{where}: the row has no path.")
    if any(map(str.strip, cells[width:])):
        raise WrongCall(f"{where}: the row has more cells than the header. Quote a cell that holds the delimiter.")
    for name, cell in used.items():
        if name != "file name" and _UNDECODED_BYTE.search(cell):
            shown = name if name == "password" else f"{name} {_UNDECODED_BYTE.sub('?', cell)}"
            raise WrongCall(f"{where}: the {shown} is not UTF-8. {_SAVE_AS_UTF8}")
    path = manifest.parent / used["path"].replace("\\", "/")  # Windows writes backslashes.
    if used.get("file name") and os.path.isfile(path / used["file name"]):  # noqa: PTH113
        path /= used["file name"]  # Some lists give a file's folder as its path.
    try:
        declared = Declared.parse(
            {name: used.get(name) for name in _DECLARED} | {"date": _iso(used.get("date", ""))}
        ).to_json()
    except WrongCall as error:
        raise WrongCall(f"{where}: {error} {OTHER_MEANING}") from None
    reference, family, party, password = (used.get(name) or None for name in ("case", "family", "party", "password"))
    return Row(path, reference, family, party, line, password, declared)


def _iso(cell: str) -> str:
    """A date as a spreadsheet shows it, such as 14 Mar 2026, in ISO 8601 if it can mean only one day."""
    dates = [it.date() for it in dates_in(rows_from(cell)) if it.span.text == cell]
    return str(dates[0]) if dates and dates[0] and str(dates[0].year) in cell else cell


def _header(file: IO[str], manifest: Path) -> tuple[int, str, list[str]]:
    """The header's line, the delimiter that splits it into the most known headings, and the headings."""
    for number, line in enumerate(islice(file, _HEADER_WITHIN_LINES), 1):
        if "\0" in line:
            raise WrongCall(f"{manifest} is not UTF-8. {_SAVE_AS_UTF8}")
        readings = {d: next(csv.reader([line], delimiter=d, skipinitialspace=True), []) for d in _DELIMITERS}
        known = {d: [name for name in _HEADINGS if _candidates(readings[d], name)] for d in _DELIMITERS}
        delimiter = max(known, key=lambda d: ("path" in known[d], len(known[d]), line.count(d)))
        if "path" in known[delimiter]:
            return number, delimiter, readings[delimiter]
    raise WrongCall(f"{manifest} has no header with a `path` column; `case`, `party` and others may stand beside it.")


def _plain(heading: str) -> str:
    return re.sub(r"\(.*\)|[\W_]", "", heading).casefold()


def _candidates(headings: list[str], name: str) -> list[int]:
    """The columns whose headings fit this name best."""
    plain = list(map(_plain, headings))
    fitting = ([i for i, heading in enumerate(plain) if re.fullmatch(pattern, heading)] for pattern in _HEADINGS[name])
    return next(filter(None, fitting), [])


def _columns(headings: list[str], manifest: Path) -> dict[str, int]:
    found = {name: places for name in _HEADINGS if (places := _candidates(headings, name))}
    for name, places in found.items():
        if len(places) > 1:
            rivals = " and ".join(repr(headings[place].strip()) for place in places)
            raise WrongCall(f"{manifest}: the columns {rivals} could each be the {name}. Call just one `{name}`.")
    columns = {name: place for name, (place,) in found.items()}
    names = [
        place for place, heading in enumerate(headings) if _plain(heading) == "filename" and place != columns["path"]
    ]
    return columns | ({"file name": names[0]} if names else {})


def _doubt(headings: list[str], columns: dict[str, int]) -> str | None:
    unread = [heading.strip() for place, heading in enumerate(headings) if place not in columns.values()]
    for name in (name for name in _HEADINGS if name not in (*columns, *_DECLARED)):
        # A missed case column does the most harm, and its heading may be in any language.
        if suspects := [repr(heading) for heading in unread if heading and name in ("case", *heading.lower().split())]:
            return f"no column is read as the {name}. If it is {' or '.join(suspects)}, call that one `{name}`."
    return None
