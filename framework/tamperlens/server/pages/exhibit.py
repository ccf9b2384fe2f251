"""An exhibit's page, and the pictures on it."""

from collections import defaultdict
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from tamperlens.api.errors import Missing
from tamperlens.api.records import FactRecord, PageRecord
from tamperlens.server.api.cases import NOTE_LENGTH
from tamperlens.server.api.exhibits import page_of, visible_exhibit
from tamperlens.server.context import LIMIT_DRAWING, Anyone, AppContext, Context, Reviewer
from tamperlens.server.pages.parameters import ChosenFilters, Cursor, kinds, query_string
from tamperlens.server.rendering import page
from tamperlens.server.schemas import Json
from tamperlens.services.previews import case_evidence, cutouts, places
from tamperlens.services.previews.evidence import Evidence
from tamperlens.services.previews.tags import Capture
from tamperlens.services.reports import contents
from tamperlens.store.accounts import audit_log
from tamperlens.store.accounts.users import Account
from tamperlens.store.cases import overview, worklist
from tamperlens.store.cases.worklist import Listed
from tamperlens.store.models import model_versions
from tamperlens.store.results import facts, reading
from tamperlens.store.reviews import decisions, open_exhibits

router = APIRouter(prefix="/exhibits/{id}", include_in_schema=False)

_MOST_VALUES = 20  # of one fact


@router.get("")
def exhibit_page(
    context: Context,
    account: Anyone,
    request: Request,
    id: str,
    filters: ChosenFilters,
    at: Cursor = None,
    number: Annotated[int | None, Query(alias="page")] = None,
) -> Response:
    """`at` is the place that the file had in the list when it was opened, from which "next" goes on."""
    listed = visible_exhibit(context, account, id)
    record, evidence = listed.record, Evidence.of(context.store, listed)
    sheet = page_of(listed, number or evidence.pages_to_see(record)[0]) if record.pages else None
    with context.store.read() as connection:
        earlier = [past for past in worklist.history(connection, id) if past.job < record.job]
        families = sorted(model_versions.families(connection))
        said = overview.of_records(connection, [record])[id]
        attachments = worklist.attached_to(connection, id)
        container = record.container and worklist.find_exhibit(connection, record.container, account.confined_to)
    return page(
        request,
        "exhibit/page.html",
        in_case=case_evidence.citing(context.store, listed, account.confined_to),
        listed=listed,
        record=record,
        said=said,
        evidence=evidence,
        screening=decisions.screening_tag(record),
        colleague=open_exhibits.claim(context.store, id, account.name) if account.may("reviewer") else None,
        methods={result.analyzer: contents.method(result.analyzer, []) for result in record.results},
        earlier=earlier,
        attachments=attachments,
        container=container,
        families=families,
        kinds=kinds(),
        query=query_string(filters, at=at or listed.cursor),
        note_length=NOTE_LENGTH,
        sheet=sheet,
        **(_viewer(context, account, listed, evidence, sheet) if sheet else {}),
    )


@router.get("/cutouts/{key}", dependencies=[LIMIT_DRAWING])
def cutout_picture(context: Context, account: Anyone, id: str, key: str) -> Response:
    """A finding's enlarged crop, or a related exhibit's page aligned with this one's."""
    listed = visible_exhibit(context, account, id)
    evidence = Evidence.of(context.store, listed)
    crops = evidence.all_crops
    wanted = next((c for c in [*crops, *(other.cutout for other in evidence.counterparts)] if c.key == key), None)
    if wanted is None:
        raise Missing("The exhibit's current screening has no such picture.")
    for other in evidence.related.values():
        if other.record.sha256 == wanted.sha256 != listed.record.sha256:
            audit_log.note_visit(context.store, account.name, "exhibit.viewed", other.case_id, exhibit=other.record.id)
    return Response(context.renderer.cutout(listed.owner, wanted, crops), media_type="image/jpeg")


@router.get("/cited/{key}", dependencies=[LIMIT_DRAWING])
def cited_picture(context: Context, account: Anyone, id: str, key: str) -> Response:
    """The crop of a place that a case's finding cites."""
    listed = visible_exhibit(context, account, id)
    with context.store.read() as connection:
        cited = overview.cited_places(connection, id)
    for accuses in (True, False):
        crops = {crop.key: crop for place in cited if (crop := cutouts.in_its_line(listed.record, *place, accuses))}
        if key in crops:
            jpeg = context.renderer.cutout(listed.owner, crops[key], crops.values())
            return Response(jpeg, media_type="image/jpeg")
    raise Missing("No finding cites such a place.")


@router.get("/facts")
def listed_facts(
    context: Context,
    account: Anyone,
    request: Request,
    id: str,
    filters: ChosenFilters,
    number: Annotated[int, Query(alias="page")],
    at: Cursor = None,
) -> Response:
    """A part of the exhibit's page. Of a long statement's transactions, it lists those of the page in view."""
    listed = visible_exhibit(context, account, id)
    by_name: dict[str, list[FactRecord]] = defaultdict(list)
    for fact in facts.records(context.store, reading.with_exhibit_id(id)):
        by_name[fact.name].append(fact)
    transactions = by_name.pop("transaction", [])
    pages = {fact.page or number for fact in transactions}
    return page(
        request,
        "exhibit/facts.html",
        id=id,
        number=number,
        query=query_string(filters, at=at or listed.cursor),
        facts={name: same[:_MOST_VALUES] for name, same in by_name.items()},
        total=len(transactions),
        transactions=[fact for fact in transactions if fact.page in (number, None)],
        before=max((other for other in pages if other < number), default=None),
        after=min((other for other in pages if other > number), default=None),
    )


@router.get("/capture", dependencies=[LIMIT_DRAWING])
def capture_facts(context: Context, account: Anyone, request: Request, id: str) -> Response:
    """A part of the exhibit's page, which comes later because it reads the file."""
    found = contents.timeline(context.renderer, [visible_exhibit(context, account, id)])
    return page(request, "exhibit/capture.html", capture=found[0][1] if found else Capture())


@router.get("/envelope", dependencies=[LIMIT_DRAWING])
def envelope(context: Context, account: Anyone, request: Request, id: str) -> Response:
    """A part of an e-mail's page, and of its attachments' pages."""
    found = context.renderer.envelope(visible_exhibit(context, account, id).record)
    return page(request, "exhibit/envelope.html", envelope=found)


@router.post("/presence")
def renew_presence(context: Context, account: Reviewer, id: str) -> Json:
    """Keeps colleagues off the file, and tells the open page what it would show if it were loaded now."""
    listed = visible_exhibit(context, account, id, None)
    return Json(
        {
            "colleague": open_exhibits.claim(context.store, id, account.name),
            "screening": decisions.screening_tag(listed.record),
            "standing": listed.review.id if listed.review else decisions.NO_DECISION,
        }
    )


def _viewer(
    context: AppContext, account: Account, listed: Listed, found: Evidence, sheet: PageRecord
) -> dict[str, Any]:
    """The values that viewer.html needs."""
    with context.store.read() as connection:
        layers = worklist.layers(connection, listed.record, sheet.page)
        family = sheet.family if account.may("reviewer") else None
        known_good = len(model_versions.enrolled_pages(connection, family)) if family else 0
    counterparts = [other for other in found.counterparts if other.page == sheet]
    marks = places.marks(found.places, sheet.page)
    return {"layers": layers, "known_good": known_good, "counterparts": counterparts, "marks": marks}
