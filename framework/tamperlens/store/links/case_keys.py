"""The index by which a case analyzer meets the files of other cases."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Connection, ScalarSelect, bindparam, select

from tamperlens.api.declared import Declared
from tamperlens.config.hashing import digest
from tamperlens.store.db.database import chunks, insert
from tamperlens.store.schema.case_results import case_findings, case_keys, case_places
from tamperlens.store.schema.cases import cases, exhibits

_other = case_keys.alias("other")
_ONE_ROW = (case_keys.c.key == bindparam("old_key")) & (case_keys.c.exhibit_id == bindparam("old_exhibit"))


def _holder(where: ColumnElement[bool], *order: Any) -> ScalarSelect[int]:
    """One step along the primary key, so that a look-up costs the same however many files have the key."""
    other_party = (case_keys.c.party == 0) | (_other.c.party != case_keys.c.party)
    query = select(_other.c.exhibit_id).where(_other.c.key == case_keys.c.key, where, other_party)
    return query.order_by(*order).limit(1).scalar_subquery()


# A file may join an old case late, so cases on both sides may hold earlier files, and later ones.
_HOLDERS = select(
    *case_keys.c["exhibit_id", "key", "followed_up"],
    _holder(_other.c.case_id < case_keys.c.case_id, _other.c.case_id, _other.c.exhibit_id),
    _holder(_other.c.case_id < case_keys.c.case_id, _other.c.case_id.desc(), _other.c.exhibit_id.desc()),
    _holder(_other.c.case_id > case_keys.c.case_id, _other.c.case_id, _other.c.exhibit_id),
)


@dataclass
class Holders:
    """The other files that have a case's keys.

    Attributes:
        earlier: The shared keys, by the case's own exhibit and then by the earlier one.
        cases: Whether it names a party, and its declared facts, by the earlier exhibit.
        later_cases: Those that may have been judged without some of the keys.
    """

    earlier: dict[int, dict[int, set[int]]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(set)))
    cases: dict[int, tuple[bool, Declared]] = field(default_factory=dict)
    later_cases: set[int] = field(default_factory=set)


def replace(
    connection: Connection, case_id: int, analyzer: str, party: str | None, keys: Mapping[int, Set[int]]
) -> None:
    """Makes these the case's keys, which are given by exhibit. Rows that stay the same are not written."""
    party_hash = _hash(party) if party else 0
    query = select(*case_keys.c["key", "exhibit_id", "party"]).where(*_own(case_id, analyzer))
    stored = set(map(tuple, connection.execute(query)))
    # The lock keeps an erasure from taking an exhibit between here and the insert.
    present = select(exhibits.c.id).where(exhibits.c.case_id == case_id).order_by(exhibits.c.id)
    ids = connection.scalars(present.with_for_update(read=True, key_share=True))
    wanted = {(key, id, party_hash) for id in ids for key in keys.get(id, ())}
    if gone := [{"old_key": key, "old_exhibit": id} for key, id, _ in stored - wanted]:
        connection.execute(case_keys.delete().where(_ONE_ROW, case_keys.c.case_id == case_id), gone)
    common = {"case_id": case_id, "analyzer": _hash(analyzer), "party": party_hash, "followed_up": False}
    if new := [{"key": key, "exhibit_id": id, **common} for key, id, _ in sorted(wanted - stored)]:
        connection.execute(insert(connection, case_keys).on_conflict_do_nothing(), new)


def holders(connection: Connection, case_id: int, analyzer: str) -> Holders:
    """Looks the case's keys up. Call it once they are committed: of two cases, at least one then finds the other."""
    found, later, changed = Holders(), set(), False
    for own, key, followed_up, *others in connection.execute(_HOLDERS.where(*_own(case_id, analyzer))):
        changed |= not followed_up
        for other in filter(None, others):
            if other < own:
                found.earlier[own][other].add(key)
            elif not followed_up:
                later.add(other)
    query = select(*exhibits.c["id", "case_id"], *cases.c["party", "declared"]).join_from(exhibits, cases)
    for some in chunks(later.union(*found.earlier.values())):
        for row in connection.execute(query.where(exhibits.c.id.in_(some))):
            found.cases[row.id] = row.party is not None, Declared.parse(row.declared)
            found.later_cases.update([row.case_id] if row.id in later else [])
    if changed:  # Perhaps the party did, and a finding against another case no longer holds.
        citing = select(case_findings.c.case_id).select_from(case_findings.join(case_places).join(exhibits))
        found.later_cases.update(
            connection.scalars(citing.where(exhibits.c.case_id == case_id, case_findings.c.case_id != case_id))
        )
    return found


def mark_followed_up(connection: Connection, case_id: int, analyzer: str) -> None:
    connection.execute(
        case_keys.update().where(*_own(case_id, analyzer), ~case_keys.c.followed_up).values(followed_up=True)
    )


def _own(case_id: int, analyzer: str) -> list[ColumnElement[bool]]:
    in_case = case_keys.c.exhibit_id.in_(select(exhibits.c.id).where(exhibits.c.case_id == case_id))
    return [in_case, case_keys.c.analyzer == _hash(analyzer)]


def _hash(name: str) -> int:
    return int(digest(name)[:15], 16)
