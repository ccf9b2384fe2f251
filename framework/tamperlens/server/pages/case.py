"""A case's page."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from tamperlens.server.api.cases import NOTE_LENGTH, visible_case
from tamperlens.server.context import LIMIT_DRAWING, Anyone, Context
from tamperlens.server.pages.parameters import ChosenCases, Cursor, query_string
from tamperlens.server.pages.rows import listing
from tamperlens.server.rendering import page
from tamperlens.services.previews import periods
from tamperlens.services.previews.case_evidence import CaseEvidence
from tamperlens.services.reports import contents
from tamperlens.store.accounts import audit_log
from tamperlens.store.cases import case_list, case_worklist, overview, worklist
from tamperlens.store.reviews import case_decisions, decisions

router = APIRouter(prefix="/cases", include_in_schema=False)

TIMELINE_FILES = 200
_FILES_TO_ASK_ABOUT, _MOST_SERIES = 5, 20


@router.get("/{id}")
def case_page(
    context: Context, account: Anyone, request: Request, id: str, chosen: ChosenCases, cursor: Cursor = None
) -> Response:
    """`chosen` is the list of cases that the reviewer came from, and `cursor` a place among this case's files."""
    case = visible_case(context, account, id)
    audit_log.note_visit(context.store, account.name, "case.viewed", id)
    with context.store.read() as connection:
        # The tag is read first, so that a decision is never taken for one on a later result than was shown.
        screening = case_decisions.screening_tag(connection, case.id) if case.verdict else None
        reviews = case_decisions.by_case(connection, [case.id])[case.id]
        tally = case_list.tallies(connection, [case.id])[case.id]
        resumable = not case.open_jobs and case_list.can_resume(connection, case)
        unchecked_files = worklist.not_fully_checked(connection, case.id, _FILES_TO_ASK_ABOUT + 1)
    return page(
        request,
        "case/page.html",
        evidence=CaseEvidence.of(context.store, case, account.confined_to),
        unchecked_files=unchecked_files,
        case=case,
        tally=tally,
        resumable=resumable,
        screening=screening,
        reviews=reviews,
        note_length=NOTE_LENGTH,
        list_query=query_string(chosen),
        **listing(context, account, worklist.Filters.model_validate({"case": id}), cursor),
    )


@router.get("/{id}/next")
def next_case(context: Context, account: Anyone, id: str, filters: ChosenCases) -> Response:
    """Leads to the next case of the list that has a verdict and no decision, or else back to the list."""
    place = case_worklist.cursor_of(visible_case(context, account, id))
    undecided = filters.model_copy(update={"review": filters.review or decisions.NO_DECISION})
    with context.store.read() as connection:
        following = case_worklist.following(connection, undecided, account.confined_to, place)
    return RedirectResponse(f"/cases{f'/{following.public_id}' if following else ''}?{query_string(filters)}", 303)


@router.get("/{id}/periods")
def case_periods(context: Context, account: Anyone, request: Request, id: str) -> Response:
    """A part of the case's page, which comes later because it reads every file's facts."""
    case = visible_case(context, account, id)
    with context.store.read() as connection:
        series = periods.series_of(overview.main_facts(connection, case.id))
    return page(request, "case/periods.html", series=series[:_MOST_SERIES], more=len(series) > _MOST_SERIES, case_id=id)


@router.get("/{id}/timeline", dependencies=[LIMIT_DRAWING])
def case_timeline(context: Context, account: Anyone, request: Request, id: str) -> Response:
    """A part of the case's page, which comes later because it reads the files."""
    with context.store.read() as connection:
        filters = worklist.Filters.model_validate({"case": visible_case(context, account, id).public_id})
        exhibits, more = worklist.page(connection, filters, account.confined_to, None, TIMELINE_FILES)
    timeline = contents.timeline(context.renderer, exhibits)
    return page(request, "case/timeline.html", timeline=timeline, limit=more and TIMELINE_FILES, case_id=id)
