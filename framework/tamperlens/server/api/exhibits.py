"""Exhibits: their results, pictures and decisions."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO, Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from tamperlens.api.errors import Missing
from tamperlens.api.records import PageRecord
from tamperlens.screening import heatmaps
from tamperlens.server import schemas
from tamperlens.server.api.cases import NewReview, Rerouting, screen_again
from tamperlens.server.context import LIMIT_DRAWING, Anyone, AppContext, Context, Reviewer
from tamperlens.server.rendering import as_download
from tamperlens.server.schemas import Json
from tamperlens.services.previews import cutouts, drawing
from tamperlens.services.previews.renderer import SIDES, Size
from tamperlens.store.accounts import audit_log
from tamperlens.store.accounts.users import Account
from tamperlens.store.cases import worklist
from tamperlens.store.cases.worklist import Listed
from tamperlens.store.results import arrays, reading
from tamperlens.store.reviews import decisions

router = APIRouter(prefix="/exhibits", tags=["exhibits"])

_CHUNK = 1 << 20


class ExhibitQuery(worklist.Filters):
    cursor: str | None = Field(None, pattern=worklist.CURSOR)
    limit: int = Field(50, ge=1, le=200)


class Features(BaseModel):
    """An analyzer's features for one picture. A value that is not finite is null."""

    page: int
    part: int
    features: list[float | None]


def visible_exhibit(context: AppContext, account: Account, id: str, action: str | None = "exhibit.viewed") -> Listed:
    """Finds an exhibit that this account may see, and notes the `action` in the audit trail."""
    with context.store.read() as connection:
        listed = worklist.find_exhibit(connection, id, account.confined_to)
    if action:
        audit_log.note_visit(context.store, account.name, action, listed.case_id, exhibit=id)
    return listed


def page_of(listed: Listed, number: int) -> PageRecord:
    if (page := cutouts.page_numbered(listed.record, number)) is None:
        raise Missing(f"The exhibit has no screened page {number}.")
    return page


def _stored(listed: Listed) -> str:
    if listed.record.sha256 is None:
        raise Missing(f"The file was never stored. {listed.record.error}")
    return listed.record.sha256


@router.get("", response_model=schemas.Exhibits)
def list_exhibits(context: Context, account: Anyone, query: Annotated[ExhibitQuery, Query()]) -> Json:
    """The worklist: the most suspicious first, and those with no score last."""
    with context.store.read() as connection:
        found, cursor = worklist.page(connection, query, account.confined_to, query.cursor, query.limit)
    return Json(schemas.Exhibits(list(map(schemas.Exhibit.listed, found)), cursor))


@router.get("/{id}", response_model=schemas.Exhibit)
def read_exhibit(context: Context, account: Anyone, id: str) -> Json:
    return Json(schemas.Exhibit.listed(visible_exhibit(context, account, id)))


@router.get("/{id}/screenings", response_model=list[schemas.Screening])
def list_screenings(context: Context, account: Anyone, id: str) -> Json:
    """Every screening of the file, the newest first."""
    visible_exhibit(context, account, id)
    with context.store.read() as connection:
        return Json(list(map(schemas.Screening.of, worklist.history(connection, id, account.confined_to))))


@router.get("/{id}/original", response_class=Response)
def read_original(context: Context, account: Anyone, id: str) -> Response:
    """The file byte for byte, after a check of its hash. It is always a download, whatever it holds."""
    listed = visible_exhibit(context, account, id, "exhibit.downloaded")
    with context.store.exhibits.local(_stored(listed)) as path:
        file = path.open("rb")  # It outlives the temporary copy that S3 needs.
    headers = {
        "Content-Disposition": as_download(PurePosixPath(listed.record.file).name),
        "Content-Length": str(listed.size),
        "Content-Security-Policy": "sandbox; default-src 'none'",
    }
    return StreamingResponse(_chunks(file), headers=headers, media_type="application/octet-stream")


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while chunk := file.read(_CHUNK):
            yield chunk


@router.get("/{id}/metadata", response_model=dict[str, str], dependencies=[LIMIT_DRAWING])
def read_metadata(context: Context, account: Anyone, id: str) -> Json:
    """What the file says of itself: EXIF, or a PDF's document information. Anyone can write anything there."""
    _stored(listed := visible_exhibit(context, account, id))
    return Json(context.renderer.metadata(listed.record))


@router.get("/{id}/features/{analyzer}")
def read_features(context: Context, account: Anyone, id: str, analyzer: str) -> list[Features]:
    listed = visible_exhibit(context, account, id)
    _check_ran(listed, analyzer)
    rows = arrays.feature_rows(context.store, analyzer, reading.with_exhibit_id(id))
    return [Features(page=row.page, part=row.part, features=row.vector.tolist()) for row in rows]


@router.get("/{id}/pages/{number}/picture", response_class=Response, dependencies=[LIMIT_DRAWING])
def read_picture(context: Context, account: Anyone, id: str, number: int, size: Size = "screen") -> Response:
    """The page as a person sees it: a JPEG of up to 192 or 2,048 pixels a side, or a PNG of up to 8,192."""
    listed = visible_exhibit(context, account, id, None if size == "thumbnail" else "exhibit.viewed")
    data, media_type = context.renderer.picture(listed.owner, _stored(listed), page_of(listed, number).page, size)
    return Response(data, media_type=media_type)


@router.get("/{id}/pages/{number}/map.png", response_class=Response, dependencies=[LIMIT_DRAWING])
def read_map(
    context: Context,
    account: Anyone,
    id: str,
    number: int,
    analyzer: Annotated[str | None, Query(description="By default, the highest of the deciding ones.")] = None,
    view: Annotated[str, Query(description="One of the analyzer's further maps, such as a cue's own.")] = "",
    overlay: Annotated[bool, Query(description="Colour it, at up to 2,048 pixels a side.")] = False,
) -> Response:
    """An 8-bit grey PNG of the page's size, in which 128 and above marks the suspected region."""
    listed = visible_exhibit(context, account, id)
    page = page_of(listed, number)
    if analyzer:
        _check_ran(listed, analyzer)
    with context.store.read() as connection:
        if view and (analyzer, view) not in worklist.layers(connection, listed.record, number):
            raise Missing(f"The page has no view {view!r} from the analyzer {analyzer!r}.")
        levels = arrays.page_map(connection, listed.record, page, analyzer, view, SIDES["screen"] if overlay else None)
    return Response(drawing.overlay(levels, bool(view)) if overlay else heatmaps.png(levels), media_type="image/png")


def _check_ran(listed: Listed, analyzer: str) -> None:
    if analyzer not in (ran := [result.analyzer for result in listed.record.results if result.key]):
        raise Missing(f"The exhibit has no result from {analyzer!r}. It has: {', '.join(ran) or 'none'}.")


@router.post("/{id}/reviews", status_code=201, response_model=schemas.Decided)
def record_decision(context: Context, account: Reviewer, id: str, review: NewReview) -> Json:
    """The decision is kept beside the verdict, and replaces neither it nor earlier decisions. A repeat adds nothing."""
    visible_exhibit(context, account, id, None)
    made = decisions.decide(context.store, id, account.name, **review.model_dump())
    return Json(schemas.Decided.of(made), 201)


@router.post("/{id}/screen-again", status_code=202, response_model=schemas.Counted)
def screen_exhibit_again(context: Context, account: Reviewer, id: str, route: Rerouting | None = None) -> Json:
    """Screens the file with today's analyzers and models, perhaps as another kind or family."""
    visible_exhibit(context, account, id, None)
    return screen_again(context, account, reading.with_exhibit_id(id), route)
