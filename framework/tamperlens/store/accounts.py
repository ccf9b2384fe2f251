"""Users, who sign in with a password, and tokens, which programs send. Neither secret is stored."""

from __future__ import annotations

import hashlib
import re
import secrets
from dataclasses import dataclass
from typing import Literal, get_args

from argon2 import PasswordHasher
from sqlalchemy import Connection, select

from tamperlens.api.errors import WrongCall
from tamperlens.store import audit
from tamperlens.store.database import Store, insert, serialise
from tamperlens.store.intake import LOCAL
from tamperlens.store.review_schema import Missing, sessions, tokens, users

Role = Literal["submitter", "reviewer", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
"""Each may do all that those before it may."""

PASSWORD_LENGTHS = range(12, 257)
PASSWORDS = PasswordHasher()
# No colon, so that no name reads as the command line's `cli:…` in the audit trail.
_NAME = re.compile(r"\w([\w .@+-]{0,62}\w)?")


@dataclass(frozen=True)
class Account:
    """Who is asking. Cases belong to the `name`, which a user and tokens may share."""

    name: str
    role: Role

    def may(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    @property
    def confined_to(self) -> str | None:
        """The only owner whose cases this account may know of, or None for all."""
        return None if self.may("reviewer") else self.name


@dataclass(frozen=True)
class Token:
    """The `id` is also the middle of the token itself, so that a leaked one can be told and revoked."""

    id: str
    name: str
    role: Role
    created_at: float


def fingerprint(secret: str) -> str:
    """Tokens and session keys are 256 random bits, so a quick hash keeps them safe."""
    return hashlib.sha256(secret.encode()).hexdigest()


def create_token(store: Store, name: str, role: Role, actor: str) -> tuple[str, str]:
    """Gives the id, and the token, which cannot be read again."""
    _check_name(name)
    id = secrets.token_hex(4)
    token = f"tl_{id}_{secrets.token_urlsafe(32)}"
    with store.write() as connection:
        audit.record(connection, actor, "token.created", id, name=name, role=role)
        connection.execute(tokens.insert().values(id=id, name=name, role=role, hash=fingerprint(token)))
    return id, token


def revoke_tokens(store: Store, id_or_name: str, actor: str) -> int:
    """Revokes one token by its id, or all of a name's."""
    with store.write() as connection:
        if not (count := _revoke(connection, id_or_name, actor)):
            raise Missing(f"No token has the id or name {id_or_name!r}.")
    return count


def list_tokens(connection: Connection) -> list[Token]:
    query = select(*tokens.c["id", "name", "role", "created_at"]).order_by(tokens.c.name, tokens.c.created_at)
    return [Token(*row) for row in connection.execute(query)]


def of_token(connection: Connection, token: str) -> Account | None:
    row = connection.execute(select(tokens.c.name, tokens.c.role).where(tokens.c.hash == fingerprint(token))).first()
    return Account(*row) if row else None


def add_user(store: Store, name: str, role: Role, password: str, actor: str) -> None:
    _check_name(name)
    row = {"name": name, "role": role, "password_hash": _hashed(password)}
    with store.write() as connection:
        audit.record(connection, actor, "user.added", name, role=role)
        if not connection.scalar(
            insert(connection, users).values(row).on_conflict_do_nothing().returning(users.c.name)
        ):
            raise WrongCall(f"There is a user called {name!r} already.")


def change_user(store: Store, name: str, actor: str, *, role: Role | None = None, password: str | None = None) -> None:
    """A new role holds at once, and a new password signs the user out everywhere."""
    changes = ({"role": role} if role else {}) | ({} if password is None else {"password_hash": _hashed(password)})
    if not changes:
        raise WrongCall("Give a new role or a new password.")
    with store.write() as connection:
        audit.record(connection, actor, "user.changed", name, role=role, password=password is not None)
        if not connection.execute(users.update().where(users.c.name == name).values(changes)).rowcount:
            raise Missing(f"No user is called {name!r}.")
        if password is not None:
            connection.execute(sessions.delete().where(sessions.c.user_name == name))


def remove_user(store: Store, name: str, actor: str) -> None:
    """Also revokes the tokens of that name. The user's cases and decisions stay."""
    with store.write() as connection:
        audit.record(connection, actor, "user.removed", name)
        if not connection.execute(users.delete().where(users.c.name == name)).rowcount:
            raise Missing(f"No user is called {name!r}.")
        _revoke(connection, name, actor)


def list_users(connection: Connection) -> list[Account]:
    return [Account(*row) for row in connection.execute(select(users.c.name, users.c.role).order_by(users.c.name))]


def _revoke(connection: Connection, id_or_name: str, actor: str) -> int:
    serialise(connection)
    named = (tokens.c.id == id_or_name) | (tokens.c.name == id_or_name)
    gone = connection.execute(tokens.delete().where(named).returning(tokens.c.id, tokens.c.name)).all()
    audit.record_many(connection, actor, "token.revoked", [(token.id, {"name": token.name}) for token in gone])
    return len(gone)


def _check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise WrongCall("A name has 1 to 64 letters and digits, with any of ' .@+-_' between them.")
    if name.casefold() == LOCAL:
        raise WrongCall(f"The name {LOCAL!r} is the command line's. Choose another.")


def _hashed(password: str) -> str:
    if len(password) not in PASSWORD_LENGTHS:
        raise WrongCall(f"A password needs from {PASSWORD_LENGTHS[0]} to {PASSWORD_LENGTHS[-1]} characters.")
    return PASSWORDS.hash(password)
