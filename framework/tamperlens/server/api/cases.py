"""Cases: creating, reading, steering, reporting and erasing them."""

from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, BackgroundTasks, Depends, Form, Header, HTTPException, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from tamperlens.api.declared import Declared
from tamperlens.config.plans import INTERACTIVE
from tamperlens.queue import control
from tamperlens.server import schemas, uploads
from tamperlens.server.context import LIMIT_DRAWING, Admin, Anyone, AppContext, Context, Reviewer, disconnected
from tamperlens.server.rendering import as_download
from tamperlens.server.schemas import Json
from tamperlens.server.uploads import MULTIPART
from tamperlens.services import reports
from tamperlens.store import erasure
from tamperlens.store.accounts import audit_log
from tamperlens.store.accounts.users import Account
from tamperlens.store.cases import amendments, case_list, passwords, worklist
from tamperlens.store.cases.intake import check_family
from tamperlens.store.db.database import serialise
from tamperlens.store.results import reading
from tamperlens.store.reviews import case_decisions, decisions

case_router = APIRouter(prefix="/cases", tags=["cases"])
upload_router = APIRouter(prefix="/cases", tags=["cases"], route_class=uploads.UploadRoute)
exhibit_router = APIRouter(prefix="/exhibits", tags=["exhibits"])

NOTE_LENGTH = 10_000
# Should a browser show the HTML report after all, it gets an origin of its own, and no script.
_REPORT_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"


class CaseQuery(case_list.CaseFilters):
    cursor: str | None = Field(None, pattern=f"^{case_list.PUBLIC_ID}$")
    limit: int = Field(50, ge=1, le=200)


class Rerouting(BaseModel):
    """What is left out stays as it was."""

    model_config = ConfigDict(extra="forbid")

    kind: str | None = None
    family: str | None = None


class Amendment(BaseModel):
    """What is left out stays as it was, and what is null is removed."""

    model_config = ConfigDict(extra="forbid")

    party: str | None = Field(None, description="The person or firm behind the case.")
    declared: dict[str, Any] | None = Field({}, description="Any of `person`, `date`, `place` and `total`.")


class Unlocking(BaseModel):
    model_config = ConfigDict(extra="forbid")

    password: str = Field(repr=False)


class NewReview(BaseModel):
    """`confirmed`: the reviewer sees tampering. `dismissed`: sees none. `referred`: an examiner should look."""

    model_config = ConfigDict(extra="forbid")

    decision: decisions.Decision
    note: str = Field("", max_length=NOTE_LENGTH)
    screening: str | None = Field(None, description="The `screening` as you saw it. 409 if it has changed.")
    replaces: str | None = Field(
        None, description="The `id` of the standing decision that you saw, or `none`. 409 if another stands by now."
    )


def visible_case(context: AppContext, account: Account, id: str) -> case_list.Case:
    with context.store.read() as connection:
        return case_list.find(connection, id, account.confined_to)


def _case_exists(context: Context, account: Anyone, id: str) -> None:
    """As a dependency, this answers 404 before any fault of the body is named."""
    visible_case(context, account, id)


def _exhibit_exists(context: Context, account: Anyone, id: str) -> None:
    with context.store.read() as connection:
        worklist.find_exhibit(connection, id, account.confined_to)


def _own_case(context: AppContext, account: Account, id: str) -> case_list.Case:
    case = visible_case(context, account, id)
    if case.owner != account.owner and not account.may("admin"):
        raise HTTPException(403, "Only the case's submitter or an admin may do this.")
    return case


def screen_again(context: AppContext, account: Account, which: reading.Condition, route: Rerouting | None) -> Json:
    kind, family = (route.kind or None, route.family or None) if route else (None, None)
    with context.store.read() as connection:
        check_family(connection, family)
    count = control.rescreen(context.store, account.name, which, kind=kind, family=family)
    context.wake_worker()
    return Json(schemas.Counted(count), 202)


@upload_router.post("", status_code=202, response_model=schemas.Accepted)
def create_case(
    context: Context,
    account: Anyone,
    form: Annotated[uploads.NewCase, Form(media_type=MULTIPART)],
    request: Request,
    afterwards: BackgroundTasks,
    idempotency_key: Annotated[str | None, Header(min_length=1, max_length=255)] = None,
) -> Json:
    """Answers once the files are safely stored and queued. A repeat under the same key gives the same case."""
    id, job_ids, repeated = uploads.open_case(
        context.store, form, account, idempotency_key, partial(disconnected, request)
    )
    afterwards.add_task(context.dispatch, job_ids, form.queue_priority)
    headers = {"Location": f"/api/v1/cases/{id}"} | ({"Idempotent-Replayed": "true"} if repeated else {})
    return Json(schemas.Accepted(id), 202, headers)


@case_router.get("", response_model=schemas.Cases)
def list_cases(context: Context, account: Anyone, query: Annotated[CaseQuery, Query()]) -> Json:
    """The newest first."""
    with context.store.read() as connection:
        rows = case_list.newest(connection, query, account.confined_to, query.cursor, query.limit + 1)
    found = [schemas.CaseSummary.of(row) for row in rows[: query.limit]]
    return Json(schemas.Cases(found, found[-1].id if len(rows) > query.limit else None))


@case_router.get("/{id}", response_model=schemas.Case)
def read_case(context: Context, account: Anyone, id: str, exhibits: bool = True) -> Json:
    """For a very large case, set `exhibits` false, and page through `/exhibits?case=`."""
    answer = _case(context, account, id, exhibits)
    audit_log.note_visit(context.store, account.name, "case.viewed", id)
    return answer


