"""The tables that track files on their way into the file storage."""

from sqlalchemy import Column, Double, ForeignKey, String, Table

from tamperlens.store.schema import Hash, metadata, partial_index

# One row. Its random id also marks the file storage, so that an unmounted or mistaken one is noticed.
installation = Table("installation", metadata, Column("id", String(32), primary_key=True))

# A group of files that some process is storing. It renews `alive_until` for as long as it lives.
deposits = Table(
    "deposits",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("collection", String(16), nullable=False),
    Column("alive_until", Double, nullable=False),
)

# Committed before the file's first byte is written, and deleted once a case or a model names the file.
deposited_files = Table(
    "deposited_files",
    metadata,
    Column("deposit_id", ForeignKey("deposits.id", ondelete="CASCADE"), primary_key=True),
    Column("sha256", Hash, primary_key=True),
)

# `location` hashes the case and the place that an exhibit was read from, however its path was spelled. `watch` adds
# the hashes by which it knows a file that was renamed (`arrival`), and one that has grown (`place`).
origins = Table(
    "origins",
    metadata,
    Column("exhibit_id", ForeignKey("exhibits.id", ondelete="CASCADE"), primary_key=True),
    Column("location", String(32), nullable=False, index=True),
    Column("arrival", String(32)),
    Column("place", String(32)),
    partial_index("ix_origins_arrival", "arrival", where="arrival IS NOT NULL"),
    partial_index("ix_origins_place", "place", where="place IS NOT NULL"),
)

# Hashes of what `watch` has taken. They outlive a case, so that a restart cannot undo its erasure.
watched = Table("watched", metadata, Column("hash", String(32), primary_key=True))
