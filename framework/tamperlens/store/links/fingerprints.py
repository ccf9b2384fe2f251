"""The index of fingerprints: adds an exhibit's pictures, finds the closest to one, and erases them.

`add` and `erase` lock buckets in the order of their ids, so that they never wait for each other in a circle. Call them
after locking jobs and before locking cases.
"""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Connection,
    LargeBinary,
    Row,
    Text,
    bindparam,
    cast,
    exists,
    func,
    literal,
    select,
)

from tamperlens.api.comparison import Fingerprint
from tamperlens.config.hashing import digest
from tamperlens.screening.outcomes import IndexedPicture
from tamperlens.store.db.database import insert
from tamperlens.store.links import fingerprint_codes as coding
from tamperlens.store.schema.cases import cases, exhibits
from tamperlens.store.schema.links import buckets, fingerprints

MAX_CANDIDATES = 24
MAX_OF_ONE_FILE = 8  # so that the many copies of one form leave room for other candidates
_SHORTLIST = 200  # pictures whose rows are read, of which some may be too new, too old or copies of one file
_SPACE_BITS = 63 - Fingerprint.EXACT_BITS
_ERASED_AT_ONCE = 5000  # buckets


def space_of(owner: str, analyzer: str, version: str) -> int:
    return _number(owner, analyzer, version) % (1 << _SPACE_BITS)


def add(
    connection: Connection, owner: str, exhibit_id: int, analyzer: str, version: str, pictures: Sequence[IndexedPicture]
) -> None:
    """Indexes an exhibit's pictures in place of whatever this analyzer had indexed of it. Needs a write transaction."""
    space = space_of(owner, analyzer, version)
    rows = [
        {
            "space": space,
            "page": picture.page,
            "part": picture.part,
            "codes": coding.packed(coding.as_codes(picture.fingerprint.codes)),
            "details": bytes(picture.fingerprint.details),
        }
        for picture in sorted(pictures, key=lambda picture: (picture.page, picture.part))
    ]
    query = select(*fingerprints.c["space", "page", "part", "codes", "details"]).where(*_of(exhibit_id, analyzer))
    present = [row._asdict() for row in connection.execute(query.order_by(*fingerprints.c["page", "part"]))]
    if present == rows:
        return
    if present:
        _remove(connection, *_of(exhibit_id, analyzer))
    added: dict[int, bytes] = defaultdict(bytes)
    for row in rows:
        statement = fingerprints.insert().returning(fingerprints.c.id)
        id = connection.execute(
            statement, {"exhibit_id": exhibit_id, "analyzer": _number(analyzer), **row}
        ).scalar_one()
        codes = np.unique(coding.unpacked(row["codes"]))  # type: ignore[arg-type]
        codes = codes[~coding.is_common(space, codes, _read(connection, coding.bucket_ids(space, codes)))]
        for bucket, entry in zip(coding.bucket_ids(space, codes), coding.entries_of(id, codes), strict=True):
            added[bucket] += entry.tobytes()
    if added:
        statement = insert(connection, buckets)
        longer = cast(buckets.c.entries.op("||")(statement.excluded.entries), LargeBinary)
        connection.execute(
            statement.on_conflict_do_update(index_elements=[buckets.c.id], set_={"entries": longer}),
            [{"id": id, "entries": entries} for id, entries in sorted(added.items())],
        )


