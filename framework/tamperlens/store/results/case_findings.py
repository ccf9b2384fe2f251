"""What case analyzers found: writes it, reads it as records, and erases it with any file that it cites."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection, select

from tamperlens.api.records import CaseFindingRecord, PlaceRecord
from tamperlens.api.result import SUSPICIOUS_FROM
from tamperlens.config.plans import AnalyzerSpec
from tamperlens.screening.outcomes import CaseDone
from tamperlens.store.db.database import chunks
from tamperlens.store.schema.case_results import case_findings, case_places, case_results
from tamperlens.store.schema.cases import cases, exhibits

ERASED = (
    "A finding was erased together with a file that it cited. "
    "There is nothing to ask the sender for: screen the case again to judge it without that file."
)
OF_RESULT = (case_results.c.case_id == case_findings.c.case_id) & (case_results.c.analyzer == case_findings.c.analyzer)


def lock_cited(connection: Connection, results: Iterable[CaseDone]) -> set[int]:
    """Those of the cited exhibits that still exist. None can be erased until the transaction ends."""
    ids = {place["exhibit_id"] for done in results for finding in done.findings for place in finding["places"]}
    query = select(exhibits.c.id).order_by(exhibits.c.id).with_for_update(read=True, key_share=True)
    return {id for some in chunks(sorted(ids)) for id in connection.scalars(query.where(exhibits.c.id.in_(some)))}


def store(connection: Connection, case_id: int, spec: AnalyzerSpec, done: CaseDone, present: Collection[int]) -> None:
    """Replaces an analyzer's result on a case. `present` comes from `lock_cited`."""
    for table in (case_findings, case_results):
        connection.execute(table.delete().where(table.c.case_id == case_id, table.c.analyzer == spec.name))
    kept = [row for row in done.findings if all(place["exhibit_id"] in present for place in row["places"])]
    own = {"case_id": case_id, "analyzer": spec.name}
    unchecked = done.unchecked + [ERASED] * (len(kept) < len(done.findings))
    connection.execute(
        case_results.insert().values(**own, version=done.version, deciding=spec.deciding, unchecked=unchecked)
    )
    if not kept:
        return
    rows = [own | {name: value for name, value in row.items() if name != "places"} for row in kept]
    ids = connection.scalars(case_findings.insert().returning(case_findings.c.id, sort_by_parameter_order=True), rows)
    places = [
        {"finding_id": id, "position": position, **place}
        for id, row in zip(ids.all(), kept, strict=True)
        for position, place in enumerate(row["places"])
    ]
    if places:
        connection.execute(case_places.insert(), places)


def keep_only(connection: Connection, case_id: int, analyzers: Collection[str]) -> None:
    """Drops the results of analyzers that a case no longer gets."""
    for table in (case_findings, case_results):
        connection.execute(table.delete().where(table.c.case_id == case_id, table.c.analyzer.not_in(analyzers)))


def erase_citing(connection: Connection, exhibit_ids: Collection[int]) -> set[int]:
    """Erases the findings that cite these exhibits, and gives the cases whose verdict rested on one.

    Such a case is not thereby cleared: its result says that a finding has gone.
    """
    citing = case_findings.c.id.in_(select(case_places.c.finding_id).where(case_places.c.exhibit_id.in_(exhibit_ids)))
    statement = case_findings.delete().where(citing).returning(*case_findings.c["case_id", "analyzer", "score"])
    accused = {(row.case_id, row.analyzer) for row in connection.execute(statement).all() if row.score}
    for case_id, analyzer in sorted(accused):
        which = case_results.c.case_id == case_id, case_results.c.analyzer == analyzer
        unchecked = connection.execute(select(case_results.c.unchecked).where(*which)).scalar_one()
        connection.execute(case_results.update().where(*which).values(unchecked=[*{*unchecked} - {ERASED}, ERASED]))
    return {case_id for case_id, _ in accused}


def versions(connection: Connection, case_id: int) -> dict[str, str]:
    """The version of each analyzer that has judged a case."""
    query = select(*case_results.c["analyzer", "version"]).where(case_results.c.case_id == case_id)
    return dict(connection.execute(query).all())


def read(
    connection: Connection,
    case_ids: Sequence[int],
    *,
    agreements: bool = False,
    reader: str | None = None,
    limit: int | None = None,
) -> dict[int, list[CaseFindingRecord]]:
    """Each of a few hundred cases' findings, the strongest first, or else its agreements.

    Args:
        reader: The owner that the account is confined to. Places in others' cases are left out.
        limit: The most to give, for all the cases together.
    """
    chosen = select(case_findings, case_results.c.deciding).join(case_results, OF_RESULT)
    chosen = chosen.where(case_findings.c.case_id.in_(case_ids), case_findings.c.agrees == agreements)
    order = case_results.c.deciding.desc(), case_findings.c.score.desc(), case_findings.c.id
    rows = connection.execute(chosen.order_by(*order).limit(limit)).mappings().all()
    places = _places(connection, [row["id"] for row in rows], reader)
    found: dict[int, list[CaseFindingRecord]] = defaultdict(list)
    for row in rows:
        note = not row["deciding"] or (row["then"] != "alarm" if row["rule"] else row["score"] < SUSPICIOUS_FROM)
        said = row["analyzer"], row["cue"], row["summary"], note, row["values"]
        found[row["case_id"]].append(CaseFindingRecord(*said, places[row["id"]], row["ask"], row["rule"]))
    return found


def _places(connection: Connection, finding_ids: Sequence[int], reader: str | None) -> dict[int, list[PlaceRecord]]:
    query = select(case_places, *exhibits.c["public_id", "name"], *cases.c["reference", "owner"])
    query = query.join_from(case_places, exhibits).join(cases).order_by(case_places.c.position)
    found: dict[int, list[PlaceRecord]] = defaultdict(list)
    for some in chunks(finding_ids):
        for r in connection.execute(query.where(case_places.c.finding_id.in_(some))):
            if reader in (None, r.owner):
                found[r.finding_id].append(
                    PlaceRecord(r.public_id, r.name, r.page, r.box and tuple(r.box), r.reference)
                )
    return found
