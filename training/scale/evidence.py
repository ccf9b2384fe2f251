"""Screens folders once, and keeps their evidence as JSON lines, so that fitting and measuring are quick to repeat."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path

from tamperlens.config import settings
from tamperlens.screening.judging.evidence import Screening, StepOutcome
from tamperlens.services import models, scratch
from tamperlens.store.db.database import Store


def screened(folder: Path, cache: Path, enrol: Path | None = None, jobs: int | None = None) -> dict[str, Screening]:
    """The evidence of each readable file, by its path. Delete the cache after changing an analyzer."""
    kept = cache / f"{'-'.join(folder.resolve().parts[-3:])}{'-enrolled' * bool(enrol)}.jsonl"
    if not kept.exists():
        with tempfile.TemporaryDirectory() as home, Store(settings.load(home)) as store:
            if enrol:
                models.enrol_paths(store, "family", [enrol], "scale")
            found = scratch.screenings(store, [folder], jobs)
            lines = [json.dumps([r.file, s.routes, s.steps, s.facts]) for r, s in found if s and r.state == "done"]
        cache.mkdir(parents=True, exist_ok=True)
        kept.write_text("\n".join(lines))
    rows = map(json.loads, kept.read_text().splitlines())
    return {file: Screening(routes, [StepOutcome(*s) for s in steps], facts) for file, routes, steps, facts in rows}
