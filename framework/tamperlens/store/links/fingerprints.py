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
    Select,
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
from tamperlens.store.db.database import chunks, insert
from tamperlens.store.links import fingerprint_codes as coding
from tamperlens.store.links.scope import SCOPE
from tamperlens.store.schema.cases import cases, exhibits
from tamperlens.store.schema.links import buckets, fingerprints

MAX_CANDIDATES = 24
MAX_OF_ONE_FILE = 8  # so that the many copies of one form leave room for other candidates
MAX_OF_OTHER_PARTIES = 4  # come first, so that a party's own copies cannot crowd them out
FINDABLE_FROM = 8  # entered codes; a picture with fewer depends on a stand-in
_SHORTLIST = 200  # pictures whose rows are read at a time, of which some may be too new, too old or copies of one file
_SPACE_BITS = 63 - Fingerprint.EXACT_BITS
_ERASED_AT_ONCE = 5000  # buckets


def space_of(scope: str, analyzer: str, version: str) -> int:
    return _number(scope, analyzer, version) % (1 << _SPACE_BITS)


def add(
    connection: Connection, scope: str, exhibit_id: int, analyzer: str, version: str, pictures: Sequence[IndexedPicture]
) -> None:
    """Indexes an exhibit's pictures in place of whatever this analyzer had indexed of it. Needs a write transaction."""
    space = space_of(scope, analyzer, version)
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
        _enter(connection, id, space, row["codes"], added)  # type: ignore[arg-type]
    _append(connection, added)


def nearest(
    connection: Connection,
    scope: str,
    exhibit_id: int,
    analyzer: str,
    version: str,
    fingerprint: Fingerprint,
    *,
    later: bool = False,
) -> list[tuple[int, IndexedPicture]]:
    """The closest pictures with their exhibits' ids, among the scope's earlier or else `later` exhibits."""
    space = space_of(scope, analyzer, version)
    side = fingerprints.c.exhibit_id > exhibit_id if later else fingerprints.c.exhibit_id < exhibit_id
    if not connection.scalar(select(exists().where(fingerprints.c.space == space, side))):
        return []
    this = select(exhibits.c.sha256, cases.c.party).join(cases).where(exhibits.c.id == exhibit_id)
    sha256, party = connection.execute(this).first() or (None, None)
    # `+ 0` keeps the databases from walking the indexes of those columns.
    on_side = fingerprints.c.exhibit_id + 0 > exhibit_id if later else fingerprints.c.exhibit_id + 0 < exhibit_id
    in_scope = select(fingerprints, exhibits.c.sha256, cases.c.party).join_from(fingerprints, exhibits).join(cases)
    in_scope = in_scope.where(fingerprints.c.space + 0 == space, literal(scope) == SCOPE, on_side)
    found = [
        *_identical(connection, in_scope.where(exhibits.c.sha256 == sha256), fingerprint, party),
        *_close(connection, in_scope, space, fingerprint, _of(exhibit_id, analyzer)),
    ]
    others = [row for row in found if party and row.party not in (None, party)][:MAX_OF_OTHER_PARTIES]
    chosen: dict[int, Row[Any]] = {}
    of_file: Counter[str] = Counter()
    for row in [*others, *found]:
        if row.id not in chosen and of_file[row.sha256] < MAX_OF_ONE_FILE:
            chosen[row.id] = row
            of_file[row.sha256] += 1
    return [(row.exhibit_id, _picture(row)) for row in list(chosen.values())[:MAX_CANDIDATES]]


def erase(connection: Connection, exhibit_ids: Collection[int]) -> None:
    """Removes all trace of these exhibits from the index. Call it before deleting them, in the same transaction."""
    _remove(connection, _among(connection, fingerprints.c.exhibit_id, exhibit_ids))


def _identical(
    connection: Connection, same_file: Select[Any], fingerprint: Fingerprint, party: str | None
) -> list[Row[Any]]:
    """The same file is always a candidate, even if all its codes are common."""
    query = same_file.where(fingerprints.c.codes == coding.packed(coding.as_codes(fingerprint.codes)))
    query = query.order_by(exhibits.c.id).limit(MAX_OF_ONE_FILE)
    first = list(connection.execute(query))
    if party and len(first) == MAX_OF_ONE_FILE and all(row.party in (None, party) for row in first):
        first += connection.execute(query.where(cases.c.party != party))
    return first


