"""Results as CSV, and features as arrays or tables."""

from __future__ import annotations

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from tamperlens.api.errors import WrongCall
from tamperlens.api.records import ExhibitRecord
from tamperlens.config import settings as configuration
from tamperlens.store import arrays, reading
from tamperlens.store.database import Store

COLUMNS = ("file", "case", "sha256", "kind", "family", "verdict", "score", "findings", "analyzers", "error")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_CELL_LENGTH = 32_000  # Excel's cells hold 32,767 characters.


def as_text(cell: object) -> object:
    """Keeps a spreadsheet from running a file's name as a formula."""
    if not isinstance(cell, str):
        return cell
    return ("'" + cell if cell.startswith(_FORMULA_STARTS) or cell.lstrip().startswith("=") else cell)[:_CELL_LENGTH]


def write_csv(records: Iterable[ExhibitRecord], file: IO[str]) -> None:
    """A row for each file. The byte-order mark makes Excel read names in any script."""
    file.write("\ufeff")
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(COLUMNS)
    for r in records:
        findings = " ".join(f"Page {finding.page}: {finding.summary}" for finding in r.evidence)
        analyzers = "; ".join(f"{result.analyzer}: {result.verdict or 'failed'}" for result in r.results)
        score = None if r.score is None else int(r.score * 1e4) / 1e4
        row = (r.file, r.case, r.sha256, r.kind, r.family, r.verdict, score, findings, analyzers, " ".join(r.failures))
        writer.writerow(map(as_text, row))


@dataclass(frozen=True)
class Features:
    """A row for each picture, of the file `name`. `values` is pictures × features, padded with NaN."""

    name: np.ndarray
    sha256: np.ndarray
    page: np.ndarray
    part: np.ndarray
    values: np.ndarray

    def save(self, path: Path) -> None:
        """Writes `.npz` (every field), `.npy` (`values` alone) or `.csv`."""
        if path.suffix == ".npz":
            np.savez(path, **vars(self))
        elif path.suffix == ".npy":
            np.save(path, self.values)
        elif path.suffix == ".csv":
            with path.open("w", newline="", encoding="utf-8") as file:
                writer = csv.writer(file)
                writer.writerow(["name", "sha256", "page", "part", *(f"f{i}" for i in range(self.values.shape[1]))])
                for name, *rest, vector in zip(*vars(self).values(), strict=True):
                    writer.writerow([as_text(str(name)), *rest, *vector.tolist()])
        else:
            raise WrongCall(f"{path} should end in .npz, .npy or .csv.")


def features(analyzer: str, *, case: str | None = None, home: str | Path | None = None) -> Features:
    """The features that an analyzer stored for each exhibit's latest screening, in all cases or in one."""
    with Store(configuration.load(home)) as store:
        rows = list(arrays.feature_rows(store, analyzer, *reading.in_case(store, case)))
    values = np.full((len(rows), max((len(row.vector) for row in rows), default=0)), np.nan)
    for line, row in zip(values, rows, strict=True):
        line[: len(row.vector)] = row.vector
    labels = {name: np.array([getattr(row, name) for row in rows]) for name in ("name", "sha256", "page", "part")}
    return Features(**labels, values=values)
