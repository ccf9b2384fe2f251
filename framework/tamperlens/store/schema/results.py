"""The tables of what screening computed."""

from __future__ import annotations

from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    String,
    Table,
)

from tamperlens.store.schema.common import Hash, SafeText, created_at, metadata, now

# `key` hashes all that decides a result. `pages` lists each picture's score and model, or for routing its kind.
results = Table(
    "results",
    metadata,
    Column("key", Hash, primary_key=True),
    Column("owner", SafeText, nullable=False),
    Column("sha256", Hash, nullable=False, index=True),
    Column("analyzer", String(64), nullable=False),
    Column("version", SafeText, nullable=False),
    Column("decoder", SafeText, nullable=False),
    Column("model", SafeText),
    Column("settings", JSON, nullable=False),
    Column("score", Double),
    Column("pages", JSON, nullable=False),
    Column("findings", JSON, nullable=False),
    created_at(),
)


def _picture_key() -> list[Column[Any]]:
    return [
        Column("result_key", ForeignKey("results.key", ondelete="CASCADE"), primary_key=True),
        Column("page", Integer, primary_key=True),
        Column("part", Integer, primary_key=True),
    ]


# `png` is stretched over `box`. A result's own map has the empty `name`, and its views have theirs.
maps = Table(
    "maps",
    metadata,
    *_picture_key(),
    Column("name", SafeText, primary_key=True),
    Column("box", JSON, nullable=False),
    Column("png", LargeBinary, nullable=False),
)

# `vector` is little-endian float64.
features = Table("features", metadata, *_picture_key(), Column("vector", LargeBinary, nullable=False))

# What a file says; see `screening.facts`. The row belongs to the result of the step that read it.
facts = Table(
    "facts",
    metadata,
    Column("result_key", ForeignKey("results.key", ondelete="CASCADE"), primary_key=True),
    Column("texts", JSON, nullable=False),
    Column("frames", SafeText, nullable=False),
    Column("packed", LargeBinary, nullable=False),
)

# What extractors computed, as compressed JSON. `extractor` hashes their versions and the decoders'. A row belongs
# to a routing result of its file, and is erased with it.
extracts = Table(
    "extracts",
    metadata,
    Column("result_key", ForeignKey("results.key", ondelete="CASCADE"), primary_key=True),
    Column("extractor", String(64), primary_key=True),
    Column("page", Integer, primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("value", LargeBinary, nullable=False),
)

# A cache, kept apart by `owner` so that a quick answer does not tell one submitter of another's file.
previews = Table(
    "previews",
    metadata,
    Column("sha256", Hash, primary_key=True),
    Column("owner", SafeText, primary_key=True),
    Column("page", Integer, primary_key=True),
    Column("side", Integer, primary_key=True),
    Column("created_at", Double, nullable=False, default=now(), index=True),
    Column("jpeg", LargeBinary, nullable=False),
    Column("cutout", String(32), primary_key=True, server_default=""),
)