def _close(
    connection: Connection,
    in_scope: Select[Any],
    space: int,
    fingerprint: Fingerprint,
    own: tuple[ColumnElement[bool], ...],
) -> list[Row[Any]]:
    """The pictures that share codes with this one, best first."""
    probes = np.unique(coding.as_codes(fingerprint.codes if fingerprint.probes is None else fingerprint.probes))
    left_out = connection.scalars(select(fingerprints.c.id).where(*own)).all()
    ranking = coding.ranked(space, probes, _read(connection, coding.bucket_ids(space, probes)), left_out)
    close: list[Row[Any]] = []
    for shortlist in chunks(ranking.tolist(), _SHORTLIST):
        rows = connection.execute(in_scope.where(_among(connection, fingerprints.c.id, shortlist)))
        close += sorted(rows, key=lambda row: shortlist.index(row.id))
        if len(close) >= MAX_CANDIDATES:
            break
    return close


def _enter(connection: Connection, id: int, space: int, packed: bytes, added: dict[int, bytes]) -> None:
    """Puts a picture's entries into `added`, by bucket, apart from those of common codes."""
    codes = np.unique(coding.unpacked(packed))
    held = _read(connection, coding.bucket_ids(space, codes))
    rare = codes[~coding.is_common(space, codes, held)]
    for bucket, entry in zip(coding.bucket_ids(space, rare), coding.entries_of(id, rare), strict=True):
        added[bucket] += entry.tobytes()
    if len(rare) < min(FINDABLE_FROM, len(codes)):
        closest = coding.ranked(space, codes, held, [id])[0]
        connection.execute(fingerprints.update().where(fingerprints.c.id == id).values(stand_in=int(closest)))


def _append(connection: Connection, added: dict[int, bytes]) -> None:
    if added:
        statement = insert(connection, buckets)
        longer = cast(buckets.c.entries.op("||")(statement.excluded.entries), LargeBinary)
        connection.execute(
            statement.on_conflict_do_update(index_elements=[buckets.c.id], set_={"entries": longer}),
            [{"id": id, "entries": entries} for id, entries in sorted(added.items())],
        )


def _remove(connection: Connection, *which: ColumnElement[bool]) -> None:
    columns = fingerprints.c["id", "space", "codes"]
    gone = connection.execute(fingerprints.delete().where(*which).returning(*columns)).all()
    heirs = connection.execute(select(*columns).where(fingerprints.c.id.in_(_heirs(connection, gone)))).all()
    pictures: dict[int, list[int]] = defaultdict(list)
    for row in (*gone, *heirs):  # The heirs are entered afresh.
        for bucket in coding.bucket_ids(row.space, coding.unpacked(row.codes)):
            pictures[bucket].append(row.id)
    for ids in chunks(sorted(pictures), _ERASED_AT_ONCE):
        query = select(buckets).where(_among(connection, buckets.c.id, ids))
        held = connection.execute(query.order_by(buckets.c.id).with_for_update())
        left = {id: coding.without(entries, np.array(pictures[id], np.uint64)) for id, entries in held}
        emptied = [id for id, entries in left.items() if not entries]
        connection.execute(buckets.delete().where(_among(connection, buckets.c.id, emptied)))
        if changes := [{"bucket": id, "entries": entries} for id, entries in left.items() if entries]:
            connection.execute(buckets.update().where(buckets.c.id == bindparam("bucket")), changes)
    added: dict[int, bytes] = defaultdict(bytes)
    for heir in heirs:
        _enter(connection, heir.id, heir.space, heir.codes, added)
    _append(connection, added)


def _heirs(connection: Connection, gone: Sequence[Row[Any]]) -> list[int]:
    """Of the pictures that each erased one stood in for, the newest, which now stands in for the rest."""
    depends = fingerprints.c.stand_in.is_not(None) & _among(connection, fingerprints.c.stand_in, [r.id for r in gone])
    newest = select(fingerprints.c.stand_in, func.max(fingerprints.c.id)).where(depends)
    heirs = dict(connection.execute(newest.group_by(fingerprints.c.stand_in)).all())
    for erased, heir in heirs.items():
        connection.execute(fingerprints.update().where(fingerprints.c.id == heir).values(stand_in=None))
        connection.execute(fingerprints.update().where(fingerprints.c.stand_in == erased).values(stand_in=heir))
    return list(heirs.values())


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
