"""Reads stored maps and features."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sqlalchemy import ColumnElement, Connection, exists, select

from tamperlens.api.records import ExhibitRecord, PageRecord
from tamperlens.api.result import verdict_of
from tamperlens.screening import heatmaps
from tamperlens.store.db.database import Store
from tamperlens.store.results.reading import PAGE
from tamperlens.store.schema.cases import exhibits
from tamperlens.store.schema.jobs import jobs, steps
from tamperlens.store.schema.results import features, maps


@dataclass(frozen=True)
class FeatureRow:
    name: str
    sha256: str
    page: int
    part: int
    vector: np.ndarray


def page_map(
    connection: Connection,
    record: ExhibitRecord,
    page: PageRecord,
    analyzer: str | None = None,
    view: str = "",
    longest: int | None = None,
) -> np.ndarray:
    """A page's 8-bit map: the highest of the deciding analyzers', or one analyzer's own map or named view."""
    chosen = {r.key: r for r in record.results if r.key and (r.analyzer == analyzer if analyzer else r.deciding)}
    query = select(*maps.c["result_key", "png", "box"]).where(maps.c.result_key.in_(chosen), maps.c.page == page.page)
    rows, size = connection.execute(query.where(maps.c.name == view)).all(), (page.width, page.height)
    # What the scale or a rule has overruled stays visible, but marks nothing.
    overruled = {key for key, r in chosen.items() if r.verdict != "suspicious" and verdict_of(r.score) == "suspicious"}
    levels = heatmaps.compose([(r.png, r.box) for r in rows if view or r.result_key not in overruled], size, longest)
    if faint := [(row.png, row.box) for row in rows if not view and row.result_key in overruled]:
        levels = np.maximum(levels, heatmaps.compose(faint, size, longest) // 2)
    return levels


def feature_rows(store: Store, analyzer: str, *where: ColumnElement[bool]) -> Iterator[FeatureRow]:
    """An analyzer's features for each picture of each exhibit, from the last job in which it ran."""
    later, its_step = jobs.alias(), steps.alias()
    superseded = exists().where(later.c.exhibit_id == jobs.c.exhibit_id, later.c.id > jobs.c.id)
    superseded = superseded.where(
        its_step.c.job_id == later.c.id, its_step.c.name == analyzer, its_step.c.state == "done"
    )
    chosen = (
        select(jobs.c.id, exhibits.c.name, exhibits.c.sha256, steps.c.result_key)
        .join_from(jobs, exhibits)
        .join(steps)
        .where(steps.c.name == analyzer, steps.c.state == "done", ~superseded, *where)
        .order_by(jobs.c.id)
        .limit(PAGE)
    )
    last = 0
    while True:
        with store.read() as connection:
            page = chosen.where(jobs.c.id > last).subquery()
            query = select(page, features.c.page, features.c.part, features.c.vector)
            query = query.outerjoin(features, features.c.result_key == page.c.result_key)
            rows = connection.execute(query.order_by(page.c.id, features.c.page, features.c.part)).all()
        if not rows:
            return
        for row in rows:
            if row.vector is not None:
                yield FeatureRow(row.name, row.sha256, row.page, row.part, np.frombuffer(row.vector, "<f8"))
        last = rows[-1].id