def _case(context: AppContext, account: Account, id: str, exhibits: bool) -> Json:
    with context.store.read() as connection:
        # The case is read before its files, so that `done` never comes with unfinished ones.
        case = case_list.find(connection, id, account.confined_to)
        found = worklist.of_case(connection, case.id, account.confined_to) if exhibits else []
        own = reading.case_record(connection, case.id, files=False, reader=account.confined_to)
        reviews = case_decisions.by_case(connection, [case.id])[case.id]
        screening = case_decisions.screening_tag(connection, case.id)
    return Json(schemas.Case.whole(case, own, found, reviews, screening))


@case_router.patch("/{id}", response_model=schemas.Case, dependencies=[Depends(_case_exists)])
def amend_case(context: Context, account: Anyone, id: str, amendment: Amendment, afterwards: BackgroundTasks) -> Json:
    """Changes the party or the declared facts, and judges again what depends on them. The exhibits are left out."""
    declared = dict.fromkeys(vars(Declared())) if amendment.declared is None else amendment.declared
    with context.store.write() as connection:
        serialise(connection)
        case = case_list.find(connection, id, account.confined_to)
        party = amendment.party if "party" in amendment.model_fields_set else case.party
        job_ids = amendments.amend(connection, case.id, account.name, party, declared)
    afterwards.add_task(context.dispatch, job_ids, INTERACTIVE)
    return _case(context, account, id, exhibits=False)


@case_router.post("/{id}/reviews", status_code=201, response_model=schemas.Decided)
def record_case_decision(context: Context, account: Reviewer, id: str, review: NewReview) -> Json:
    """The decision stands while the case's verdict and evidence do. It decides none of the files."""
    case = visible_case(context, account, id)
    made = case_decisions.decide(context.store, case.id, account.name, **review.model_dump())
    return Json(schemas.Decided.of(made), 201)


@exhibit_router.post(
    "/{id}/password", status_code=202, response_model=schemas.Counted, dependencies=[Depends(_exhibit_exists)]
)
def give_password(context: Context, account: Anyone, id: str, given: Unlocking, afterwards: BackgroundTasks) -> Json:
    """Screens a locked PDF again with this password, or those in an e-mail. The password is never given back."""
    with context.store.write() as connection:
        job_ids = passwords.unlock(connection, id, account.name, given.password)
    afterwards.add_task(context.dispatch, job_ids, INTERACTIVE)
    return Json(schemas.Counted(len(job_ids)), 202)


@upload_router.post("/{id}/files", status_code=202, response_model=schemas.Accepted)
def add_files(
    context: Context,
    account: Anyone,
    id: str,
    form: Annotated[uploads.MoreFiles, Form(media_type=MULTIPART)],
    request: Request,
    afterwards: BackgroundTasks,
) -> Json:
    """Opens the case again. A file that it has already, by name and content, is not added twice."""
    _own_case(context, account, id)
    added = uploads.add_files(context.store, id, form, account.name, partial(disconnected, request))
    afterwards.add_task(context.dispatch, added.job_ids, form.queue_priority)
    return Json(schemas.Accepted(id), 202)


@case_router.post("/{id}/cancel", response_model=schemas.Counted)
def cancel_case(context: Context, account: Anyone, id: str) -> Json:
    """Cancels the files that have no result yet."""
    case = _own_case(context, account, id)
    return Json(schemas.Counted(control.cancel(context.store, account.name, reading.with_case_id(case.id))))


@case_router.post("/{id}/resume", status_code=202, response_model=schemas.Counted)
def resume_case(context: Context, account: Anyone, id: str) -> Json:
    """Queues the files that were cancelled or failed, as `tamperlens retry` does. Unreadable files are left alone."""
    count = control.retry(context.store, account.name, reading.with_case_id(visible_case(context, account, id).id))
    context.wake_worker()
    return Json(schemas.Counted(count), 202)


@case_router.post("/{id}/screen-again", status_code=202, response_model=schemas.Counted)
def screen_case_again(context: Context, account: Reviewer, id: str, route: Rerouting | None = None) -> Json:
    """Screens the ended files with today's analyzers and models. Earlier results are kept."""
    return screen_again(context, account, reading.with_case_id(visible_case(context, account, id).id), route)


@case_router.get("/{id}/report.{format}", response_class=Response, dependencies=[LIMIT_DRAWING])
def read_report(context: Context, account: Anyone, id: str, format: Literal["pdf", "html"]) -> Response:
    """The screening report. The HTML is one self-contained file."""
    case = visible_case(context, account, id)
    made = reports.render(context.renderer, case.id, format, account.name, account.confined_to)
    headers = {"Content-Disposition": as_download(reports.file_name(case.reference, format))}
    if format == "pdf":
        return Response(made, headers=headers, media_type="application/pdf")
    return Response(made, headers=headers | {"Content-Security-Policy": _REPORT_POLICY}, media_type="text/html")


@case_router.delete("/{id}", status_code=204)
def erase_case(context: Context, account: Admin, id: str) -> None:
    """Erases the case for good, with its files, results and decisions. Files that other cases hold stay."""
    erasure.erase_cases(context.store, account.name, case_list.with_id(visible_case(context, account, id).id))


router = APIRouter()
router.include_router(case_router)
router.include_router(exhibit_router)
