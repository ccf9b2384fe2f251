"""The worklists of files and of cases."""

from typing import Any

from fastapi import APIRouter, Request, Response

from tamperlens.server.context import Anyone, Context
from tamperlens.server.pages.parameters import ROWS, CaseCursor, ChosenCases, ChosenFilters, Cursor, query_string
from tamperlens.server.pages.rows import listing
from tamperlens.server.rendering import page
from tamperlens.store.cases import case_list, case_worklist, overview, worklist
from tamperlens.store.models import model_versions

router = APIRouter(include_in_schema=False)


@router.get("/")
def worklist_page(
    context: Context, account: Anyone, request: Request, filters: ChosenFilters, cursor: Cursor = None
) -> Response:
    with context.store.read() as connection:
        open_jobs = case_list.open_jobs(connection, account.confined_to)
        cases_wait = overview.awaits_decision(connection, account.confined_to)
        # The cues of others' files are none of a submitter's business.
        cues = {*(worklist.cues(connection) if account.may("reviewer") else ()), *filter(None, [filters.cue])}
    shown = listing(context, account, filters, cursor)
    return page(request, "lists/files.html", open_jobs=open_jobs, cases_wait=cases_wait, cues=sorted(cues), **shown)


@router.get("/cases")
def cases_page(
    context: Context, account: Anyone, request: Request, filters: ChosenCases, cursor: CaseCursor = None
) -> Response:
    with context.store.read() as connection:
        rows, following = case_worklist.page(connection, filters, account.confined_to, cursor, ROWS)
        open_jobs = case_list.open_jobs(connection, account.confined_to)
        families = sorted(model_versions.families(connection))
    paging: dict[str, Any] = {
        "filters": filters,
        "query": query_string(filters),
        "cursor": cursor,
        "following": following,
    }
    return page(request, "lists/cases.html", rows=rows, open_jobs=open_jobs, families=families, **paging)
