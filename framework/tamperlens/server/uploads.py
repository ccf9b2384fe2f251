"""Takes uploaded files into a case. Nothing is stored until the whole request has come and is found right."""

from __future__ import annotations

import json
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, Literal

import fastapi
import pydantic_core
from fastapi import HTTPException, Response, UploadFile
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict, Field, field_validator
from sqlalchemy import Connection, select
from starlette.formparsers import MultiPartParser

from tamperlens.config.hashing import digest
from tamperlens.config.plans import BULK, INTERACTIVE, Plan, Request
from tamperlens.server.receiving import MOST_FILES, SPOOL_BYTES, Received, receive, stored
from tamperlens.store import intake, worklist
from tamperlens.store.database import Store, serialise
from tamperlens.store.schema import cases

MULTIPART = "multipart/form-data"
METADATA_LENGTH = 16_384
MultiPartParser.spool_max_size = SPOOL_BYTES


class _UploadRequest(fastapi.Request):
    def form(self, **_: Any) -> Any:
        # Unlike files, fields are held in memory.
        return super().form(max_files=MOST_FILES, max_fields=16, max_part_size=4 * METADATA_LENGTH)


class UploadRoute(APIRoute):
    """The only kind of route to which the gate admits a large body."""

    def get_route_handler(self) -> Callable[[fastapi.Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_upload(request: fastapi.Request) -> Response:
            request.state.upload = request.headers.get("content-type", "").startswith(MULTIPART)
            return await handle(_UploadRequest(request.scope, request.receive))

        return handle_upload


class Files(BaseModel):
    """A mistyped field is refused, lest a case be screened without the family that its sender meant."""

    model_config = ConfigDict(extra="forbid")

    files: list[UploadFile] = Field(min_length=1, description="Up to 1,000. A ZIP archive counts as the files in it.")


class MoreFiles(Files):
    priority: Literal["interactive", "bulk"] = Field("interactive", description="Interactive files overtake bulk.")
    family: str = Field("", description="The enrolled family that the pages claim to belong to.")


class NewCase(MoreFiles):
    reference: str = Field(description="Your own name for the case.")
    metadata: str = Field("{}", max_length=METADATA_LENGTH, description="A JSON object, given back with the case.")

    @field_validator("metadata")
    @classmethod
    def _an_object(cls, text: str) -> str:
        if not isinstance(parsed := pydantic_core.from_json(text or "{}"), dict):
            raise ValueError("it must be a JSON object")
        return json.dumps(parsed, allow_nan=False)


def open_case(store: Store, form: NewCase, owner: str, key: str | None) -> tuple[str, bool]:
    """Gives the case's id, and whether this request had been made before under its idempotency key."""
    intake.check_reference(form.reference)
    with receive(store.settings, form.files) as received:
        metadata, files = json.loads(form.metadata), sorted((file.name, file.sha256 or "") for file in received)
        asked = digest(form.reference, metadata, form.priority, form.family, files)
        with store.read() as connection:
            if earlier := _earlier(connection, owner, key, asked):
                return earlier, True
        plan = _plan(store, form)
        with stored(store, received), store.write() as connection:
            serialise(connection)
            if earlier := _earlier(connection, owner, key, asked):  # A retry may overtake the request that it repeats.
                return earlier, True
            case = intake.open_case(
                connection, form.reference, owner, metadata=metadata, idempotency_key=key, request_hash=key and asked
            )
            _admit(store, connection, case.id, received, plan, form, owner)
    return case.public_id, False


def add_files(store: Store, id: str, form: MoreFiles, actor: str) -> None:
    """A file that the case has already, by name and content, is not added twice, so a retry is harmless."""
    plan = _plan(store, form)
    with receive(store.settings, form.files) as received, stored(store, received), store.write() as connection:
        serialise(connection)
        _admit(store, connection, worklist.find_case(connection, id, None).id, received, plan, form, actor)


def _plan(store: Store, form: MoreFiles) -> Plan:
    with store.read() as connection:
        intake.check_family(connection, form.family or None)
    return Plan.make(store.settings, Request(family=form.family or None))


def _earlier(connection: Connection, owner: str, key: str | None, asked: str) -> str | None:
    query = select(cases.c.public_id, cases.c.request_hash).where(cases.c.owner == owner)
    case: Any = key and connection.execute(query.where(cases.c.idempotency_key == key)).first()
    if case and case.request_hash != asked:
        raise HTTPException(409, f"This Idempotency-Key was used for a different request, case {case.public_id}.")
    return case.public_id if case else None


def _admit(
    store: Store, connection: Connection, case: int, files: Sequence[Received], plan: Plan, form: MoreFiles, actor: str
) -> None:
    items = [intake.Item(case, f.name, plan, f.sha256, None if f.error else f.size, f.error) for f in files]
    intake.admit(store, connection, items, actor, BULK if form.priority == "bulk" else INTERACTIVE, "keep")
