"""The links between exhibits, and the index of fingerprints. docs/reuse.md explains its layout."""

from __future__ import annotations

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    String,
    Table,
    UniqueConstraint,
)

from tamperlens.store.schema.common import Id, metadata, partial_index

# Ties a result's finding, by its index, to an earlier exhibit. All that is known of the other exhibit is in this row,
# so erasing it leaves nothing behind. `places` holds each side's page, box and transform onto the other.
links = Table(
    "links",
    metadata,
    Column("result_key", ForeignKey("results.key", ondelete="CASCADE"), primary_key=True),
    Column("finding", Integer, primary_key=True),
    Column("other_id", ForeignKey("exhibits.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("relation", String(16), nullable=False),
    Column("places", JSON, nullable=False),
)

# A row for each picture. `space` hashes the scope, the analyzer and its version: a look-up stays in one space. A
# picture with so many copies that its codes were not entered has one of those as its `stand_in`, and is entered when
# that is erased.
fingerprints = Table(
    "fingerprints",
    metadata,
    Column("id", Id, primary_key=True),
    Column("exhibit_id", ForeignKey("exhibits.id", ondelete="CASCADE"), nullable=False),
    Column("analyzer", BigInteger, nullable=False),  # a hash of its name
    Column("space", BigInteger, nullable=False),
    Column("page", Integer, nullable=False),
    Column("part", Integer, nullable=False),
    Column("codes", LargeBinary, nullable=False),
    Column("details", LargeBinary, nullable=False),
    Column("stand_in", Id),
    UniqueConstraint("exhibit_id", "analyzer", "page", "part"),
    Index("ix_fingerprints_space_exhibit_id", "space", "exhibit_id"),
    partial_index("ix_fingerprints_stand_in", "stand_in", where="stand_in IS NOT NULL"),
    sqlite_autoincrement=True,
)

# The inverted index. `id` is a space followed by a code's highest bits. `entries` has eight bytes for each code that
# begins so: the id of its picture, followed by the code's other bits.
buckets = Table(
    "fingerprint_buckets",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("entries", LargeBinary, nullable=False),
)
