"""The tables of the index of fingerprints. docs/reuse.md explains the layout."""

from sqlalchemy import BigInteger, Column, ForeignKey, Index, Integer, LargeBinary, Table, UniqueConstraint

from tamperlens.store.schema import Id, metadata

# A row for each picture. `space` hashes the submitter, the analyzer and its version: a look-up stays in one space.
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
    UniqueConstraint("exhibit_id", "analyzer", "page", "part"),
    Index("ix_fingerprints_space_exhibit_id", "space", "exhibit_id"),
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
