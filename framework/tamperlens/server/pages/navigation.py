"""The ways from an exhibit to its neighbours in the reviewer's list, and back to that list."""

from collections.abc import Sequence
from typing import Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from tamperlens.server.api.exhibits import visible_exhibit
from tamperlens.server.context import Anyone, AppContext, Context
from tamperlens.server.pages.parameters import ROWS, ChosenFilters, Cursor, query_string
from tamperlens.store.accounts.users import Account
from tamperlens.store.cases import worklist
from tamperlens.store.cases.worklist import Filters, Listed
from tamperlens.store.results import reading
from tamperlens.store.reviews import decisions, open_exhibits

router = APIRouter(prefix="/exhibits/{id}", include_in_schema=False)

_ROWS_ABOVE = 5


@router.get("/list")
def back_to_list(context: Context, account: Anyone, id: str, filters: ChosenFilters, at: Cursor = None) -> Response:
    """Leads to the file's row or, if it has left the list, to the row that took its place."""
    at = at or visible_exhibit(context, account, id, None).cursor
    with context.store.read() as connection:
        where = worklist.conditions(connection, filters, account.confined_to)
        above = worklist.ranked(connection, where, at, ROWS, backwards=True)
        rows = worklist.ranked(connection, where, above[0].cursor if above else None, 1) or above[:1]
    cursor = {"cursor": above[_ROWS_ABOVE].cursor} if len(above) == ROWS else {}
    return RedirectResponse(_list_path(filters, **cursor) + (f"#file-{rows[0].record.id}" if rows else ""), 303)


@router.get("/{direction}")
def neighbour(
    context: Context,
    account: Anyone,
    id: str,
    direction: Literal["next", "previous"],
    filters: ChosenFilters,
    at: Cursor = None,
    undecided: bool = False,
) -> Response:
    """Leads to the neighbouring file of the list or, past either end, back to the list.

    With `undecided`, files that have a decision are passed over, unless the list was chosen by its decisions. The
    search then goes on from the top, since the list may have changed, and takes files that have no result yet last.
    """
    if undecided and filters.review in (None, decisions.NO_DECISION):
        listed = visible_exhibit(context, account, id, None)
        narrowed = filters.model_copy(update={"review": decisions.NO_DECISION})
        other = (
            _nearest(context, account, id, narrowed, worklist.resumed(at or listed.cursor, listed), [reading.ENDED])
            or _nearest(context, account, id, narrowed, None, [reading.ENDED])
            or _nearest(context, account, id, narrowed, None)
        )
    else:
        cursor = at or visible_exhibit(context, account, id, None).cursor
        other = _nearest(context, account, id, filters, cursor, backwards=direction == "previous")
    if other is None:
        open_exhibits.release(context.store, account.name)
        return RedirectResponse(_list_path(filters), 303)
    return RedirectResponse(f"/exhibits/{other.record.id}?{query_string(filters, at=other.cursor)}", 303)


def _nearest(
    context: AppContext,
    account: Account,
    id: str,
    filters: Filters,
    cursor: str | None,
    also: Sequence[reading.Condition] = (),
    backwards: bool = False,
) -> Listed | None:
    """The next file but `id`. Going forwards, a reviewer claims it, and passes over those that colleagues have open."""
    shares_list = account.may("reviewer") and not backwards
    while True:
        with context.store.read() as connection:
            where = [
                *worklist.conditions(connection, filters, account.confined_to),
                ~reading.with_exhibit_id(id),
                *also,
            ]
            where += [open_exhibits.free_for(account.name)] if shares_list else []
            found = worklist.ranked(connection, where, cursor, 1, backwards)
        # A colleague who pressed the same key a moment earlier may have it by now.
        if not (found and shares_list and open_exhibits.claim(context.store, found[0].record.id, account.name)):
            return found[0] if found else None
        cursor = found[0].cursor


def _list_path(filters: Filters, **more: str) -> str:
    if filters.case:
        return f"/cases/{filters.case}?{urlencode(more)}".removesuffix("?")
    return f"/?{query_string(filters, **more)}"
