"""What the files say."""

import io
from collections.abc import Iterable
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from tamperlens.api.records import FactRecord
from tamperlens.server.api.cases import visible_case
from tamperlens.server.api.exhibits import visible_exhibit
from tamperlens.server.context import Anyone, Context
from tamperlens.server.rendering import as_download
from tamperlens.server.schemas import Json
from tamperlens.services import exports
from tamperlens.store.accounts import audit_log
from tamperlens.store.results import facts, reading

router = APIRouter(tags=["facts"])

Form = Annotated[Literal["json", "csv"], Query(description="`csv` gives a spreadsheet to download.")]


@router.get("/exhibits/{id}/facts", response_model=list[FactRecord])
def read_exhibit_facts(context: Context, account: Anyone, id: str, format: Form = "json") -> Response:
    """The file's type, people, dates, amounts and transactions, each with its page and box."""
    visible_exhibit(context, account, id)
    return _answer(facts.records(context.store, reading.with_exhibit_id(id)), format)


@router.get("/cases/{id}/facts", response_model=list[FactRecord])
def read_case_facts(context: Context, account: Anyone, id: str, format: Form = "json") -> Response:
    """The facts of each of the case's files."""
    case = visible_case(context, account, id)
    audit_log.note_visit(context.store, account.name, "case.viewed", id)
    return _answer(facts.records(context.store, reading.with_case_id(case.id)), format)


def _answer(records: Iterable[FactRecord], format: str) -> Response:
    if format == "json":
        return Json(list(records))
    exports.write_facts_csv(records, text := io.StringIO())
    headers = {"Content-Disposition": as_download("facts.csv")}
    return Response(text.getvalue().encode(errors="backslashreplace"), headers=headers, media_type="text/csv")
