"""The review pages. They only read: their forms make each change through the API."""

from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from pydantic import ValidationError

from tamperlens.config.registry import installed
from tamperlens.server.api.exhibits import NOTE_LENGTH, page_of, visible_exhibit
from tamperlens.server.context import Admin, Anyone, Here, Reviewer
from tamperlens.server.rendering import page
from tamperlens.services.reports import contents
from tamperlens.store import accounts, audit_log, model_versions, queue_status, webhooks, worklist
from tamperlens.store.worklist import Filters

router = APIRouter(include_in_schema=False)

ROWS = 50


async def _filters(request: Request) -> Filters:
    """A form also sends the fields that were left empty."""
    given = {name: value for name, value in request.query_params.items() if value and name in Filters.model_fields}
    try:
        return Filters.model_validate(given)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


Chosen = Annotated[Filters, Depends(_filters)]
Cursor = Annotated[str | None, Query(pattern=worklist.CURSOR)]


def _query(filters: Filters) -> str:
    """The filters go along from page to page, so that "next" keeps to the list that the reviewer chose."""
    return urlencode(filters.model_dump(exclude_none=True))


def _kinds() -> list[str]:
    return ["photo", "document", *(kind.name for kind in installed().kinds)]


def _listing(office: Here, account: Anyone, filters: Filters, cursor: str | None) -> dict[str, Any]:
    with office.store.read() as connection:
        rows, following = worklist.page(connection, filters, account.confined_to, cursor, ROWS)
        families = sorted(model_versions.families(connection))
    shown = {"rows": rows, "cursor": cursor, "following": following, "families": families}
    return shown | {"filters": filters, "query": _query(filters), "kinds": _kinds()}


@router.get("/")
def worklist_page(office: Here, account: Anyone, request: Request, filters: Chosen, cursor: Cursor = None) -> Response:
    with office.store.read() as connection:
        open_jobs = worklist.open_jobs(connection, account.confined_to)
    return page(request, "worklist.html", open_jobs=open_jobs, **_listing(office, account, filters, cursor))


@router.get("/cases/{id}")
def case_page(office: Here, account: Anyone, request: Request, id: str, cursor: Cursor = None) -> Response:
    with office.store.read() as connection:
        case = worklist.find_case(connection, id, account.confined_to)
    audit_log.note_visit(office.store, account.name, "case.viewed", id)
    with office.store.read() as connection:
        tally = worklist.tally(connection, case.id)
        entries = audit_log.entries(connection, id, None, ROWS) if account.may("reviewer") else []
    listing = _listing(office, account, Filters.model_validate({"case": id}), cursor)
    return page(request, "case.html", case=case, tally=tally, entries=entries, **listing)


@router.get("/exhibits/{id}")
def exhibit_page(
    office: Here,
    account: Anyone,
    request: Request,
    id: str,
    filters: Chosen,
    number: Annotated[int | None, Query(alias="page")] = None,
) -> Response:
    listed = visible_exhibit(office, account, id)
    record, sheet, layers, known_good = listed.record, None, [], 0
    with office.store.read() as connection:
        if record.pages:
            first = record.evidence[0].page if record.evidence else record.pages[0].page
            sheet = page_of(listed, number or first)
            layers = worklist.layers(connection, record, sheet.page)
            if sheet.family and account.may("reviewer"):
                known_good = len(model_versions.enrolled_pages(connection, sheet.family))
        earlier, families = worklist.history(connection, id)[1:], sorted(model_versions.families(connection))
    findings = contents.numbered(record)
    return page(
        request,
        "exhibit.html",
        listed=listed,
        record=record,
        sheet=sheet,
        layers=layers,
        known_good=known_good,
        findings=findings,
        boxes=sheet and contents.boxed(findings, sheet.page),
        methods={result.analyzer: contents.method(result.analyzer, []) for result in record.results},
        earlier=earlier,
        families=families,
        kinds=_kinds(),
        query=_query(filters),
        note_length=NOTE_LENGTH,
    )


@router.get("/exhibits/{id}/{direction}")
def neighbour(
    office: Here, account: Anyone, id: str, direction: Literal["next", "previous"], filters: Chosen
) -> Response:
    """Past either end, this leads back to the list."""
    cursor = visible_exhibit(office, account, id, None).cursor
    with office.store.read() as connection:
        found = worklist.ranked(connection, filters, account.confined_to, cursor, 1, direction == "previous")
    if found:
        return RedirectResponse(f"/exhibits/{found[0].record.id}?{_query(filters)}", 303)
    return RedirectResponse(f"/cases/{filters.case}" if filters.case else f"/?{_query(filters)}", 303)


@router.get("/families")
def families_page(office: Here, account: Reviewer, request: Request) -> Response:
    with office.store.read() as connection:
        models = model_versions.listing(connection)
        names = sorted({model.family for model in models if model.family})
        families = {name: len(model_versions.enrolled_pages(connection, name)) for name in names}
    return page(request, "families.html", models=models, families=families)


@router.get("/queue")
def queue_page(office: Here, account: Reviewer, request: Request) -> Response:
    with office.store.read() as connection:
        backlogs = webhooks.backlogs(connection)
    return page(request, "queue.html", queue=queue_status.status(office.store), backlogs=backlogs)


@router.get("/admin")
def admin_page(office: Here, account: Admin, request: Request) -> Response:
    with office.store.read() as connection:
        users, tokens = accounts.list_users(connection), accounts.list_tokens(connection)
        hooks, entries = webhooks.listing(connection), audit_log.entries(connection, None, None, 20)
    return page(request, "admin.html", users=users, tokens=tokens, hooks=hooks, entries=entries, roles=accounts.ROLES)


@router.get("/account")
def account_page(office: Here, account: Anyone, request: Request) -> Response:
    with office.store.read() as connection:
        has_password = any(user.name == account.name for user in accounts.list_users(connection))
    return page(request, "account.html", has_password=has_password)


@router.get("/docs")
async def api_page(account: Anyone, request: Request) -> Response:
    return page(request, "docs.html")
