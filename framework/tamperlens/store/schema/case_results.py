"""The tables of the case step."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Integer, String, Table

from tamperlens.store.schema.common import Id, SafeText, metadata

# Each case analyzer's latest result.
case_results = Table(
    "case_results",
    metadata,
    Column("case_id", ForeignKey("cases.id", ondelete="CASCADE"), primary_key=True),
    Column("analyzer", String(64), primary_key=True),
    Column("version", SafeText, nullable=False),
    Column("deciding", Boolean, nullable=False),
    Column("unchecked", JSON, nullable=False),
)

# A note and an agreement have the score 0. `rule` names the rule that changed a finding, and `then` is what it did.
case_findings = Table(
    "case_findings",
    metadata,
    Column("id", Id, primary_key=True),
    Column("case_id", ForeignKey("cases.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("analyzer", String(64), nullable=False),
    Column("cue", SafeText),
    Column("summary", SafeText, nullable=False),
    Column("agrees", Boolean, nullable=False),
    Column("score", Double, nullable=False),
    Column("values", JSON, nullable=False),
    Column("ask", SafeText),
    Column("rule", SafeText),
    Column("then", String(8)),
)

# No exhibit can be deleted while a finding cites it, so no way of erasing one can leave its contents behind.
case_places = Table(
    "case_places",
    metadata,
    Column("finding_id", ForeignKey("case_findings.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("exhibit_id", ForeignKey("exhibits.id"), nullable=False, index=True),
    Column("page", Integer, nullable=False),
    Column("box", JSON),
)

# The index across cases. `key` hashes the scope, the analyzer and one of its keys; `analyzer` and `party` hash those
# names, and `party` is 0 for none. A row is `followed_up` once the later cases that have its key were queued again.
case_keys = Table(
    "case_keys",
    metadata,
    Column("key", BigInteger, primary_key=True),
    Column("case_id", BigInteger, primary_key=True),
    Column("exhibit_id", ForeignKey("exhibits.id", ondelete="CASCADE"), primary_key=True, index=True),
    Column("analyzer", BigInteger, nullable=False),
    Column("party", BigInteger, nullable=False),
    Column("followed_up", Boolean, nullable=False),
    sqlite_with_rowid=False,
)
