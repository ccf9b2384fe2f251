"""The metadata with every table in it. A new schema module is imported here."""

from tamperlens.store import fingerprint_schema, review_schema, storage_schema  # noqa: F401
from tamperlens.store.schema import metadata

__all__ = ["metadata"]