def nearest(
    connection: Connection,
    owner: str,
    exhibit_id: int,
    analyzer: str,
    version: str,
    fingerprint: Fingerprint,
    *,
    later: bool = False,
) -> list[tuple[int, IndexedPicture]]:
    """The closest pictures with their exhibits' ids, best first, among the owner's earlier or else `later` exhibits."""
    space = space_of(owner, analyzer, version)
    side = fingerprints.c.exhibit_id > exhibit_id if later else fingerprints.c.exhibit_id < exhibit_id
    if not connection.scalar(select(exists().where(fingerprints.c.space == space, side))):
        return []
    probes = np.unique(coding.as_codes(fingerprint.codes if fingerprint.probes is None else fingerprint.probes))
    own = connection.scalars(select(fingerprints.c.id).where(*_of(exhibit_id, analyzer))).all()
    shortlist = coding.ranked(space, probes, _read(connection, coding.bucket_ids(space, probes)), own)[:_SHORTLIST]
    rank = {id: place for place, id in enumerate(shortlist.tolist())}
    # `+ 0` and `+ ""` keep the databases from walking the indexes of those columns.
    owned = select(fingerprints, exhibits.c.sha256).join_from(fingerprints, exhibits).join(cases)
    owned = owned.where(fingerprints.c.space + 0 == space, cases.c.owner + "" == owner)
    close = connection.execute(owned.where(_among(connection, fingerprints.c.id, rank))).all()
    # The same file is always a candidate, even if all its codes are common.
    this = exhibits.alias()
    same_file = owned.where(
        exhibits.c.sha256 == select(this.c.sha256).where(this.c.id == exhibit_id).scalar_subquery(),
        exhibits.c.id > exhibit_id if later else exhibits.c.id < exhibit_id,
        fingerprints.c.codes == coding.packed(coding.as_codes(fingerprint.codes)),
    )
    identical = connection.execute(same_file.order_by(exhibits.c.id).limit(MAX_OF_ONE_FILE)).all()
    chosen: dict[int, Row[Any]] = {}
    of_file: Counter[str] = Counter()
    for row in [*identical, *sorted(close, key=lambda row: rank[row.id])]:
        on_side = row.exhibit_id > exhibit_id if later else row.exhibit_id < exhibit_id
        if on_side and row.id not in chosen and of_file[row.sha256] < MAX_OF_ONE_FILE:
            chosen[row.id] = row
            of_file[row.sha256] += 1
    return [(row.exhibit_id, _picture(row)) for row in list(chosen.values())[:MAX_CANDIDATES]]


def erase(connection: Connection, exhibit_ids: Collection[int]) -> None:
    """Removes all trace of these exhibits from the index. Call it before deleting them, in the same transaction."""
    _remove(connection, _among(connection, fingerprints.c.exhibit_id, exhibit_ids))


def _remove(connection: Connection, *which: ColumnElement[bool]) -> None:
    gone = connection.execute(fingerprints.delete().where(*which).returning(*fingerprints.c["id", "space", "codes"]))
    pictures: dict[int, list[int]] = defaultdict(list)
    for row in gone:
        for bucket in coding.bucket_ids(row.space, coding.unpacked(row.codes)):
            pictures[bucket].append(row.id)
    ids = sorted(pictures)
    for start in range(0, len(ids), _ERASED_AT_ONCE):
        query = select(buckets).where(_among(connection, buckets.c.id, ids[start : start + _ERASED_AT_ONCE]))
        held = connection.execute(query.order_by(buckets.c.id).with_for_update())
        left = {id: coding.without(entries, np.array(pictures[id], np.uint64)) for id, entries in held}
        emptied = [id for id, entries in left.items() if not entries]
        connection.execute(buckets.delete().where(_among(connection, buckets.c.id, emptied)))
        if changes := [{"bucket": id, "entries": entries} for id, entries in left.items() if entries]:
            connection.execute(buckets.update().where(buckets.c.id == bindparam("bucket")), changes)


def _read(connection: Connection, ids: Collection[int]) -> dict[int, bytes]:
    return dict(connection.execute(select(buckets).where(_among(connection, buckets.c.id, ids))).all())


def _among(connection: Connection, column: ColumnElement[int], ids: Collection[int]) -> ColumnElement[bool]:
    """`column IN ids` with a single parameter, which is far quicker to send and to plan than thousands."""
    if connection.dialect.name == "postgresql":
        # With `= ANY`, a small table would be scanned, and the text parsed again for each of its rows.
        listed = cast(literal("{" + ",".join(map(str, ids)) + "}", Text), ARRAY(BigInteger))
        return column.in_(select(func.unnest(listed)))
    return column.in_(select(func.json_each(json.dumps(list(ids))).table_valued("value").c.value))


def _of(exhibit_id: int, analyzer: str) -> tuple[ColumnElement[bool], ...]:
    return fingerprints.c.exhibit_id == exhibit_id, fingerprints.c.analyzer == _number(analyzer)


def _number(*names: str) -> int:
    """A hash that fits a signed column of 64 bits."""
    return int(digest(*names)[:15], 16)


def _picture(row: Row[Any]) -> IndexedPicture:
    return IndexedPicture(row.page, row.part, Fingerprint(coding.unpacked(row.codes), row.details))
