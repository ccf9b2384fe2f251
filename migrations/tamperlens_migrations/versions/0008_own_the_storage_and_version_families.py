"""Records inherited files, gives families whole versions, and lowers the tokens of users who were demoted."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

_ROLES = ["submitter", "reviewer", "admin"]
_Row = dict[str, Any]


@dataclass
class _Version:
    """`models` are by analyzer, and `pages` are names by hash."""

    models: dict[str, _Row] = field(default_factory=dict)
    pages: dict[str, str] = field(default_factory=dict)

    @property
    def hashes(self) -> set[str]:
        return {model["hash"] for model in self.models.values()}

    @property
    def made(self) -> float:
        return max((model["created_at"] for model in self.models.values()), default=0.0)


def upgrade() -> None:
    _replace_storage_tables()
    _version_families()
    _lower_tokens()


def _replace_storage_tables() -> None:
    """The old records of pending writes go: they may name another database's files, which will now be inherited."""
    op.drop_table("deposited_files")
    op.drop_table("deposits")
    op.create_table(
        "pending_writes",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("collection", sa.String(16), nullable=False),
        sa.Column("alive_until", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_pending_writes"),
    )
    op.create_table(
        "pending_files",
        sa.Column("write_id", sa.String(32), nullable=False),
        sa.Column("sha256", sa.String(64), nullable=False),
        sa.ForeignKeyConstraint(["write_id"], ["pending_writes.id"], "fk_pending_files_write_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("write_id", "sha256", name="pk_pending_files"),
    )
    op.create_table(
        "inherited_files",
        sa.Column("collection", sa.String(16), nullable=False),
        sa.Column("sha256", sa.String(64), nullable=False),
        sa.PrimaryKeyConstraint("collection", "sha256", name="pk_inherited_files"),
    )


def _version_families() -> None:
    connection = op.get_bind()
    every = sa.text("SELECT * FROM models ORDER BY id").columns(card=sa.JSON, active=sa.Boolean)
    old_models, old_pages = defaultdict(list), defaultdict(list)
    for row in connection.execute(every).mappings():
        old_models[row["family"]].append(dict(row))
    for row in connection.execute(sa.text("SELECT * FROM enrolled")).mappings():
        old_pages[row["family"]].append(dict(row))
    query = sa.text("SELECT subject FROM audit WHERE action = :action ORDER BY id")
    activations = Counter(connection.scalars(query, {"action": "model.activated"}))
    deactivated = list(connection.scalars(query, {"action": "model.deactivated"}))
    op.drop_table("enrolled")
    op.drop_table("models")
    versions, models, enrolled = _create_family_tables()

    def add_model(model: _Row, **changes: Any) -> None:
        kept = {name: value for name, value in model.items() if name not in ("id", "enrolment")}
        connection.execute(models.insert().values(kept | changes))

    for model in old_models.pop("", []):
        add_model(model)
    for family, rows in old_models.items():
        found = _versions_of(rows, old_pages[family], activations)
        current = _current(found, rows, deactivated)
        active = any(model["active"] for model in rows)
        for number, version in enumerate(found, 1):
            made = version.made or rows[0]["created_at"]
            values = {"family": family, "number": number, "is_current": version is current, "created_at": made}
            connection.execute(versions.insert().values(values))
            for model in version.models.values():
                add_model(model, version=number, active=active and version is current)
            common = {"family": family, "version": number}
            op.bulk_insert(enrolled, [{**common, "sha256": s, "name": name} for s, name in version.pages.items()])


def _versions_of(models: list[_Row], pages: list[_Row], activations: Counter[str]) -> list[_Version]:
    """A version for each enrolment and each imported model, the oldest first."""
    found: dict[str, _Version] = defaultdict(_Version)
    for page in pages:
        found[page["enrolment"]].pages[page["sha256"]] = page["name"]
    for model in models:
        own = found[model["enrolment"] or model["hash"]]
        if model["analyzer"] in own.models:  # The same pages were learnt again, with other settings.
            found[model["hash"] + " before"] = _Version(dict(own.models), own.pages)
        own.models[model["analyzer"]] = model
    # A model that came out the same from as many other pages had one row, which the later enrolment took. The earlier
    # one gets it back, but not the later pages' pixels.
    for enrolment in dict.fromkeys(row["enrolment"] for row in [*pages, *models] if row["enrolment"]):
        version = found[enrolment]
        counts = {model["card"].get("pages") for model in version.models.values()} or {len(version.pages)}
        alike = [model for model in models if model["enrolment"] and model["card"].get("pages") in counts]
        if version.models:
            alike = [model for model in alike if model["created_at"] <= version.made + 1]
        else:  # With nothing to date the version by, only a model that was stored twice can be its own.
            alike = [model for model in alike if activations[model["hash"]] > 1]
            if len({model["analyzer"] for model in alike}) < len(alike):
                continue
        for model in reversed(alike):
            version.models.setdefault(model["analyzer"], model | {"personal": None})
    return sorted(found.values(), key=lambda version: version.made)


def _current(versions: list[_Version], models: list[_Row], deactivated: list[str]) -> _Version:
    """The version that was in use last. Active models of several enrolments become a version, with all their pages."""
    active = [model for model in models if model["active"]]
    if not active:
        order = {model_hash: number for number, model_hash in enumerate(deactivated)}

        def recency(version: _Version) -> tuple[list[int], int]:
            switched_off = sorted((order.get(model_hash, -1) for model_hash in version.hashes), reverse=True)
            return switched_off, sum(model in models for model in version.models.values())

        return max(reversed(versions), key=recency)
    if same := [version for version in versions if version.hashes == {model["hash"] for model in active}]:
        return max(same, key=lambda version: sum(model in active for model in version.models.values()))
    owners = [version for version in versions if any(model in version.models.values() for model in active)]
    pages = {sha256: name for version in owners for sha256, name in version.pages.items()}
    versions.append(_Version({model["analyzer"]: model for model in active}, pages))
    return versions[-1]


def _create_family_tables() -> tuple[sa.Table, sa.Table, sa.Table]:
    def of_a_version(table: str) -> sa.ForeignKeyConstraint:
        target = ["family_versions.family", "family_versions.number"]
        return sa.ForeignKeyConstraint(["family", "version"], target, f"fk_{table}_family")

    def unique_where(name: str, table: str, columns: list[str], where: str) -> None:
        op.create_index(name, table, columns, unique=True, sqlite_where=sa.text(where), postgresql_where=sa.text(where))

    versions = op.create_table(
        "family_versions",
        sa.Column("family", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False, autoincrement=False),
        sa.Column("is_current", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("family", "number", name="pk_family_versions"),
    )
    unique_where("ix_family_versions_current", "family_versions", ["family"], "is_current")
    models = op.create_table(
        "models",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("hash", sa.String(64), nullable=False),
        sa.Column("analyzer", sa.String(64), nullable=False),
        sa.Column("family", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer()),
        sa.Column("personal", sa.String(64)),
        sa.Column("card", sa.JSON(), nullable=False),
        sa.Column("active", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        of_a_version("models"),
        sa.PrimaryKeyConstraint("id", name="pk_models"),
        sa.UniqueConstraint("family", "version", "analyzer", name="uq_models_family_version_analyzer"),
    )
    op.create_index("ix_models_hash", "models", ["hash"])
    unique_where("ix_models_active", "models", ["analyzer", "family"], "active")
    enrolled = op.create_table(
        "enrolled",
        sa.Column("family", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("sha256", sa.String(64), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        of_a_version("enrolled"),
        sa.PrimaryKeyConstraint("family", "version", "sha256", name="pk_enrolled"),
    )
    op.create_index("ix_enrolled_sha256", "enrolled", ["sha256"])
    return versions, models, enrolled


def _lower_tokens() -> None:
    """Gives each token no higher a role than its user was last given, if that was after the token was made."""
    connection = op.get_bind()
    query = sa.text(
        "SELECT tokens.id, tokens.role, changed.detail FROM tokens "
        "JOIN audit made ON made.subject = tokens.id AND made.action = 'token.created' "
        "JOIN audit changed ON changed.subject = tokens.name AND changed.action = 'user.changed' "
        "WHERE changed.id > made.id ORDER BY changed.id"
    )
    roles = {
        token.id: min(token.role, token.detail["role"], key=_ROLES.index)
        for token in connection.execute(query.columns(detail=sa.JSON))
        if token.detail.get("role")
    }
    for token_id, role in roles.items():
        connection.execute(sa.text("UPDATE tokens SET role = :role WHERE id = :id"), {"id": token_id, "role": role})
