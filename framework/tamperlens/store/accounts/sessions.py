"""Signing in and out. Attempts are counted in the database, so that the limits hold across servers and restarts."""

from __future__ import annotations

import secrets
import threading
from functools import cache
from typing import Any

from argon2.exceptions import VerificationError
from sqlalchemy import Connection, Row, func, select

from tamperlens.api.errors import TamperlensError
from tamperlens.store import audit
from tamperlens.store.accounts.users import PASSWORDS, Account, folded, hash_secret, owner_of
from tamperlens.store.db.database import Store, serialise
from tamperlens.store.schema.accounts import sessions, sign_ins, tokens, users
from tamperlens.store.schema.common import now

# Several people may share an address, so it is allowed this many times a name's attempts.
ADDRESS_ALLOWANCE = 5
# Checking a password takes 64 MiB.
_CHECKING = threading.BoundedSemaphore(2)


class TooManyAttempts(TamperlensError):
    """Signing in is refused for now, whatever the password."""


def sign_in(store: Store, name: str, secret: str, address: str) -> str | None:
    """The key of a new session for a user's name and password, or for a token and no name; None if they are wrong."""
    attempt = _count_attempt(store, folded(name) or address, address)
    with store.read() as connection:
        if name:
            known = _find_user(connection, name)
        else:
            known = connection.execute(select(tokens).where(tokens.c.hash == hash_secret(secret))).first()
    # An unknown name takes as long to refuse as a wrong password.
    right = not name or _matches(known.password_hash if known else _decoy(), secret)
    if known is None:
        return None
    key = secrets.token_urlsafe(32)
    with store.write() as connection:
        audit.record(connection, known.name, "user.signed_in" if right else "user.refused", known.name, address=address)
        if not right:
            return None
        connection.execute(sign_ins.delete().where(sign_ins.c.id == attempt))
        connection.execute(sessions.delete().where(sessions.c.expires_at < now()))
        origin = {"user_name": known.name} if name else {"token_id": known.id}
        expires_at = now() + store.settings.server.session_hours * 3600
        connection.execute(sessions.insert().values(hash=hash_secret(key), expires_at=expires_at, **origin))
    return key


def sign_out(store: Store, key: str) -> None:
    with store.write() as connection:
        connection.execute(sessions.delete().where(sessions.c.hash == hash_secret(key)))


_ACCOUNT = (
    select(func.coalesce(users.c.name, tokens.c.name), func.coalesce(users.c.role, tokens.c.role))
    .select_from(sessions.outerjoin(users).outerjoin(tokens))
    .where(sessions.c.expires_at > now())
)


def account(connection: Connection, key: str) -> Account | None:
    row = connection.execute(_ACCOUNT.where(sessions.c.hash == hash_secret(key))).first()
    return Account(row[0], row[1], owner_of(connection, row[0])) if row else None


def _find_user(connection: Connection, name: str) -> Row[Any] | None:
    """Case and the encoding of accents do not matter, unless they are all that tells two users apart."""
    alike = [user for user in connection.execute(select(users)) if folded(user.name) == folded(name)]
    return alike[0] if len(alike) == 1 else next((user for user in alike if user.name == name), None)


def _count_attempt(store: Store, name: str, address: str) -> int:
    """Counts before the password is checked, so that attempts made all at once cannot pass the limit."""
    limits = store.settings.server
    with store.write() as connection:
        serialise(connection)
        connection.execute(sign_ins.delete().where(sign_ins.c.created_at < now() - limits.sign_in_minutes * 60))
        by_name, by_address = connection.execute(
            select(
                func.count().filter(sign_ins.c.name_hash == hash_secret(name)),
                func.count().filter(sign_ins.c.address == address),
            )
        ).one()
        if by_name >= limits.sign_in_attempts or by_address >= limits.sign_in_attempts * ADDRESS_ALLOWANCE:
            raise TooManyAttempts(
                f"Too many failed attempts. Try again in {limits.sign_in_minutes} minutes, "
                "or ask an admin for a new password."
            )
        attempt = sign_ins.insert().values(name_hash=hash_secret(name), address=address)
        return connection.execute(attempt.returning(sign_ins.c.id)).scalar_one()


@cache
def _decoy() -> str:
    return PASSWORDS.hash(secrets.token_hex())


def _matches(password_hash: str, password: str) -> bool:
    with _CHECKING:
        try:
            return PASSWORDS.verify(password_hash, password)
        except VerificationError:
            return False
