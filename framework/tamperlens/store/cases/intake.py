"""Writes case, exhibit and job in one transaction, once a file's bytes are safely stored."""

from __future__ import annotations

import uuid
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from sqlalchemy import Connection, Row, func, select

from tamperlens.api.errors import WrongCall
from tamperlens.config.hashing import digest
from tamperlens.config.plans import Plan
from tamperlens.store import audit
from tamperlens.store.cases import amendments, origins, passwords
from tamperlens.store.db.database import Store, serialise
from tamperlens.store.jobs.job_control import Opening, open_jobs
from tamperlens.store.models import model_versions
from tamperlens.store.schema.cases import LOCAL, REFERENCE_LENGTH, cases, exhibits
from tamperlens.store.schema.common import storable
from tamperlens.store.schema.jobs import jobs, plans

MOST_FILES = 1000
"""In one upload, counting those in its archives, and in one uploaded e-mail with all that is nested in it."""


@dataclass(frozen=True)
class Item:
    """A file whose bytes are stored under `sha256`, or else the `error` for which they could not be.

    A file from this machine has a `location`: its path in the one spelling that all others share. An
    attachment is `known_as` a file key that its container gives it.
    """

    case_id: int
    name: str
    plan: Plan
    sha256: str | None
    size: int | None = None
    error: str | None = None
    location: str | None = None
    password: str | None = field(default=None, repr=False)
    known_as: str | None = None

    @cached_property
    def file_key(self) -> str:
        return self.known_as or origins.file_key(self.name, self.sha256)


@dataclass(frozen=True)
class Admitted:
    """An item's job, which is not `new` if the case had the file already, and its exhibit's id."""

    job: int
    new: bool
    name: str
    error: str | None
    exhibit: int


def check_reference(reference: str) -> None:
    if not reference.strip() or len(storable(reference)) > REFERENCE_LENGTH:
        raise WrongCall(f"A case reference needs from 1 to {REFERENCE_LENGTH} characters.")


def check_family(connection: Connection, family: str | None) -> None:
    if family is not None and family not in (known := model_versions.families(connection)):
        raise WrongCall(f"No family called {family!r} is enrolled. Enrolled: {', '.join(sorted(known)) or 'none'}.")


def open_case(connection: Connection, reference: str, owner: str, **columns: Any) -> Row[Any]:
    """Adds a case, and gives its `id` and `public_id`. Admit its files in the same transaction."""
    check_reference(reference)
    amendments.check_party(columns.get("party"))
    row = {"public_id": uuid.uuid4().hex, "reference": reference, "owner": owner, "metadata": {}, **columns}
    return connection.execute(cases.insert().returning(cases.c.id, cases.c.public_id), row).one()


def find_local_cases(connection: Connection, references: Iterable[str]) -> dict[str, Row[Any]]:
    """The `id` and `party` of each local case that has one of these references."""
    wanted = list(references)
    # The concatenation keeps SQLite from choosing the index on `owner`, which all local cases share.
    local = cases.c.owner + "" == LOCAL
    query = select(*cases.c["id", "reference", "party"]).where(cases.c.reference.in_(wanted), local)
    found = {case.reference: case for case in connection.execute(query)}
    return {reference: found[storable(reference)] for reference in wanted if storable(reference) in found}


def local_cases(connection: Connection, parties: Mapping[str, str | None]) -> dict[str, int]:
    """The ids of the local cases with these references. Those that are new are opened, with their party."""
    serialise(connection)
    found = find_local_cases(connection, parties)
    return {
        reference: (found.get(reference) or open_case(connection, reference, LOCAL, party=party)).id
        for reference, party in parties.items()
    }


