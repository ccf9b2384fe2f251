"""Users, tokens, webhooks, the audit trail and erasure by age."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from tamperlens.server import schemas
from tamperlens.server.context import Admin, Context
from tamperlens.server.schemas import Json
from tamperlens.store import erasure
from tamperlens.store.accounts import audit_log, users, webhooks
from tamperlens.store.accounts.users import Role

router = APIRouter(tags=["administration"])


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", str_max_length=2000)


class NewToken(Strict):
    name: str
    role: Role


class NewUser(NewToken):
    password: str


class UserChange(Strict):
    role: Role | None = None
    password: str | None = None


class NewWebhook(Strict):
    url: str
    submitter: str | None = Field(None, description="Tell it only of this submitter's cases.")
    decisions: bool = Field(True, description="Tell it of reviewers' decisions too.")


class Age(Strict):
    older_than_days: float = Field(ge=1, le=1e6, description="Counted from a case's last file.")
    dry_run: bool = Field(False, description="Only count them.")


@dataclass
class Issued:
    """The `secret` cannot be read again."""

    id: str
    secret: str


@dataclass
class Token:
    id: str
    name: str
    role: Role
    created_at: str


@router.get("/users", response_model=list[users.Account])
def list_users(context: Context, account: Admin) -> Json:
    with context.store.read() as connection:
        return Json(users.list_users(connection))


@router.post("/users", status_code=201, response_model=users.Account)
def add_user(context: Context, account: Admin, user: NewUser) -> Json:
    return Json(users.add_user(context.store, user.name, user.role, user.password, account.name), 201)


@router.patch("/users/{name}", status_code=204)
def change_user(context: Context, account: Admin, name: str, change: UserChange) -> None:
    """A new password signs the user out everywhere, and lifts a lock-out. The last admin keeps that role.

    No token of the user's name keeps a higher role. One who becomes a submitter loses the webhooks that they added for
    others' cases.
    """
    users.change_user(context.store, name, account.name, role=change.role, password=change.password)


@router.delete("/users/{name}", status_code=204)
def remove_user(context: Context, account: Admin, name: str) -> None:
    """Also removes their tokens, and the webhooks they own or added. A later user of the name gets no case."""
    users.remove_user(context.store, name, account.name)


@router.get("/tokens", response_model=list[Token])
def list_tokens(context: Context, account: Admin) -> Json:
    with context.store.read() as connection:
        return Json([Token(t.id, t.name, t.role, schemas.instant(t.created_at)) for t in users.list_tokens(connection)])


@router.post("/tokens", status_code=201, response_model=Issued)
def create_token(context: Context, account: Admin, token: NewToken) -> Json:
    """Tokens of one name own the same cases, so a token can be replaced."""
    return Json(Issued(*users.create_token(context.store, token.name, token.role, account.name)), 201)


@router.delete("/tokens/{id}", status_code=204)
def revoke_token(context: Context, account: Admin, id: str) -> None:
    users.revoke_tokens(context.store, id, account.name)


@router.get("/webhooks", response_model=list[webhooks.Webhook])
def list_webhooks(context: Context, account: Admin) -> Json:
    with context.store.read() as connection:
        return Json(webhooks.listing(connection))


@router.post("/webhooks", status_code=201, response_model=Issued)
def add_webhook(context: Context, account: Admin, webhook: NewWebhook) -> Json:
    """Its messages are signed with the `secret` as the Standard Webhooks specification says."""
    added = webhooks.add(context.store, webhook.url, webhook.submitter or None, account.name, webhook.decisions)
    return Json(Issued(*added), 201)


@router.post("/webhooks/retry", response_model=schemas.Counted)
def retry_deliveries(context: Context, account: Admin) -> Json:
    """Sends every message that has failed again now."""
    return Json(schemas.Counted(webhooks.retry(context.store, account.name)))


@router.delete("/webhooks/{id}", status_code=204)
def remove_webhook(context: Context, account: Admin, id: str) -> None:
    webhooks.remove(context.store, id, account.name)


@router.get("/audit", response_model=list[audit_log.Entry])
def read_audit_trail(
    context: Context,
    account: Admin,
    subject: Annotated[str | None, Query(description="Such as a case's id.")] = None,
    q: Annotated[str, Query(max_length=200, description="Words from an entry, or from its case's reference.")] = "",
    before: Annotated[int | None, Query(ge=1, lt=2**63, description="The id of the last entry read.")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Json:
    """The newest entries first."""
    with context.store.read() as connection:
        return Json(audit_log.entries(connection, subject, before, limit, q))


@router.post("/erasures", response_model=schemas.Counted)
def erase_old_cases(context: Context, account: Admin, age: Age) -> Json:
    """Erases every case past an age, for good."""
    old = erasure.older_than(age.older_than_days)
    if age.dry_run:
        with context.store.read() as connection:
            return Json(schemas.Counted(erasure.count_cases(connection, old)))
    return Json(schemas.Counted(erasure.erase_cases(context.store, account.name, old)))
