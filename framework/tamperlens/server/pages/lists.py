"""The worklist, and a case's page."""

from typing import Any

from fastapi import APIRouter, Request, Response

from tamperlens.server.api.cases import visible_case
from tamperlens.server.context import LIMIT_DRAWING, Anyone, AppContext, Context
from tamperlens.server.pages.parameters import ROWS, ChosenFilters, Cursor, kinds, query_string
from tamperlens.server.rendering import page
from tamperlens.services.reports import contents
from tamperlens.store.accounts import audit_log
from tamperlens.store.accounts.users import Account
from tamperlens.store.cases import case_list, worklist
from tamperlens.store.cases.worklist import Filters
from tamperlens.store.models import model_versions
from tamperlens.store.reviews import open_exhibits

router = APIRouter(include_in_schema=False)

TIMELINE_FILES = 200


@router.get("/")
def worklist_page(
    context: Context, account: Anyone, request: Request, filters: ChosenFilters, cursor: Cursor = None
) -> Response:
    with context.store.read() as connection:
        open_jobs = case_list.open_jobs(connection, account.confined_to)
    return page(request, "worklist.html", open_jobs=open_jobs, **_listing(context, account, filters, cursor))


@router.get("/cases/{id}")
def case_page(context: Context, account: Anyone, request: Request, id: str, cursor: Cursor = None) -> Response:
    case = visible_case(context, account, id)
    audit_log.note_visit(context.store, account.name, "case.viewed", id)
    with context.store.read() as connection:
        tally = case_list.tallies(connection, [case.id])[case.id]
        resumable = not case.open_jobs and case_list.can_resume(connection, case)
    listing = _listing(context, account, Filters.model_validate({"case": id}), cursor)
    return page(request, "case.html", case=case, tally=tally, resumable=resumable, **listing)


@router.get("/cases/{id}/timeline", dependencies=[LIMIT_DRAWING])
def case_timeline(context: Context, account: Anyone, request: Request, id: str) -> Response:
    """A part of the case's page, which comes later because it reads the files."""
    with context.store.read() as connection:
        filters = Filters.model_validate({"case": visible_case(context, account, id).public_id})
        exhibits, more = worklist.page(connection, filters, account.confined_to, None, TIMELINE_FILES)
    timeline = contents.timeline(context.renderer, exhibits)
    return page(request, "timeline.html", timeline=timeline, limit=more and TIMELINE_FILES, case_id=id)


def _listing(context: AppContext, account: Account, filters: Filters, cursor: str | None) -> dict[str, Any]:
    """The values that rows.html needs."""
    with context.store.read() as connection:
        rows, following = worklist.page(connection, filters, account.confined_to, cursor, ROWS)
        families = sorted(model_versions.families(connection))
        opened = open_exhibits.by_colleagues(connection, account.name) if account.may("reviewer") else {}
    shown = {"rows": rows, "cursor": cursor, "following": following, "families": families, "opened": opened}
    return shown | {"filters": filters, "query": query_string(filters), "kinds": kinds()}