def admit(
    store: Store,
    connection: Connection,
    items: Sequence[Item],
    actor: str,
    priority: int,
    repeats: Literal["skip", "screen", "keep"] = "skip",
) -> list[Admitted]:
    """Makes each item an exhibit with a job.

    Args:
        repeats: What becomes of a file that its case has already. With "skip" it keeps a job that was asked for with
            the same options, so that a submission can be repeated. With "screen" it keeps only such a job that is
            still open. With "keep" it keeps its job whatever the options.
    """
    serialise(connection)
    locations = [item.location and origins.location_hash(item.case_id, item.location) for item in items]
    keys = _keys(connection, items, locations, rename=repeats == "screen")
    unique: dict[tuple[int, str], Item] = {}
    for key, item in zip(keys, items, strict=True):
        unique.setdefault(key, item)
    present = _present(connection, unique)
    fresh = [item for key, item in unique.items() if key not in present]
    exhibit_ids = {key: found[0].exhibit_id for key, found in present.items()} | _add_exhibits(connection, fresh)
    # An attachment got its container's password when that did, and keeps any that it was given since.
    given = {exhibit_ids[key]: unique[key].password for key in present if not unique[key].known_as}
    unlocked = passwords.store(connection, given)
    kept = {
        key: job.id
        for key, found in present.items()
        for job in found
        if _answers(job, unique[key], repeats) and job.exhibit_id not in unlocked
    }
    opened = {key: item for key, item in unique.items() if key not in kept}
    _record(connection, actor, opened.values())
    openings = [Opening(exhibit_ids[key], i.case_id, i.plan, priority, i.error) for key, i in opened.items()]
    job_ids = open_jobs(connection, openings)
    origins.add(connection, {exhibit_ids[key]: place for key, place in zip(keys, locations, strict=True) if place})
    admitted = []
    for key, item in zip(keys, items, strict=True):
        job, new = kept.get(key) or job_ids[exhibit_ids[key]], opened.pop(key, None) is not None
        admitted.append(Admitted(job, new, item.name, item.error, exhibit_ids[key]))
    return admitted


def _keys(
    connection: Connection, items: Sequence[Item], locations: Sequence[str | None], rename: bool
) -> list[tuple[int, str]]:
    """Each item's case and file key. A file that came before by another spelling of its path keeps that one's.

    Args:
        rename: Give such a file's exhibit the new spelling, since `scan` reports each file as it was named.
    """
    earlier = {(row.location, row.sha256): row for row in origins.exhibits_at(connection, {*filter(None, locations)})}
    file_keys: dict[tuple[str, str | None], str] = {}
    for item, location in zip(items, locations, strict=True):
        if location and (location, item.sha256) not in file_keys:
            exhibit = earlier.get((location, item.sha256))
            file_key = exhibit.file_key if exhibit else item.file_key
            if exhibit and rename and file_key != item.file_key:
                file_key = origins.rename(connection, exhibit.id, item.name, str(item.location))
            file_keys[location, item.sha256] = file_key
    return [
        (item.case_id, file_keys[location, item.sha256] if location else item.file_key)
        for item, location in zip(items, locations, strict=True)
    ]


def _present(connection: Connection, keys: Iterable[tuple[int, str]]) -> dict[tuple[int, str], list[Row[Any]]]:
    """For each file that its case has already, the current job and then the newest, if that is another."""
    by_case: dict[int, list[str]] = defaultdict(list)
    for case_id, file_key in keys:
        by_case[case_id].append(file_key)
    others = jobs.alias()
    newest = jobs.c.id == select(func.max(others.c.id)).where(others.c.exhibit_id == exhibits.c.id).scalar_subquery()
    query = select(*jobs.c["id", "exhibit_id", "state", "plan_id"], exhibits.c.file_key, plans.c.plan)
    query = query.join_from(exhibits, jobs).join(plans).where(jobs.c.is_current | newest)
    found: dict[tuple[int, str], list[Any]] = defaultdict(list)
    for case_id, file_keys in by_case.items():
        chosen = query.where(exhibits.c.case_id == case_id, exhibits.c.file_key.in_(file_keys))
        for job in sorted(connection.execute(chosen), key=lambda job: job.id):
            found[case_id, job.file_key].append(job)
    return found


def _answers(job: Row[Any], item: Item, repeats: str) -> bool:
    """Whether an earlier job does all that this item asks for."""
    if repeats == "screen":
        return job.state in ("queued", "running") and job.plan_id == item.plan.id
    if job.state == "cancelled":
        return False
    if repeats == "keep":
        if item.plan.request.family not in (None, Plan.from_json(job.plan).request.family):
            raise WrongCall(f"The case has {item.name} already, not of that family. A reviewer can screen it again.")
        return True
    return digest(job.plan["request"]) == digest(item.plan.request)


def _add_exhibits(connection: Connection, items: Sequence[Item]) -> dict[tuple[int, str], int]:
    if not items:
        return {}
    rows = [
        {"public_id": uuid.uuid4().hex, "case_id": i.case_id, "name": i.name, "sha256": i.sha256, "size": i.size}
        | {"file_key": i.file_key, "password": i.password if i.sha256 else None}
        for i in items
    ]
    added = connection.execute(exhibits.insert().returning(*exhibits.c["id", "case_id", "file_key"]), rows)
    return {(row.case_id, row.file_key): row.id for row in added}


def _record(connection: Connection, actor: str, items: Iterable[Item]) -> None:
    hashes: dict[int, list[str | None]] = defaultdict(list)
    for item in items:
        hashes[item.case_id].append(item.sha256)
    audit.record_files(connection, actor, "case.submitted", hashes)
