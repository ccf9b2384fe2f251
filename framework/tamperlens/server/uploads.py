"""Takes uploaded files into a case. Nothing is stored until the whole request has come and is found right."""

from __future__ import annotations

import json
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

import fastapi
import pydantic_core
from fastapi import Response, UploadFile
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict, Field, field_validator
from starlette.formparsers import MultiPartParser

from tamperlens.api.declared import Declared
from tamperlens.api.errors import WrongCall
from tamperlens.config.hashing import digest
from tamperlens.config.plans import BULK, INTERACTIVE, Plan, Request
from tamperlens.server.upload_files import SPOOL_BYTES, Received, deposited, receive
from tamperlens.store.accounts.users import Account
from tamperlens.store.cases import amendments, case_list, intake, passwords
from tamperlens.store.db.database import Store

MULTIPART = "multipart/form-data"
METADATA_LENGTH = 16_384
MultiPartParser.spool_max_size = SPOOL_BYTES


class _UploadRequest(fastapi.Request):
    def form(self, **_: Any) -> Any:
        # Unlike files, fields are held in memory.
        return super().form(max_files=intake.MOST_FILES, max_fields=16, max_part_size=4 * METADATA_LENGTH)


class UploadRoute(APIRoute):
    """The only kind of route to which the middleware admits a large body."""

    def get_route_handler(self) -> Callable[[fastapi.Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_upload(request: fastapi.Request) -> Response:
            request.state.upload = request.headers.get("content-type", "").startswith(MULTIPART)
            return await handle(_UploadRequest(request.scope, request.receive))

        return handle_upload


class Files(BaseModel):
    """An unknown field is refused, so that a typing mistake cannot silently drop a family or party."""

    model_config = ConfigDict(extra="forbid")

    files: list[UploadFile] = Field(min_length=1, description="Up to 1,000. A ZIP archive counts as the files in it.")


class MoreFiles(Files):
    priority: Literal["interactive", "bulk"] = Field("interactive", description="Interactive files overtake bulk.")
    family: str = Field("", description="The enrolled family that the pages claim to belong to.")
    party: str = Field("", description="The person or firm behind the case. A case keeps the first one named.")
    declared: str = Field(
        "{}",
        max_length=METADATA_LENGTH,
        description="A JSON object of what the claim or application says: `person`, `date`, `place` and `total`.",
    )
    password: str = Field("", repr=False, description="Opens those of the files that are locked PDFs.")

    @field_validator("declared", "metadata", check_fields=False)
    @classmethod
    def _an_object(cls, text: str) -> str:
        if not isinstance(parsed := pydantic_core.from_json(text or "{}"), dict):
            raise ValueError("it must be a JSON object")
        return json.dumps(parsed, allow_nan=False)

    def check(self) -> None:
        amendments.check_party(self.party or None)
        passwords.check(self.password or None)
        Declared.parse(json.loads(self.declared))

    @property
    def queue_priority(self) -> int:
        return BULK if self.priority == "bulk" else INTERACTIVE


class NewCase(MoreFiles):
    reference: str = Field(description="Your own name for the case.")
    metadata: str = Field("{}", max_length=METADATA_LENGTH, description="A JSON object, given back with the case.")


class Submitted(NamedTuple):
    """A case's public id, and the jobs that the request opened. It is `repeated` if its idempotency key was known."""

    id: str
    job_ids: Sequence[int] = ()
    repeated: bool = False


def open_case(
    store: Store, form: NewCase, account: Account, key: str | None, cancelled: Callable[[], bool]
) -> Submitted:
    """Makes a case of the uploaded files, unless an earlier request with this idempotency key has made it."""
    intake.check_reference(form.reference)
    form.check()
    party, declared = form.party or None, json.loads(form.declared)
    with receive(store.settings, form.files) as received:
        metadata, files = json.loads(form.metadata), sorted((file.name, file.sha256 or "") for file in received)
        # A request without the optional fields hashes as it did before they existed, so that stored keys stay good.
        optional = filter(None, [party, declared, form.password and [form.password]])
        asked = digest(form.reference, metadata, form.priority, form.family, files, *optional)
        with store.read() as connection:
            if earlier := case_list.made_under_key(connection, account.owner, key, asked):
                return Submitted(earlier, repeated=True)
        plan = _plan(store, form)
        with _transaction(store, received, cancelled) as connection:
            # A retry may overtake the request that it repeats.
            if earlier := case_list.made_under_key(connection, account.owner, key, asked):
                return Submitted(earlier, repeated=True)
            columns = {"party": party, "metadata": metadata, "idempotency_key": key, "request_hash": key and asked}
            columns["in_house"] = account.may("reviewer")
            case = intake.open_case(connection, form.reference, account.owner, **columns)
            items = _items(case.id, received, plan, form)
            admitted = intake.admit(store, connection, items, account.name, form.queue_priority, "keep")
            amendments.with_files(connection, case.id, account.name, None, declared)
    return Submitted(case.public_id, [file.job for file in admitted if file.new])


def add_files(store: Store, id: str, form: MoreFiles, actor: str, cancelled: Callable[[], bool]) -> Submitted:
    """A file that the case has already, by name and content, is not added twice, so a retry is harmless."""
    form.check()
    plan = _plan(store, form)
    with receive(store.settings, form.files) as received, _transaction(store, received, cancelled) as connection:
        case = case_list.find(connection, id, None)
        items = _items(case.id, received, plan, form)
        admitted = intake.admit(store, connection, items, actor, form.queue_priority, "keep")
        reopened = amendments.with_files(connection, case.id, actor, form.party or None, json.loads(form.declared))
    return Submitted(id, [file.job for file in admitted if file.new] + reopened)


def _plan(store: Store, form: MoreFiles) -> Plan:
    with store.read() as connection:
        intake.check_family(connection, form.family or None)
    return Plan.make(store.settings, Request(family=form.family or None))


def _items(case_id: int, files: Sequence[Received], plan: Plan, form: MoreFiles) -> list[intake.Item]:
    return [
        intake.Item(
            case_id, f.name, plan, f.sha256, None if f.error else f.size, f.error, password=form.password or None
        )
        for f in files
    ]


@contextmanager
def _transaction(store: Store, files: Sequence[Received], cancelled: Callable[[], bool]) -> Iterator[Any]:
    """Stores the files and, unless their sender has hung up by then, gives the connection on which to admit them."""
    with deposited(store, files) as pending:
        if cancelled():
            raise WrongCall("The upload was cancelled.")
        with pending.transaction() as connection:
            yield connection
