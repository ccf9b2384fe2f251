"""Cases."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, BackgroundTasks, Form, Header, HTTPException, Query, Response
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, Row

from tamperlens.queue import control
from tamperlens.server import schemas, uploads
from tamperlens.server.context import DRAWS, Admin, Anyone, Here, Office, Reviewer
from tamperlens.server.schemas import Json
from tamperlens.server.uploads import MULTIPART
from tamperlens.services import reports
from tamperlens.store import audit_log, erasure, worklist
from tamperlens.store.accounts import Account
from tamperlens.store.intake import check_family
from tamperlens.store.schema import cases, jobs

router = APIRouter(prefix="/cases", tags=["cases"])
intake = APIRouter(prefix="/cases", tags=["cases"], route_class=uploads.UploadRoute)

# Should a browser show the HTML report after all, it gets an origin of its own, and no script.
_REPORT_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"


class CaseQuery(worklist.CaseFilters):
    cursor: str | None = Field(None, pattern=f"^{worklist.PUBLIC_ID}$")
    limit: int = Field(50, ge=1, le=200)


class Rerouting(BaseModel):
    """What is left out stays as it was."""

    model_config = ConfigDict(extra="forbid")

    kind: str | None = None
    family: str | None = None


def visible_case(office: Office, account: Account, id: str) -> Row[Any]:
    with office.store.read() as connection:
        return worklist.find_case(connection, id, account.confined_to)


def _own_case(office: Office, account: Account, id: str) -> Row[Any]:
    case = visible_case(office, account, id)
    if case.owner != account.name and not account.may("admin"):
        raise HTTPException(403, "Only the case's submitter or an admin may do this.")
    return case


def screen_again(office: Office, account: Account, which: ColumnElement[bool], route: Rerouting | None) -> Json:
    kind, family = (route.kind or None, route.family or None) if route else (None, None)
    with office.store.read() as connection:
        check_family(connection, family)
    return Json(schemas.Counted(control.rescreen(office.store, account.name, which, kind=kind, family=family)), 202)


@intake.post("", status_code=202, response_model=schemas.Accepted)
def create_case(
    office: Here,
    account: Anyone,
    form: Annotated[uploads.NewCase, Form(media_type=MULTIPART)],
    afterwards: BackgroundTasks,
    idempotency_key: Annotated[str | None, Header(min_length=1, max_length=255)] = None,
) -> Json:
    """Answers once the files are safely stored and queued. A repeat under the same key gives the same case."""
    id, repeated = uploads.open_case(office.store, form, account.name, idempotency_key)
    afterwards.add_task(office.wake)
    headers = {"Location": f"/api/v1/cases/{id}"} | ({"Idempotent-Replayed": "true"} if repeated else {})
    return Json(schemas.Accepted(id), 202, headers)


@router.get("", response_model=schemas.Cases)
def list_cases(office: Here, account: Anyone, query: Annotated[CaseQuery, Query()]) -> Json:
    """The newest first."""
    with office.store.read() as connection:
        rows = worklist.newest_cases(connection, query, account.confined_to, query.cursor, query.limit + 1)
    found = [schemas.CaseSummary.of(row) for row in rows[: query.limit]]
    return Json(schemas.Cases(found, found[-1].id if len(rows) > query.limit else None))


@router.get("/{id}", response_model=schemas.Case)
def read_case(office: Here, account: Anyone, id: str, exhibits: bool = True) -> Json:
    """For a very large case, set `exhibits` false, and page through `/exhibits?case=`."""
    with office.store.read() as connection:
        # The case is read before its files, so that `done` never comes with unfinished ones.
        case = worklist.find_case(connection, id, account.confined_to)
        found = worklist.of_case(connection, case.id) if exhibits else []
    audit_log.note_visit(office.store, account.name, "case.viewed", id)
    return Json(schemas.Case(**vars(schemas.CaseSummary.of(case)), exhibits=list(map(schemas.Exhibit.listed, found))))


@intake.post("/{id}/files", status_code=202, response_model=schemas.Accepted)
def add_files(
    office: Here,
    account: Anyone,
    id: str,
    form: Annotated[uploads.MoreFiles, Form(media_type=MULTIPART)],
    afterwards: BackgroundTasks,
) -> Json:
    """Opens the case again. A file that it has already, by name and content, is not added twice."""
    _own_case(office, account, id)
    uploads.add_files(office.store, id, form, account.name)
    afterwards.add_task(office.wake)
    return Json(schemas.Accepted(id), 202)


@router.post("/{id}/cancel", response_model=schemas.Counted)
def cancel_case(office: Here, account: Anyone, id: str) -> Json:
    """Cancels the files that have no result yet."""
    case = _own_case(office, account, id)
    return Json(schemas.Counted(control.cancel(office.store, account.name, jobs.c.case_id == case.id)))


@router.post("/{id}/screen-again", status_code=202, response_model=schemas.Counted)
def screen_case_again(office: Here, account: Reviewer, id: str, route: Rerouting | None = None) -> Json:
    """Screens the ended files with today's analyzers and models. Earlier results are kept."""
    return screen_again(office, account, jobs.c.case_id == visible_case(office, account, id).id, route)


@router.get("/{id}/report.{format}", response_class=Response, dependencies=[DRAWS])
def read_report(office: Here, account: Anyone, id: str, format: Literal["pdf", "html"]) -> Response:
    """The screening report. The HTML is one self-contained file."""
    made = reports.render(office.renderer, visible_case(office, account, id).id, format, account.name)
    headers = {"Content-Disposition": f'attachment; filename="screening-report-{id[:8]}.{format}"'}
    if format == "pdf":
        return Response(made, headers=headers, media_type="application/pdf")
    return Response(made, headers=headers | {"Content-Security-Policy": _REPORT_POLICY}, media_type="text/html")


@router.delete("/{id}", status_code=204)
def erase_case(office: Here, account: Admin, id: str) -> None:
    """Erases the case for good, with its files, results and decisions. Files that other cases hold stay."""
    erasure.erase_cases(office.store, account.name, cases.c.id == visible_case(office, account, id).id)
