"""Users, who sign in with a password, and tokens, which programs send. Only hashes of both secrets are stored."""

from __future__ import annotations

import hashlib
import secrets
import unicodedata
from dataclasses import dataclass
from typing import Literal, get_args

from argon2 import PasswordHasher
from sqlalchemy import ColumnElement, Connection, exists, select

from tamperlens.api.errors import Missing, WrongCall
from tamperlens.store import audit
from tamperlens.store.cases.intake import LOCAL
from tamperlens.store.db.database import Store, insert, serialise
from tamperlens.store.schema.accounts import removed_users, sessions, sign_ins, tokens, users, webhooks
from tamperlens.store.schema.audit import audit as trail

Role = Literal["submitter", "reviewer", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
"""Each role may do all that those before it may."""

NAME_LENGTH = 64
PASSWORD_LENGTHS = range(12, 257)
PASSWORDS = PasswordHasher()

# Persian and the scripts of South Asia spell some names with these invisible joiners.
_JOINERS = "\u200c\u200d"
# A colon would let a name pass for `cli:root` in the audit trail, and brackets for an owner such as `rita (2)`.
_PUNCTUATION = " .@+-'’" + _JOINERS


@dataclass(frozen=True)
class Account:
    """A user, or the holder of a token.

    Attributes:
        owner: The name under which the account's cases are kept, shared by a user and tokens of one name. It is
            `name`, with a number added if a user of that name was removed before: `rita (2)`.
    """

    name: str
    role: Role
    owner: str

    def may(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    @property
    def confined_to(self) -> str | None:
        """The only owner whose cases this account may see, or None if it may see all."""
        return None if self.may("reviewer") else self.owner


@dataclass(frozen=True)
class Token:
    """The `id` is also the middle of the token itself, so that a leaked token can be recognised and revoked."""

    id: str
    name: str
    role: Role
    created_at: float


def hash_secret(secret: str) -> str:
    """Tokens and session keys are 256 random bits, so a quick hash keeps them safe."""
    return hashlib.sha256(secret.encode()).hexdigest()


def folded(name: str) -> str:
    """The same text for all the names that a reader would take for one: `rita`, `Rita`, `ｒｉｔａ`."""
    return unicodedata.normalize("NFKC", name).casefold().translate(str.maketrans("’", "'", _JOINERS))


def owner_of(connection: Connection, name: str) -> str:
    """The `Account.owner` of the user and tokens with this name."""
    removals = connection.scalar(select(removed_users.c.removals).where(removed_users.c.name == name))
    return f"{name} ({removals + 1})" if removals else name


def create_token(store: Store, name: str, role: Role, actor: str) -> tuple[str, str]:
    """Gives the new token's id, and the token itself, which cannot be read again."""
    id = secrets.token_hex(4)
    token = f"tl_{id}_{secrets.token_urlsafe(32)}"
    with store.write() as connection:
        name = _usable_name(connection, name)
        audit.record(connection, actor, "token.created", id, name=name, role=role)
        connection.execute(tokens.insert().values(id=id, name=name, role=role, hash=hash_secret(token)))
    return id, token


def revoke_tokens(store: Store, id_or_name: str, actor: str) -> int:
    """Revokes one token by its id, or all the tokens of a name, and says how many there were."""
    with store.write() as connection:
        if not (count := _revoke(connection, (tokens.c.id == id_or_name) | (tokens.c.name == id_or_name), actor)):
            raise Missing(f"No token has the id or name {id_or_name!r}.")
    return count


def list_tokens(connection: Connection) -> list[Token]:
    query = select(*tokens.c["id", "name", "role", "created_at"]).order_by(tokens.c.name, tokens.c.created_at)
    return [Token(*row) for row in connection.execute(query)]


def of_token(connection: Connection, token: str) -> Account | None:
    row = connection.execute(select(tokens.c.name, tokens.c.role).where(tokens.c.hash == hash_secret(token))).first()
    return Account(row.name, row.role, owner_of(connection, row.name)) if row else None


def add_user(store: Store, name: str, role: Role, password: str, actor: str) -> Account:
    password_hash = _hash_password(password)
    with store.write() as connection:
        name = _usable_name(connection, name)
        audit.record(connection, actor, "user.added", name, role=role)
        added = insert(connection, users).values(name=name, role=role, password_hash=password_hash)
        if not connection.scalar(added.on_conflict_do_nothing().returning(users.c.name)):
            raise WrongCall(f"There is a user called {name!r} already.")
        return Account(name, role, owner_of(connection, name))


def change_user(
    store: Store, name: str, actor: str, *, role: Role | None = None, password: str | None = None
) -> tuple[int, int]:
    """Changes a role or a password, and gives the number of tokens that were lowered and of webhooks removed.

    A new role holds at once, and no token of that name keeps a higher one. A new password signs the user out
    everywhere, and lifts a lock-out.
    """
    changes = ({"role": role} if role else {}) | (
        {} if password is None else {"password_hash": _hash_password(password)}
    )
    if not changes:
        raise WrongCall("Give a new role or a new password.")
    with store.write() as connection:
        audit.record(connection, actor, "user.changed", name, role=role, password=password is not None)
        if role not in (None, "admin"):
            _check_not_last_admin(connection, name, actor)
        if not connection.execute(users.update().where(users.c.name == name).values(changes)).rowcount:
            raise Missing(f"No user is called {name!r}.")
        if password is not None:
            connection.execute(sessions.delete().where(sessions.c.user_name == name))
            connection.execute(sign_ins.delete().where(sign_ins.c.name_hash == hash_secret(folded(name))))
        if role is None:
            return 0, 0
        higher = tokens.update().where(tokens.c.name == name, tokens.c.role.in_(ROLES[ROLES.index(role) + 1 :]))
        lowered = connection.scalars(higher.values(role=role).returning(tokens.c.id)).all()
        audit.record_many(connection, actor, "token.lowered", [(id, {"name": name, "role": role}) for id in lowered])
        if role != "submitter":  # A reviewer may read every case, and so all that any webhook tells.
            return len(lowered), 0
        of_others = webhooks.c.owner.is_distinct_from(owner_of(connection, name))
        return len(lowered), _remove_webhooks(connection, _added_by(name) & of_others, actor)


def remove_user(store: Store, name: str, actor: str) -> tuple[int, int]:
    """Removes a user with their tokens, and the webhooks that they own or added. Gives the number of each.

    Their cases and decisions stay. A later user or token of the same name does not own those cases.
    """
    with store.write() as connection:
        audit.record(connection, actor, "user.removed", name)
        _check_not_last_admin(connection, name, actor)
        if not connection.execute(users.delete().where(users.c.name == name)).rowcount:
            raise Missing(f"No user is called {name!r}.")
        webhook_count = _remove_webhooks(connection, _webhooks_of(connection, name), actor)
        remember = insert(connection, removed_users).values(name=name, removals=1)
        once_more = {"removals": removed_users.c.removals + 1}
        connection.execute(remember.on_conflict_do_update(index_elements=["name"], set_=once_more))
        return _revoke(connection, tokens.c.name == name, actor), webhook_count


def list_users(connection: Connection) -> list[Account]:
    rows = connection.execute(select(users.c.name, users.c.role).order_by(users.c.name)).all()
    return [Account(name, role, owner_of(connection, name)) for name, role in rows]


def count_webhooks(connection: Connection, name: str) -> int:
    """How many webhooks would be removed with this user."""
    return len(connection.scalars(select(webhooks.c.id).where(_webhooks_of(connection, name))).all())


def _webhooks_of(connection: Connection, name: str) -> ColumnElement[bool]:
    return (webhooks.c.owner == owner_of(connection, name)) | _added_by(name)


def _added_by(name: str) -> ColumnElement[bool]:
    """Selects the webhooks whose address this admin chose."""
    return exists().where(trail.c.subject == webhooks.c.id, trail.c.action == "webhook.added", trail.c.actor == name)


def _remove_webhooks(connection: Connection, which: ColumnElement[bool], actor: str) -> int:
    gone = connection.scalars(webhooks.delete().where(which).returning(webhooks.c.id)).all()
    audit.record_many(connection, actor, "webhook.removed", [(id, {}) for id in gone])
    return len(gone)


def _revoke(connection: Connection, which: ColumnElement[bool], actor: str) -> int:
    serialise(connection)
    gone = connection.execute(tokens.delete().where(which).returning(tokens.c.id, tokens.c.name)).all()
    audit.record_many(connection, actor, "token.revoked", [(token.id, {"name": token.name}) for token in gone])
    return len(gone)


def _check_not_last_admin(connection: Connection, name: str, actor: str) -> None:
    """Somebody else's admin token can take over from the last admin, but they cannot count on it themselves."""
    if connection.scalars(select(users.c.name).where(users.c.role == "admin")).all() != [name]:
        return
    other_token = select(tokens.c.id).where(tokens.c.role == "admin", tokens.c.name != name)
    if actor == name or connection.scalar(other_token.limit(1)) is None:
        raise WrongCall(f"{name} is the last admin. Make another user an admin first.")


def _usable_name(connection: Connection, name: str) -> str:
    """The name as it is stored. A new one is refused if it could be mistaken for a name that is in use."""
    serialise(connection)
    in_use = connection.scalars(select(users.c.name).union(select(tokens.c.name))).all()
    if name in in_use:
        return name
    name = unicodedata.normalize("NFC", name)
    letters = [letter == "_" or unicodedata.category(letter)[0] in "LMN" for letter in name]
    well_formed = all(is_letter or letter in _PUNCTUATION for letter, is_letter in zip(name, letters, strict=True))
    if not (0 < len(name) <= NAME_LENGTH and well_formed and letters[0] and not name.endswith(" ")):
        raise WrongCall(
            f"A name has 1 to {NAME_LENGTH} letters and digits of any script, with spaces or . @ + - _ ' between them."
        )
    if folded(name) == LOCAL:
        raise WrongCall(f"The name {LOCAL!r} is the command line's. Choose another.")
    if name not in in_use and (alike := [other for other in in_use if folded(other) == folded(name)]):
        raise WrongCall(f"The name {name!r} is too like {alike[0]!r}, which is in use.")
    return name


def _hash_password(password: str) -> str:
    if len(password) not in PASSWORD_LENGTHS:
        raise WrongCall(f"A password needs from {PASSWORD_LENGTHS[0]} to {PASSWORD_LENGTHS[-1]} characters.")
    return PASSWORDS.hash(password)
