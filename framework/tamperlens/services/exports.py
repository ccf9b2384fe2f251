"""Results and facts as CSV or records, and features as arrays or tables."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np

from tamperlens.api.errors import WrongCall
from tamperlens.api.records import CaseRecord, ExhibitRecord, FactRecord, FindingRecord
from tamperlens.config import settings as configuration
from tamperlens.store.cases import summaries
from tamperlens.store.cases.summaries import OUTCOMES, CaseSummary
from tamperlens.store.db.database import Store
from tamperlens.store.results import arrays, reading
from tamperlens.store.results import facts as stored_facts

COLUMNS = (
    *("file", "case", "sha256", "kind", "family", "verdict", "score", "findings", "analyzers", "error"),
    *("unchecked", "related", "notes", "received", "screened", "decision", "reviewer", "decided", "decision_note"),
    *("cues", "rarity", "rules"),
)
CASE_COLUMNS = (
    *("id", "reference", "state", "verdict", "files", *OUTCOMES, "party", "submitter", "created", "finished"),
    *("score", "findings", "notes", "unchecked", "decision"),
)
FACT_COLUMNS = ("exhibit", "file", "case", "name", "value", "page", "box", "date", "description", "amount", "balance")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_CELL_LENGTH = 32_000  # Excel's cells hold 32,767 characters.


def as_text(cell: object) -> object:
    """Keeps a spreadsheet from running a file's name as a formula."""
    if not isinstance(cell, str):
        return cell
    return ("'" + cell if cell.startswith(_FORMULA_STARTS) or cell.lstrip().startswith("=") else cell)[:_CELL_LENGTH]


def timestamp(seconds: float | None) -> str | None:
    """A time in ISO 8601, in UTC."""
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def write_csv(records: Iterable[ExhibitRecord], file: IO[str], store: Store) -> None:
    """A row for each file."""
    _write_rows(COLUMNS, _exhibit_rows(iter(records), store), file)


def write_cases_csv(cases: Iterable[CaseSummary], file: IO[str]) -> None:
    """A row for each case."""
    rows = (
        (
            c.id,
            c.reference,
            c.state,
            c.verdict,
            c.files,
            *c.counts.values(),
            c.party,
            c.submitter,
            timestamp(c.created_at),
            timestamp(c.finished_at),
            c.score,
            *(" ".join(f.summary for f in c.findings if f.note == note) for note in (False, True)),
            " ".join(c.unchecked),
            c.decision,
        )
        for c in cases
    )
    _write_rows(CASE_COLUMNS, rows, file)


def write_facts_csv(records: Iterable[FactRecord], file: IO[str]) -> None:
    """A row for each fact. A value that is an object is written as JSON, and a transaction's also in four columns."""

    def row(fact: FactRecord) -> list[object]:
        value = json.dumps(fact.value, ensure_ascii=False) if isinstance(fact.value, dict) else fact.value
        pieces = fact.value if fact.name == "transaction" else {}
        numbers = (_negative_as_number(pieces.get(name)) for name in ("amount", "balance"))
        place = fact.page, fact.box and json.dumps(fact.box)
        said = fact.name, _negative_as_number(value), *place, pieces.get("date"), pieces.get("description"), *numbers
        return [fact.exhibit, fact.file, fact.case, *said]

    _write_rows(FACT_COLUMNS, map(row, records), file)


def _negative_as_number(value: str | None) -> object:
    """As text, its minus would be guarded as the start of a formula."""
    return Decimal(value) if value and re.fullmatch(r"-\d+(\.\d+)?", value) else value


def _write_rows(columns: Sequence[str], rows: Iterable[Iterable[object]], file: IO[str]) -> None:
    file.write("\ufeff")  # The byte-order mark makes Excel read names in any script.
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(columns)
    writer.writerows(map(as_text, row) for row in rows)


def _exhibit_rows(records: Iterator[ExhibitRecord], store: Store) -> Iterator[list[object]]:
    while batch := list(islice(records, reading.PAGE)):
        handling = summaries.handling(store, [record.job for record in batch])
        for r in (record for record in batch if record.job in handling):  # The others were erased meanwhile.
            h = handling[r.job]
            analyzers = "; ".join(f"{result.analyzer}: {result.verdict or 'failed'}" for result in r.results)
            related = "; ".join(f"{other.relation}: {other.file} in {other.case}" for other in r.related)
            notes = [finding for result in r.results if result.deciding for finding in result.findings if finding.note]
            score = None if r.score is None else int(r.score * 1e4) / 1e4
            yield [
                *(r.file, r.case, r.sha256, r.kind, r.family, r.verdict, score, _sentences(r.evidence), analyzers),
                *(" ".join(r.failures), " ".join(r.unchecked), related, _sentences(notes)),
                *(timestamp(h.received_at), timestamp(h.screened_at)),
                *(h.decision, h.reviewer, timestamp(h.decided_at), h.note),
                *("; ".join(r.cues), r.rarity, "; ".join(r.rules)),
            ]


def _sentences(findings: Iterable[FindingRecord]) -> str:
    return " ".join(f"Page {finding.page}: {finding.summary}" for finding in findings)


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
    """The features that an analyzer stored for each exhibit's last screening by it, in all cases or in one."""
    with Store(configuration.load(home)) as store:
        rows = list(arrays.feature_rows(store, analyzer, *reading.in_case(store, case)))
    values = np.full((len(rows), max((len(row.vector) for row in rows), default=0)), np.nan)
    for line, row in zip(values, rows, strict=True):
        line[: len(row.vector)] = row.vector
    labels = {name: np.array([getattr(row, name) for row in rows]) for name in ("name", "sha256", "page", "part")}
    return Features(**labels, values=values)


def facts(*, case: str | None = None, home: str | Path | None = None) -> Iterator[FactRecord]:
    """What each screened file says, in all cases or in one."""
    with Store(configuration.load(home)) as store:
        yield from stored_facts.records(store, *reading.in_case(store, case))


def case(reference: str, *, home: str | Path | None = None) -> CaseRecord:
    """The case with this reference or id: its verdict, its own findings and its files."""
    with Store(configuration.load(home)) as store, store.read() as connection:
        return reading.case_record(connection, reading.one_case(connection, reference).id)
